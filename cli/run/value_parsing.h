// Reads scalars, tensors and lists from JSON and CSV. The capacity of a list is not checked.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "core/data/typed_value.h"

namespace tilewire::cli {

absl::StatusOr<TypedValue> ValueFromJson(std::string_view bytes, const ValueSpec& declared);
absl::StatusOr<TypedValue> ValueFromCsv(std::string_view bytes, const ValueSpec& declared);

}  // namespace tilewire::cli
