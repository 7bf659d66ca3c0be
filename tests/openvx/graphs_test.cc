// Verification, order of execution, user kernels, delays, replicas and queues.
#include <filesystem>
#include <thread>

#include "tests/openvx/fixture.h"

namespace tilewire::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Graphs : public OpenVx {
 protected:
  vx_status Verdict(const std::function<void()>& build) {
    graph_ = vxCreateGraph(context_);
    build();
    return vxVerifyGraph(graph_);
  }

  vx_node Add(vx_image a, vx_image b, vx_image sum) {
    return vxAddNode(graph_, a, b, VX_CONVERT_POLICY_WRAP, sum);
  }
  vx_enum State() { return Query<vx_enum>(vxQueryGraph, graph_, VX_GRAPH_STATE); }

  // Adds 1 to each pixel, and notes its calls.
  vx_kernel Increment() {
    calls_.clear();
    const vx_kernel_f run = [](vx_node node, const vx_reference* values, vx_uint32) -> vx_status {
      calls_ += 'r';
      ++*Query<char*>(vxQueryNode, node, VX_NODE_LOCAL_DATA_PTR);
      const Bytes pixels = Pixels(reinterpret_cast<vx_image>(values[0]));
      size_t i = 0;
      ForEachByte(reinterpret_cast<vx_image>(values[1]), VX_WRITE_ONLY,
                  [&](uint8_t& byte) { byte = pixels[i++] + 1; });
      return pixels[0] == 255 ? VX_ERROR_INVALID_VALUE : VX_SUCCESS;
    };
    const vx_kernel_validate_f validate = [](vx_node, const vx_reference* values, vx_uint32,
                                             vx_meta_format* metas) {
      calls_ += 'v';
      return vxSetMetaFormatFromReference(metas[1], values[0]);
    };
    const vx_kernel_f initialize = [](vx_node node, const vx_reference*, vx_uint32) {
      calls_ += 'i';
      const vx_size bytes = 1;
      return vxSetNodeAttribute(node, VX_NODE_LOCAL_DATA_SIZE, &bytes, sizeof(bytes));
    };
    const vx_kernel_f deinitialize = [](vx_node, const vx_reference*, vx_uint32) -> vx_status {
      calls_ += 'd';
      return VX_SUCCESS;
    };
    vx_enum id = 0;
    EXPECT_VX(vxAllocateUserKernelId(context_, &id));
    vx_kernel kernel =
        vxAddUserKernel(context_, "test.increment", id, run, 2, validate, initialize, deinitialize);
    EXPECT_VX(vxAddParameterToKernel(kernel, 0, VX_INPUT, VX_TYPE_IMAGE, VX_PARAMETER_STATE_REQUIRED));
    EXPECT_EQ(vxFinalizeKernel(kernel), VX_ERROR_INVALID_PARAMETERS);
    EXPECT_VX(vxAddParameterToKernel(kernel, 1, VX_OUTPUT, VX_TYPE_IMAGE, VX_PARAMETER_STATE_REQUIRED));
    EXPECT_VX(vxFinalizeKernel(kernel));
    return kernel;
  }

  vx_node Generic(vx_kernel kernel, void* in, void* out) {
    vx_node node = vxCreateGenericNode(graph_, kernel);
    EXPECT_VX(vxSetParameterByIndex(node, 0, Ref(in)));
    EXPECT_VX(vxSetParameterByIndex(node, 1, Ref(out)));
    return node;
  }

  inline static std::string calls_;
};

