#include "cli/credentials/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "cli/credentials/certificates.h"
#include "core/base/crypto.h"
#include "core/base/limits.h"
#include "core/base/status_macros.h"
#include "core/base/unique_fd.h"
#include "core/media/file.h"
#include "core/rpc/tls.h"
#include "server/token_table.h"
#include "worker/host.h"

namespace tilewire::cli {
namespace {

namespace fs = std::filesystem;

constexpr char kTable[] = "server/tokens";
constexpr char kTableHead[] = R"(# client NAME TOKEN [streams=N] [graphs=N] [compile=20s] [memory=2GiB]
# worker NAME TOKEN
)";

class Folder {
 public:
  explicit Folder(fs::path root) : root_(std::move(root)) {}

  std::vector<fs::path> written() const { return {written_.begin(), written_.end()}; }

  // Its key may have been moved somewhere safe, which matters only once something has to be signed.
  absl::Status FindAuthority() {
    TW_ASSIGN_OR_RETURN(authority_.key, Read("authority/ca.key"));
    for (const char* file : {"authority/ca.crt", "server/ca.crt"}) {
      TW_ASSIGN_OR_RETURN(authority_.certificate, Read(file));
      if (!authority_.certificate.empty()) return absl::OkStatus();
    }
    authority_ = MakeAuthority();
    TW_RETURN_IF_ERROR(Write("authority/ca.key", authority_.key));
    return Write("authority/ca.crt", authority_.certificate);
  }

  // A new certificate gets `first_names` too, and a renewed one keeps the names that it had.
  absl::Status Certify(const fs::path& role, std::set<std::string> names, std::set<std::string> first_names) {
    TW_RETURN_IF_ERROR(Ensure(role / "ca.crt", authority_.certificate).status());
    rpc::Credentials own{.ca = authority_.certificate};
    TW_ASSIGN_OR_RETURN(own.key, Ensure(role / "tls.key", MakeKey()));
    TW_ASSIGN_OR_RETURN(own.certificate, Read(role / "tls.crt"));
    std::set<std::string> had = NamesIn(own.certificate);
    const bool due = ExpiresSoon(own.certificate) && !authority_.key.empty();
    if (!due && rpc::CheckCertificate(own).ok() && std::ranges::includes(had, names)) return absl::OkStatus();
    names.merge(had.empty() ? first_names : had);
    const absl::StatusOr<std::string> issued = Issue(authority_, own.key, "Tilewire " + role.string(), names);
    if (!issued.ok())
      return WithContext(issued.status(), "cannot sign " + media::QuotedPath(root_ / role / "tls.crt"));
    return Write(role / "tls.crt", *issued);
  }

  absl::Status OpenTable() {
    TW_RETURN_IF_ERROR(Ensure(kTable, kTableHead).status());
    table_is_new_ = written_.contains(root_ / kTable);
    return absl::OkStatus();
  }

  // A token whose line has been taken out of the table stays revoked.
  absl::Status GiveToken(const fs::path& folder, std::string_view role, const std::string& name) {
    TW_RETURN_IF_ERROR(Ensure(folder / "ca.crt", authority_.certificate).status());
    TW_ASSIGN_OR_RETURN(const std::string had, Read(folder / "token"));
    if (!had.empty() && !table_is_new_) return absl::OkStatus();
    const std::string token = had.empty() ? RandomToken() : std::string(absl::StripAsciiWhitespace(had));
    TW_ASSIGN_OR_RETURN(std::string table, Read(kTable));
    if (!table.ends_with('\n')) table += '\n';
    TW_RETURN_IF_ERROR(Write(kTable, absl::StrFormat("%s%s %s %s\n", table, role, name, token)));
    return Ensure(folder / "token", token + "\n").status();
  }

 private:
  // Returns what the file holds afterwards.
  absl::StatusOr<std::string> Ensure(const fs::path& file, const std::string& text) {
    TW_ASSIGN_OR_RETURN(std::string had, Read(file));
    if (!had.empty()) return had;
    TW_RETURN_IF_ERROR(Write(file, text));
    return text;
  }

  absl::StatusOr<std::string> Read(const fs::path& file) const {
    std::error_code unreadable;
    if (!fs::exists(root_ / file, unreadable) && !unreadable) return "";
    return media::ReadFile(root_ / file, 4 * kMiB);
  }

  absl::Status Write(const fs::path& file, const std::string& text) {
    const fs::path path = root_ / file;
    std::error_code left_to_the_write;
    fs::create_directories(path.parent_path(), left_to_the_write);
    const mode_t usual = ::umask(path.extension() == ".crt" ? 022 : 077);
    const absl::Cleanup restore = [usual] { ::umask(usual); };
    TW_RETURN_IF_ERROR(media::WriteFile(path, text));
    written_.insert(path);
    return absl::OkStatus();
  }

  const fs::path root_;
  Authority authority_;
  bool table_is_new_ = false;
  std::set<fs::path> written_;
};

}  // namespace

absl::StatusOr<std::vector<fs::path>> CompleteCredentials(const fs::path& root,
                                                          const std::vector<std::string>& hosts,
                                                          const std::vector<std::string>& clients) {
  std::set<std::string> names = {"localhost", "127.0.0.1", "::1"};
  for (const std::string& host : hosts) {
    TW_ASSIGN_OR_RETURN(const std::string name, CanonicalHost(host));
    names.insert(name);
  }
  for (const std::string& client : clients) TW_RETURN_IF_ERROR(server::CheckHolderName(client));

  std::error_code error;
  fs::create_directories(root, error);
  const UniqueFd lock(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.valid()) {
    return absl::InvalidArgumentError(absl::StrFormat("cannot use %s as a folder: %s",
                                                      media::QuotedPath(root),
                                                      error ? error.message() : "it cannot be opened"));
  }
  ::flock(lock.get(), LOCK_EX);  // Two runs at once would make two authorities.

  Folder folder(root);
  TW_RETURN_IF_ERROR(folder.FindAuthority());
  TW_RETURN_IF_ERROR(
      folder.Certify("server", names, {CanonicalHost(worker::HostName()).value_or("localhost")}));
  TW_RETURN_IF_ERROR(folder.Certify("worker", {rpc::kWorkerCertificateName}, {}));
  TW_RETURN_IF_ERROR(folder.OpenTable());
  TW_RETURN_IF_ERROR(folder.GiveToken("worker", "worker", "workers"));
  TW_RETURN_IF_ERROR(folder.GiveToken("client", "client", "default"));
  for (const std::string& client : std::set(clients.begin(), clients.end()))
    TW_RETURN_IF_ERROR(folder.GiveToken("client-" + client, "client", client));
  return folder.written();
}

}  // namespace tilewire::cli
