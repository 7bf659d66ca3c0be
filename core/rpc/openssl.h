// Owners for OpenSSL's objects, and their PEM forms.
#pragma once

#include <openssl/pem.h>

#include <memory>
#include <string>

namespace tilewire::rpc {

template <auto Free>
struct Freer {
  void operator()(auto* object) const { Free(object); }
};

using Bio = std::unique_ptr<BIO, Freer<BIO_free>>;
using Certificate = std::unique_ptr<X509, Freer<X509_free>>;
using PrivateKey = std::unique_ptr<EVP_PKEY, Freer<EVP_PKEY_free>>;

// Borrows `text`.
inline Bio ReaderOf(const std::string& text) {
  return Bio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

// Null if there is no further one.
inline Certificate ReadCertificate(const Bio& pem) {
  return Certificate(PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr));
}

// Null if there is none, or if it needs a password, for which OpenSSL would otherwise prompt.
inline PrivateKey ReadPrivateKey(const Bio& pem) {
  const auto no_password = [](char*, int, int, void*) { return -1; };
  return PrivateKey(PEM_read_bio_PrivateKey(pem.get(), nullptr, no_password, nullptr));
}

}  // namespace tilewire::rpc
