// Immediate mode, over the public API alone. libopenvx keeps a released graph's stream open, so a call that
// repeats an earlier one compiles nothing.
#include <VX/vx_ext_tilewire.h>
#include <VX/vxu.h>

namespace {

template <typename AddNode, typename... Arguments>
vx_status RunNode(vx_context context, AddNode add_node, Arguments... arguments) {
  vx_graph graph = vxTilewireCreateImmediateGraph(context);
  if (graph == nullptr) return VX_ERROR_INVALID_REFERENCE;
  vx_node node = add_node(graph, arguments...);
  vx_status status = vxGetStatus(reinterpret_cast<vx_reference>(node));
  if (status == VX_SUCCESS) status = vxProcessGraph(graph);
  // The standard lets a function that its target cannot run go anywhere.
  if (status == VX_ERROR_NO_RESOURCES && vxSetNodeTarget(node, VX_TARGET_ANY, nullptr) == VX_SUCCESS)
    status = vxProcessGraph(graph);
  vxReleaseNode(&node);
  vxReleaseGraph(&graph);
  return status;
}

struct Scalar {
  Scalar(vx_context context, vx_enum type, const void* value)
      : handle(vxCreateScalar(context, type, value)) {}
  ~Scalar() { vxReleaseScalar(&handle); }

  vx_scalar handle;
};

}  // namespace

vx_status vxuColorConvert(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxColorConvertNode, input, output);
}

vx_status vxuChannelExtract(vx_context context, vx_image input, vx_enum channel, vx_image output) {
  return RunNode(context, vxChannelExtractNode, input, channel, output);
}

vx_status vxuChannelCombine(vx_context context, vx_image plane0, vx_image plane1, vx_image plane2,
                            vx_image plane3, vx_image output) {
  return RunNode(context, vxChannelCombineNode, plane0, plane1, plane2, plane3, output);
}

vx_status vxuAbsDiff(vx_context context, vx_image in1, vx_image in2, vx_image output) {
  return RunNode(context, vxAbsDiffNode, in1, in2, output);
}

vx_status vxuAnd(vx_context context, vx_image in1, vx_image in2, vx_image output) {
  return RunNode(context, vxAndNode, in1, in2, output);
}

vx_status vxuOr(vx_context context, vx_image in1, vx_image in2, vx_image output) {
  return RunNode(context, vxOrNode, in1, in2, output);
}

vx_status vxuXor(vx_context context, vx_image in1, vx_image in2, vx_image output) {
  return RunNode(context, vxXorNode, in1, in2, output);
}

vx_status vxuMin(vx_context context, vx_image in1, vx_image in2, vx_image output) {
  return RunNode(context, vxMinNode, in1, in2, output);
}

vx_status vxuMax(vx_context context, vx_image in1, vx_image in2, vx_image output) {
  return RunNode(context, vxMaxNode, in1, in2, output);
}

vx_status vxuNot(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxNotNode, input, output);
}

vx_status vxuAdd(vx_context context, vx_image in1, vx_image in2, vx_enum policy, vx_image output) {
  return RunNode(context, vxAddNode, in1, in2, policy, output);
}

vx_status vxuSubtract(vx_context context, vx_image in1, vx_image in2, vx_enum policy, vx_image output) {
  return RunNode(context, vxSubtractNode, in1, in2, policy, output);
}

vx_status vxuWeightedAverage(vx_context context, vx_image in1, vx_scalar alpha, vx_image in2,
                             vx_image output) {
  return RunNode(context, vxWeightedAverageNode, in1, alpha, in2, output);
}

vx_status vxuTableLookup(vx_context context, vx_image input, vx_lut lut, vx_image output) {
  return RunNode(context, vxTableLookupNode, input, lut, output);
}

vx_status vxuThreshold(vx_context context, vx_image input, vx_threshold threshold, vx_image output) {
  return RunNode(context, vxThresholdNode, input, threshold, output);
}

