// Pictures as OpenCV's matrices, a channel at a time.
#pragma once

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "tests/ops/oracle.h"

namespace tilewire::test {

inline constexpr Format kPictureFormats[] = {Format::kU8,   Format::kRgb,  Format::kRgbx,
                                             Format::kYuv4, Format::kIyuv, Format::kNv12,
                                             Format::kNv21, Format::kUyvy, Format::kYuyv};
inline constexpr ColourTags kAllTags[] = {{},
                                          {ColourMatrix::kBt709, ColourRange::kLimited},
                                          {ColourMatrix::kBt601, ColourRange::kFull},
                                          {ColourMatrix::kBt601, ColourRange::kLimited}};

// Tagged BT.601 in limited range, if the format takes tags.
ImageSpec VideoSpec(Format format, int width, int height);

// R, G, B, X or Y, U, V, each at its stored size.
std::vector<cv::Mat> ChannelsOf(const Image& picture);

// Slow waves, so that a small error in a position is a small error in a value.
Image SmoothImage(const ImageSpec& spec);

// The op's outputs on the CPU, in bands. The test fails unless the interpreter gives the same.
std::vector<Image> RunOp(const std::string& op, std::vector<Image> inputs, const std::string& params,
                         std::optional<int64_t> border_value = std::nullopt);

// The verifier's message, or "" if it accepts the node.
std::string FaultOf(const std::string& op, const std::vector<ImageSpec>& inputs, const std::string& params);

inline double Distance(const cv::Mat& a, const cv::Mat& b) { return cv::norm(a, b, cv::NORM_INF); }

}  // namespace tilewire::test
