#include "core/rpc/grpc_credentials.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/auth_metadata_processor.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/client_interceptor.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/limits.h"
#include "core/rpc/status.h"

namespace tilewire::rpc {
namespace {

namespace hooks = grpc::experimental;

using Metadata = std::multimap<grpc::string_ref, grpc::string_ref>;

constexpr char kAuthorization[] = "authorization";
constexpr char kBearer[] = "Bearer ";

std::string ValueOf(const Metadata& metadata, const char* key) {
  const auto found = metadata.find(key);
  return found == metadata.end() ? "" : std::string(found->second.data(), found->second.size());
}

std::string TokenIn(const Metadata& metadata) {
  const std::string header = ValueOf(metadata, kAuthorization);
  if (!absl::StartsWithIgnoreCase(header, kBearer)) return "";
  return std::string(absl::StripAsciiWhitespace(absl::string_view(header).substr(sizeof kBearer - 1)));
}

// Handlers run only once a request has arrived whole, so without this anyone could make a daemon buffer one.
class Gatekeeper final : public grpc::AuthMetadataProcessor {
 public:
  explicit Gatekeeper(TokenCheck check) : check_(std::move(check)) {}

  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& metadata, grpc::AuthContext* /*context*/,
                       OutputMetadata* /*consumed*/, OutputMetadata* /*response*/) override {
    const std::string path = ValueOf(metadata, ":path");
    if (path.starts_with("/grpc.health.") || path.starts_with("/grpc.reflection.")) return grpc::Status::OK;
    return ToGrpc(check_(TokenIn(metadata)));
  }

 private:
  const TokenCheck check_;
};

// Call credentials need TLS, which an in-process channel does not have.
class TokenAdder final : public hooks::Interceptor {
 public:
  class Factory final : public hooks::ClientInterceptorFactoryInterface {
   public:
    explicit Factory(std::string token) : token_(std::move(token)) {}
    Interceptor* CreateClientInterceptor(hooks::ClientRpcInfo* /*call*/) override {
      return new TokenAdder(token_);
    }

   private:
    const std::string token_;
  };

  explicit TokenAdder(const std::string& token) : header_(kBearer + token) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(hooks::InterceptionHookPoints::PRE_SEND_INITIAL_METADATA))
      batch->GetSendInitialMetadata()->emplace(kAuthorization, header_);
    batch->Proceed();
  }

 private:
  const std::string header_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> ForServer(const Credentials& credentials, TokenCheck check) {
  if (!credentials.secure()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = credentials.ca;
  options.pem_key_cert_pairs.push_back({credentials.key, credentials.certificate});
  std::shared_ptr<grpc::ServerCredentials> tls = grpc::SslServerCredentials(options);
  if (check) tls->SetAuthMetadataProcessor(std::make_shared<Gatekeeper>(std::move(check)));
  return tls;
}

std::shared_ptr<grpc::ChannelCredentials> ForChannel(const Credentials& credentials, bool send_token) {
  if (!credentials.secure()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions options{.pem_root_certs = credentials.ca};
  // gRPC aborts on a key without a certificate.
  if (!credentials.key.empty() && !credentials.certificate.empty()) {
    options.pem_private_key = credentials.key;
    options.pem_cert_chain = credentials.certificate;
  }
  std::shared_ptr<grpc::ChannelCredentials> tls = grpc::SslCredentials(options);
  if (!send_token || credentials.token.empty()) return tls;
  return grpc::CompositeChannelCredentials(tls, grpc::AccessTokenCredentials(credentials.token));
}

std::shared_ptr<grpc::Channel> InProcessChannel(grpc::Server& server, const std::string& token) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  std::vector<std::unique_ptr<hooks::ClientInterceptorFactoryInterface>> interceptors;
  if (!token.empty()) interceptors.push_back(std::make_unique<TokenAdder::Factory>(token));
  return server.experimental().InProcessChannelWithInterceptors(arguments, std::move(interceptors));
}

std::string TokenOf(const grpc::ServerContextBase& call) { return TokenIn(call.client_metadata()); }

bool HasWorkerCertificate(const grpc::ServerContextBase& call) {
  const std::shared_ptr<const grpc::AuthContext> peer = call.auth_context();
  if (!peer) return false;
  return std::ranges::any_of(peer->FindPropertyValues(GRPC_X509_SAN_PROPERTY_NAME),
                             [](grpc::string_ref name) { return name == kWorkerCertificateName; });
}

}  // namespace tilewire::rpc
