#include "tests/ops/cases.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/testing/random.h"

namespace tilewire::test {
namespace {

using enum Format;
using Cases = std::vector<OpCase>;
using Inputs = std::vector<std::vector<Format>>;
using Texts = std::vector<std::string>;

constexpr Format kColourFormats[] = {kRgb, kRgbx, kYuv4, kIyuv, kNv12, kNv21, kUyvy, kYuyv};

Cases Cross(const Inputs& inputs, const Texts& params = {""}) {
  Cases cases;
  for (const std::vector<Format>& formats : inputs) {
    for (const std::string& text : params) cases.push_back({formats, text});
  }
  return cases;
}

Cases operator+(Cases a, const Cases& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Each of `a` with each of `b`.
Texts operator*(const Texts& a, const Texts& b) {
  Texts texts;
  for (const std::string& first : a) {
    for (const std::string& second : b)
      texts.push_back(first + (first.empty() || second.empty() ? "" : ", ") + second);
  }
  return texts;
}

std::string RandomList(int size, int least, int most, uint32_t seed = 1) {
  Random random(seed);
  std::vector<int64_t> list(size);
  for (int64_t& entry : list) entry = random.Between(least, most);
  return "[" + absl::StrJoin(list, ",") + "]";
}

std::string RandomMatrix(int columns, int rows, int least, int most) {
  Texts lists;
  for (int row = 0; row < rows; ++row) lists.push_back(RandomList(columns, least, most, row));
  return "[" + absl::StrJoin(lists, ",") + "]";
}

Cases ColorConvertCases() {
  Cases cases = {{{kRgb}}};
  for (Format from : kColourFormats) {
    for (Format to : kColourFormats) {
      if (from != to) cases.push_back({{from}, "output_format: " + Name(to)});
    }
  }
  cases = cases + Cross({{kRgb}, {kNv12}, {kYuyv}},
                        {"output_format: nv12, color_matrix: bt601, color_range: limited",
                         "output_format: yuv4, color_matrix: bt601, color_range: full",
                         "output_format: uyvy, color_matrix: bt709, color_range: limited"});
  return cases;
}

Cases ChannelCombineCases() {
  Cases cases = {{{kU8, kU8, kU8}}};
  for (Format to : kColourFormats)
    cases.push_back({std::vector(to == kRgbx ? 4 : 3, kU8), "output_format: " + Name(to)});
  return cases + Cross({{kU8, kU8, kU8}}, {"output_format: nv12, color_matrix: bt601, color_range: limited",
                                           "output_format: iyuv, color_matrix: bt709, color_range: full"});
}

Cases CopyCases() {
  Cases cases;
  for (Format format : AllFormats()) cases.push_back({{format}});
  return cases;
}

Cases ConvolutionCases() {
  const Texts formats = {"", "output_format: u8"};
  const auto with = [](const std::string& matrix, const char* scale) {
    return absl::StrCat("coefficients: ", matrix, ", scale: ", scale);
  };
  return Cross({{kU8}}, Texts{"coefficients: [[1, 2, 3], [4, 5, 6], [7, 8, -40]]", "coefficients: [[0]]",
                              with("[[-32768]]", "128"), with("[[1, 0, 0, 0, -2]]", "2"),
                              with("[[0], [0], [3]]", "4"), with("[[1, 2, 1], [2, 4, 2], [1, 2, 1]]", "16"),
                              with("[[-2, 0, 6], [-1, 0, 3], [3, 0, -9]]", "8"),
                              with(RandomMatrix(5, 7, -9, 9), "32")} *
                            formats) +
         Cross({{kU8}}, {with(RandomMatrix(15, 15, -32768, 32767), "8192"),
                         with(RandomMatrix(15, 15, 32767, 32767), "65536") + ", output_format: s16",
                         with(RandomMatrix(15, 15, -32768, -32768), "2147483648")});
}

Cases NonLinearCases() {
  const Texts masks = {"",
                       "mask: [[1]]",
                       "mask: [[1, 1], [1, 1]]",
                       "mask: [[0, 1, 0], [1, 255, 1], [0, 1, 0]]",
                       "mask: [[1, 0, 0, 1], [0, 1, 1, 0]], origin: [0, 1]",
                       "mask: [[0, 0, 1]], origin: [0, 0]",
                       "origin: [2, 0]",
                       "mask: " + RandomMatrix(5, 5, 1, 1),
                       "origin: [8, 8], mask: " + RandomMatrix(9, 9, 0, 1)};
  return Cross({{kU8}}, masks * Texts{"", "function: min", "function: max"}) +
         Cross({{kU8}}, {"function: median, mask: " + RandomMatrix(9, 9, 1, 1)});
}

std::map<std::string, Cases> ArithmeticCases() {
  const Texts to_s16 = {"", "output_format: s16, overflow: wrap"};
  const Texts outputs = {"", "overflow: wrap", "output_format: u8, overflow: saturate",
                         "output_format: u8, overflow: wrap"};
  const Inputs one = {{kU8}, {kS16}};
  const Cases sums = Cross({{kU8, kU8}}, outputs) + Cross({{kU8, kS16}, {kS16, kU8}, {kS16, kS16}}, to_s16);
  const Texts roundings = {"rounding: to_zero", "rounding: to_nearest_even"};
  const Texts scales = {"scale: 0.5", "scale: 0.7", "scale: 0.00392156862745098",
                        "scale: 9.313225746154785e-10"};
  const Texts terms = {"value: -32768", "value: -7", "value: 200", "value: 32767"};
  return {
      {"add", sums},
      {"subtract", sums},
      {"multiply", sums + Cross({{kU8, kU8}}, scales * roundings * Texts{"output_format: u8"}) +
                       Cross({{kS16, kS16}}, scales * roundings * to_s16) +
                       Cross({{kU8, kS16}}, Texts{"scale: 0", "scale: 65536", "scale: 1234.567"} * to_s16)},
      {"add_scalar", Cross(one, terms * outputs)},
      {"subtract_scalar", Cross(one, Texts{"value: -32768", "value: 100, reverse: true"} * outputs) +
                              Cross(one, {"value: -32768, reverse: true", "value: 32767, reverse: false"})},
      {"multiply_scalar",
       Cross(one,
             Texts{"value: 0.7", "value: -0.5", "value: 2.5", "value: -9.313225746154785e-10"} * roundings) +
           Cross(one, Texts{"value: -65536", "value: 1.3"} * outputs) +
           Cross(one, {"value: 0", "value: -1"})},
  };
}

std::map<std::string, Cases> AllCases() {
  const Inputs one = {{kU8}, {kS16}};
  const Cases u8 = Cross({{kU8}});
  const Cases u8_pair = Cross({{kU8, kU8}});
  const Cases like_pairs = Cross({{kU8, kU8}, {kS16, kS16}});
  const Cases averages =
      Cross({{kU8, kU8}}, {"", "alpha: 0", "alpha: 1", "alpha: 0.3", "alpha: 0.00392156862745098",
                           "alpha: 0.0000152587890625", "alpha: 0.99999"});
  const Cases windows =
      Cross(one, {"", "width: 1, height: 1", "width: 2, height: 4", "width: 7, height: 1",
                  "width: 16, height: 5", "width: 255, height: 1", "width: 2, height: 254"}) +
      Cases{{{kU8}, "width: 255, height: 255", /*huge_window=*/true}};
  std::map<std::string, Cases> cases = {
      {"color_convert", ColorConvertCases()},
      {"channel_extract",
       Cross({{kRgb}, {kRgbx}}, {"channel: r", "channel: g", "channel: b"}) +
           Cross({{kRgbx}}, {"channel: a"}) +
           Cross({{kYuv4}, {kIyuv}, {kNv12}, {kNv21}, {kUyvy}, {kYuyv}}, {"", "channel: u", "channel: v"})},
      {"channel_combine", ChannelCombineCases()},
      {"absdiff", like_pairs},
      {"min", like_pairs},
      {"max", like_pairs},
      {"and", u8_pair},
      {"or", u8_pair},
      {"xor", u8_pair},
      {"not", u8},
      {"copy", CopyCases()},
      {"weighted_average", averages},
      {"accumulate", Cross({{kU8, kS16}})},
      {"accumulate_square", Cross({{kU8, kS16}}, {"", "shift: 1", "shift: 15"})},
      {"accumulate_weighted", averages},
      {"convertdepth", Cross(one, Texts{"", "shift: 3", "shift: 7"} * Texts{"", "overflow: wrap"})},
      {"table_lookup", Cross(one, {"table: [9]", "table: [3, 255, 0]", "table: " + RandomList(256, 0, 255)}) +
                           Cross({{kS16}}, {"table: " + RandomList(65536, -32768, 32767)})},
      {"threshold", Cross(one, {"", "value: -32768", "value: 32767", "value: 255",
                                "value: 0, true_value: 3, false_value: 200", "type: range",
                                "type: range, lower: 10, upper: 240, true_value: 0, false_value: 1",
                                "type: range, lower: -32768, upper: 32767",
                                "type: range, lower: 77, upper: 77", "type: range, lower: -9, upper: -1"})},
      {"sqrt", Cross({{kU8}, {kS16}, {kU16}, {kS32}, {kU32}})},
      {"magnitude", Cross({{kS16, kS16}})},
      {"phase", Cross({{kS16, kS16}})},
      {"window_min", windows},
      {"window_max", windows},
      {"local_variance", Cross({{kU8}}, {"", "radius: 2", "radius: 10", "radius: 11"}) +
                             Cases{{{kU8}, "radius: 31", /*huge_window=*/true}}},
      {"custom_convolution", ConvolutionCases()},
      {"non_linear_filter", NonLinearCases()},
      {"non_max_suppression_directional", Cross({{kU8, kS16}})},
  };
  for (const char* op : {"box_3x3", "gaussian_3x3", "median_3x3", "erode_3x3", "dilate_3x3", "sobel_3x3",
                         "prewitt_3x3", "roberts_2x2", "laplacian_3x3", "laplacian_5x5"}) {
    cases[op] = u8;
  }
  cases.merge(ArithmeticCases());
  return cases;
}

}  // namespace

std::vector<OpCase> CasesOf(const std::string& op) {
  static auto& cases = *new std::map<std::string, Cases>(AllCases());
  return cases[op];
}

}  // namespace tilewire::test
