// What links, cuts and replicas cost or gain, each beside its baseline, in turns.
#include "absl/strings/str_format.h"
#include "bench/common/in_process.h"
#include "bench/common/timing.h"
#include "bench/streams/bare_tcp.h"
#include "bench/streams/relay.h"
#include "bench/streams/sections.h"
#include "core/base/status_macros.h"
#include "graph/verifier.h"
#include "tests/testing/cluster/local_cluster.h"

namespace tilewire::bench {
namespace {

constexpr int kRounds = 15;
constexpr int kLatencyFrames = 20;
constexpr int kRateFrames = 60;
constexpr int kInFlight = 4;

// One turn's samples.
using Turn = std::function<absl::StatusOr<std::vector<double>>()>;

Turn LatencyOf(Relay& relay) {
  return [&relay] { return relay.Latencies(kLatencyFrames); };
}

Turn RateOf(std::function<absl::StatusOr<double>()> measure) {
  return [measure = std::move(measure)]() -> absl::StatusOr<std::vector<double>> {
    TW_ASSIGN_OR_RETURN(const double rate, measure());
    return std::vector{rate};
  };
}

// The median of each, after a round that warms them.
absl::StatusOr<std::vector<double>> TakeTurns(const std::vector<Turn>& turns) {
  std::vector<std::vector<double>> samples(turns.size());
  for (int round = 0; round <= kRounds; ++round) {
    for (size_t i = 0; i < turns.size(); ++i) {
      TW_ASSIGN_OR_RETURN(const std::vector<double> turn, turns[i]());
      if (round > 0) samples[i].insert(samples[i].end(), turn.begin(), turn.end());
    }
  }
  std::vector<double> medians;
  for (const std::vector<double>& each : samples) medians.push_back(Median(each));
  return medians;
}

absl::Status Compare(const std::string& what, const char* unit, const Turn& ours, const std::string& baseline,
                     const Turn& theirs) {
  TW_ASSIGN_OR_RETURN(const std::vector<double> medians, TakeTurns({ours, theirs}));
  absl::PrintF("| %s | %.4g %s | %s | %.4g %s | %.2f× |\n", what, medians[0], unit, baseline, medians[1],
               unit, medians[0] / medians[1]);
  return absl::OkStatus();
}

struct Settings {
  bool shared_memory = true;
  int strip_rows = 0;
  int replicas = 1;
  int bands = 1;
};

class Rig {
 public:
  static absl::StatusOr<Rig> Start(const Subject& subject) {
    TW_ASSIGN_OR_RETURN(auto cluster, test::LocalCluster::Start({{"a"}, {"b"}}));
    return Rig{subject, std::move(cluster)};
  }

  absl::StatusOr<Relay> Open(const std::vector<graph::Graph>& graphs, Settings settings,
                             const Image* expected = nullptr) const {
    client::StreamOptions options{.shared_memory = settings.shared_memory};
    options.spec.set_strip_rows(settings.strip_rows);
    options.spec.set_replicas(settings.replicas);
    options.spec.set_bands(settings.bands);
    options.spec.set_frames_in_flight(kInFlight);
    return Relay::Open(cluster->client(), graphs, options, subject.input(),
                       expected ? *expected : subject.expected);
  }