TEST_F(Graphs, VerificationGivesTheStandardsStatus) {
  vx_image a = Blank();
  vx_image b = Blank();
  vx_image foreign = Virtual();
  const vx_rectangle_t part = {1, 1, 3, 3};
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, nullptr); }), VX_ERROR_NOT_SUFFICIENT);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, Blank(kS16)); }), VX_ERROR_INVALID_FORMAT);
  EXPECT_THAT(log_, HasSubstr("parameter 1 of node org.khronos.openvx.not must have format u8, not s16"));
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, Blank(kS16), b); }), VX_ERROR_INVALID_FORMAT);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, Blank(kU8, 4, 4)); }), VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(Verdict([&] { Add(a, Blank(kS16), b); }), VX_ERROR_INVALID_FORMAT);
  EXPECT_EQ(Verdict([&] { vxAddNode(graph_, a, a, 7, b); }), VX_ERROR_INVALID_VALUE);
  EXPECT_EQ(Verdict([&] { vxWeightedAverageNode(graph_, a, Number(VX_TYPE_FLOAT32, 1.5F), a, b); }),
            VX_ERROR_INVALID_VALUE);
  EXPECT_EQ(Verdict([&] { vxWeightedAverageNode(graph_, a, Number(VX_TYPE_INT32, 1), a, b); }),
            VX_ERROR_INVALID_TYPE);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, b), vxBox3x3Node(graph_, a, b); }), VX_ERROR_MULTIPLE_WRITERS);
  EXPECT_EQ(Verdict([&] {
              vxNotNode(graph_, a, b), vxNotNode(graph_, Blank(kU8, 2, 2), vxCreateImageFromROI(b, &part));
            }),
            VX_ERROR_MULTIPLE_WRITERS);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, b), vxNotNode(graph_, b, a); }), VX_ERROR_INVALID_GRAPH);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, Virtual(kU8), b); }), VX_ERROR_INVALID_GRAPH);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, foreign); }), VX_ERROR_INVALID_SCOPE);
  EXPECT_EQ(Verdict([&] { vxScaleImageNode(graph_, a, Virtual(), VX_INTERPOLATION_AREA); }),
            VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(
      Verdict([&] { vxColorConvertNode(graph_, Blank(VX_DF_IMAGE_RGB, 3, 3), Virtual(VX_DF_IMAGE_NV12)); }),
      VX_ERROR_INVALID_DIMENSION);
  EXPECT_EQ(Verdict([&] { vxNotNode(graph_, a, b), vxNotNode(graph_, a, Blank(kU8, 0, 0)); }),
            VX_ERROR_INVALID_NODE);
  EXPECT_VX(Verdict([&] { vxNotNode(graph_, a, b), StatusOf(vxNotNode(graph_, a, Blank(kU8, 0, 0))); }));
}

TEST_F(Graphs, AnyKernelWithAnyObjectsVerifiesOrIsRefused) {
  std::vector<vx_kernel_info_t> table(Query<vx_uint32>(vxQueryContext, context_, VX_CONTEXT_UNIQUE_KERNELS));
  ASSERT_VX(vxQueryContext(context_, VX_CONTEXT_UNIQUE_KERNEL_TABLE, table.data(),
                           table.size() * sizeof(table[0])));
  const auto pick = [&]<typename T>(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  };
  const auto object = [&](vx_enum type) -> void* {
    const vx_uint32 side = pick({1U, 4U, 4U, 4U, 4U});
    const auto format = static_cast<vx_df_image>(
        pick({VX_DF_IMAGE_U8, VX_DF_IMAGE_U8, VX_DF_IMAGE_U8, VX_DF_IMAGE_S16, VX_DF_IMAGE_RGB}));
    switch (type == VX_TYPE_REFERENCE ? pick({VX_TYPE_IMAGE, VX_TYPE_ARRAY, VX_TYPE_PYRAMID}) : type) {
      case VX_TYPE_IMAGE: return random_() % 6 ? Blank(format, side, side) : Virtual();
      case VX_TYPE_PYRAMID:
        return random_() % 3 ? vxCreatePyramid(context_, 2, pick({0.5F, 0.7F}), side, side, format)
                             : vxCreateVirtualPyramid(graph_, 2, 0.5F, 0, 0, VX_DF_IMAGE_VIRT);
      case VX_TYPE_ARRAY:
        return random_() % 3 ? vxCreateArray(context_, pick({VX_TYPE_KEYPOINT, VX_TYPE_UINT8}), side)
                             : vxCreateVirtualArray(graph_, 0, 0);
      case VX_TYPE_LUT: return vxCreateLUT(context_, pick({VX_TYPE_UINT8, VX_TYPE_INT16}), side);
      case VX_TYPE_MATRIX:
        return vxCreateMatrix(context_, pick({VX_TYPE_UINT8, VX_TYPE_FLOAT32}), pick({1, 2, 3}), 3);
      case VX_TYPE_CONVOLUTION: return vxCreateConvolution(context_, 3, 15);
      case VX_TYPE_REMAP: return vxCreateRemap(context_, side, side, 4, 4);
      case VX_TYPE_DISTRIBUTION:
        return vxCreateDistribution(context_, side, pick({INT32_MIN, 0, INT32_MAX}), pick({1U, UINT32_MAX}));
      case VX_TYPE_THRESHOLD:
        return vxCreateThresholdForImage(context_, pick({VX_THRESHOLD_TYPE_BINARY, VX_THRESHOLD_TYPE_RANGE}),
                                         format, kU8);
      default:
        return Number(
            pick({VX_TYPE_ENUM, VX_TYPE_ENUM, VX_TYPE_INT32, VX_TYPE_FLOAT32, VX_TYPE_UINT8, VX_TYPE_SIZE}),
            pick.operator()<int64_t>(
                {0, 3, -1, VX_INTERPOLATION_BILINEAR, VX_CONVERT_POLICY_WRAP, VX_CHANNEL_G}));
    }
  };
  int ran = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    graph_ = vxCreateGraph(context_);
    vx_node node =
        vxCreateGenericNode(graph_, vxGetKernelByEnum(context_, table[trial % table.size()].enumeration));
    for (vx_uint32 port = 0; port < Query<vx_uint32>(vxQueryNode, node, VX_NODE_PARAMETERS); ++port) {
      const auto type =
          Query<vx_enum>(vxQueryParameter, vxGetParameterByIndex(node, port), VX_PARAMETER_TYPE);
      ASSERT_VX(vxSetParameterByIndex(node, port, Ref(object(type))));
    }
    log_.clear();
    if (const vx_status status = vxVerifyGraph(graph_); status == VX_SUCCESS) {
      EXPECT_VX(vxProcessGraph(graph_)) << table[trial % table.size()].name;
      ++ran;
    } else {
      EXPECT_THAT(log_, HasSubstr(" of node ")) << status;
    }
    vxReleaseGraph(&graph_);
  }
  EXPECT_GT(ran, 100);
}

