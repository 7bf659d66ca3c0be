#pragma once

#include <string>

#include "cli/command_line.h"

namespace tilewire::cli {

// The folder is for `rpc::LoadCredentials`.
inline Flag CredentialsFlag(std::string* folder) {
  return {"--credentials", folder, "DIR", "Its certificates and token (default: $TILEWIRE_CREDENTIALS)"};
}

}  // namespace tilewire::cli
