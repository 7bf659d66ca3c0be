// A function for each vision kernel that adds its node.
#include "absl/strings/str_cat.h"
#include "client/openvx/api/common.h"

namespace tilewire::openvx {
namespace {

// An object, which may be left null for now, or a number that the node gets as a scalar of its own.
struct Argument {
  // NOLINTNEXTLINE(google-explicit-constructor): for the lists below.
  Argument(const void* object) : object(object) {}

  Handle object;
  vx_enum type = VX_TYPE_INVALID;
  int64_t number = 0;
};

Argument Plain(vx_enum type, int64_t number) {
  Argument argument(nullptr);
  argument.type = type;
  argument.number = number;
  return argument;
}

Handle AddNode(vx_graph handle, vx_enum id, std::initializer_list<Argument> arguments) {
  TW_VX_ENTER_OR({}, Graph, graph, handle);
  vx_kernel kernel = vxGetKernelByEnum(graph->context().handle(), id);
  vx_node node = vxCreateGenericNode(handle, kernel);
  vxReleaseKernel(&kernel);
  vx_uint32 port = 0;
  for (const Argument& argument : arguments) {
    // A narrower number is the first bytes of the wide one.
    vx_scalar scalar =
        argument.type ? vxCreateScalar(graph->context().handle(), argument.type, &argument.number) : nullptr;
    const Handle value = scalar ? Handle(scalar) : argument.object;
    const vx_status status = value.bits() ? vxSetParameterByIndex(node, port, value) : VX_SUCCESS;
    vxReleaseScalar(&scalar);
    if (status != VX_SUCCESS) {
      vxRemoveNode(&node);
      return graph->FailedNode(
          graph->Fault(*graph, status,
                       absl::StrCat("parameter ", port, " of a new node is not a valid object of its type")));
    }
    ++port;
  }
  return node;
}

}  // namespace

extern "C" {

vx_node vxColorConvertNode(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_COLOR_CONVERT, {input, output});
}

vx_node vxChannelExtractNode(vx_graph graph, vx_image input, vx_enum channel, vx_image output) {
  return AddNode(graph, VX_KERNEL_CHANNEL_EXTRACT, {input, Plain(VX_TYPE_ENUM, channel), output});
}

vx_node vxChannelCombineNode(vx_graph graph, vx_image plane0, vx_image plane1, vx_image plane2,
                             vx_image plane3, vx_image output) {
  return AddNode(graph, VX_KERNEL_CHANNEL_COMBINE, {plane0, plane1, plane2, plane3, output});
}

vx_node vxAbsDiffNode(vx_graph graph, vx_image in1, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_ABSDIFF, {in1, in2, output});
}

vx_node vxAndNode(vx_graph graph, vx_image in1, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_AND, {in1, in2, output});
}

vx_node vxOrNode(vx_graph graph, vx_image in1, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_OR, {in1, in2, output});
}

vx_node vxXorNode(vx_graph graph, vx_image in1, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_XOR, {in1, in2, output});
}

vx_node vxMinNode(vx_graph graph, vx_image in1, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_MIN, {in1, in2, output});
}

vx_node vxMaxNode(vx_graph graph, vx_image in1, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_MAX, {in1, in2, output});
}

vx_node vxNotNode(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_NOT, {input, output});
}

vx_node vxAddNode(vx_graph graph, vx_image in1, vx_image in2, vx_enum policy, vx_image output) {
  return AddNode(graph, VX_KERNEL_ADD, {in1, in2, Plain(VX_TYPE_ENUM, policy), output});
}

vx_node vxSubtractNode(vx_graph graph, vx_image in1, vx_image in2, vx_enum policy, vx_image output) {
  return AddNode(graph, VX_KERNEL_SUBTRACT, {in1, in2, Plain(VX_TYPE_ENUM, policy), output});
}

vx_node vxMultiplyNode(vx_graph graph, vx_image in1, vx_image in2, vx_scalar scale, vx_enum overflow_policy,
                       vx_enum rounding_policy, vx_image output) {
  return AddNode(
      graph, VX_KERNEL_MULTIPLY,
      {in1, in2, scale, Plain(VX_TYPE_ENUM, overflow_policy), Plain(VX_TYPE_ENUM, rounding_policy), output});
}

vx_node vxWeightedAverageNode(vx_graph graph, vx_image in1, vx_scalar alpha, vx_image in2, vx_image output) {
  return AddNode(graph, VX_KERNEL_WEIGHTED_AVERAGE, {in1, alpha, in2, output});
}