TEST_F(Graphs, VirtualObjectsAreInferredAgainAndStayHidden) {
  vx_image middle = Virtual();
  vx_node last = vxNotNode(graph_, middle, Blank());
  vx_node first = vxNotNode(graph_, Flat(3), middle);
  EXPECT_EQ(State(), VX_GRAPH_STATE_UNVERIFIED);
  EXPECT_EQ(Query<vx_df_image>(vxQueryImage, middle, VX_IMAGE_FORMAT), VX_DF_IMAGE_VIRT);
  ASSERT_VX(vxVerifyGraph(graph_));
  EXPECT_EQ(State(), VX_GRAPH_STATE_VERIFIED);
  EXPECT_EQ(Bounds(middle).end_x, 34);
  ASSERT_VX(vxAddParameterToGraph(graph_, vxGetParameterByIndex(first, 0)));
  ASSERT_VX(vxSetGraphParameterByIndex(graph_, 0, Ref(Flat(4))));
  EXPECT_TRUE(vxIsGraphVerified(graph_));
  vx_image large = Blank(kU8, 400, 300);
  ASSERT_VX(vxSetGraphParameterByIndex(graph_, 0, Ref(Flat(5, 400, 300))));
  ASSERT_VX(vxSetParameterByIndex(last, 1, Ref(large)));
  EXPECT_FALSE(vxIsGraphVerified(graph_));
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_EQ(State(), VX_GRAPH_STATE_COMPLETED);
  EXPECT_TRUE(IsFlat(large, 5));
  EXPECT_EQ(Bounds(middle).end_x, 400);
  const vx_rectangle_t all = Bounds(middle);
  vx_map_id map = 0;
  vx_imagepatch_addressing_t addr;
  void* ptr = nullptr;
  EXPECT_EQ(vxMapImagePatch(middle, &all, 0, &map, &addr, &ptr, VX_READ_ONLY, kHost, 0),
            VX_ERROR_OPTIMIZED_AWAY);
}

TEST_F(Graphs, ValuesChangeBetweenRunsAndWithinOne) {
  vx_image flat = Flat(3);
  vx_image out = Blank();
  vx_scalar mean = vxCreateVirtualScalar(graph_, VX_TYPE_FLOAT32);
  vxMultiplyNode(graph_, Flat(2), Flat(5), mean, VX_CONVERT_POLICY_SATURATE, VX_ROUND_POLICY_TO_ZERO, out);
  vxMeanStdDevNode(graph_, flat, mean, nullptr);
  for (const uint8_t level : {3, 4, 5, 3}) {
    const vx_pixel_value_t value = {.U8 = level};
    ASSERT_VX(vxSetImagePixelValues(flat, &value));
    ASSERT_VX(vxProcessGraph(graph_));
    EXPECT_TRUE(IsFlat(out, 10 * level));
  }
}

