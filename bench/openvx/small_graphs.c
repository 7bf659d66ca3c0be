/* Times small graphs from creation to release, and prints a line for each kind: its name, then the median,
 * the 99th percentile and the longest in ms, then the resident kB before and after.
 *
 *   small_graphs WIDTH HEIGHT COUNT */
#include <VX/vxu.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static vx_context context;
static vx_image input;
static vx_image output;

static void Require(vx_status status) {
  if (status == VX_SUCCESS) return;
  fprintf(stderr, "small_graphs: OpenVX status %d\n", status);
  exit(1);
}

static double NowMs(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static long ResidentKb(void) {
  long kb = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof(line), status)) sscanf(line, "VmRSS: %ld", &kb);
  fclose(status);
  return kb;
}

/* A convolution whose weights `seed` chooses, three filters that it also chooses, and a difference. */
static void RunGraph(unsigned seed) {
  static vx_node (*const kFilters[])(vx_graph, vx_image, vx_image) = {
      vxGaussian3x3Node, vxBox3x3Node, vxMedian3x3Node, vxErode3x3Node, vxDilate3x3Node};
  vx_int16 weights[9];
  for (int i = 0; i < 9; ++i) weights[i] = rand_r(&seed) % 15 - 7;
  vx_convolution convolution = vxCreateConvolution(context, 3, 3);
  Require(vxCopyConvolutionCoefficients(convolution, weights, VX_WRITE_ONLY, VX_MEMORY_TYPE_HOST));
  vx_graph graph = vxCreateGraph(context);
  vx_image steps[4];
  vx_node nodes[5];
  for (int i = 0; i < 4; ++i) {
    steps[i] = vxCreateVirtualImage(graph, 0, 0, VX_DF_IMAGE_U8);
    nodes[i] = i == 0 ? vxConvolveNode(graph, input, convolution, steps[0])
                      : kFilters[rand_r(&seed) % 5](graph, steps[i - 1], steps[i]);
  }
  nodes[4] = vxAbsDiffNode(graph, input, steps[3], output);
  Require(vxVerifyGraph(graph));
  Require(vxProcessGraph(graph));
  for (int i = 0; i < 5; ++i) Require(vxReleaseNode(&nodes[i]));
  for (int i = 0; i < 4; ++i) Require(vxReleaseImage(&steps[i]));
  Require(vxReleaseConvolution(&convolution));
  Require(vxReleaseGraph(&graph));
}

static void SameGraph(unsigned turn) {
  (void)turn;
  RunGraph(1);
}
static void NewGraph(unsigned turn) { RunGraph(1000 + turn); }
static void Immediate(unsigned turn) {
  Require(turn % 2 ? vxuMedian3x3(context, input, output) : vxuAnd(context, input, input, output));
}

static int Ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void Measure(const char* name, void (*work)(unsigned), int count) {
  double* times = calloc(count, sizeof(double));
  long before = 0;
  for (int turn = 0; turn < count; ++turn) {
    if (turn == count / 10) before = ResidentKb();
    times[turn] = -NowMs();
    work(turn);
    times[turn] += NowMs();
  }
  qsort(times, count, sizeof(double), Ascending);
  printf("%s %.3f %.3f %.3f %ld %ld\n", name, times[count / 2], times[count * 99 / 100], times[count - 1],
         before, ResidentKb());
  free(times);
}

int main(int argc, char** argv) {
  if (argc != 4 || atoi(argv[3]) < 1) return 2;
  context = vxCreateContext();
  input = vxCreateImage(context, atoi(argv[1]), atoi(argv[2]), VX_DF_IMAGE_U8);
  output = vxCreateImage(context, atoi(argv[1]), atoi(argv[2]), VX_DF_IMAGE_U8);
  Require(vxuNot(context, input, output));
  Measure("new", NewGraph, atoi(argv[3]));
  Measure("same", SameGraph, atoi(argv[3]));
  Measure("vxu", Immediate, atoi(argv[3]));
  return vxReleaseContext(&context);
}
