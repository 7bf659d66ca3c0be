/* The interface between Tilewire and a plugin: a shared library that adds ops. See docs/plugins.md.
 *
 * This header is plain C99, and a plugin links nothing of Tilewire's. Its functions are called in a helper
 * process, one call at a time. What they are given is valid only during the call. */
#ifndef TILEWIRE_PLUGIN_H
#define TILEWIRE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises with every change to the layout or the meaning of anything below. */
#define TW_ABI_VERSION 1

enum { TW_MAX_PORTS = 16, TW_MAX_PARAMS = 64, TW_MAX_PLANES = 3, TW_MAX_RANK = 8, TW_WHOLE_FRAME = -1 };

/* Types of value. */
enum { TW_IMAGE, TW_SCALAR, TW_TENSOR, TW_KEYPOINTS };

/* Formats, a bit each. Scalars and tensors can have the first six. */
enum {
  TW_U8 = 1 << 0,
  TW_S16 = 1 << 1,
  TW_U16 = 1 << 2,
  TW_U32 = 1 << 3,
  TW_S32 = 1 << 4,
  TW_F32 = 1 << 5,
  TW_RGB = 1 << 6,
  TW_RGBX = 1 << 7,
  TW_YUV4 = 1 << 8,
  TW_IYUV = 1 << 9,
  TW_NV12 = 1 << 10,
  TW_NV21 = 1 << 11,
  TW_UYVY = 1 << 12,
  TW_YUYV = 1 << 13
};

/* The tags of a YUV image. With neither, it is BT.709 in full range. */
enum { TW_BT601 = 1 << 0, TW_LIMITED_RANGE = 1 << 1 };

/* Types of parameter. */
enum { TW_BOOL, TW_INT, TW_REAL, TW_CHOICE, TW_TEXT, TW_MATRIX };

/* ---- What an op declares ---- */

typedef struct tw_port {
  const char* name;
  int32_t type;
  uint32_t formats; /* Those that it can have. Keypoints need none. */
  int32_t optional; /* For trailing inputs. */
} tw_port;

typedef struct tw_param {
  const char* name;
  int32_t type;
  const char* doc;
  double min; /* Inclusive bounds on a number, or on each entry of a matrix. */
  double max;
  double default_number;
  const char* default_text;
  const char* const* choices; /* Ends with NULL. The first is the default. */
  int32_t required;           /* A matrix always is. */
  int32_t tunable; /* A number or a flag that can change between frames. Only `run` sees its value. */
} tw_param;

/* ---- What its functions are given ---- */

/* Every value lies in an image. For the other types Tilewire works out that image's size: a scalar is one
 * pixel, a tensor's elements fill the rows in order, and keypoints have the functions at the end. */
typedef struct tw_spec {
  int32_t type;
  uint32_t format;
  int32_t width; /* 0, with the height, while a graph is verified without sizes. */
  int32_t height;
  union {
    int32_t capacity; /* Of keypoints. */
    int32_t colour;   /* Of a YUV image: its tags. An output starts with those of the first input image. */
  };
  int32_t rank; /* Of a tensor, like the next. */
  int32_t shape[TW_MAX_RANK];
} tw_spec;

/* A parameter's value, already checked against its declaration. */
typedef struct tw_argument {
  double number;        /* A number, 0 or 1 for a flag, or the index of a choice. */
  const char* text;     /* Text or a choice. */
  const double* matrix; /* Row after row. */
  int32_t rows;
  int32_t columns;
} tw_argument;

typedef struct tw_node {
  int32_t input_count; /* Those that are connected. */
  int32_t output_count;
  tw_spec inputs[TW_MAX_PORTS];
  const tw_argument* params; /* In the order declared. */

  /* `validate` may change these three. */

  /* Each starts with the size of the first input that is an image, and with its format if the port can have
   * that, or else with the port's lowest. */
  tw_spec outputs[TW_MAX_PORTS];
  /* Starts as TW_WHOLE_FRAME. With 0 or more, frames are cut into bands, and a band may read this many rows
   * above and below its own. All outputs must then be images of one height. */
  int32_t halo;
  /* About what a pixel of the largest value takes, for planning until it has been measured. */
  double pixel_ns;
} tw_node;