TEST_F(Graphs, PartsOfImagesOrderTheirNodes) {
  vx_image whole = vxCreateVirtualImage(graph_, 4, 1, kU8);
  vx_image out = Blank(kU8, 4, 1);
  const vx_rectangle_t halves[] = {{0, 0, 2, 1}, {2, 0, 4, 1}};
  vxNotNode(graph_, whole, out);
  for (const int half : {0, 1})
    vxNotNode(graph_, Flat(half + 1, 2, 1), vxCreateImageFromROI(whole, &halves[half]));
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_THAT(Pixels(out), ElementsAre(1, 1, 2, 2));
}

TEST_F(Graphs, ValidRegionsShrinkAndStatisticsKeepToThem) {
  vx_image in = Flat(200, 8, 6);
  const vx_rectangle_t inside = {1, 1, 7, 5};
  const vx_pixel_value_t ten = {.U8 = 10};
  ASSERT_VX(vxSetImagePixelValues(vxCreateImageFromROI(in, &inside), &ten));
  ASSERT_VX(vxSetImageValidRectangle(in, &inside));
  vx_image blurred = Blank(kU8, 8, 6);
  vx_image sums = Blank(VX_DF_IMAGE_U32, 8, 6);
  vx_scalar max = Number(VX_TYPE_UINT8, 0);
  vx_array places = vxCreateArray(context_, VX_TYPE_COORDINATES2D, 1);
  vx_scalar count = Number(VX_TYPE_SIZE, vx_size{0});
  vxBox3x3Node(graph_, in, blurred);
  vxMinMaxLocNode(graph_, blurred, Number(VX_TYPE_UINT8, 0), max, nullptr, places, nullptr, count);
  vxIntegralImageNode(graph_, blurred, sums);
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_THAT(ValidRegion(sums), ElementsAre(2, 2, 6, 4));
  EXPECT_EQ(Read<uint8_t>(max), 10);
  EXPECT_EQ(Read<vx_size>(count), 8);
  EXPECT_EQ(Items<vx_coordinates2d_t>(places).at(0).x, 2);
  EXPECT_EQ(Pixels(sums)[4 * (3 * 8 + 5)], 80);

  const vx_border_t border = {VX_BORDER_CONSTANT, {.U8 = 110}};
  ASSERT_VX(vxSetContextAttribute(context_, VX_CONTEXT_IMMEDIATE_BORDER, &border, sizeof(border)));
  ASSERT_VX(vxuDilate3x3(context_, Flat(1, 8, 6), blurred));
  EXPECT_THAT(ValidRegion(blurred), ElementsAre(0, 0, 8, 6));
  EXPECT_EQ(Pixels(blurred)[8], 110);
  EXPECT_EQ(Pixels(blurred)[9], 1);
}

