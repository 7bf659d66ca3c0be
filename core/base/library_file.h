#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace tilewire {

// Where a module or a helper of this program lies, or should: in `lib`, beside the program's own folder.
inline std::filesystem::path LibraryFile(std::string_view name) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder = fs::read_symlink("/proc/self/exe", error).parent_path();
  const fs::path usual = folder.parent_path() / "lib" / name;
  const fs::path for_tests = folder / "../../lib" / name;  // They lie one folder deeper.
  return !fs::exists(usual, error) && fs::exists(for_tests, error) ? for_tests : usual;
}

}  // namespace tilewire
