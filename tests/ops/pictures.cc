#include "tests/ops/pictures.h"

#include <cmath>

#include "tests/ops/harness.h"
#include "tests/testing/reference.h"

namespace tilewire::test {

ImageSpec VideoSpec(Format format, int width, int height) {
  return {format, width, height, IsYuv(format) ? kAllTags[3] : ColourTags{}};
}

std::vector<cv::Mat> ChannelsOf(const Image& picture) {
  const ImageSpec& spec = picture.spec();
  std::vector<cv::Mat> channels;
  for (const ChannelLayout& layout : Info(spec.format).channels) {
    cv::Mat& channel = channels.emplace_back(spec.height / layout.y_step, spec.width / layout.x_step, CV_8U);
    for (int y = 0; y < channel.rows; ++y) {
      for (int x = 0; x < channel.cols; ++x)
        channel.at<std::byte>(y, x) = picture.view().Row(layout.plane, y)[layout.first + x * layout.stride];
    }
  }
  return channels;
}

Image SmoothImage(const ImageSpec& spec) {
  Image picture(spec);
  double phase = 0;
  for (const ChannelLayout& layout : Info(spec.format).channels) {
    const double swing = layout.name == 'u' || layout.name == 'v' ? 20 : 60;  // Stays within RGB's gamut.
    phase += 2;
    for (int y = 0; y < spec.height / layout.y_step; ++y) {
      for (int x = 0; x < spec.width / layout.x_step; ++x) {
        const double wave =
            std::sin(x * layout.x_step / 11.0 + phase) * std::cos(y * layout.y_step / 9.0 - phase);
        picture.view().Row(layout.plane, y)[layout.first + x * layout.stride] =
            static_cast<std::byte>(std::lround(128 + swing * wave));
      }
    }
  }
  return picture;
}

std::vector<Image> RunOp(const std::string& op, std::vector<Image> inputs, const std::string& params,
                         std::optional<int64_t> border_value) {
  const Call call = {std::move(inputs), ParseParams(params), border_value};
  const graph::VerifiedGraph graph = OneNodeGraph(op, call);
  std::vector<Image> outputs = RunOnCpu(graph, call.inputs, /*band_steps=*/7);
  const std::vector<Image> interpreted = RunReference(graph, call.inputs);
  for (size_t i = 0; i < outputs.size(); ++i)
    EXPECT_TRUE(SameImage(outputs[i].view(), interpreted[i].view())) << op << " {" << params << "}";
  return outputs;
}

std::string FaultOf(const std::string& op, const std::vector<ImageSpec>& inputs, const std::string& params) {
  try {
    OneNodeGraph(op, {std::vector<Image>(inputs.begin(), inputs.end()), ParseParams(params)});
    return "";
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace tilewire::test