vx_status vxuMagnitude(vx_context context, vx_image grad_x, vx_image grad_y, vx_image output) {
  return RunNode(context, vxMagnitudeNode, grad_x, grad_y, output);
}

vx_status vxuPhase(vx_context context, vx_image grad_x, vx_image grad_y, vx_image output) {
  return RunNode(context, vxPhaseNode, grad_x, grad_y, output);
}

vx_status vxuCopy(vx_context context, vx_reference input, vx_reference output) {
  return RunNode(context, vxCopyNode, input, output);
}

vx_status vxuAccumulateImage(vx_context context, vx_image input, vx_image accumulator) {
  return RunNode(context, vxAccumulateImageNode, input, accumulator);
}

vx_status vxuAccumulateWeightedImage(vx_context context, vx_image input, vx_scalar alpha,
                                     vx_image accumulator) {
  return RunNode(context, vxAccumulateWeightedImageNode, input, alpha, accumulator);
}

vx_status vxuAccumulateSquareImage(vx_context context, vx_image input, vx_scalar shift,
                                   vx_image accumulator) {
  return RunNode(context, vxAccumulateSquareImageNode, input, shift, accumulator);
}

vx_status vxuBox3x3(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxBox3x3Node, input, output);
}

vx_status vxuGaussian3x3(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxGaussian3x3Node, input, output);
}

vx_status vxuMedian3x3(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxMedian3x3Node, input, output);
}

vx_status vxuErode3x3(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxErode3x3Node, input, output);
}

vx_status vxuDilate3x3(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxDilate3x3Node, input, output);
}

vx_status vxuSobel3x3(vx_context context, vx_image input, vx_image output_x, vx_image output_y) {
  return RunNode(context, vxSobel3x3Node, input, output_x, output_y);
}

vx_status vxuConvolve(vx_context context, vx_image input, vx_convolution convolution, vx_image output) {
  return RunNode(context, vxConvolveNode, input, convolution, output);
}

vx_status vxuNonLinearFilter(vx_context context, vx_enum function, vx_image input, vx_matrix mask,
                             vx_image output) {
  return RunNode(context, vxNonLinearFilterNode, function, input, mask, output);
}

vx_status vxuScaleImage(vx_context context, vx_image input, vx_image output, vx_enum interpolation) {
  return RunNode(context, vxScaleImageNode, input, output, interpolation);
}

vx_status vxuWarpAffine(vx_context context, vx_image input, vx_matrix matrix, vx_enum interpolation,
                        vx_image output) {
  return RunNode(context, vxWarpAffineNode, input, matrix, interpolation, output);
}

vx_status vxuWarpPerspective(vx_context context, vx_image input, vx_matrix matrix, vx_enum interpolation,
                             vx_image output) {
  return RunNode(context, vxWarpPerspectiveNode, input, matrix, interpolation, output);
}

vx_status vxuRemap(vx_context context, vx_image input, vx_remap table, vx_enum interpolation,
                   vx_image output) {
  return RunNode(context, vxRemapNode, input, table, interpolation, output);
}

vx_status vxuHalfScaleGaussian(vx_context context, vx_image input, vx_image output, vx_int32 kernel_size) {
  return RunNode(context, vxHalfScaleGaussianNode, input, output, kernel_size);
}

vx_status vxuGaussianPyramid(vx_context context, vx_image input, vx_pyramid gaussian) {
  return RunNode(context, vxGaussianPyramidNode, input, gaussian);
}

vx_status vxuLaplacianPyramid(vx_context context, vx_image input, vx_pyramid laplacian, vx_image lowest) {
  return RunNode(context, vxLaplacianPyramidNode, input, laplacian, lowest);
}

vx_status vxuLaplacianReconstruct(vx_context context, vx_pyramid laplacian, vx_image lowest,
                                  vx_image output) {
  return RunNode(context, vxLaplacianReconstructNode, laplacian, lowest, output);
}

