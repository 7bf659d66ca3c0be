#include "core/rpc/convert.h"

#include <functional>

#include "gmock/gmock.h"
#include "tests/testing/random_image.h"
#include "tests/testing/reference.h"

namespace tilewire::rpc {
namespace {

void AddPlane(v1::Image& image, uint64_t offset, uint64_t stride) {
  v1::Plane& plane = *image.add_planes();
  plane.set_offset(offset);
  plane.set_stride(stride);
}

TEST(ConvertTest, ImagesOfEveryFormatRoundTrip) {
  for (Format format : AllFormats()) {
    const Image image = test::RandomImage({format, 6, 4}, 1);
    const v1::Image proto = ToProto(image.view());
    EXPECT_TRUE(test::SameImage(ViewOf(proto).value(), image.view()));
    EXPECT_EQ(FromProto(ToProto(image.spec())).value(), image.spec());
  }
}

TEST(ConvertTest, FollowsPaddedPlanesInAnyOrder) {
  v1::Image proto = ToProto(Image({Format::kNv12, 2, 2}).view());
  proto.set_data("uv.ab..cd");
  proto.set_color_matrix("BT709");
  AddPlane(proto, 3, 4);
  AddPlane(proto, 0, 2);
  EXPECT_EQ(ToProto(ViewOf(proto).value()).data(), "abcduv");
}

TEST(ConvertTest, RefusesBadImages) {
  const std::vector<std::pair<std::function<void(v1::Image&)>, const char*>> table = {
      {[](v1::Image& image) { image.set_format("bgr"); }, "unknown image format 'bgr'"},
      {[](v1::Image& image) { image.set_width(0); }, "0x3"},
      {[](v1::Image& image) { image.set_height(-3); }, "4x-3"},
      {[](v1::Image& image) { image.set_width(INT32_MAX); }, "32767"},
      {[](v1::Image& image) { image.set_format("nv12"); }, "even"},
      {[](v1::Image& image) { image.mutable_data()->pop_back(); }, "needs 12 bytes of data, got 11"},
      {[](v1::Image& image) { image.mutable_data()->push_back(0); }, "needs 12 bytes of data, got 13"},
      {[](v1::Image& image) { image.set_color_matrix("bt2020"); }, "color_matrix 'bt2020'"},
      {[](v1::Image& image) { image.set_color_range("limited"); }, "only YUV formats"},
      {[](v1::Image& image) { AddPlane(image, 0, 3); }, "a stride of at least 4"},
      {[](v1::Image& image) { AddPlane(image, 1, 4); }, "past the end"},
      {[](v1::Image& image) { AddPlane(image, UINT64_MAX, 4); }, "past the end"},
      {[](v1::Image& image) { AddPlane(image, 0, uint64_t{1} << 63); }, "past the end"},
      {[](v1::Image& image) { AddPlane(image, 0, 4), AddPlane(image, 0, 4); }, "planes for format u8, got 2"},
  };
  for (const auto& [damage, says] : table) {
    v1::Image image = ToProto(Image({Format::kU8, 4, 3}).view());
    damage(image);
    const absl::Status status = ViewOf(image).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument) << says;
    EXPECT_THAT(std::string(status.message()), ::testing::HasSubstr(says));
  }
}

TEST(ConvertTest, APackedImageMayLieAtTheStartOfALargerBuffer) {
  std::byte buffer[13];
  EXPECT_EQ(ViewOf({Format::kU8, 4, 3}, {}, buffer).value().Row(0, 2), buffer + 8);
  EXPECT_FALSE(ViewOf({Format::kU8, 7, 2}, {}, buffer).ok());
}

TEST(ConvertTest, DurationsRoundTripAndInfinityIsBounded) {
  for (absl::Duration duration :
       {absl::ZeroDuration(), absl::Nanoseconds(1'500'000'001), absl::Milliseconds(-2500)}) {
    EXPECT_EQ(FromProto(ToProto(duration)), duration);
  }
  EXPECT_EQ(ToProto(absl::Milliseconds(-2500)).nanos(), -500'000'000);
  EXPECT_EQ(ToProto(absl::InfiniteDuration()).seconds(), 315'576'000'000);
}

}  // namespace
}  // namespace tilewire::rpc
