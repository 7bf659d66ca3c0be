/* A module for vxLoadKernels. Its kernel negates a 32-bit scalar. */
#include <VX/vx.h>

static const char kName[] = "test.negate";

static vx_status Negate(vx_node node, const vx_reference* parameters, vx_uint32 count) {
  (void)node;
  (void)count;
  vx_int32 value = 0;
  vxCopyScalar((vx_scalar)parameters[0], &value, VX_READ_ONLY, VX_MEMORY_TYPE_HOST);
  value = -value;
  return vxCopyScalar((vx_scalar)parameters[1], &value, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST);
}

static vx_status Validate(vx_node node, const vx_reference parameters[], vx_uint32 count,
                          vx_meta_format metas[]) {
  (void)node;
  (void)count;
  return vxSetMetaFormatFromReference(metas[1], parameters[0]);
}

vx_status vxPublishKernels(vx_context context) {
  vx_kernel kernel =
      vxAddUserKernel(context, kName, VX_KERNEL_BASE(VX_ID_DEFAULT, 1), Negate, 2, Validate, NULL, NULL);
  vxAddParameterToKernel(kernel, 0, VX_INPUT, VX_TYPE_SCALAR, VX_PARAMETER_STATE_REQUIRED);
  vxAddParameterToKernel(kernel, 1, VX_OUTPUT, VX_TYPE_SCALAR, VX_PARAMETER_STATE_REQUIRED);
  return vxFinalizeKernel(kernel);
}

vx_status vxUnpublishKernels(vx_context context) { return vxRemoveKernel(vxGetKernelByName(context, kName)); }
