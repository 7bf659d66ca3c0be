#include "core/rpc/tls.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/base/unique_fd.h"
#include "core/rpc/openssl.h"

namespace tilewire::rpc {
namespace {

constexpr timeval kPatience = {.tv_sec = 1};

using Context = std::unique_ptr<SSL_CTX, Freer<SSL_CTX_free>>;

// Returns whether there were any.
bool Trust(const std::string& pem, X509_STORE* store) {
  const Bio reader = ReaderOf(pem);
  bool any = false;
  while (const Certificate root = ReadCertificate(reader)) any |= X509_STORE_add_cert(store, root.get()) == 1;
  return any;
}

UniqueFd Connect(const std::string& host, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return {};
  const std::unique_ptr<addrinfo, Freer<::freeaddrinfo>> owner(found);
  for (const addrinfo* entry = found; entry; entry = entry->ai_next) {
    UniqueFd fd(::socket(entry->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
      ::setsockopt(fd.get(), SOL_SOCKET, option, &kPatience, sizeof kPatience);
    if (::connect(fd.get(), entry->ai_addr, entry->ai_addrlen) == 0) return fd;
  }
  return {};
}

// Through memory, since OpenSSL's own writes to a socket can raise SIGPIPE. Returns whether the peer spoke.
bool Shake(SSL* ssl, const UniqueFd& fd) {
  SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  bool heard = false;
  char block[4096];
  while (SSL_get_error(ssl, SSL_connect(ssl)) == SSL_ERROR_WANT_READ) {
    for (int count = 0; (count = BIO_read(SSL_get_wbio(ssl), block, sizeof block)) > 0;)
      ::send(fd.get(), block, count, MSG_NOSIGNAL);
    const ssize_t count = ::recv(fd.get(), block, sizeof block, 0);
    if (count <= 0) break;
    heard = true;
    BIO_write(SSL_get_rbio(ssl), block, static_cast<int>(count));
  }
  return heard;
}

// 0 if the store vouches for it, with the help of the certificates that follow it in its file.
int Verify(X509* certificate, const Bio& rest, X509_STORE* store) {
  std::vector<Certificate> links;
  STACK_OF(X509)* const chain = sk_X509_new_null();
  const absl::Cleanup free_chain = [chain] { sk_X509_free(chain); };
  while (Certificate link = ReadCertificate(rest))
    sk_X509_push(chain, links.emplace_back(std::move(link)).get());
  const std::unique_ptr<X509_STORE_CTX, Freer<X509_STORE_CTX_free>> check(X509_STORE_CTX_new());
  TW_CHECK(X509_STORE_CTX_init(check.get(), store, certificate, chain) == 1);
  X509_verify_cert(check.get());
  return X509_STORE_CTX_get_error(check.get());
}

}  // namespace

absl::Status CheckCertificate(const Credentials& credentials, const std::string& name) {
  const absl::Cleanup clear = [] { ERR_clear_error(); };  // gRPC would take them for its own.
  const std::unique_ptr<X509_STORE, Freer<X509_STORE_free>> store(X509_STORE_new());
  const Bio chain = ReaderOf(credentials.certificate);
  const Certificate certificate = ReadCertificate(chain);
  const PrivateKey key = ReadPrivateKey(ReaderOf(credentials.key));
  if (!Trust(credentials.ca, store.get()))
    return absl::InvalidArgumentError("ca.crt is missing, or holds no PEM certificate");
  if (!certificate) return absl::InvalidArgumentError("tls.crt is missing, or holds no PEM certificate");
  if (!key) return absl::InvalidArgumentError("tls.key is missing, or holds no PEM key without a password");
  if (X509_check_private_key(certificate.get(), key.get()) != 1)
    return absl::InvalidArgumentError("tls.key is not the key of tls.crt");
  if (const int error = Verify(certificate.get(), chain, store.get())) {
    return absl::InvalidArgumentError(
        absl::StrCat("ca.crt does not vouch for tls.crt: ", X509_verify_cert_error_string(error)));
  }
  if (!name.empty() && X509_check_host(certificate.get(), name.data(), name.size(),
                                       X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) != 1) {
    return absl::InvalidArgumentError("tls.crt lacks the subject alternative name " + Quoted(name));
  }
  return absl::OkStatus();
}

absl::Status DiagnoseHandshake(const std::string& host, int port, const Credentials& credentials,
                               const std::string& name) {
  const UniqueFd fd = Connect(host, port);
  if (!fd.valid()) return absl::OkStatus();
  const absl::Cleanup clear = [] { ERR_clear_error(); };
  const Context context(SSL_CTX_new(TLS_client_method()));
  if (credentials.ca.empty()) {
    SSL_CTX_set_default_verify_paths(context.get());
  } else if (!Trust(credentials.ca, SSL_CTX_get_cert_store(context.get()))) {
    return absl::UnauthenticatedError("ca.crt holds no PEM certificate");
  }
  const std::unique_ptr<SSL, Freer<SSL_free>> ssl(SSL_new(context.get()));
  SSL_set1_host(ssl.get(), name.c_str());
  ERR_clear_error();
  if (!Shake(ssl.get(), fd)) return absl::OkStatus();

  const bool speaks_tls = SSL_get0_peer_certificate(ssl.get()) != nullptr;
  if (!credentials.secure()) {
    if (!speaks_tls) return absl::OkStatus();
    return absl::UnauthenticatedError(
        "it wants TLS and a token; give their folder with --credentials or TILEWIRE_CREDENTIALS");
  }
  if (!speaks_tls) {
    if (ERR_GET_REASON(ERR_peek_error()) != SSL_R_WRONG_VERSION_NUMBER) return absl::OkStatus();
    return absl::UnauthenticatedError(
        "it does not use TLS, and a token is never sent without; leave out --credentials, "
        "TILEWIRE_CREDENTIALS "
        "and TILEWIRE_TOKEN, or give it credentials too");
  }
  const auto error = SSL_get_verify_result(ssl.get());
  if (error == X509_V_OK) return absl::OkStatus();
  if (error == X509_V_ERR_HOSTNAME_MISMATCH || error == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    return absl::UnauthenticatedError(
        absl::StrCat("its certificate is not for ", Quoted(name),
                     "; 'tilewire credentials --host' adds a coordinator's names"));
  }
  return absl::UnauthenticatedError(
      absl::StrCat(credentials.ca.empty() ? "the system's roots do" : "ca.crt does",
                   " not vouch for its certificate: ", X509_verify_cert_error_string(error)));
}

}  // namespace tilewire::rpc
