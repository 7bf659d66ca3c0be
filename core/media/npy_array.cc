#include "core/media/npy_array.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/arithmetic.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/header.h"
#include "core/media/npy.h"

namespace tilewire::media {
namespace {

constexpr size_t kMaxHeaderBytes = 64 * kKiB;

absl::Status Damaged() { return absl::InvalidArgumentError("the .npy header is damaged or cut short"); }

// What follows `'key':` in the header, which is a Python dict.
std::string_view ValueOf(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start = colon == header.npos ? colon : header.find_first_not_of(' ', colon + 1);
  return start == header.npos ? std::string_view() : header.substr(start);
}

// Takes any of the characters `skipped`, and then a quoted word, from the front of `text`.
std::optional<std::string> TakeQuoted(std::string_view& text, const char* skipped) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(skipped)));
  if (!text.starts_with('\'') && !text.starts_with('"')) return std::nullopt;
  const size_t end = text.find(text[0], 1);
  if (end == text.npos) return std::nullopt;
  std::string word(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return word;
}

void AddField(NpyArray& array, std::string name, const std::string& type) {
  NpyField field{.name = std::move(name),
                 .type = type.substr(type.empty() || absl::ascii_isalpha(type[0]) ? 0 : 1),
                 .big_endian = type.starts_with('>'),
                 .offset = array.element_bytes};
  if (uint32_t count = 0; !field.type.empty() && absl::SimpleAtoi(field.type.substr(1), &count)) {
    field.bytes = size_t{count} * (field.type[0] == 'U' ? 4 : 1);
  }
  array.element_bytes += field.bytes;
  array.fields.push_back(std::move(field));
}

// Takes the value of `descr` from the front of `text`.
absl::Status TakeFields(std::string_view& text, NpyArray& array) {
  array.records = text.starts_with('[');
  if (!array.records) {
    const std::optional<std::string> type = TakeQuoted(text, "");
    if (!type) return Damaged();
    AddField(array, "", *type);
    return absl::OkStatus();
  }
  while (const std::optional<std::string> name = TakeQuoted(text, "[(), ")) {
    const std::optional<std::string> type = TakeQuoted(text, ", ");
    if (type) AddField(array, *name, *type);
    if (!type || !text.starts_with(')') || array.fields.back().bytes == 0) {
      return absl::InvalidArgumentError("the field " + Quoted(*name) +
                                        " of its records is not one plain value");
    }
  }
  return text.starts_with(']') && !array.fields.empty() ? absl::OkStatus() : Damaged();
}

std::optional<NpyShape> ParseShape(std::string_view text) {
  const size_t end = text.find(')');
  if (!text.starts_with('(') || end == text.npos) return std::nullopt;
  NpyShape shape;
  const std::string sides(text.substr(1, end - 1));
  // Python 2 wrote an L after long integers.
  for (absl::string_view side : absl::StrSplit(sides, absl::ByAnyChar(",L"), absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(side, &shape.emplace_back()) || shape.back() < 0) return std::nullopt;
  }
  return shape;
}

double HalfFloat(uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return bits >> 15 ? -size : size;
}

}  // namespace

bool NpyField::is_number() const {
  constexpr std::string_view kTypes[] = {"b1", "u1", "u2", "u4", "u8", "i1",
                                         "i2", "i4", "i8", "f2", "f4", "f8"};
  return std::ranges::count(kTypes, type) > 0;
}

std::string NpyField::TypeName() const {
  if (!is_number()) return Quoted(type);
  if (type == "b1") return "bool";
  return absl::StrFormat("%s%d", type[0] == 'u' ? "uint" : type[0] == 'i' ? "int" : "float", 8 * bytes);
}

absl::StatusOr<NpyArray> NpyArray::Parse(std::string_view bytes) {
  if (!bytes.starts_with(kNpySignature)) return absl::InvalidArgumentError("not a .npy file");
  if (bytes.size() < 12) return Damaged();
  const int version = static_cast<unsigned char>(bytes[6]);
  if (version < 1 || version > 3) {
    return absl::InvalidArgumentError(absl::StrFormat("expected .npy version 1, 2 or 3, got %d", version));
  }
  const size_t start = version == 1 ? 10 : 12;
  const size_t length = LittleEndian(bytes, 8, start - 8);
  if (length > kMaxHeaderBytes || start + length > bytes.size()) return Damaged();

  NpyArray array{.data = bytes.substr(start + length)};
  const std::string_view header = bytes.substr(start, length);
  std::string_view after = ValueOf(header, "descr");
  const std::string before(header.substr(0, header.size() - after.size()));
  TW_RETURN_IF_ERROR(TakeFields(after, array));
  const std::string others = before + std::string(after);  // A field may have the name of a key.
  const std::string_view order = ValueOf(others, "fortran_order");
  const std::optional<NpyShape> shape = ParseShape(ValueOf(others, "shape"));
  if (!shape || (!order.starts_with("True") && !order.starts_with("False"))) return Damaged();
  array.fortran_order = order.starts_with("True");
  array.shape = *shape;
  return array;
}

absl::StatusOr<int64_t> NpyArray::CheckedCount() const {
  double count = 1;
  for (int64_t side : shape) count *= static_cast<double>(side);
  const double bytes = count * static_cast<double>(element_bytes);
  const auto size = static_cast<double>(data.size());
  if (element_bytes > 0 && bytes == size) return static_cast<int64_t>(count);
  return absl::InvalidArgumentError(absl::StrFormat("expected %.0f bytes of data, got %d; the file is %s",
                                                    bytes, data.size(),
                                                    size < bytes ? "cut short" : "damaged"));
}

absl::Status NpyArray::CheckPlainNumbers() const {
  if (!records && fields[0].is_number()) return absl::OkStatus();
  return absl::InvalidArgumentError("expected an array of numbers, got " +
                                    (records ? "one of records" : fields[0].TypeName()));
}

const char* NpyArray::Element(int64_t index) const {
  if (!fortran_order) return data.data() + index * element_bytes;
  int64_t stored = 0;
  for (auto side = shape.rbegin(); side != shape.rend(); ++side) {
    stored = stored * *side + index % *side;
    index /= *side;
  }
  return data.data() + stored * element_bytes;
}

double NpyArray::Number(int64_t index, const NpyField& field) const {
  const char* bytes = Element(index) + field.offset;
  uint64_t bits = 0;
  for (size_t i = 0; i < field.bytes; ++i) {
    bits = bits << 8 | static_cast<unsigned char>(bytes[field.big_endian ? i : field.bytes - 1 - i]);
  }
  const size_t unused = 64 - 8 * field.bytes;
  if (field.type[0] == 'i') return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
  if (field.type[0] != 'f') return static_cast<double>(bits);
  if (field.bytes == 2) return HalfFloat(bits);
  return field.bytes == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::string NpyHeader(std::string_view description, const NpyShape& shape) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kGrowthDigits = 21;
  std::string header = absl::StrFormat("{'descr': %s, 'fortran_order': False, 'shape': (%s%s), }",
                                       description, absl::StrJoin(shape, ", "), shape.size() == 1 ? "," : "");
  // NumPy leaves room for the first side to grow, and then pads with at least one space.
  const size_t room = shape.empty() ? 0 : kGrowthDigits - std::to_string(shape[0]).size();
  header.resize(RoundUp(kPrefixBytes + header.size() + room + 2, 64) - kPrefixBytes, ' ');
  header.back() = '\n';
  std::string bytes(kNpySignature);
  bytes += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return bytes + header;
}

}  // namespace tilewire::media
