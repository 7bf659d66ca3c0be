#include "server/decoded_pictures.h"

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "core/base/limits.h"
#include "core/media/picture.h"

namespace tilewire::server {
namespace {

TEST(DecodedPicturesTest, CallsShareOneBudgetAndGiveItBack) {
  const ImageSpec mebibyte{Format::kU8, 1024, 1024};
  const std::string png = media::EncodePicture(Image(mebibyte).view(), "png").value();
  DecodeBudget budget(2 * kMiB, /*decoders=*/1);
  std::optional<DecodedPictures> first(budget);
  DecodedPictures second(budget);
  EXPECT_EQ(first->Add(png, Format::kU8).value().spec, mebibyte);
  EXPECT_TRUE(absl::IsInvalidArgument(second.Add(png.substr(0, 50), Format::kU8).status()));
  EXPECT_TRUE(second.Add(png, Format::kU8).ok());

  const absl::Status full = second.Add(png, Format::kU8).status();
  EXPECT_TRUE(absl::IsResourceExhausted(full));
  EXPECT_THAT(std::string(full.message()), testing::HasSubstr("limit of 2 MiB"));
  first.reset();
  EXPECT_TRUE(second.Add(png, Format::kU8).ok());
}

TEST(DecodedPicturesTest, OneThatCannotFitIsRefusedBeforeItIsDecoded) {
  DecodeBudget budget(2 * kMiB, /*decoders=*/1);
  DecodedPictures pictures(budget);
  for (const char* encoding : {"png", "jpg", "bmp"}) {
    const std::string file = media::EncodePicture(Image({Format::kRgb, 1024, 1024}).view(), encoding).value();
    // Decoding would find it cut short.
    const absl::Status status = pictures.Add(file.substr(0, file.size() / 2), Format::kU8).status();
    EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
  }
}

}  // namespace
}  // namespace tilewire::server
