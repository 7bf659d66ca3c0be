// A context for each test. Whatever a test leaves in it goes with it, which the leak check confirms.
#pragma once

#include <VX/vx_compatibility.h>
#include <VX/vx_ext_tilewire.h>
#include <VX/vx_khr_pipelining.h>
#include <VX/vxu.h>
#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#define EXPECT_VX(call) EXPECT_EQ(call, VX_SUCCESS) << log_
#define ASSERT_VX(call) ASSERT_EQ(call, VX_SUCCESS) << log_

namespace tilewire::test {

inline constexpr vx_enum kHost = VX_MEMORY_TYPE_HOST;
inline constexpr vx_df_image kU8 = VX_DF_IMAGE_U8;
inline constexpr vx_df_image kS16 = VX_DF_IMAGE_S16;

using Bytes = std::vector<uint8_t>;

inline vx_reference Ref(void* handle) { return static_cast<vx_reference>(handle); }
inline vx_status StatusOf(void* handle) { return vxGetStatus(Ref(handle)); }

template <typename T, typename Handle>
T Query(vx_status (*query)(Handle, vx_enum, void*, vx_size), void* handle, vx_enum attribute) {
  T value{};
  EXPECT_EQ(query(static_cast<Handle>(handle), attribute, &value, sizeof(value)), VX_SUCCESS);
  return value;
}

inline vx_rectangle_t Bounds(vx_image image) {
  return {0, 0, Query<vx_uint32>(vxQueryImage, image, VX_IMAGE_WIDTH),
          Query<vx_uint32>(vxQueryImage, image, VX_IMAGE_HEIGHT)};
}

inline std::vector<vx_uint32> ValidRegion(vx_image image) {
  vx_rectangle_t rect{};
  EXPECT_EQ(vxGetValidRegionImage(image, &rect), VX_SUCCESS);
  return {rect.start_x, rect.start_y, rect.end_x, rect.end_y};
}

// Visits the bytes of every element of every plane.
template <typename Visit>
void ForEachByte(vx_image image, vx_enum usage, Visit visit) {
  const vx_rectangle_t all = Bounds(image);
  for (vx_uint32 plane = 0; plane < Query<vx_size>(vxQueryImage, image, VX_IMAGE_PLANES); ++plane) {
    vx_map_id map = 0;
    vx_imagepatch_addressing_t addr;
    void* base = nullptr;
    ASSERT_EQ(vxMapImagePatch(image, &all, plane, &map, &addr, &base, usage, kHost, VX_NOGAP_X), VX_SUCCESS);
    for (vx_uint32 y = 0; y < addr.dim_y; y += addr.step_y) {
      auto* row = static_cast<uint8_t*>(vxFormatImagePatchAddress2d(base, 0, y, &addr));
      for (vx_uint32 i = 0; i < addr.dim_x / addr.step_x * addr.stride_x; ++i) visit(row[i]);
    }
    ASSERT_EQ(vxUnmapImagePatch(image, map), VX_SUCCESS);
  }
}

inline Bytes Pixels(vx_image image) {
  Bytes bytes;
  ForEachByte(image, VX_READ_ONLY, [&](uint8_t byte) { bytes.push_back(byte); });
  return bytes;
}

template <typename T>
T Read(vx_scalar scalar) {
  T value{};
  EXPECT_EQ(vxCopyScalar(scalar, &value, VX_READ_ONLY, kHost), VX_SUCCESS);
  return value;
}

template <typename T>
std::vector<T> Items(vx_array array) {
  std::vector<T> items(Query<vx_size>(vxQueryArray, array, VX_ARRAY_NUMITEMS));
  if (!items.empty()) vxCopyArrayRange(array, 0, items.size(), sizeof(T), items.data(), VX_READ_ONLY, kHost);
  return items;
}

class OpenVx : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(StatusOf(context_), VX_SUCCESS);
    log_.clear();
    vxRegisterLogCallback(
        context_,
        [](vx_context, vx_reference, vx_status, const char* text) { log_ += std::string(text) + "\n"; },
        vx_false_e);
  }
  ~OpenVx() override { vxReleaseContext(&context_); }

  vx_image Blank(vx_df_image format = kU8, vx_uint32 width = 34, vx_uint32 height = 22) {
    return vxCreateImage(context_, width, height, format);
  }
  vx_image Virtual(vx_df_image format = VX_DF_IMAGE_VIRT) {
    return vxCreateVirtualImage(graph_, 0, 0, format);
  }

  vx_image Noise(vx_df_image format = kU8, vx_uint32 width = 34, vx_uint32 height = 22) {
    vx_image image = Blank(format, width, height);
    ForEachByte(image, VX_WRITE_ONLY, [&](uint8_t& byte) { byte = random_(); });
    return image;
  }

  vx_image Flat(uint8_t level, vx_uint32 width = 34, vx_uint32 height = 22) {
    vx_image image = Blank(kU8, width, height);
    const vx_pixel_value_t value = {.U8 = level};
    EXPECT_VX(vxSetImagePixelValues(image, &value));
    return image;
  }

  template <typename T>
  vx_scalar Number(vx_enum type, T value) {
    return vxCreateScalar(context_, type, &value);
  }

  vx_uint32 References() { return Query<vx_uint32>(vxQueryContext, context_, VX_CONTEXT_REFERENCES); }

  inline static std::string log_;
  vx_context context_ = vxCreateContext();
  vx_graph graph_ = vxCreateGraph(context_);
  std::mt19937 random_;
};

inline bool IsFlat(vx_image image, uint8_t level) {
  const Bytes bytes = Pixels(image);
  return !bytes.empty() && bytes == Bytes(bytes.size(), level);
}

}  // namespace tilewire::test