vx_node vxConvertDepthNode(vx_graph graph, vx_image input, vx_image output, vx_enum policy, vx_scalar shift) {
  return AddNode(graph, VX_KERNEL_CONVERTDEPTH, {input, output, Plain(VX_TYPE_ENUM, policy), shift});
}

vx_node vxTableLookupNode(vx_graph graph, vx_image input, vx_lut lut, vx_image output) {
  return AddNode(graph, VX_KERNEL_TABLE_LOOKUP, {input, lut, output});
}

vx_node vxThresholdNode(vx_graph graph, vx_image input, vx_threshold threshold, vx_image output) {
  return AddNode(graph, VX_KERNEL_THRESHOLD, {input, threshold, output});
}

vx_node vxMagnitudeNode(vx_graph graph, vx_image grad_x, vx_image grad_y, vx_image output) {
  return AddNode(graph, VX_KERNEL_MAGNITUDE, {grad_x, grad_y, output});
}

vx_node vxPhaseNode(vx_graph graph, vx_image grad_x, vx_image grad_y, vx_image output) {
  return AddNode(graph, VX_KERNEL_PHASE, {grad_x, grad_y, output});
}

vx_node vxCopyNode(vx_graph graph, vx_reference input, vx_reference output) {
  return AddNode(graph, VX_KERNEL_COPY, {input, output});
}

vx_node vxAccumulateImageNode(vx_graph graph, vx_image input, vx_image accumulator) {
  return AddNode(graph, VX_KERNEL_ACCUMULATE, {input, accumulator});
}

vx_node vxAccumulateWeightedImageNode(vx_graph graph, vx_image input, vx_scalar alpha, vx_image accumulator) {
  return AddNode(graph, VX_KERNEL_ACCUMULATE_WEIGHTED, {input, alpha, accumulator});
}

vx_node vxAccumulateSquareImageNode(vx_graph graph, vx_image input, vx_scalar shift, vx_image accumulator) {
  return AddNode(graph, VX_KERNEL_ACCUMULATE_SQUARE, {input, shift, accumulator});
}

vx_node vxBox3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_BOX_3x3, {input, output});
}

vx_node vxGaussian3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_GAUSSIAN_3x3, {input, output});
}

vx_node vxMedian3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_MEDIAN_3x3, {input, output});
}

vx_node vxErode3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_ERODE_3x3, {input, output});
}

vx_node vxDilate3x3Node(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_DILATE_3x3, {input, output});
}

vx_node vxSobel3x3Node(vx_graph graph, vx_image input, vx_image output_x, vx_image output_y) {
  return AddNode(graph, VX_KERNEL_SOBEL_3x3, {input, output_x, output_y});
}

vx_node vxConvolveNode(vx_graph graph, vx_image input, vx_convolution convolution, vx_image output) {
  return AddNode(graph, VX_KERNEL_CUSTOM_CONVOLUTION, {input, convolution, output});
}

vx_node vxNonLinearFilterNode(vx_graph graph, vx_enum function, vx_image input, vx_matrix mask,
                              vx_image output) {
  return AddNode(graph, VX_KERNEL_NON_LINEAR_FILTER, {Plain(VX_TYPE_ENUM, function), input, mask, output});
}

vx_node vxScaleImageNode(vx_graph graph, vx_image input, vx_image output, vx_enum interpolation) {
  return AddNode(graph, VX_KERNEL_SCALE_IMAGE, {input, output, Plain(VX_TYPE_ENUM, interpolation)});
}

vx_node vxWarpAffineNode(vx_graph graph, vx_image input, vx_matrix matrix, vx_enum interpolation,
                         vx_image output) {
  return AddNode(graph, VX_KERNEL_WARP_AFFINE, {input, matrix, Plain(VX_TYPE_ENUM, interpolation), output});
}

vx_node vxWarpPerspectiveNode(vx_graph graph, vx_image input, vx_matrix matrix, vx_enum interpolation,
                              vx_image output) {
  return AddNode(graph, VX_KERNEL_WARP_PERSPECTIVE,
                 {input, matrix, Plain(VX_TYPE_ENUM, interpolation), output});
}

vx_node vxRemapNode(vx_graph graph, vx_image input, vx_remap table, vx_enum interpolation, vx_image output) {
  return AddNode(graph, VX_KERNEL_REMAP, {input, table, Plain(VX_TYPE_ENUM, interpolation), output});
}

