// References and data objects.
#include <sys/resource.h>

#include <cstddef>

#include "tests/openvx/fixture.h"

namespace tilewire::test {
namespace {

using Objects = OpenVx;
using ::testing::ElementsAre;

// What a program that was built with Khronos's headers has compiled in: the last of each run of values, and
// layouts.
static_assert(VX_TYPE_BOOL == 0x10 && VX_TYPE_COORDINATES2DF == 0x24 && VX_TYPE_OBJECT_ARRAY == 0x813);
static_assert(VX_ERROR_INVALID_REFERENCE == -12 && VX_ERROR_MULTIPLE_WRITERS == -23 &&
              VX_DF_IMAGE_U8 == 0x38303055);
static_assert(VX_CHANNEL_V == 0x9016 && VX_READ_AND_WRITE == 0x11003 && VX_PATTERN_OTHER == 0x17003 &&
              VX_BORDER_REPLICATE == 0xC002);
static_assert(VX_CONTEXT_MAX_TENSOR_DIMS == 0x8010E && VX_NODE_VALID_RECT_RESET == 0x80308 &&
              VX_IMAGE_UNIFORM_VALUE == 0x80F09);
static_assert(VX_KERNEL_MINMAXLOC == 0x19 && VX_KERNEL_HALFSCALE_GAUSSIAN == 0x29 && VX_KERNEL_COPY == 0x37 &&
              VX_KERNEL_WEIGHTED_AVERAGE == 0x40);
static_assert(sizeof(vx_imagepatch_addressing_t) == 32 &&
              offsetof(vx_imagepatch_addressing_t, stride_x_bits) == 30);
static_assert(sizeof(vx_keypoint_t) == 28 && sizeof(vx_border_t) == 20 && offsetof(vx_perf_t, num) == 48);
static_assert(VX_GRAPH_SCHEDULE_MODE_QUEUE_MANUAL == 0x21002 && VX_EVENT_USER == 0x22004 &&
              sizeof(vx_event_t) == 48);

TEST_F(Objects, StaleMistypedAndMadeUpHandlesAreRefused) {
  vx_image image = Blank();
  vx_image stale = image;
  EXPECT_EQ(vxReleaseGraph(reinterpret_cast<vx_graph*>(&image)), VX_ERROR_INVALID_REFERENCE);
  EXPECT_VX(vxReleaseImage(&image));
  EXPECT_EQ(image, nullptr);
  Blank();
  vx_uint32 width = 0;
  for (void* bad : std::vector<void*>{stale, nullptr, &width, graph_, Blank(kU8, 0, 0)}) {
    auto* handle = static_cast<vx_image>(bad);
    EXPECT_EQ(vxQueryImage(handle, VX_IMAGE_WIDTH, &width, sizeof(width)), VX_ERROR_INVALID_REFERENCE);
    EXPECT_EQ(vxReleaseImage(&handle), VX_ERROR_INVALID_REFERENCE);
    EXPECT_NE(vxuNot(context_, handle, Blank()), VX_SUCCESS);
  }
  EXPECT_EQ(vxReleaseImage(nullptr), VX_ERROR_INVALID_REFERENCE);
  EXPECT_NE(StatusOf(vxCreateImage(nullptr, 4, 4, kU8)), VX_SUCCESS);
  EXPECT_EQ(vxQueryImage(Blank(), VX_IMAGE_WIDTH, &width, 2), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(vxQueryImage(Blank(), VX_ARRAY_CAPACITY, &width, 4), VX_ERROR_NOT_SUPPORTED);
}

TEST_F(Objects, ImpossibleObjectsSayWhy) {
  EXPECT_EQ(StatusOf(Blank(VX_DF_IMAGE_UYVY, 639, 480)), VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(StatusOf(Blank(kU8, UINT32_MAX, UINT32_MAX)), VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(StatusOf(Blank(VX_DF_IMAGE_VIRT)), VX_ERROR_INVALID_FORMAT);
  EXPECT_EQ(StatusOf(vxCreateArray(context_, VX_TYPE_KEYPOINT, SIZE_MAX)), VX_ERROR_NO_MEMORY);
  EXPECT_EQ(StatusOf(vxCreateScalar(context_, VX_TYPE_IMAGE, nullptr)), VX_ERROR_INVALID_TYPE);
  EXPECT_EQ(StatusOf(vxCreateConvolution(context_, 4, 3)), VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(StatusOf(vxCreateMatrix(context_, VX_TYPE_INT32, SIZE_MAX / 2, 2)), VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(StatusOf(vxCreateLUT(context_, VX_TYPE_UINT8, 257)), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(StatusOf(vxCreatePyramid(context_, 3, 0.5F, 8, 8, VX_DF_IMAGE_NV12)), VX_ERROR_INVALID_FORMAT);
  EXPECT_EQ(StatusOf(vxCreateDelay(context_, Ref(Blank()), 0)), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(StatusOf(vxCreateObjectArray(context_, Ref(graph_), 2)), VX_ERROR_INVALID_REFERENCE);
  EXPECT_EQ(StatusOf(vxGetKernelByName(context_, "no.such")), VX_ERROR_NOT_IMPLEMENTED);
}

TEST_F(Objects, LastAsLongAsAnythingHoldsThem) {
  const vx_uint32 before = References();
  vx_graph graph = vxCreateGraph(context_);
  vx_image in = Flat(1);
  vx_image out = Blank();
  const vx_rectangle_t all = Bounds(out);
  vx_image window = vxCreateImageFromROI(out, &all);
  vx_node node = vxAddNode(graph, in, in, VX_CONVERT_POLICY_WRAP, out);
  EXPECT_VX(vxRetainReference(Ref(in)));
  EXPECT_EQ(Query<vx_uint32>(vxQueryReference, in, VX_REFERENCE_COUNT), 2);
  for (vx_image image : {in, in, out}) EXPECT_VX(vxReleaseImage(&image));
  EXPECT_EQ(vxReleaseImage(&in), VX_ERROR_INVALID_REFERENCE);
  ASSERT_VX(vxProcessGraph(graph));
  EXPECT_VX(vxReleaseGraph(&graph));
  EXPECT_TRUE(IsFlat(window, 2));
  EXPECT_VX(vxReleaseImage(&window));
  EXPECT_EQ(References(), before);
  vx_node twice = node;
  EXPECT_VX(vxReleaseNode(&node));
  EXPECT_EQ(vxReleaseNode(&twice), VX_ERROR_INVALID_REFERENCE);

  vx_image lost = Blank();
  EXPECT_VX(vxReleaseContext(&context_));
  EXPECT_EQ(StatusOf(lost), VX_ERROR_INVALID_REFERENCE);
}

TEST_F(Objects, TheContextListsItsKernelsAndLogs) {
  std::vector<vx_kernel_info_t> table(Query<vx_uint32>(vxQueryContext, context_, VX_CONTEXT_UNIQUE_KERNELS));
  ASSERT_VX(vxQueryContext(context_, VX_CONTEXT_UNIQUE_KERNEL_TABLE, table.data(),
                           table.size() * sizeof(table[0])));
  for (const vx_kernel_info_t& row : table)
    EXPECT_EQ(vxGetKernelByName(context_, row.name), vxGetKernelByEnum(context_, row.enumeration));
  for (vx_enum id = 1; id < VX_KERNEL_MAX_1_1; ++id) EXPECT_VX(StatusOf(vxGetKernelByEnum(context_, id)));
  vxAddLogEntry(Ref(graph_), VX_FAILURE, "%d apples", 3);
  vxAddLogEntry(Ref(graph_), VX_SUCCESS, "ignored");
  EXPECT_VX(vxDirective(Ref(graph_), VX_DIRECTIVE_DISABLE_LOGGING));
  vxAddLogEntry(Ref(graph_), VX_FAILURE, "silenced");
  EXPECT_EQ(log_, "3 apples\n");
  EXPECT_EQ(vxDirective(Ref(graph_), VX_DIRECTIVE_ENABLE_PERFORMANCE), VX_ERROR_NOT_SUPPORTED);
}

TEST_F(Objects, AContextIsNotHeldToALowLimitOnDescriptors) {
  rlimit limit{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &limit), 0);
  limit.rlim_cur = 64;
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &limit), 0);
  vxReleaseContext(&context_);
  context_ = vxCreateContext();
  graph_ = vxCreateGraph(context_);
  for (int i = 0; i < 64; ++i) vxNotNode(graph_, Blank(), Blank());
  EXPECT_VX(vxProcessGraph(graph_));
}

TEST_F(Objects, UniformImagesHaveTheirValueInEveryLayout) {
  const vx_pixel_value_t value = {.RGBX = {1, 2, 3, 4}};
  const auto uniform = [&](vx_df_image format) {
    return vxCreateUniformImage(context_, 2, 2, format, &value);
  };
  EXPECT_THAT(Pixels(uniform(VX_DF_IMAGE_NV21)), ElementsAre(1, 1, 1, 1, 3, 2));
  EXPECT_THAT(Pixels(uniform(VX_DF_IMAGE_IYUV)), ElementsAre(1, 1, 1, 1, 2, 3));
  EXPECT_THAT(Pixels(uniform(VX_DF_IMAGE_UYVY)), ElementsAre(2, 1, 3, 1, 2, 1, 3, 1));
  EXPECT_THAT(Pixels(uniform(kS16)), ElementsAre(1, 2, 1, 2, 1, 2, 1, 2));
  EXPECT_EQ(vxSetImagePixelValues(uniform(kU8), &value), VX_ERROR_INVALID_REFERENCE);
  EXPECT_NE(vxuNot(context_, Blank(kU8, 2, 2), uniform(kU8)), VX_SUCCESS);
}

TEST_F(Objects, RegionsAndChannelsShareTheirImagesPixels) {
  vx_image yuv = Blank(VX_DF_IMAGE_IYUV, 4, 4);
  const vx_rectangle_t corner = {2, 2, 4, 4};
  const vx_rectangle_t odd = {1, 0, 3, 2};
  const vx_pixel_value_t seven = {.U8 = 7};
  EXPECT_VX(vxSetImagePixelValues(vxCreateImageFromChannel(vxCreateImageFromROI(yuv, &corner), VX_CHANNEL_V),
                                  &seven));
  EXPECT_THAT(Pixels(vxCreateImageFromChannel(yuv, VX_CHANNEL_V)), ElementsAre(0, 0, 0, 7));
  EXPECT_NE(StatusOf(vxCreateImageFromROI(yuv, &odd)), VX_SUCCESS);
  EXPECT_NE(StatusOf(vxCreateImageFromROI(Blank(kU8, 3, 3), &corner)), VX_SUCCESS);
  EXPECT_NE(StatusOf(vxCreateImageFromChannel(Blank(VX_DF_IMAGE_NV12), VX_CHANNEL_U)), VX_SUCCESS);
}

TEST_F(Objects, ImagesFromHandlesUseTheProgramsMemoryWithItsGaps) {
  Bytes first = {1, 9, 2, 9, 9, 3, 9, 4};
  Bytes second(8, 9);
  const vx_imagepatch_addressing_t layout = {2, 2, 2, 5};
  void* memory[] = {first.data(), second.data()};
  vx_image in = vxCreateImageFromHandle(context_, kU8, &layout, &memory[0], kHost);
  vx_image out = vxCreateImageFromHandle(context_, kU8, &layout, &memory[1], kHost);
  ASSERT_VX(vxuNot(context_, in, out));
  EXPECT_THAT(second, ElementsAre(254, 9, 253, 9, 9, 252, 9, 251));

  const vx_rectangle_t column = {1, 0, 2, 2};
  vx_image region = vxCreateImageFromROI(in, &column);
  void* previous = nullptr;
  ASSERT_VX(vxSwapImageHandle(in, &memory[1], &previous, 1));
  EXPECT_EQ(previous, first.data());
  EXPECT_THAT(Pixels(region), ElementsAre(253, 251));
  vx_map_id map = 0;
  vx_imagepatch_addressing_t addr;
  void* ptr = nullptr;
  ASSERT_VX(vxMapImagePatch(in, &column, 0, &map, &addr, &ptr, VX_READ_ONLY, kHost, 0));
  EXPECT_EQ(ptr, &second[2]);
  EXPECT_EQ(vxSwapImageHandle(in, nullptr, &previous, 1), VX_FAILURE);
  EXPECT_VX(vxUnmapImagePatch(in, map));
  EXPECT_EQ(vxUnmapImagePatch(in, map), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_VX(vxSwapImageHandle(in, nullptr, &previous, 1));
  EXPECT_EQ(vxuNot(context_, in, out), VX_ERROR_NO_MEMORY);
  EXPECT_EQ(vxSwapImageHandle(Blank(), nullptr, &previous, 1), VX_ERROR_INVALID_PARAMETERS);
}

TEST_F(Objects, ArraysKeepToTheirCapacity) {
  struct Pair {
    int16_t a, b;
  };
  const vx_enum type = vxRegisterUserStructWithName(context_, sizeof(int16_t), "half");
  vx_array array = vxCreateArray(context_, type, 3);
  Pair pairs[] = {{1, 2}, {3, 4}};
  EXPECT_VX(vxAddArrayItems(array, 2, pairs, sizeof(Pair)));
  EXPECT_EQ(vxAddArrayItems(array, 2, pairs, sizeof(Pair)), VX_FAILURE);
  EXPECT_THAT(Items<int16_t>(array), ElementsAre(1, 3));
  EXPECT_EQ(vxCopyArrayRange(array, 1, 3, 2, pairs, VX_READ_ONLY, kHost), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(vxTruncateArray(array, 3), VX_ERROR_INVALID_PARAMETERS);
  EXPECT_EQ(vxAddArrayItems(vxCreateVirtualArray(graph_, type, 3), 1, pairs, 2), VX_ERROR_OPTIMIZED_AWAY);
  char name[4];
  EXPECT_EQ(vxGetUserStructNameByEnum(context_, type, name, sizeof(name)), VX_ERROR_NO_MEMORY);
}

TEST_F(Objects, AScalarKeepsAllTheBytesThatItWasGiven) {
  vx_scalar text = vxCreateScalarWithSize(context_, VX_TYPE_CHAR, "pixels", 7);
  char read[16] = "";
  ASSERT_VX(vxCopyScalarWithSize(text, sizeof(read), read, VX_READ_ONLY, kHost));
  EXPECT_STREQ(read, "pixels");
  EXPECT_EQ(Read<char>(text), 'p');
  vx_scalar letter = Number(VX_TYPE_CHAR, 'x');
  ASSERT_VX(vxuCopy(context_, Ref(text), Ref(letter)));
  EXPECT_EQ(Read<char>(letter), 'p');
  EXPECT_NE(StatusOf(vxCreateScalarWithSize(context_, VX_TYPE_CHAR, nullptr, SIZE_MAX)), VX_SUCCESS);
}

TEST_F(Objects, AnOldAttributeSetsALimitBeyondItsFormat) {
  vx_threshold band = vxCreateThresholdForImage(context_, VX_THRESHOLD_TYPE_RANGE, kU8, kU8);
  vx_pixel_value_t limits[] = {{.RGBX = {50, 9, 9, 9}}, {.U8 = 60}};
  ASSERT_VX(vxCopyThresholdRange(band, &limits[0], &limits[1], VX_WRITE_ONLY, kHost));
  const vx_int32 upper = 300;
  ASSERT_VX(vxSetThresholdAttribute(band, VX_THRESHOLD_THRESHOLD_UPPER, &upper, sizeof(upper)));
  EXPECT_EQ(Query<vx_int32>(vxQueryThreshold, band, VX_THRESHOLD_THRESHOLD_LOWER), 50);
  vx_image image = Flat(200);
  ASSERT_VX(vxuThreshold(context_, image, band, image));
  EXPECT_TRUE(IsFlat(image, 255));
}

TEST_F(Objects, PatternsAndPyramidsHaveTheStandardsShapes) {
  uint8_t disk[5][5];
  ASSERT_VX(
      vxCopyMatrix(vxCreateMatrixFromPattern(context_, VX_PATTERN_DISK, 5, 5), disk, VX_READ_ONLY, kHost));
  EXPECT_THAT(disk[0], ElementsAre(0, 255, 255, 255, 0));
  EXPECT_THAT(disk[1], ElementsAre(255, 255, 255, 255, 255));
  vx_pyramid orb = vxCreatePyramid(context_, 5, VX_SCALE_PYRAMID_ORB, 640, 480, kU8);
  EXPECT_EQ(Bounds(vxGetPyramidLevel(orb, 1)).end_x, 539);
  EXPECT_EQ(Bounds(vxGetPyramidLevel(orb, 4)).end_x, 320);
  EXPECT_NE(StatusOf(vxGetPyramidLevel(orb, 5)), VX_SUCCESS);
}

TEST_F(Objects, AccessAndCommitMapOrCopy) {
  vx_image image = Flat(5, 2, 2);
  const vx_rectangle_t all = Bounds(image);
  vx_imagepatch_addressing_t addr = VX_IMAGEPATCH_ADDR_INIT;
  Bytes own(vxComputeImagePatchSize(image, &all, 0));
  void* ptr = own.data();
  ASSERT_VX(vxAccessImagePatch(image, &all, 0, &addr, &ptr, VX_READ_AND_WRITE));
  own[3] += 1;
  EXPECT_TRUE(IsFlat(image, 5));
  ASSERT_VX(vxCommitImagePatch(image, &all, 0, &addr, ptr));
  EXPECT_EQ(vxCommitImagePatch(image, &all, 0, &addr, ptr), VX_ERROR_INVALID_PARAMETERS);
  ptr = nullptr;
  ASSERT_VX(vxAccessImagePatch(image, &all, 0, &addr, &ptr, VX_WRITE_ONLY));
  *static_cast<uint8_t*>(vxFormatImagePatchAddress1d(ptr, 1, &addr)) = 9;
  ASSERT_VX(vxCommitImagePatch(image, &all, 0, &addr, ptr));
  EXPECT_THAT(Pixels(image), ElementsAre(5, 9, 5, 6));

  vx_lut lut = vxCreateLUT(context_, VX_TYPE_UINT8, 256);
  ptr = nullptr;
  ASSERT_VX(vxAccessLUT(lut, &ptr, VX_WRITE_ONLY));
  static_cast<uint8_t*>(ptr)[5] = 50;
  ASSERT_VX(vxCommitLUT(lut, ptr));
  vx_threshold threshold = vxCreateThreshold(context_, VX_THRESHOLD_TYPE_BINARY, VX_TYPE_UINT8);
  const vx_int32 limit = 49;
  ASSERT_VX(
      vxSetThresholdAttribute(threshold, VX_THRESHOLD_ATTRIBUTE_THRESHOLD_VALUE, &limit, sizeof(limit)));
  ASSERT_VX(vxuTableLookup(context_, image, lut, image));
  ASSERT_VX(vxuThreshold(context_, image, threshold, image));
  EXPECT_THAT(Pixels(image), ElementsAre(255, 0, 255, 0));
}

}  // namespace
}  // namespace tilewire::test