TEST_F(Graphs, UserKernelsRunBetweenFusedPartsWithTheirLifeCycle) {
  vx_kernel kernel = Increment();
  vx_image in = Flat(10, 400, 300);
  vx_image out = Blank(kU8, 400, 300);
  vx_image before = Virtual();
  vx_image after = Virtual();
  Add(after, before, out);
  vx_node node = Generic(kernel, before, after);
  vxNotNode(graph_, in, before);
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_TRUE(IsFlat(out, static_cast<uint8_t>(245 + 246)));
  ASSERT_VX(vxVerifyGraph(graph_));
  ASSERT_VX(vxSetImagePixelValues(in, std::array{vx_pixel_value_t{}}.data()));
  EXPECT_EQ(vxProcessGraph(graph_), VX_ERROR_GRAPH_ABANDONED);
  EXPECT_EQ(Query<vx_status>(vxQueryNode, node, VX_NODE_STATUS), VX_ERROR_INVALID_VALUE);
  const vx_size bytes = 8;
  EXPECT_EQ(vxSetNodeAttribute(node, VX_NODE_LOCAL_DATA_SIZE, &bytes, sizeof(bytes)), VX_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(vxRemoveKernel(kernel), VX_FAILURE);
  EXPECT_VX(vxReleaseGraph(&graph_));
  EXPECT_EQ(calls_, "virdvird");
  EXPECT_VX(vxRemoveKernel(kernel));
  EXPECT_EQ(vxRemoveKernel(vxGetKernelByEnum(context_, VX_KERNEL_NOT)), VX_ERROR_INVALID_PARAMETERS);
}

TEST_F(Graphs, AUserKernelMayRunOtherGraphsOnItsVirtualObjects) {
  const vx_kernel_f twice = [](vx_node node, const vx_reference* values, vx_uint32) {
    auto* const in = reinterpret_cast<vx_image>(values[0]);
    return vxuAdd(vxGetContext(Ref(node)), in, in, VX_CONVERT_POLICY_WRAP,
                  reinterpret_cast<vx_image>(values[1]));
  };
  const vx_kernel_validate_f like_input = [](vx_node, const vx_reference* values, vx_uint32,
                                             vx_meta_format* metas) {
    return vxSetMetaFormatFromReference(metas[1], values[0]);
  };
  vx_kernel kernel = vxAddUserKernel(context_, "test.twice", 1 << 20, twice, 2, like_input, nullptr, nullptr);
  vxAddParameterToKernel(kernel, 0, VX_INPUT, VX_TYPE_IMAGE, VX_PARAMETER_STATE_REQUIRED);
  vxAddParameterToKernel(kernel, 1, VX_OUTPUT, VX_TYPE_IMAGE, VX_PARAMETER_STATE_REQUIRED);
  ASSERT_VX(vxFinalizeKernel(kernel));
  vx_image before = Virtual();
  vx_image after = Virtual();  // It stays U8, although a sum with an open format would be S16.
  vx_image out = Blank();
  vxNotNode(graph_, Flat(250), before);
  Generic(kernel, before, after);
  vxNotNode(graph_, after, out);
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_TRUE(IsFlat(out, 245));
  EXPECT_EQ(vxuNot(context_, after, out), VX_ERROR_INVALID_SCOPE);
}

TEST_F(Graphs, LocalDataBelongsToWhoeverProvidedIt) {
  static char own = 0;
  const vx_kernel_f succeed = [](vx_node, const vx_reference*, vx_uint32) -> vx_status { return VX_SUCCESS; };
  const vx_kernel_validate_f look = [](vx_node node, const vx_reference*, vx_uint32, vx_meta_format*) {
    calls_ += Query<char*>(vxQueryNode, node, VX_NODE_LOCAL_DATA_PTR) ? "has " : "lacks ";
    return vx_status{VX_SUCCESS};
  };
  const vx_kernel_f ask = [](vx_node node, const vx_reference*, vx_uint32) -> vx_status {
    const vx_size bytes = 1;
    vxSetNodeAttribute(node, VX_NODE_LOCAL_DATA_SIZE, &bytes, sizeof(bytes));
    return VX_SUCCESS;
  };
  const vx_kernel_f set = [](vx_node node, const vx_reference*, vx_uint32) -> vx_status {
    char* data = &own;
    calls_ += vxSetNodeAttribute(node, VX_NODE_LOCAL_DATA_PTR, &data, sizeof(data)) ? "refused " : "set ";
    return VX_SUCCESS;
  };
  const auto life = [&](vx_size bytes, vx_kernel_f initialize) {
    calls_.clear();
    vx_kernel kernel = vxAddUserKernel(context_, "test.local", 1 << 20, succeed, 1, look, initialize, set);
    vxAddParameterToKernel(kernel, 0, VX_INPUT, VX_TYPE_SCALAR, VX_PARAMETER_STATE_REQUIRED);
    vxSetKernelAttribute(kernel, VX_KERNEL_LOCAL_DATA_SIZE, &bytes, sizeof(bytes));
    vxFinalizeKernel(kernel);
    vx_node node = vxCreateGenericNode(graph_, kernel);
    for (const int value : {1, 2}) {  // A scalar of the same type needs no new verification.
      EXPECT_VX(vxSetParameterByIndex(node, 0, Ref(Number(VX_TYPE_INT32, value))));
      EXPECT_VX(vxProcessGraph(graph_));
    }
    EXPECT_VX(vxVerifyGraph(graph_));
    EXPECT_VX(vxRemoveNode(&node));
    EXPECT_VX(vxRemoveKernel(kernel));
    return calls_;
  };
  EXPECT_EQ(life(8, set), "has refused refused has refused refused ");
  EXPECT_EQ(life(0, ask), "lacks refused lacks refused ");
  EXPECT_EQ(life(0, set), "lacks set set lacks set set ");
}

TEST_F(Graphs, EventsTellOfEachRunAndAFailedOneAgesNothing) {
  vx_delay delay = vxCreateDelay(context_, Ref(Blank()), 2);
  vx_reference frames[] = {Ref(Flat(1)), Ref(Flat(255))};
  vx_reference newest = vxGetReferenceFromDelay(delay, 0);
  vx_node node = Generic(Increment(), frames[0], newest);
  ASSERT_VX(vxRegisterAutoAging(graph_, delay));
  ASSERT_VX(vxAddParameterToGraph(graph_, vxGetParameterByIndex(node, 0)));
  const vx_graph_parameter_queue_params_t queue = {0, 2, frames};
  ASSERT_VX(vxSetGraphScheduleConfig(graph_, VX_GRAPH_SCHEDULE_MODE_QUEUE_AUTO, 1, &queue));
  ASSERT_VX(vxRegisterEvent(Ref(node), VX_EVENT_NODE_COMPLETED, 0, 'n'));
  ASSERT_VX(vxRegisterEvent(Ref(node), VX_EVENT_NODE_ERROR, 0, 'e'));
  ASSERT_VX(vxRegisterEvent(Ref(graph_), VX_EVENT_GRAPH_PARAMETER_CONSUMED, 0, 'p'));
  ASSERT_VX(vxRegisterEvent(Ref(graph_), VX_EVENT_GRAPH_COMPLETED, 0, 'g'));
  EXPECT_EQ(vxRegisterEvent(Ref(node), VX_EVENT_GRAPH_COMPLETED, 0, 0), VX_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(vxRegisterEvent(Ref(graph_), VX_EVENT_GRAPH_PARAMETER_CONSUMED, 1, 0),
            VX_ERROR_INVALID_PARAMETERS);
  ASSERT_VX(vxSendUserEvent(context_, 'u', nullptr));
  ASSERT_VX(vxGraphParameterEnqueueReadyRef(graph_, 0, frames, 2));
  vx_event_t event;
  for (const char expected : std::string("unpgepg")) {
    ASSERT_VX(vxWaitEvent(context_, &event, vx_false_e));
    ASSERT_EQ(event.app_value, expected);
    EXPECT_TRUE(expected != 'e' || event.event_info.node_error.status == VX_ERROR_INVALID_VALUE);
  }
  EXPECT_EQ(event.event_info.graph_completed.graph, graph_);
  EXPECT_EQ(vxGetReferenceFromDelay(delay, -1), newest);
  ASSERT_VX(vxDisableEvents(context_));
  EXPECT_EQ(vxSendUserEvent(context_, 'u', nullptr), VX_FAILURE);
  EXPECT_EQ(vxWaitEvent(context_, &event, vx_true_e), VX_FAILURE);
}

TEST_F(Graphs, ModulesPublishAndWithdrawKernels) {
  const std::string module =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../plugins/openvx/libnegate.so";
  EXPECT_NE(vxLoadKernels(context_, "no_such_module"), VX_SUCCESS);
  ASSERT_VX(vxLoadKernels(context_, module.c_str()));
  vx_scalar result = Number(VX_TYPE_INT32, 0);
  Generic(vxGetKernelByName(context_, "test.negate"), Number(VX_TYPE_INT32, 4), result);
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_EQ(Read<int32_t>(result), -4);
  vxReleaseGraph(&graph_);
  ASSERT_VX(vxUnloadKernels(context_, module.c_str()));
  EXPECT_NE(StatusOf(vxGetKernelByName(context_, "test.negate")), VX_SUCCESS);
}

TEST_F(Graphs, ACallbackSeesItsNodesOutputAndMayAbandon) {
  vx_image middle = Virtual();
  vx_image out = Flat(77);
  vx_node node = vxNotNode(graph_, Flat(5), middle);
  vxNotNode(graph_, middle, out);
  const vx_nodecomplete_f look = [](vx_node done) -> vx_action {
    auto* output = Query<vx_image>(vxQueryParameter, vxGetParameterByIndex(done, 1), VX_PARAMETER_REF);
    return IsFlat(output, 250) ? VX_ACTION_ABANDON : VX_ACTION_CONTINUE;
  };
  ASSERT_VX(vxAssignNodeCallback(node, look));
  EXPECT_NE(vxAssignNodeCallback(node, look), VX_SUCCESS);
  EXPECT_EQ(vxProcessGraph(graph_), VX_ERROR_GRAPH_ABANDONED);
  EXPECT_EQ(State(), VX_GRAPH_STATE_ABANDONED);
  EXPECT_TRUE(IsFlat(out, 77));
  ASSERT_VX(vxAssignNodeCallback(node, nullptr));
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_TRUE(IsFlat(out, 5));
}

TEST_F(Graphs, DelaysAgeUnderTheirNodesAndScheduledRunsAllHappen) {
  vx_delay delay = vxCreateDelay(context_, Ref(Blank(kU8, 400, 300)), 3);
  const auto slot = [&](int index) {
    return reinterpret_cast<vx_image>(vxGetReferenceFromDelay(delay, index));
  };
  vx_image total = Blank(kS16, 400, 300);
  vx_node node = Add(slot(-1), Flat(1, 400, 300), slot(0));
  vxAccumulateImageNode(graph_, slot(0), total);
  ASSERT_VX(vxRegisterAutoAging(graph_, delay));
  ASSERT_VX(vxRegisterAutoAging(graph_, delay));
  ASSERT_VX(vxDirective(Ref(context_), VX_DIRECTIVE_ENABLE_PERFORMANCE));
  EXPECT_EQ(vxWaitGraph(graph_), VX_FAILURE);
  for (int run = 0; run < 5; ++run) ASSERT_VX(vxScheduleGraph(graph_));
  ASSERT_VX(vxWaitGraph(graph_));
  EXPECT_TRUE(IsFlat(slot(-1), 5) && IsFlat(slot(-2), 4) && IsFlat(slot(0), 3));
  EXPECT_EQ(Pixels(total)[0], 15);
  EXPECT_EQ(Query<vx_perf_t>(vxQueryGraph, graph_, VX_GRAPH_PERFORMANCE).num, 5);
  EXPECT_GT(Query<vx_perf_t>(vxQueryNode, node, VX_NODE_PERFORMANCE).min, 0);
  EXPECT_NE(StatusOf(slot(-3)), VX_SUCCESS);
  ASSERT_VX(vxScheduleGraph(graph_));  // Releasing the context waits for it.
}

TEST_F(Graphs, ReplicasCoverEveryLevel) {
  vx_pyramid levels = vxCreateVirtualPyramid(graph_, 3, VX_SCALE_PYRAMID_HALF, 0, 0, VX_DF_IMAGE_VIRT);
  vx_pyramid inverted = vxCreateVirtualPyramid(graph_, 3, VX_SCALE_PYRAMID_HALF, 0, 0, VX_DF_IMAGE_VIRT);
  vx_pyramid out = vxCreatePyramid(context_, 3, VX_SCALE_PYRAMID_HALF, 34, 22, kU8);
  vx_bool both[] = {vx_true_e, vx_true_e};
  vxGaussianPyramidNode(graph_, Flat(5), levels);
  ASSERT_VX(vxReplicateNode(
      graph_, vxNotNode(graph_, vxGetPyramidLevel(levels, 0), vxGetPyramidLevel(inverted, 0)), both, 2));
  ASSERT_VX(vxReplicateNode(
      graph_, Generic(Increment(), vxGetPyramidLevel(inverted, 0), vxGetPyramidLevel(out, 0)), both, 2));
  ASSERT_VX(vxProcessGraph(graph_));
  for (const int level : {0, 1, 2}) EXPECT_TRUE(IsFlat(vxGetPyramidLevel(out, level), 251));
  EXPECT_EQ(vxReplicateNode(graph_, vxNotNode(graph_, Blank(), Blank()), both, 2), VX_ERROR_NOT_COMPATIBLE);
}

TEST_F(Graphs, AnObjectArrayLastsAsLongAsItsItemsAreHeld) {
  vx_object_array arrays[] = {vxCreateObjectArray(context_, Ref(Blank()), 2),
                              vxCreateObjectArray(context_, Ref(Blank()), 2)};
  const auto item = [&](int array, int index) {
    return reinterpret_cast<vx_image>(vxGetObjectArrayItem(arrays[array], index));
  };
  vx_node node = vxNotNode(graph_, item(0, 0), item(1, 0));
  vx_image last = item(1, 1);
  for (vx_object_array& array : arrays) ASSERT_VX(vxReleaseObjectArray(&array));
  vx_bool both[] = {vx_true_e, vx_true_e};
  ASSERT_VX(vxReplicateNode(graph_, node, both, 2));
  ASSERT_VX(vxHint(Ref(graph_), VX_HINT_PERFORMANCE_HIGH_SPEED, nullptr, 0));
  ASSERT_VX(vxProcessGraph(graph_));
  EXPECT_TRUE(IsFlat(last, 255));
}

TEST_F(Graphs, TargetsAreThoseOfTheCluster) {
  vx_node node = vxNotNode(graph_, Blank(), Blank());
  for (const char* name : {"aNy", "CPU"}) EXPECT_VX(vxSetNodeTarget(node, VX_TARGET_STRING, name));
  EXPECT_VX(vxProcessGraph(graph_));
  EXPECT_EQ(vxSetNodeTarget(node, VX_TARGET_STRING, "fpga"), VX_ERROR_NOT_SUPPORTED);
}

TEST_F(Graphs, QueuesGiveEachFrameBackInOrder) {
  for (const vx_enum mode : {VX_GRAPH_SCHEDULE_MODE_QUEUE_AUTO, VX_GRAPH_SCHEDULE_MODE_QUEUE_MANUAL}) {
    graph_ = vxCreateGraph(context_);
    constexpr vx_uint32 kDepth = 6;
    vx_reference ins[kDepth];
    vx_reference outs[kDepth];
    for (vx_uint32 i = 0; i < kDepth; ++i)
      ins[i] = Ref(Flat(i, 400, 300)), outs[i] = Ref(Blank(kU8, 400, 300));
    vx_image twice = Virtual(kU8);
    auto* in = reinterpret_cast<vx_image>(ins[0]);
    ASSERT_VX(vxAddParameterToGraph(graph_, vxGetParameterByIndex(Add(in, in, twice), 0)));
    ASSERT_VX(vxAddParameterToGraph(
        graph_, vxGetParameterByIndex(Add(twice, in, reinterpret_cast<vx_image>(outs[0])), 3)));
    const vx_graph_parameter_queue_params_t queues[] = {{0, kDepth, ins}, {1, kDepth, outs}};
    ASSERT_VX(vxSetGraphScheduleConfig(graph_, mode, 2, queues));
    ASSERT_VX(vxVerifyGraph(graph_));
    vx_reference small = Ref(Blank());
    EXPECT_EQ(vxGraphParameterEnqueueReadyRef(graph_, 0, &small, 1), VX_ERROR_INVALID_PARAMETERS);
    ASSERT_VX(vxGraphParameterEnqueueReadyRef(graph_, 0, ins, kDepth));
    EXPECT_NE(vxScheduleGraph(graph_), VX_SUCCESS);
    ASSERT_VX(vxGraphParameterEnqueueReadyRef(graph_, 1, outs, kDepth));
    EXPECT_EQ(vxScheduleGraph(graph_) == VX_SUCCESS, mode == VX_GRAPH_SCHEDULE_MODE_QUEUE_MANUAL);
    vx_uint32 count = 0;
    for (vx_uint32 i = 0; i < kDepth; ++i) {
      vx_reference done = nullptr;
      ASSERT_VX(vxGraphParameterDequeueDoneRef(graph_, 1, &done, 1, &count));
      EXPECT_EQ(done, outs[i]);
      EXPECT_TRUE(IsFlat(reinterpret_cast<vx_image>(done), 3 * i));
    }
    ASSERT_VX(vxWaitGraph(graph_));
    ASSERT_VX(vxGraphParameterCheckDoneRef(graph_, 0, &count));
    EXPECT_EQ(count, kDepth);
  }
}

TEST_F(Graphs, ThreadsShareAContextAndLeaveNothingBehind) {
  vx_image in = Flat(9, 400, 300);
  const vx_uint32 before = References();
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int call = 0; call < 30; ++call) {
        vx_image out = Blank(kU8, 400, 300);
        EXPECT_EQ(vxuMultiply(context_, in, in, thread / 9.0F + 1e-4F, VX_CONVERT_POLICY_WRAP,
                              VX_ROUND_POLICY_TO_ZERO, out),
                  VX_SUCCESS);
        EXPECT_TRUE(call % 10 != 0 || IsFlat(out, 9 * thread));
        vxReleaseImage(&out);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(References(), before);
}

}  // namespace
}  // namespace tilewire::test
