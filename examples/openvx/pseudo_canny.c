/* The graph of examples/pseudo_canny.yaml on the OpenVX API.
 *
 *   scripts/build tilewire example_pseudo_canny
 *   build/examples/pseudo_canny IN.ppm OUT.pgm [FRAMES [FRONT BACK]]
 *
 * It runs FRAMES times and prints what a frame took. FRONT and BACK name the workers for the graph's two
 * halves. */
#include <VX/vx.h>
#include <VX/vx_ext_tilewire.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

static void Require(int holds, const char* otherwise) {
  if (holds) return;
  fprintf(stderr, "pseudo_canny: %s\n", otherwise);
  exit(1);
}

static void VX_CALLBACK PrintLog(vx_context context, vx_reference about, vx_status status,
                                 const vx_char text[]) {
  (void)context;
  (void)about;
  fprintf(stderr, "OpenVX status %d: %s\n", status, text);
}

static vx_uint32 ReadHeaderNumber(FILE* file) {
  int next = fgetc(file);
  for (int comment = 0; next != EOF && (comment || next == '#' || isspace(next)); next = fgetc(file)) {
    comment = next == '#' || (comment && next != '\n');
  }
  ungetc(next, file);
  unsigned number = 0;
  Require(fscanf(file, "%9u", &number) == 1, "the input's header is damaged");
  return number;
}

/* Reads or writes the file's pixels in the image's own memory. */
static void Transfer(vx_image image, vx_rectangle_t all, FILE* file, vx_enum usage) {
  vx_map_id map;
  vx_imagepatch_addressing_t layout;
  void* pixels;
  Require(vxMapImagePatch(image, &all, 0, &map, &layout, &pixels, usage, VX_MEMORY_TYPE_HOST, VX_NOGAP_X) ==
              VX_SUCCESS,
          "cannot map an image");
  for (vx_uint32 y = 0; y < layout.dim_y; ++y) {
    void* row = vxFormatImagePatchAddress2d(pixels, 0, y, &layout);
    const size_t moved = usage == VX_WRITE_ONLY ? fread(row, layout.stride_x, layout.dim_x, file)
                                                : fwrite(row, layout.stride_x, layout.dim_x, file);
    Require(moved == layout.dim_x,
            usage == VX_WRITE_ONLY ? "the input is cut short" : "cannot write the output");
  }
  vxUnmapImagePatch(image, map);
}

static vx_graph PseudoCanny(vx_context context, vx_image rgb, vx_image edges, const char* front,
                            const char* back) {
  vx_graph graph = vxCreateGraph(context);
  vx_image yuv = vxCreateVirtualImage(graph, 0, 0, VX_DF_IMAGE_IYUV);
  enum { kY, kBlurred, kGx, kGy, kAngle, kStrength, kThin, kImages };
  vx_image images[kImages];
  for (int i = 0; i < kImages; ++i) images[i] = vxCreateVirtualImage(graph, 0, 0, VX_DF_IMAGE_VIRT);

  vx_threshold band =
      vxCreateThresholdForImage(context, VX_THRESHOLD_TYPE_RANGE, VX_DF_IMAGE_S16, VX_DF_IMAGE_U8);
  vx_pixel_value_t lower = {.S16 = 10};
  vx_pixel_value_t upper = {.S16 = 240};
  vxCopyThresholdRange(band, &lower, &upper, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST);

  enum { kFrontNodes = 3, kNodes = 8 };
  vx_node nodes[kNodes] = {
      vxColorConvertNode(graph, rgb, yuv),
      vxChannelExtractNode(graph, yuv, VX_CHANNEL_Y, images[kY]),
      vxGaussian3x3Node(graph, images[kY], images[kBlurred]),
      vxSobel3x3Node(graph, images[kBlurred], images[kGx], images[kGy]),
      vxPhaseNode(graph, images[kGx], images[kGy], images[kAngle]),
      vxMagnitudeNode(graph, images[kGx], images[kGy], images[kStrength]),
      vxTilewireDirectionalSuppressionNode(graph, images[kAngle], images[kStrength], images[kThin]),
      vxThresholdNode(graph, images[kThin], band, edges),
  };
  const vx_border_t border = {.mode = VX_BORDER_REPLICATE};
  for (int i = 0; i < kNodes; ++i) {
    vxSetNodeAttribute(nodes[i], VX_NODE_BORDER, &border, sizeof(border));
    Require(vxSetNodeTarget(nodes[i], VX_TARGET_STRING, i < kFrontNodes ? front : back) == VX_SUCCESS,
            "the cluster has no such worker");
  }
  return graph;
}

