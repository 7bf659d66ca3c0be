#include "cli/credentials/certificates.h"

#include <arpa/inet.h>
#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/base/crypto.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/rpc/openssl.h"

namespace tilewire::cli {
namespace {

using rpc::Certificate;
using rpc::Freer;
using rpc::PrivateKey;

constexpr int kAuthorityDays = 3650;
constexpr int kCertificateDays = 825;  // The most that some platforms accept.
constexpr int kSerialBits = 127;
constexpr size_t kMaxHostBytes = 253;

std::string AsText(const auto& write) {
  const rpc::Bio memory(BIO_new(BIO_s_mem()));
  TW_CHECK(write(memory.get()) == 1);
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &text);
  return {text, size};
}

std::string AddressText(int family, const void* bytes) {
  char text[INET6_ADDRSTRLEN];
  return ::inet_ntop(family, bytes, text, sizeof text);
}

std::optional<std::string> AsAddress(const std::string& host) {
  for (const int family : {AF_INET, AF_INET6}) {
    if (in6_addr bytes; ::inet_pton(family, host.c_str(), &bytes) == 1) return AddressText(family, &bytes);
  }
  return std::nullopt;
}

// Valid from yesterday, for hosts whose clocks are behind.
Certificate Draft(const std::string& subject, const PrivateKey& key, int days) {
  Certificate draft(X509_new());
  const std::unique_ptr<BIGNUM, Freer<BN_free>> serial(BN_new());
  TW_CHECK(BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(draft.get()));
  X509_set_version(draft.get(), X509_VERSION_3);
  X509_time_adj_ex(X509_getm_notBefore(draft.get()), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(draft.get()), days - 1, 0, nullptr);
  X509_set_pubkey(draft.get(), key.get());
  TW_CHECK(X509_NAME_add_entry_by_txt(X509_get_subject_name(draft.get()), "CN", MBSTRING_ASC,
                                      reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1,
                                      0) == 1);
  return draft;
}

std::string Sign(const Certificate& draft, const Certificate& issuer, const PrivateKey& issuer_key,
                 std::vector<std::pair<int, std::string>> extensions) {
  X509_set_issuer_name(draft.get(), X509_get_subject_name(issuer.get()));
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer.get(), draft.get(), nullptr, nullptr, 0);
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  for (const auto& [kind, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, Freer<X509_EXTENSION_free>> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()));
    TW_CHECK(extension && X509_add_ext(draft.get(), extension.get(), -1) == 1);
  }
  TW_CHECK(X509_sign(draft.get(), issuer_key.get(), EVP_sha256()) > 0);
  return AsText([&](BIO* out) { return PEM_write_bio_X509(out, draft.get()); });
}

}  // namespace

std::string MakeKey() {
  const PrivateKey key(EVP_EC_gen("P-256"));
  return AsText([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

Authority MakeAuthority() {
  const std::string key_text = MakeKey();
  const PrivateKey key = rpc::ReadPrivateKey(rpc::ReaderOf(key_text));
  const Certificate root = Draft("Tilewire authority " + RandomToken().substr(0, 8), key, kAuthorityDays);
  return {
      Sign(root, root, key,
           {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"}, {NID_key_usage, "critical,keyCertSign"}}),
      key_text};
}

absl::StatusOr<std::string> Issue(const Authority& authority, const std::string& key,
                                  const std::string& subject, const std::set<std::string>& names) {
  const Certificate issuer = rpc::ReadCertificate(rpc::ReaderOf(authority.certificate));
  const PrivateKey issuer_key = rpc::ReadPrivateKey(rpc::ReaderOf(authority.key));
  if (!issuer || !issuer_key || X509_check_private_key(issuer.get(), issuer_key.get()) != 1) {
    return absl::InvalidArgumentError("authority/ca.crt and authority/ca.key are missing, or do not match");
  }
  const PrivateKey own_key = rpc::ReadPrivateKey(rpc::ReaderOf(key));
  if (!own_key) return absl::InvalidArgumentError("tls.key holds no PEM key without a password");
  std::vector<std::string> entries;
  for (const std::string& name : names) {
    TW_ASSIGN_OR_RETURN(const std::string host, CanonicalHost(name));  // It goes into a list as text.
    entries.push_back((AsAddress(host) ? "IP:" : "DNS:") + host);
  }
  return Sign(Draft(subject, own_key, kCertificateDays), issuer, issuer_key,
              {{NID_basic_constraints, "critical,CA:FALSE"},
               {NID_key_usage, "critical,digitalSignature"},
               {NID_ext_key_usage, "serverAuth,clientAuth"},
               {NID_authority_key_identifier, "keyid,issuer"},
               {NID_subject_alt_name, absl::StrJoin(entries, ",")}});
}

bool ExpiresSoon(const std::string& certificate) {
  const Certificate read = rpc::ReadCertificate(rpc::ReaderOf(certificate));
  time_t soon = absl::ToTimeT(absl::Now() + 90 * absl::Hours(24));
  return read && X509_cmp_time(X509_get0_notAfter(read.get()), &soon) < 0;
}

std::set<std::string> NamesIn(const std::string& certificate) {
  const Certificate read = rpc::ReadCertificate(rpc::ReaderOf(certificate));
  if (!read) return {};
  const std::unique_ptr<GENERAL_NAMES, Freer<GENERAL_NAMES_free>> entries(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(read.get(), NID_subject_alt_name, nullptr, nullptr)));
  std::set<std::string> names;
  for (int i = 0; i < sk_GENERAL_NAME_num(entries.get()); ++i) {
    int type = 0;
    const auto* value =
        static_cast<ASN1_STRING*>(GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(entries.get(), i), &type));
    if (type != GEN_DNS && type != GEN_IPADD) continue;
    const std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                            ASN1_STRING_length(value));
    if (type == GEN_DNS) {
      names.insert(absl::AsciiStrToLower(bytes));
    } else if (bytes.size() == sizeof(in_addr) || bytes.size() == sizeof(in6_addr)) {
      names.insert(AddressText(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data()));
    }
  }
  return names;
}

absl::StatusOr<std::string> CanonicalHost(const std::string& host) {
  if (const std::optional<std::string> address = AsAddress(host)) return *address;
  const std::string name = host.starts_with("*.") ? host.substr(2) : host;
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_'; };
  if (!name.empty() && host.size() <= kMaxHostBytes && std::ranges::all_of(name, fits))
    return absl::AsciiStrToLower(host);
  return absl::InvalidArgumentError("host " + Quoted(host) +
                                    " is not a host's name or an IP address; give it without a port");
}

}  // namespace tilewire::cli
