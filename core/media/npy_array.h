// The container of a .npy file: its header, and its elements as numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace tilewire::media {

using NpyShape = std::vector<int64_t>;

// A plain array's type, or that of one field of its records.
struct NpyField {
  bool is_number() const;
  std::string TypeName() const;  // "int16" for "i2".

  std::string name;
  std::string type;  // Without its byte order, such as "i2".
  bool big_endian = false;
  size_t offset = 0;
  size_t bytes = 0;  // 0 if that is not known.
};

struct NpyArray {
  // Borrows `bytes`.
  static absl::StatusOr<NpyArray> Parse(std::string_view bytes);

  // The number of elements, if `data` holds exactly those. It must succeed before elements are read.
  absl::StatusOr<int64_t> CheckedCount() const;

  absl::Status CheckPlainNumbers() const;

  // `index` counts with the last dimension fastest, whatever the file's order.
  const char* Element(int64_t index) const;
  double Number(int64_t index, const NpyField& field) const;

  std::vector<NpyField> fields;  // One, unless it has records.
  bool records = false;
  size_t element_bytes = 0;
  bool fortran_order = false;
  NpyShape shape;
  std::string_view data;
};

// All that comes before the data. `description` is the dtype as Python writes it.
std::string NpyHeader(std::string_view description, const NpyShape& shape);

}  // namespace tilewire::media