vx_node vxHalfScaleGaussianNode(vx_graph graph, vx_image input, vx_image output, vx_int32 kernel_size) {
  return AddNode(graph, VX_KERNEL_HALFSCALE_GAUSSIAN, {input, output, Plain(VX_TYPE_INT32, kernel_size)});
}

vx_node vxGaussianPyramidNode(vx_graph graph, vx_image input, vx_pyramid gaussian) {
  return AddNode(graph, VX_KERNEL_GAUSSIAN_PYRAMID, {input, gaussian});
}

vx_node vxLaplacianPyramidNode(vx_graph graph, vx_image input, vx_pyramid laplacian, vx_image lowest) {
  return AddNode(graph, VX_KERNEL_LAPLACIAN_PYRAMID, {input, laplacian, lowest});
}

vx_node vxLaplacianReconstructNode(vx_graph graph, vx_pyramid laplacian, vx_image lowest, vx_image output) {
  return AddNode(graph, VX_KERNEL_LAPLACIAN_RECONSTRUCT, {laplacian, lowest, output});
}

vx_node vxHistogramNode(vx_graph graph, vx_image input, vx_distribution distribution) {
  return AddNode(graph, VX_KERNEL_HISTOGRAM, {input, distribution});
}

vx_node vxEqualizeHistNode(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_EQUALIZE_HISTOGRAM, {input, output});
}

vx_node vxIntegralImageNode(vx_graph graph, vx_image input, vx_image output) {
  return AddNode(graph, VX_KERNEL_INTEGRAL_IMAGE, {input, output});
}

vx_node vxMeanStdDevNode(vx_graph graph, vx_image input, vx_scalar mean, vx_scalar stddev) {
  return AddNode(graph, VX_KERNEL_MEAN_STDDEV, {input, mean, stddev});
}

vx_node vxMinMaxLocNode(vx_graph graph, vx_image input, vx_scalar min_value, vx_scalar max_value,
                        vx_array min_locations, vx_array max_locations, vx_scalar min_count,
                        vx_scalar max_count) {
  return AddNode(graph, VX_KERNEL_MINMAXLOC,
                 {input, min_value, max_value, min_locations, max_locations, min_count, max_count});
}

vx_node vxCannyEdgeDetectorNode(vx_graph graph, vx_image input, vx_threshold hysteresis,
                                vx_int32 gradient_size, vx_enum norm_type, vx_image output) {
  return AddNode(
      graph, VX_KERNEL_CANNY_EDGE_DETECTOR,
      {input, hysteresis, Plain(VX_TYPE_INT32, gradient_size), Plain(VX_TYPE_ENUM, norm_type), output});
}

vx_node vxFastCornersNode(vx_graph graph, vx_image input, vx_scalar strength_threshold,
                          vx_bool nonmax_suppression, vx_array corners, vx_scalar num_corners) {
  return AddNode(graph, VX_KERNEL_FAST_CORNERS,
                 {input, strength_threshold, Plain(VX_TYPE_BOOL, nonmax_suppression), corners, num_corners});
}

vx_node vxHarrisCornersNode(vx_graph graph, vx_image input, vx_scalar strength_threshold,
                            vx_scalar min_distance, vx_scalar sensitivity, vx_int32 gradient_size,
                            vx_int32 block_size, vx_array corners, vx_scalar num_corners) {
  return AddNode(graph, VX_KERNEL_HARRIS_CORNERS,
                 {input, strength_threshold, min_distance, sensitivity, Plain(VX_TYPE_INT32, gradient_size),
                  Plain(VX_TYPE_INT32, block_size), corners, num_corners});
}

vx_node vxOpticalFlowPyrLKNode(vx_graph graph, vx_pyramid old_images, vx_pyramid new_images,
                               vx_array old_points, vx_array estimates, vx_array new_points,
                               vx_enum termination, vx_scalar epsilon, vx_scalar num_iterations,
                               vx_scalar use_initial_estimate, vx_size window_dimension) {
  return AddNode(graph, VX_KERNEL_OPTICAL_FLOW_PYR_LK,
                 {old_images, new_images, old_points, estimates, new_points, Plain(VX_TYPE_ENUM, termination),
                  epsilon, num_iterations, use_initial_estimate, Plain(VX_TYPE_SIZE, window_dimension)});
}

vx_node vxTilewireDirectionalSuppressionNode(vx_graph graph, vx_image phase, vx_image magnitude,
                                             vx_image output) {
  return AddNode(graph, VX_KERNEL_TILEWIRE_DIRECTIONAL_SUPPRESSION, {phase, magnitude, output});
}

}  // extern "C"
}  // namespace tilewire::openvx
