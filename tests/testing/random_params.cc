#include "tests/testing/random_params.h"

#include <algorithm>

namespace tilewire::test {
namespace {

using ops::IntList;
using ops::IntMatrix;
using ops::ParamType;

class ParamMaker {
 public:
  ParamMaker(Random& random, const ops::OpDef& op, const ImageSpec& input, bool large_windows)
      : random_(random), op_(op), input_(input), large_windows_(large_windows) {}

  ops::Params Make() {
    ops::Params params;
    for (const ops::ParamDef& param : op_.params) {
      if (param.default_value &&
          random_.OneIn(op_.group == "features" || op_.group == "statistics" ? 2 : 4)) {
        params[param.name] = *param.default_value;
      } else if (!param.derived) {
        params[param.name] = Value(param);
      }
    }
    if (op_.group == "camera") SuitCamera(params);
    if (op_.group == "colour" && op_.name != "channel_extract" && random_.OneIn(3)) {
      params["color_matrix"] = random_.Pick<std::string>({"bt601", "bt709"});
      params["color_range"] = random_.Pick<std::string>({"full", "limited"});
    }
    if (params.contains("mask") && random_.OneIn(2)) {
      const auto& mask = std::get<IntMatrix>(params["mask"]);
      params["origin"] =
          IntList{random_.Between(0, std::ssize(mask[0]) - 1), random_.Between(0, std::ssize(mask) - 1)};
    }
    return params;
  }

 private:
  // These ops' parameters depend on each other, and on the input.
  void SuitCamera(ops::Params& params) {
    const auto side = [&](int64_t like) { return 2 * random_.Between(2, std::min<int64_t>(like + 2, 4096)); };
    const auto gains = [&] { return ops::RealList{Gain(), Gain(), Gain()}; };
    if (op_.name == "demosaic") {
      params["bits"] = input_.format == Format::kU8 ? 8 : random_.Between(8, 12);
      params["white_balance"] = gains();
    } else if (op_.name == "undistort") {
      const double focal = input_.width * Gain();
      params["camera_matrix"] = ops::RealList{focal, 0, input_.width / 2.0, 0, focal, 1.5, 0, 0, 1};
      params["distortion"] = ops::RealList{Gain() - 1, Gain() / 8, 0, 0.015625};
    } else if (op_.name == "multi_scale") {
      IntMatrix sizes(random_.Between(1, 3));
      for (IntList& size : sizes) size = {side(input_.width), side(input_.height)};
      params["sizes"] = sizes;
    } else if (op_.name == "crop") {
      params["x"] = random_.Between(0, input_.width / 2);
      params["y"] = random_.Between(0, input_.height / 2);
    } else if (op_.name == "dl_preprocess") {
      params["width"] = side(input_.width);
      params["height"] = side(input_.height);
      params["shorter_side"] = int64_t{0};
    }
  }

  double Gain() { return static_cast<double>(random_.Between(4, 32)) / 16; }

  ops::ParamValue Value(const ops::ParamDef& param) {
    switch (param.type) {
      case ParamType::kBool: return random_.OneIn(2);
      case ParamType::kInt: return Int(param);
      case ParamType::kReal: return Real(param);
      case ParamType::kChoice: return random_.Pick(param.choices);
      case ParamType::kIntList: return Table(input_.format);
      case ParamType::kIntMatrix: return param.name == "mask" ? Mask() : Coefficients();
      case ParamType::kRealList: return ops::RealList{Real(param)};
      case ParamType::kRealMatrix: return Warp(op_.name == "warp_perspective");
      case ParamType::kLines:
      case ParamType::kText: break;
    }
    return {};
  }

  int64_t Side(int64_t small, int64_t large) {
    return random_.Between(1, large_windows_ && random_.OneIn(6) ? large : small);
  }

  int64_t Int(const ops::ParamDef& param) {
    if (op_.group == "geometry") {
      const int twice = 2 * (param.name == "width" ? input_.width : input_.height);
      return random_.Between(1, std::min<int64_t>(twice, static_cast<int64_t>(param.max)));
    }
    if (param.name == "levels" || op_.group == "motion")
      return static_cast<int64_t>(param.min) + random_.Between(0, 3);
    if (param.name == "capacity") return random_.Between(1, 40);
    if (param.name == "width" || param.name == "height") return Side(5, 41);
    if (param.name == "radius") return Side(2, 12);
    if (param.name == "scale") return int64_t{1} << random_.Between(0, random_.OneIn(8) ? 31 : 6);
    const auto least = static_cast<int64_t>(param.min);
    const auto most = static_cast<int64_t>(param.max);
    if (random_.OneIn(12)) return random_.OneIn(2) ? least : most;
    if (random_.OneIn(12)) return random_.Between(least, most);
    return random_.Between(std::max<int64_t>(least, -20), std::min<int64_t>(most, 260));
  }

  double Real(const ops::ParamDef& param) {
    const double value = random_.OneIn(2)
                             ? static_cast<double>(random_.Between(0, 1000)) / 1000
                             : random_.Pick<double>({0, 1, 0.5, 0.25, 1.0 / 255, 1.0 / 256, 0.7, 1.5, 3, -1,
                                                     -0.3, -2.5, 0x1p-30, param.max});
    return static_cast<float>(std::clamp(value, param.min, param.max));
  }

  ops::RealMatrix Warp(bool perspective) {
    const auto about = [&](double middle, double reach) -> double {
      return static_cast<float>(middle + reach * static_cast<double>(random_.Between(-100, 100)) / 100);
    };
    ops::RealMatrix matrix = {{about(1, 1), about(0, 1), about(0, 9)},
                              {about(0, 1), about(1, 1), about(0, 9)}};
    if (perspective) matrix.push_back({about(0, 0.05), about(0, 0.05), 1});
    return matrix;
  }

  IntList List(int64_t size, int64_t least, int64_t most) {
    IntList list(size);
    for (int64_t& entry : list) entry = random_.Between(least, most);
    return list;
  }

  IntList Table(Format format) {
    const int64_t size = random_.OneIn(2) ? 256 : random_.Between(1, format == Format::kU8 ? 256 : 700);
    return format == Format::kU8 ? List(size, 0, 255) : List(size, INT16_MIN, INT16_MAX);
  }

  IntMatrix Matrix(int64_t columns, int64_t rows, int64_t least, int64_t most) {
    IntMatrix matrix(rows);
    for (IntList& row : matrix) row = List(columns, least, most);
    return matrix;
  }

  IntMatrix Mask() {
    const int64_t columns = Side(4, 9);
    const int64_t rows = Side(4, 9);
    return Matrix(columns, rows, random_.OneIn(3) ? 1 : 0, 1);
  }

  IntMatrix Coefficients() {
    const int64_t columns = 2 * Side(3, 8) - 1;
    const int64_t rows = 2 * Side(3, 8) - 1;
    if (random_.OneIn(8)) return Matrix(columns, rows, INT16_MIN, INT16_MAX);
    if (random_.OneIn(2)) return Matrix(columns, rows, -3, 4);
    IntMatrix separable(rows, List(columns, -2, 4));
    for (IntList& row : separable) {
      const int64_t factor = random_.Between(-2, 4);
      for (int64_t& entry : row) entry *= factor;
    }
    return separable;
  }

  Random& random_;
  const ops::OpDef& op_;
  const ImageSpec input_;
  const bool large_windows_;
};

}  // namespace

ops::Params RandomParams(const ops::OpDef& op, const ImageSpec& input, bool large_windows, Random& random) {
  return ParamMaker(random, op, input, large_windows).Make();
}

}  // namespace tilewire::test