static int Ascending(const void* a, const void* b) {
  return (*(const vx_uint64*)a > *(const vx_uint64*)b) - (*(const vx_uint64*)a < *(const vx_uint64*)b);
}

static void RunAndTime(vx_graph graph, int frames) {
  vx_uint64* times = calloc(frames, sizeof(*times));
  Require(times != NULL, "FRAMES is too large");
  vx_perf_t perf = VX_PERF_INIT;
  for (int frame = 0; frame < frames; ++frame) {
    Require(vxProcessGraph(graph) == VX_SUCCESS, "a frame failed");
    vxQueryGraph(graph, VX_GRAPH_PERFORMANCE, &perf, sizeof(perf));
    times[frame] = perf.tmp;
  }
  qsort(times, frames, sizeof(*times), Ascending);
  const vx_uint64 median = times[frames / 2];
  printf("%.3f ms a frame at the median, %.3f on average\n", median / 1e6, perf.avg / 1e6);
  free(times);
}

int main(int argc, char** argv) {
  Require(argc == 3 || argc == 4 || argc == 6, "usage: pseudo_canny IN.ppm OUT.pgm [FRAMES [FRONT BACK]]");
  const int frames = argc > 3 ? atoi(argv[3]) : 1;
  Require(frames > 0, "FRAMES must be at least 1");
  FILE* input = fopen(argv[1], "rb");
  Require(input != NULL, "cannot open the input");
  const int first = fgetc(input);
  Require(first == 'P' && fgetc(input) == '6', "the input is not a binary PPM file");
  vx_rectangle_t all = {0, 0, 0, 0};
  all.end_x = ReadHeaderNumber(input);
  all.end_y = ReadHeaderNumber(input);
  Require(ReadHeaderNumber(input) == 255 && isspace(fgetc(input)), "the input must have 8 bits a sample");

  vx_context context = vxCreateContext();
  Require(vxGetStatus((vx_reference)context) == VX_SUCCESS, "there is no cluster to run on");
  vxRegisterLogCallback(context, PrintLog, vx_false_e);
  vxDirective((vx_reference)context, VX_DIRECTIVE_ENABLE_PERFORMANCE);
  vx_image rgb = vxCreateImage(context, all.end_x, all.end_y, VX_DF_IMAGE_RGB);
  vx_image edges = vxCreateImage(context, all.end_x, all.end_y, VX_DF_IMAGE_U8);
  Transfer(rgb, all, input, VX_WRITE_ONLY);
  fclose(input);

  vx_graph graph = PseudoCanny(context, rgb, edges, argc == 6 ? argv[4] : "any", argc == 6 ? argv[5] : "any");
  Require(vxVerifyGraph(graph) == VX_SUCCESS, "the graph is not valid");
  RunAndTime(graph, frames);

  FILE* output = fopen(argv[2], "wb");
  Require(output != NULL, "cannot create the output");
  fprintf(output, "P5\n%u %u\n255\n", all.end_x, all.end_y);
  Transfer(edges, all, output, VX_READ_ONLY);
  Require(fclose(output) == 0, "cannot write the output");
  vxReleaseContext(&context); /* And with it, all that was made in it. */
  return 0;
}
