/* The queues of the pipelining extension. Its events and streaming are not provided. */
#ifndef TILEWIRE_VX_KHR_PIPELINING_H_
#define TILEWIRE_VX_KHR_PIPELINING_H_

#include <VX/vx.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPENVX_KHR_PIPELINING "vx_khr_pipelining"

enum vx_graph_schedule_mode_enum_e { VX_ENUM_GRAPH_SCHEDULE_MODE_TYPE = 0x21 };

enum vx_graph_schedule_mode_type_e {
  VX_GRAPH_SCHEDULE_MODE_NORMAL = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_GRAPH_SCHEDULE_MODE_TYPE) + 0x0,
  VX_GRAPH_SCHEDULE_MODE_QUEUE_AUTO = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_GRAPH_SCHEDULE_MODE_TYPE) + 0x1,
  VX_GRAPH_SCHEDULE_MODE_QUEUE_MANUAL = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_GRAPH_SCHEDULE_MODE_TYPE) + 0x2,
};

enum vx_graph_attribute_pipelining_e {
  VX_GRAPH_SCHEDULE_MODE = VX_ATTRIBUTE_BASE(VX_ID_KHRONOS, VX_TYPE_GRAPH) + 0x5, /* vx_enum */
};

typedef struct {
  uint32_t graph_parameter_index;
  vx_uint32 refs_list_size;
  vx_reference* refs_list;
} vx_graph_parameter_queue_params_t;

VX_API_ENTRY vx_status VX_API_CALL vxSetGraphScheduleConfig(vx_graph graph, vx_enum mode, uint32_t count,
                                                            const vx_graph_parameter_queue_params_t queues[]);
VX_API_ENTRY vx_status VX_API_CALL vxGraphParameterEnqueueReadyRef(vx_graph graph, vx_uint32 index,
                                                                   vx_reference* refs, vx_uint32 num_refs);
/* Waits until there is at least one. */
VX_API_ENTRY vx_status VX_API_CALL vxGraphParameterDequeueDoneRef(vx_graph graph, vx_uint32 index,
                                                                  vx_reference* refs, vx_uint32 max_refs,
                                                                  vx_uint32* num_refs);
VX_API_ENTRY vx_status VX_API_CALL vxGraphParameterCheckDoneRef(vx_graph graph, vx_uint32 index,
                                                                vx_uint32* num_refs);

#ifdef __cplusplus
}
#endif

#endif
