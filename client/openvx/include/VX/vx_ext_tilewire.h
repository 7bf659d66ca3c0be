/* What Tilewire adds to OpenVX. */
#ifndef TILEWIRE_VX_EXT_TILEWIRE_H_
#define TILEWIRE_VX_EXT_TILEWIRE_H_

#include <VX/vx.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VX_KERNEL_TILEWIRE_DIRECTIONAL_SUPPRESSION (VX_KERNEL_BASE(VX_ID_DEFAULT, 0x74) + 0x1)

/* The op non_max_suppression_directional: keeps the S16 magnitudes that peak along their U8 phase. */
VX_API_ENTRY vx_node VX_API_CALL vxTilewireDirectionalSuppressionNode(vx_graph graph, vx_image phase,
                                                                      vx_image magnitude, vx_image output);

/* A graph for one immediate call, such as the vxu functions make. Its nodes take the context's immediate
 * border and target, may write what they read, and log nothing. */
VX_API_ENTRY vx_graph VX_API_CALL vxTilewireCreateImmediateGraph(vx_context context);

#ifdef __cplusplus
}
#endif

#endif