vx_status vxuHistogram(vx_context context, vx_image input, vx_distribution distribution) {
  return RunNode(context, vxHistogramNode, input, distribution);
}

vx_status vxuEqualizeHist(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxEqualizeHistNode, input, output);
}

vx_status vxuIntegralImage(vx_context context, vx_image input, vx_image output) {
  return RunNode(context, vxIntegralImageNode, input, output);
}

vx_status vxuMinMaxLoc(vx_context context, vx_image input, vx_scalar min_value, vx_scalar max_value,
                       vx_array min_locations, vx_array max_locations, vx_scalar min_count,
                       vx_scalar max_count) {
  return RunNode(context, vxMinMaxLocNode, input, min_value, max_value, min_locations, max_locations,
                 min_count, max_count);
}

vx_status vxuCannyEdgeDetector(vx_context context, vx_image input, vx_threshold hysteresis,
                               vx_int32 gradient_size, vx_enum norm_type, vx_image output) {
  return RunNode(context, vxCannyEdgeDetectorNode, input, hysteresis, gradient_size, norm_type, output);
}

vx_status vxuFastCorners(vx_context context, vx_image input, vx_scalar strength_threshold,
                         vx_bool nonmax_suppression, vx_array corners, vx_scalar num_corners) {
  return RunNode(context, vxFastCornersNode, input, strength_threshold, nonmax_suppression, corners,
                 num_corners);
}

vx_status vxuHarrisCorners(vx_context context, vx_image input, vx_scalar strength_threshold,
                           vx_scalar min_distance, vx_scalar sensitivity, vx_int32 gradient_size,
                           vx_int32 block_size, vx_array corners, vx_scalar num_corners) {
  return RunNode(context, vxHarrisCornersNode, input, strength_threshold, min_distance, sensitivity,
                 gradient_size, block_size, corners, num_corners);
}

vx_status vxuOpticalFlowPyrLK(vx_context context, vx_pyramid old_images, vx_pyramid new_images,
                              vx_array old_points, vx_array estimates, vx_array new_points,
                              vx_enum termination, vx_scalar epsilon, vx_scalar num_iterations,
                              vx_scalar use_initial_estimate, vx_size window_dimension) {
  return RunNode(context, vxOpticalFlowPyrLKNode, old_images, new_images, old_points, estimates, new_points,
                 termination, epsilon, num_iterations, use_initial_estimate, window_dimension);
}

vx_status vxuMultiply(vx_context context, vx_image in1, vx_image in2, vx_float32 scale,
                      vx_enum overflow_policy, vx_enum rounding_policy, vx_image output) {
  return RunNode(context, vxMultiplyNode, in1, in2, Scalar(context, VX_TYPE_FLOAT32, &scale).handle,
                 overflow_policy, rounding_policy, output);
}

vx_status vxuConvertDepth(vx_context context, vx_image input, vx_image output, vx_enum policy,
                          vx_int32 shift) {
  return RunNode(context, vxConvertDepthNode, input, output, policy,
                 Scalar(context, VX_TYPE_INT32, &shift).handle);
}

vx_status vxuMeanStdDev(vx_context context, vx_image input, vx_float32* mean, vx_float32* stddev) {
  const Scalar results[] = {{context, VX_TYPE_FLOAT32, nullptr}, {context, VX_TYPE_FLOAT32, nullptr}};
  vx_status status = RunNode(context, vxMeanStdDevNode, input, results[0].handle, results[1].handle);
  if (status == VX_SUCCESS) status = vxCopyScalar(results[0].handle, mean, VX_READ_ONLY, VX_MEMORY_TYPE_HOST);
  if (status == VX_SUCCESS && stddev)
    status = vxCopyScalar(results[1].handle, stddev, VX_READ_ONLY, VX_MEMORY_TYPE_HOST);
  return status;
}