/* Reads "node 'x' parameter 'PORT': ...: expected EXPECTED, got GOT; FIX". */
typedef struct tw_fault {
  char port[64]; /* An input's or a parameter's name, or empty for the whole node. */
  char expected[256];
  char got[256];
  char fix[256];
} tw_fault;

typedef struct tw_error {
  char message[512];
} tw_error;

typedef struct tw_plane {
  uint8_t* data; /* Row 0 of the whole image. Inputs are read-only. No alignment is promised. */
  size_t stride;
  size_t row_bytes;
  int32_t rows;
} tw_plane;

typedef struct tw_value {
  tw_spec spec;
  tw_plane planes[TW_MAX_PLANES];
} tw_value;

typedef struct tw_frame {
  int32_t input_count;
  int32_t output_count;
  const tw_value* inputs;
  const tw_value* outputs; /* Those that are no images start as zeros. */
  const tw_argument* params;

  /* Write all of these rows of every output, and no others. Of an input image with the outputs' height, only
   * these and the halo are there to read. Without a halo, write every output whole. */
  int32_t row_begin;
  int32_t row_end;

  /* The node's rule for pixels outside an image: `border_value`, or else the nearest pixel. */
  int32_t constant_border;
  int64_t border_value;
} tw_frame;

/* ---- The op ---- */

/* Names are lower-case letters, digits and '_'. Lists end with an entry whose name is NULL. Functions return
 * 0 for success, and all but `run` may be NULL. */
typedef struct tw_op {
  const char* name;
  const char* version; /* Change it whenever results change: all workers of a cluster must agree on it. */
  const char* doc;
  const tw_port* inputs;
  const tw_port* outputs;
  const tw_param* params;

  /* Checks the rules that the declarations cannot state. Its answer must depend on `node` alone. */
  int (*validate)(tw_node* node, tw_fault* fault);
  /* Called for each thread that will run the node, before a stream's first frame. */
  int (*init)(const tw_node* node, void** state, tw_error* error);
  /* Computes a frame or a band. They come in any order, so the result must not depend on earlier calls. */
  int (*run)(void* state, const tw_frame* frame, tw_error* error);
  void (*teardown)(void* state);
} tw_op;

typedef struct tw_plugin {
  int32_t abi_version; /* TW_ABI_VERSION. It is the first member in every version. */
  const tw_op* ops;
} tw_plugin;

/* The one function that a plugin exports. */
__attribute__((visibility("default"))) const tw_plugin* tilewire_plugin(void);

/* ---- Conveniences ---- */

static inline uint8_t* tw_row(const tw_value* value, int plane, int row) {
  return value->planes[plane].data + (size_t)row * value->planes[plane].stride;
}

typedef struct tw_point {
  int32_t x;
  int32_t y;
  float strength;
  int32_t tracking_status;
} tw_point;

static inline uint8_t* tw_point_bytes(const tw_value* points, int index) {
  return tw_row(points, 0, 1 + index / 16) + (size_t)(index % 16) * sizeof(tw_point);
}

static inline int32_t tw_point_count(const tw_value* points) {
  int32_t count;
  memcpy(&count, tw_row(points, 0, 0), sizeof count);
  return count < 0 ? 0 : count > points->spec.capacity ? points->spec.capacity : count;
}

static inline tw_point tw_point_at(const tw_value* points, int index) {
  tw_point point;
  memcpy(&point, tw_point_bytes(points, index), sizeof point);
  return point;
}

/* Returns 0 if the list is full. */
static inline int tw_add_point(const tw_value* points, tw_point point) {
  const int32_t count = tw_point_count(points) + 1;
  if (count > points->spec.capacity) return 0;
  memcpy(tw_point_bytes(points, count - 1), &point, sizeof point);
  memcpy(tw_row(points, 0, 0), &count, sizeof count);
  return 1;
}

#ifdef __cplusplus
}
#endif

#endif
