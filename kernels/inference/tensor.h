// Tensors as model runtimes see them, and their way to and from the carriers of a graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/image.h"

namespace tilewire::inference {

// Numbered as in ONNX files and in ONNX Runtime.
enum class ElementType {
  kOther = 0,  // Text, a sequence, or a number that no format can stand for.
  kF32 = 1,
  kU8 = 2,
  kS8 = 3,
  kU16 = 4,
  kS16 = 5,
  kS32 = 6,
  kS64 = 7,
  kBool = 9,
  kF16 = 10,
  kF64 = 11,
  kU32 = 12,
};

ElementType FromOnnxType(int64_t number);

// NumPy's names, such as "float32".
const char* Name(ElementType type);
ElementType ParseElementType(std::string_view name);

size_t ElementBytes(ElementType type);

// The narrowest format that holds the type, or the widest of its kind. `type` is not kOther.
Format FormatFor(ElementType type);
ElementType TypeOf(Format format);  // Which has one channel.

inline constexpr int64_t kOpenSide = -1;
using Shape = std::vector<int64_t>;

// Such as "?x3x224x224", or "scalar".
std::string ShapeText(const Shape& shape);

// Nothing if a side is negative, or the product is beyond any tensor.
std::optional<int64_t> CountElements(const Shape& shape);

// The real number is (element - zero_point) * scale. A scale of 0 means that the element itself is meant.
struct Quantisation {
  float scale = 0;
  int32_t zero_point = 0;

  bool operator==(const Quantisation&) const = default;
};

// Borrows packed elements.
struct Tensor {
  ElementType type = ElementType::kOther;
  Shape shape;
  const std::byte* data = nullptr;
};

// Packs a carrier's first `count` elements as `type`. Integers saturate, and reals round to the nearest.
void Pack(const ConstImageView& carrier, int64_t count, ElementType type, Quantisation quantisation,
          std::byte* packed);

// The reverse, for `count` elements that go to a carrier from its element `first` on.
void Unpack(const std::byte* packed, int64_t count, ElementType type, Quantisation quantisation,
            const ImageView& carrier, int64_t first);

}  // namespace tilewire::inference
