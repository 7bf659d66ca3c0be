#include "kernels/cuda/codegen/reader.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"
#include "kernels/ir/reach.h"

namespace tilewire::cuda {
namespace {

using absl::StrCat;

const char* ChunkType(int bytes) {
  return bytes == 1 ? "u8" : bytes == 2 ? "u16" : bytes == 4 ? "u32" : bytes == 8 ? "uint2" : "uint4";
}

// `map` of `at`, which is below `count`.
std::string Mapped(Code& code, const ir::IndexMap& map, const std::string& at, int count) {
  if (map.shift()) return map.identity() ? at : code.Let(Type::kInt, Plus(at, map.offset)).text;
  const bool wide = int64_t{map.scale} * count + std::abs(map.offset) > INT32_MAX;
  const char* type = wide ? "i64" : map.offset < 0 ? "int" : "u32";
  const std::string scaled = Plus(StrCat("(", type, ")", map.scale, " * (", at, ")"), map.offset);
  return code.Let(Type::kInt, "quotient<", type, ">(", scaled, ", ", map.divisor, ")").text;
}

// Whether every group reads in the same pattern.
bool RepeatsByGroup(const ir::IndexMap& map, int lanes) {
  return int64_t{lanes} * map.scale % map.divisor == 0;
}

std::string ClampedTo(Code& code, const std::string& at, ir::Interval values, int64_t last) {
  if (ir::Interval{0, last}.Contains(values)) return at;
  return code.Let(Type::kInt, "clamp_to(", at, ", 0, ", last, ")").text;
}

std::string IsOutside(Code& code, const std::string& at, int size) {
  return code.Name("bool", StrCat("(u32)(", at, ") >= ", size, "u"));
}

Type PixelType(const ir::Expr& read) {
  const ir::Border& border = read->access.border;
  return TypeFor(border ? Union(read->bounds, {*border, *border}) : read->bounds);
}

}  // namespace

std::string PlaneName(const LoopNest& nest, ir::StageId id) {
  const ir::Stage& stage = nest.stage(id);
  if (stage.role == ir::Role::kComputed) return StrCat("stage", id);
  return StrCat(stage.role == ir::Role::kInput ? "input" : "output", stage.image, "_",
                stage.plane + stage.sheet);
}

std::string TileRow(const LoopNest& nest, const Tiling& tiling, ir::StageId id, const std::string& row) {
  const int writer = nest.writers[id];
  const int pitch = tiling.loop(writer).groups * tiling.loop(writer).lanes * nest.SampleBytes(id);
  return StrCat("tile", tiling.tiles.at(id), " + (", row, " - rows", writer, ".lo) * ", pitch);
}

Reader::Reader(const LoopNest& nest, const Tiling& tiling, int loop, Code& code)
    : nest_(nest), tiling_(tiling), loop_(nest.loops[loop]), lanes_(tiling.loop(loop).lanes), code_(code) {
  for (const ir::Expr& read : loop_.reads) {
    const ir::Interval offsets = {read->access.x(0), read->access.x(lanes_ - 1) + read->mask.columns - 1};
    ir::Interval& all = offsets_.try_emplace(KeyOf(read), offsets).first->second;
    all = Union(all, offsets);
  }
}

Reader::RowKey Reader::KeyOf(const ir::Expr& read) const {
  return {nest_.SourceOf(read), read->access.x.scale, read->access.x.divisor, read->access.y};
}

std::string Reader::RowAddress(ir::StageId source, const std::string& row) {
  return code_.Name(
      "u8*", InTile(source) ? TileRow(nest_, tiling_, source, row)
                            : StrCat(PlaneName(nest_, source), " + (i64)", row, " * ", nest_.Pitch(source)));
}

Reader::Row Reader::RowOf(const ir::Expr& read, const std::string& y, const std::string& tap) {
  const ir::StageId source = nest_.SourceOf(read);
  const int height = nest_.stage(source).height;
  const ir::Interval rows = ir::RowsRead(*read.get(), loop_.height);
  std::string wanted = Mapped(code_, read->access.y, y, loop_.height);
  if (!tap.empty()) wanted = code_.Let(Type::kInt, wanted, " + ", tap).text;
  const std::string inside = ClampedTo(code_, wanted, rows, height - 1);
  return {read, RowAddress(source, inside),
          read->access.border && inside != wanted ? IsOutside(code_, wanted, height) : ""};
}

Reader::Chunk Reader::Load(ir::StageId source, const std::string& address, const std::string& column,
                           ir::Interval columns, int samples) {
  const int bytes = nest_.SampleBytes(source);
  std::string index;
  if (InTile(source)) {
    const int writer = nest_.writers[source];
    index = code_
                .Let(Type::kInt, "clamp_to(", column, ", left", writer, ", columns", writer, ".hi & ",
                     -samples, ") - left", writer)
                .text;
  } else {
    index = ClampedTo(code_, column, columns, RoundDown(nest_.stage(source).width - 1, samples));
  }
  const char* type = ChunkType(samples * bytes);
  const std::string load = StrCat(InTile(source) ? "from_tile<" : "from_plane<", type, ">(", address, " + ",
                                  bytes == 1 ? index : StrCat("(", index, ") * ", bytes), ")");
  return {code_.Name(samples * bytes <= 4 ? "u32" : type, load), samples};
}

Value Reader::Sample(ir::StageId source, const Chunk& chunk, int index) {
  const ir::Interval range = nest_.stage(source).range;
  const int bytes = nest_.SampleBytes(source);
  const auto word = [&](int at) {
    return chunk.samples * bytes <= 4 ? chunk.name : StrCat(chunk.name, ".", std::string(1, "xyzw"[at]));
  };
  if (bytes == 8) return code_.Let(Type::kLong, "(u64)", word(2 * index + 1), " << 32 | ", word(2 * index));
  const int shift = index * bytes % 4 * 8;
  const std::string whole = word(index * bytes / 4);
  if (bytes == 1 && range.lo >= 0 && chunk.samples > 1) {
    return code_.Let(Type::kInt, "byte_of(", whole, ", ", index % 4, ")");
  }
  return code_.Let(TypeFor(range), range.lo < 0 ? "(i" : "(u", 8 * bytes, ")",
                   shift == 0 ? whole : StrCat("(", whole, " >> ", shift, ")"));
}

Value Reader::Unless(const std::string& condition, const Value& special, const Value& usual, Type type) {
  if (condition.empty() || special.text == usual.text) return code_.Converted(type, usual);
  return code_.Let(type, condition, " ? ", code_.As(type, special), " : ", code_.As(type, usual));
}

Value Reader::GroupPixel(const Row& row, int lane, int tap) {
  const ir::Access& access = row.read->access;
  const ir::StageId source = nest_.SourceOf(row.read);
  const int last_column = nest_.stage(source).width - 1;
  const int64_t step = int64_t{lanes_} * access.x.scale / access.x.divisor;  // From group to group.
  const int64_t offset = access.x(lane) + tap;
  const std::string base =
      step == lanes_ ? "x" : code_.Let(Type::kInt, "(u32)x / ", lanes_, " * ", step).text;

  // The widest aligned chunk, halved while one half holds all that is wanted of it.
  auto samples = static_cast<int>(std::gcd(step, kVectorBytes / nest_.SampleBytes(source)));
  if (InTile(source)) samples = std::min(samples, tiling_.loop(nest_.writers[source]).lanes);
  const ir::Interval wanted = offsets_.at(KeyOf(row.read));
  const int64_t lo = std::max(wanted.lo, RoundDown(offset, samples));
  const int64_t hi = std::min(wanted.hi, RoundDown(offset, samples) + samples - 1);
  while (samples > 1 && FloorDiv(lo, samples / 2) == FloorDiv(hi, samples / 2)) samples /= 2;
  const int64_t start = RoundDown(offset, samples);
  const Chunk chunk = Load(source, row.address, Plus(base, start),
                           {start, (loop_.width - 1) / lanes_ * step + start}, samples);

  // A chunk past a side was moved to that side, so it holds the pixel there.
  Value pixel = Sample(source, chunk, static_cast<int>(offset - start));
  const auto past_side = [&](const std::string& condition, int edge) {
    if (!access.border && samples == 1) return;
    const Value border = access.border ? Literal(*access.border) : Sample(source, chunk, edge);
    pixel = Unless(code_.Name("bool", condition), border, pixel, PixelType(row.read));
  };
  if (offset < 0) past_side(StrCat(base, " < ", -start), 0);
  if (lane < loop_.width && (loop_.width - 1 - lane) / lanes_ * step + offset > last_column) {
    past_side(StrCat(base, " > ", RoundDown(last_column - offset, samples)), last_column % samples);
  }
  return pixel;
}

Value Reader::LonePixel(const ir::Expr& read, const std::string& address, const std::string& column,
                        ir::Interval columns) {
  const ir::StageId source = nest_.SourceOf(read);
  const int width = nest_.stage(source).width;
  Value pixel = Sample(source, Load(source, address, column, columns, 1), 0);
  if (!read->access.border || ir::Interval{0, width - 1}.Contains(columns)) return pixel;
  return Unless(IsOutside(code_, column, width), Literal(*read->access.border), pixel, PixelType(read));
}

Value Reader::Pixel(const Row& row, int lane, int tap) {
  const ir::Access& access = row.read->access;
  const auto columns = static_cast<int>(RoundUp(loop_.width, lanes_));
  const Value pixel =
      RepeatsByGroup(access.x, lanes_)
          ? GroupPixel(row, lane, tap)
          : LonePixel(row.read, row.address, Mapped(code_, access.x, Plus("x", lane), columns),
                      {access.x(0), access.x(columns - 1)});
  return Unless(row.outside, Literal(access.border.value_or(0)), pixel, PixelType(row.read));
}

Value Reader::Gather(const ir::Expr& gather, const Value& x, const Value& y) {
  constexpr ir::Interval kAnywhere = {INT32_MIN, INT32_MAX};  // Lanes past the edge do not keep to ranges.
  const ir::Access& access = gather->access;
  const ir::StageId source = nest_.SourceOf(gather);
  const int height = nest_.stage(source).height;
  const std::string row = Plus(code_.As(Type::kInt, y), access.y.offset);
  const std::string address = RowAddress(source, ClampedTo(code_, row, kAnywhere, height - 1));
  const Value pixel = LonePixel(gather, address, Plus(code_.As(Type::kInt, x), access.x.offset), kAnywhere);
  return Unless(access.border ? IsOutside(code_, row, height) : "", Literal(access.border.value_or(0)), pixel,
                PixelType(gather));
}

void StoreGroup(Code& code, const std::vector<Value>& samples, int bytes, const std::string& address,
                const std::string& room) {
  const int all_bytes = static_cast<int>(samples.size()) * bytes;
  const int chunk_bytes = std::gcd(all_bytes, kVectorBytes);
  const auto word_at = [&](int byte) {
    if (bytes == 8)
      return StrCat("(u32)(", code.As(Type::kLong, samples[byte / 8]), byte % 8 == 0 ? ")" : " >> 32)");
    std::vector<std::string> parts(std::min(chunk_bytes, 4) / bytes);
    for (size_t i = 0; i < parts.size(); ++i) parts[i] = code.As(Type::kUnsigned, samples[byte / bytes + i]);
    if (parts.size() == 1) return parts[0];
    parts.resize(4 / bytes, "0");
    return StrCat(bytes == 1 ? "pack_bytes(" : "pack_halves(", absl::StrJoin(parts, ", "), ")");
  };
  for (int start = 0; start < all_bytes; start += chunk_bytes) {
    std::vector<std::string> words;
    for (int byte = start; byte < start + chunk_bytes; byte += 4)
      words.push_back(code.Name("u32", word_at(byte)));
    const char* type = ChunkType(chunk_bytes);
    code.Line(room.empty() || start == 0 ? "" : StrCat("if (", room, " > ", start, ") "), "store<", type,
              ">(", Plus(address, start), ", ",
              words.size() == 1 ? words[0] : StrCat("make_", type, "(", absl::StrJoin(words, ", "), ")"),
              ");");
  }
}

}  // namespace tilewire::cuda
