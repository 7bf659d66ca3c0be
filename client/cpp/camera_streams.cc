#include "client/cpp/camera_streams.h"

#include <algorithm>

#include "core/base/status_macros.h"

namespace tilewire::client {
namespace {

bool Same(const CameraStreams::Sizes& a, const CameraStreams::Sizes& b) {
  return std::ranges::equal(a, b, [](const auto& x, const auto& y) {
    return x.first == y.first && x.second.width == y.second.width && x.second.height == y.second.height &&
           x.second.colour == y.second.colour;
  });
}

}  // namespace

CameraStreams::Seat CameraStreams::Find(int camera, const Sizes& sizes) const {
  for (const Group& group : groups_) {
    const auto place = std::ranges::find(group.cameras, camera);
    if (place != group.cameras.end() && Same(group.sizes, sizes))
      return {group.stream, static_cast<int>(place - group.cameras.begin())};
  }
  return {};
}

absl::Status CameraStreams::Arrange(const std::map<int, Sizes>& cameras) {
  for (const auto& [camera, sizes] : cameras) known_[camera] = sizes;
  std::vector<Group> groups;
  for (int camera = 0; camera < cameras_; ++camera) {
    const Sizes& sizes = known_.try_emplace(camera, cameras.begin()->second).first->second;
    auto group = std::ranges::find_if(groups, [&](const Group& other) { return Same(other.sizes, sizes); });
    if (group == groups.end()) group = groups.insert(group, {sizes});
    group->cameras.push_back(camera);
  }
  for (Group& group : groups) {
    for (const Group& old : groups_) {
      if (old.cameras == group.cameras && Same(old.sizes, group.sizes)) group.stream = old.stream;
    }
  }
  groups_ = std::move(groups);
  for (Group& group : groups_) {
    if (group.stream != nullptr) continue;
    TW_ASSIGN_OR_RETURN(group.stream, open_(group.sizes, static_cast<int>(group.cameras.size())));
  }
  return absl::OkStatus();
}

std::vector<std::shared_ptr<Stream>> CameraStreams::streams() const {
  std::vector<std::shared_ptr<Stream>> streams;
  for (const Group& group : groups_) {
    if (group.stream != nullptr) streams.push_back(group.stream);
  }
  return streams;
}

}  // namespace tilewire::client
