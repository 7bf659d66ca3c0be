// Says what is wrong with certificates. gRPC only fails, and gives its reasons to a log of its own.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "core/rpc/credentials.h"

namespace tilewire::rpc {

// INVALID_ARGUMENT unless the key belongs to the certificate, the authority vouches for that today, and it
// carries `name`, if that is not empty.
absl::Status CheckCertificate(const Credentials& credentials, const std::string& name = "");

// After a connection has failed: tries a handshake with what listens there, which should have a certificate
// for `name`. UNAUTHENTICATED if the two ends disagree about TLS, and ok if that is not the trouble.
absl::Status DiagnoseHandshake(const std::string& host, int port, const Credentials& credentials,
                               const std::string& name);

}  // namespace tilewire::rpc
