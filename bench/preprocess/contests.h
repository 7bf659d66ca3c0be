// One camera op on one input, and the ways in which OpenCV's calls do the same.
#pragma once

#include <functional>
#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "core/data/image.h"

namespace tilewire::bench {

// Packed pixels in OpenCV's memory, so that both sides work on the same aligned pages.
struct Picture {
  explicit Picture(const ImageSpec& spec);

  ImageView view() const { return PackedView(spec, reinterpret_cast<std::byte*>(samples.data)); }
  cv::Mat Plane(int plane) const;

  ImageSpec spec;
  cv::Mat samples;  // All in one row.
};
using Pictures = std::vector<Picture>;

struct Peer {
  std::string calls;
  std::function<void(const Pictures& outputs)> run;  // Writes every sample, and keeps its buffers.
  double leeway = 1;  // Times the tolerance, for calls that save time by a coarser result.
};

struct Contest {
  std::string name;
  std::string op;
  std::string params;
  Pictures inputs;
  std::vector<Peer> peers;
  double tolerance = 1;  // Of 99% of a peer's samples, from ours.
  int outputs = 1;
};

// `photo` is RGB, 1920 by 1080.
std::vector<Contest> Contests(const cv::Mat& photo);

}  // namespace tilewire::bench
