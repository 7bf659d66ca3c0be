#pragma once

#include <string>
#include <string_view>

namespace tilewire {

// `text` with each URL in it stripped of its login, and of the values of parameters such as `password=`.
std::string HidePasswords(std::string_view text);

}  // namespace tilewire
