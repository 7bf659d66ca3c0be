/* The queues and events of the pipelining extension. Its streaming is not provided. */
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

enum vx_event_enum_e { VX_ENUM_EVENT_TYPE = 0x22 };

enum vx_event_type_e {
  VX_EVENT_GRAPH_PARAMETER_CONSUMED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_EVENT_TYPE) + 0x0,
  VX_EVENT_GRAPH_COMPLETED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_EVENT_TYPE) + 0x1,
  VX_EVENT_NODE_COMPLETED = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_EVENT_TYPE) + 0x2,
  VX_EVENT_NODE_ERROR = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_EVENT_TYPE) + 0x3,
  VX_EVENT_USER = VX_ENUM_BASE(VX_ID_KHRONOS, VX_ENUM_EVENT_TYPE) + 0x4,
};

typedef struct _vx_event_graph_parameter_consumed {
  vx_graph graph;
  vx_uint32 graph_parameter_index;
} vx_event_graph_parameter_consumed;

typedef struct _vx_event_graph_completed {
  vx_graph graph;
} vx_event_graph_completed;

typedef struct _vx_event_node_completed {
  vx_graph graph;
  vx_node node;
} vx_event_node_completed;

typedef struct _vx_event_node_error {
  vx_graph graph;
  vx_node node;
  vx_status status;
} vx_event_node_error;

typedef struct _vx_event_user_event {
  void* user_event_parameter;
} vx_event_user_event;

typedef union _vx_event_info_t {
  vx_event_graph_parameter_consumed graph_parameter_consumed;
  vx_event_graph_completed graph_completed;
  vx_event_node_completed node_completed;
  vx_event_node_error node_error;
  vx_event_user_event user_event;
} vx_event_info_t;

typedef struct _vx_event {
  vx_enum type;
  vx_uint64 timestamp; /* In nanoseconds, on the clock of vx_perf_t. */
  vx_uint32 app_value;
  vx_event_info_t event_info;
} vx_event_t;

/* Events are enabled at first. `parameter` matters only for VX_EVENT_GRAPH_PARAMETER_CONSUMED. */
VX_API_ENTRY vx_status VX_API_CALL vxRegisterEvent(vx_reference reference, enum vx_event_type_e type,
                                                   vx_uint32 parameter, vx_uint32 app_value);
VX_API_ENTRY vx_status VX_API_CALL vxSendUserEvent(vx_context context, vx_uint32 app_value, void* parameter);
VX_API_ENTRY vx_status VX_API_CALL vxWaitEvent(vx_context context, vx_event_t* event, vx_bool do_not_block);
VX_API_ENTRY vx_status VX_API_CALL vxEnableEvents(vx_context context);
VX_API_ENTRY vx_status VX_API_CALL vxDisableEvents(vx_context context);

#ifdef __cplusplus
}
#endif

#endif