  const Subject& subject;
  std::unique_ptr<test::LocalCluster> cluster;
};

absl::Status MeasureSameHost(const Rig& rig, const Serve& in_process) {
  const Stopwatch cold;
  TW_ASSIGN_OR_RETURN(Relay relay, rig.Open({rig.subject.workload.graph}, {}));
  TW_RETURN_IF_ERROR(relay.Latencies(1).status());
  absl::PrintF("| Graph to first frame, on a new worker | %.0f ms | | | |\n", cold.Ms());

  Image output(rig.subject.expected.spec());
  const Turn direct = [&] {
    std::vector<double> ms(kLatencyFrames);
    for (double& each : ms) each = TimeMs([&] { in_process(rig.subject.input().bytes(), output.bytes()); });
    return ms;
  };
  TW_ASSIGN_OR_RETURN(const std::vector<double> ms, TakeTurns({LatencyOf(relay), direct}));
  absl::PrintF(
      "| A client on the worker's host, %d pixel bytes copied | %.4g ms | in-process | %.4g ms | %+.3f ms "
      "|\n",
      relay.traffic().copied_bytes(), ms[0], ms[1], ms[0] - ms[1]);
  return absl::OkStatus();
}

absl::Status MeasureNetwork(const Rig& rig, const Serve& in_process) {
  const Image& input = rig.subject.input();
  const auto compare = [&](const std::string& what, Relay& relay, const std::string& baseline,
                           const Serve& serve) {
    return Compare(what, "frames/s", RateOf([&] { return relay.Rate(kRateFrames, kInFlight); }), baseline,
                   RateOf([&] {
                     return BareTcpRate(input.bytes(), rig.subject.expected.bytes().size(), kRateFrames,
                                        kInFlight, serve);
                   }));
  };
  TW_ASSIGN_OR_RETURN(Relay canny, rig.Open({rig.subject.workload.graph}, {.shared_memory = false}));
  TW_RETURN_IF_ERROR(compare("The gRPC link", canny, "bare TCP and the same kernel", in_process));

  // The least work that a graph can do with the same bytes in and out.
  graph::Graph red{.inputs = rig.subject.workload.graph.inputs, .outputs = {"red"}};
  red.nodes = {{"channel_extract", {red.inputs[0].name}, {"red"}, {{"channel", {std::string("r")}}}}};
  Image reds(rig.subject.expected.spec());
  for (size_t i = 0; i < reds.bytes().size(); ++i) reds.bytes()[i] = input.bytes()[3 * i];
  TW_ASSIGN_OR_RETURN(Relay light, rig.Open({red}, {.shared_memory = false}, &reds));
  return compare("The gRPC link, extracting one channel", light, "bare TCP and no work", [](auto, auto) {});
}

absl::Status MeasureCuts(const Rig& rig) {
  const graph::VerifiedGraph& whole = rig.subject.graph();
  for (const int nodes : {3, 4, 6}) {
    const graph::Graph cut = graph::ToGraph(CutAfter(whole, nodes));
    TW_ASSIGN_OR_RETURN(Relay strips, rig.Open({cut}, {}));
    TW_ASSIGN_OR_RETURN(Relay frames, rig.Open({cut}, {.strip_rows = rig.subject.input().spec().height}));
    TW_RETURN_IF_ERROR(Compare("Two workers and strips, cut after " + whole.nodes[nodes - 1].op->name, "ms",
                               LatencyOf(strips), "whole frames", LatencyOf(frames)));
  }
  return absl::OkStatus();
}

absl::Status MeasureSpreading(const Rig& rig) {
  const graph::Graph& graph = rig.subject.workload.graph;
  TW_ASSIGN_OR_RETURN(Relay one, rig.Open({graph}, {}));
  TW_ASSIGN_OR_RETURN(Relay replicas, rig.Open({graph}, {.replicas = 2}));
  TW_ASSIGN_OR_RETURN(Relay bands, rig.Open({graph}, {.bands = 2}));
  TW_RETURN_IF_ERROR(Compare("Two replicas", "frames/s",
                             RateOf([&] { return replicas.Rate(2 * kRateFrames, 2 * kInFlight); }),
                             "one worker", RateOf([&] { return one.Rate(kRateFrames, kInFlight); })));
  return Compare("Two bands", "ms", LatencyOf(bands), "one worker", LatencyOf(one));
}

}  // namespace

absl::Status MeasureLinks(const Subject& subject) {
  TW_ASSIGN_OR_RETURN(const Rig rig, Rig::Start(subject));
  TW_ASSIGN_OR_RETURN(const Serve in_process, InProcess(subject.graph()));
  absl::PrintF("| What | Median | Baseline | Its median | Result |\n|---|---|---|---|---|\n");
  TW_RETURN_IF_ERROR(MeasureSameHost(rig, in_process));
  TW_RETURN_IF_ERROR(MeasureNetwork(rig, in_process));
  TW_RETURN_IF_ERROR(MeasureCuts(rig));
  return MeasureSpreading(rig);
}

absl::Status MeasureDispatchStyles(const Subject& subject) {
  constexpr int kNodesOnFirst = 3;  // Up to the blur, where the fewest bytes cross.
  const graph::VerifiedGraph cut = CutAfter(subject.graph(), kNodesOnFirst);
  const int nodes = static_cast<int>(cut.nodes.size());
  const int whole = subject.input().spec().height;
  std::vector<graph::Graph> each_node;
  for (int i = 0; i < nodes; ++i) each_node.push_back(Subgraph(cut, i, i + 1));
  const std::tuple<const char*, std::vector<graph::Graph>, int> styles[] = {
      {"A call per node", each_node, whole},
      {"Aggregated subgraphs", {Subgraph(cut, 0, kNodesOnFirst), Subgraph(cut, kNodesOnFirst, nodes)}, whole},
      {"Aggregated, peer to peer", {graph::ToGraph(cut)}, whole},
      {"Aggregated, peer to peer, strips", {graph::ToGraph(cut)}, 0}};

  absl::PrintF(
      "| Style | Links | Latency, ms | Messages | Bytes in messages | Bytes shared "
      "|\n|---|---|---|---|---|---|\n");
  for (const bool shared : {true, false}) {
    TW_ASSIGN_OR_RETURN(auto cluster, test::LocalCluster::Start({{"a", 1, shared}, {"b", 1, shared}}));
    const Rig rig{subject, std::move(cluster)};
    std::vector<Relay> relays(std::size(styles));
    std::vector<Turn> turns;
    for (size_t i = 0; i < relays.size(); ++i) {
      TW_ASSIGN_OR_RETURN(relays[i], rig.Open(std::get<1>(styles[i]), {shared, std::get<2>(styles[i])}));
      turns.push_back(LatencyOf(relays[i]));
    }
    TW_ASSIGN_OR_RETURN(const std::vector<double> ms, TakeTurns(turns));
    for (size_t i = 0; i < relays.size(); ++i) {
      const v1::Traffic& traffic = relays[i].traffic();
      absl::PrintF("| %s | %s | %.2f | %d | %d | %d |\n", std::get<0>(styles[i]),
                   shared ? "shared memory" : "gRPC", ms[i], traffic.messages(), traffic.message_bytes(),
                   traffic.shared_bytes());
    }
  }
  return absl::OkStatus();
}

}  // namespace tilewire::bench
