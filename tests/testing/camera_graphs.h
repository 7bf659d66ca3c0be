#pragma once

#include <string>
#include <vector>

namespace tilewire::test {

// Graph files of one camera op each, for inputs with even sides of at least 12.
inline std::vector<std::string> CameraGraphs() {
  const auto graph = [](const std::string& format, const std::string& node, const char* inputs = "a") {
    return "{inputs: [{name: a, format: " + format + "}], outputs: [z], nodes: [{inputs: [" + inputs +
           "], outputs: [z], op: " + node + "}]}";
  };
  const std::string video = "nv12, color_matrix: bt601, color_range: limited";
  const std::string tensor = "dl_preprocess, params: {width: 21, height: 16, ";
  return {
      graph(video, "color_convert, params: {output_format: rgb}"),
      graph("u16", "demosaic, params: {bits: 10, black_level: 64, white_balance: [2, 1, 1.5], gamma: 2.2}"),
      graph("u8", "demosaic, params: {pattern: gbrg, white_balance: [2, 1, 1.5]}"),
      graph("rgb",
            "undistort, border: constant, params: {model: fisheye, distortion: [0.5, 0.1, 0, 0], "
            "camera_matrix: [40, 0, 30, 0, 40, 9, 0, 0, 1]}"),
      graph(video, "multi_scale, params: {sizes: [[22, 10]]}"),
      graph(video, "crop, params: {x: 4, y: 2, width: 8}"),
      graph(video, "mosaic, params: {cell_width: 20, cell_height: 12}", "a, a, a"),
      graph(video, tensor + "fit: letterbox, mean: 100, scale: 0.01}"),
      graph(video, tensor + "fit: letterbox, output_format: u8}"),
      graph("rgb", tensor + "fit: crop, layout: nhwc, output_format: u8, interpolation: bicubic_antialias}"),
      graph("u8", "dl_preprocess, params: {width: 66, height: 18, layout: nhwc, output_format: u8}")};
}

}  // namespace tilewire::test
