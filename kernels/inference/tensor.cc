#include "kernels/inference/tensor.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace tilewire::inference {
namespace {

constexpr int64_t kMostElements = int64_t{1} << 40;

struct TypeRow {
  ElementType type;
  const char* name;
  size_t bytes;
  Format format;
};

// The first row with a format is that format's own type.
constexpr TypeRow kTypes[] = {
    {ElementType::kF32, "float32", 4, Format::kF32}, {ElementType::kU8, "uint8", 1, Format::kU8},
    {ElementType::kU16, "uint16", 2, Format::kU16},  {ElementType::kS16, "int16", 2, Format::kS16},
    {ElementType::kS32, "int32", 4, Format::kS32},   {ElementType::kU32, "uint32", 4, Format::kU32},
    {ElementType::kS8, "int8", 1, Format::kS16},     {ElementType::kS64, "int64", 8, Format::kS32},
    {ElementType::kBool, "bool", 1, Format::kU8},    {ElementType::kF16, "float16", 2, Format::kF32},
    {ElementType::kF64, "float64", 8, Format::kF32}, {ElementType::kOther, "other", 0, Format::kU8},
};

template <typename Key, typename Field>
const TypeRow& RowWith(const Key& key, Field field) {
  return *std::ranges::find(std::begin(kTypes), std::end(kTypes) - 1, key, field);
}

struct Flag {
  uint8_t byte;
};

template <typename Visitor>
void Visit(ElementType type, Visitor visit) {
  switch (type) {
    case ElementType::kF32: return visit(float{});
    case ElementType::kU8: return visit(uint8_t{});
    case ElementType::kS8: return visit(int8_t{});
    case ElementType::kU16: return visit(uint16_t{});
    case ElementType::kS16: return visit(int16_t{});
    case ElementType::kS32: return visit(int32_t{});
    case ElementType::kS64: return visit(int64_t{});
    case ElementType::kBool: return visit(Flag{});
    case ElementType::kF16: return visit(_Float16{});
    case ElementType::kF64: return visit(double{});
    case ElementType::kU32: return visit(uint32_t{});
    case ElementType::kOther: return;
  }
}

// A double holds every value that a carrier can, so all conversions pass through one.
template <typename T>
double Widen(T element) {
  if constexpr (std::is_same_v<T, Flag>) {
    return element.byte != 0;
  } else {
    return static_cast<double>(element);
  }
}

template <typename T>
T Narrow(double value) {
  if constexpr (std::is_same_v<T, Flag>) {
    return {value != 0};
  } else if constexpr (std::is_integral_v<T>) {
    constexpr double kLeast = std::max<int64_t>(std::numeric_limits<T>::min(), INT32_MIN);
    constexpr double kMost = std::min<int64_t>(std::numeric_limits<T>::max(), UINT32_MAX);
    return std::isnan(value) ? 0 : static_cast<T>(std::clamp(value, kLeast, kMost));
  } else {
    return static_cast<T>(value);
  }
}

constexpr size_t kChunk = 256;

// `change` is applied to each element on its way. Neither side need be aligned.
template <typename Change>
void Convert(const std::byte* from, ElementType from_type, std::byte* to, ElementType to_type, size_t count,
             Change change) {
  double values[kChunk];
  for (size_t done = 0; done < count; done += kChunk) {
    const size_t size = std::min(kChunk, count - done);
    Visit(from_type, [&](auto element) {
      for (size_t i = 0; i < size; ++i) {
        std::memcpy(&element, from + (done + i) * sizeof element, sizeof element);
        values[i] = change(Widen(element));
      }
    });
    Visit(to_type, [&](auto element) {
      for (size_t i = 0; i < size; ++i) {
        element = Narrow<decltype(element)>(values[i]);
        std::memcpy(to + (done + i) * sizeof element, &element, sizeof element);
      }
    });
  }
}

void Copy(const std::byte* from, ElementType from_type, std::byte* to, ElementType to_type, size_t count) {
  if (from_type != to_type) return Convert(from, from_type, to, to_type, count, std::identity());
  std::memcpy(to, from, count * ElementBytes(to_type));
}

// Calls `visit(address, elements before it, its elements)` for each stretch of a row.
template <typename Byte, typename Visitor>
void ForEachRun(const BasicImageView<Byte>& carrier, int64_t first, int64_t count, Visitor visit) {
  const int64_t width = carrier.spec.width;
  const size_t bytes = ElementBytes(TypeOf(carrier.spec.format));
  for (int64_t done = 0; done < count;) {
    const int64_t x = (first + done) % width;
    const int64_t size = std::min(width - x, count - done);
    visit(carrier.Row(0, static_cast<int>((first + done) / width)) + x * bytes, done, size);
    done += size;
  }
}

}  // namespace

ElementType FromOnnxType(int64_t number) {
  return RowWith(number, [](const TypeRow& row) { return static_cast<int64_t>(row.type); }).type;
}

const char* Name(ElementType type) { return RowWith(type, &TypeRow::type).name; }
ElementType ParseElementType(std::string_view name) {
  return RowWith(name, [](const TypeRow& row) { return std::string_view(row.name); }).type;
}
size_t ElementBytes(ElementType type) { return RowWith(type, &TypeRow::type).bytes; }
Format FormatFor(ElementType type) { return RowWith(type, &TypeRow::type).format; }
ElementType TypeOf(Format format) { return RowWith(format, &TypeRow::format).type; }

std::string ShapeText(const Shape& shape) {
  if (shape.empty()) return "scalar";
  return absl::StrJoin(shape, "x",
                       [](std::string* out, int64_t side) { *out += side < 0 ? "?" : absl::StrCat(side); });
}

std::optional<int64_t> CountElements(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t side : shape) {
    if (side < 0 || __builtin_mul_overflow(count, side, &count) || count > kMostElements) return std::nullopt;
  }
  return count;
}

void Pack(const ConstImageView& carrier, int64_t count, ElementType type, Quantisation quantisation,
          std::byte* packed) {
  const ElementType own = TypeOf(carrier.spec.format);
  const auto quantise = [&](double real) {
    return std::round(static_cast<float>(real) / quantisation.scale) + double{1} * quantisation.zero_point;
  };
  ForEachRun(carrier, 0, count, [&](const std::byte* run, int64_t before, int64_t size) {
    std::byte* const to = packed + before * ElementBytes(type);
    quantisation.scale == 0 ? Copy(run, own, to, type, size) : Convert(run, own, to, type, size, quantise);
  });
}

void Unpack(const std::byte* packed, int64_t count, ElementType type, Quantisation quantisation,
            const ImageView& carrier, int64_t first) {
  const ElementType own = TypeOf(carrier.spec.format);
  const auto real = [&](double element) { return (element - quantisation.zero_point) * quantisation.scale; };
  ForEachRun(carrier, first, count, [&](std::byte* run, int64_t before, int64_t size) {
    const std::byte* const from = packed + before * ElementBytes(type);
    quantisation.scale == 0 ? Copy(from, type, run, own, size) : Convert(from, type, run, own, size, real);
  });
}

}  // namespace tilewire::inference
