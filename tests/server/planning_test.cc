// The coordinator's books. Scripted workers report no load of their own, so every answer is certain.
#include <deque>

#include "client/cpp/service.h"
#include "core/rpc/convert.h"
#include "kernels/passes/estimate.h"
#include "server/foreign_load.h"
#include "tests/server/scripted_cluster.h"

namespace tilewire::server {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum absl::StatusCode;

TEST(ForeignCores, LeavesOutTheOtherWorkersOnTheSameCores) {
  const CoreUse workers[] = {{.host = "h", .cores = {0, 1}, .own_cores = 1, .other_cores = 0.75},
                             {.host = "h", .cores = {1, 2}, .own_cores = 0.5, .other_cores = 0.25},
                             {.host = "h", .cores = {3}, .own_cores = 0.5, .other_cores = 0.125},
                             {.host = "far", .cores = {0, 1}, .own_cores = 1, .other_cores = 1}};
  EXPECT_THAT(ForeignCores(workers), ElementsAre(DoubleEq(0.5), 0, DoubleEq(0.125), 1));
}

TEST(FramesInFlight, CoversTheFramesThatCanBeWithinTheirDeadline) {
  v1::StreamSpec spec;
  spec.set_frame_rate(100);
  EXPECT_EQ(client::FramesInFlight(spec), 4);
  *spec.mutable_deadline() = rpc::ToProto(absl::Milliseconds(95));
  EXPECT_EQ(client::FramesInFlight(spec), 11);
  spec.set_replicas(2);
  EXPECT_EQ(client::FramesInFlight(spec), 6);
  spec.set_frame_rate(1e6);
  EXPECT_EQ(client::FramesInFlight(spec), 64);
  spec.set_frames_in_flight(2);
  EXPECT_EQ(client::FramesInFlight(spec), 2);
}

class PlanningTest : public CoordinatorTest {
 protected:
  void Start(CoordinatorOptions options = {}) {
    options.heartbeat_timeout = options.failover_wait = kPatience;
    options.review_period = absl::Milliseconds(20);
    StartWith(options);
  }

  // By default so slow that its cores run short before its link does.
  std::unique_ptr<ScriptedWorker> Join(const std::string& name, double slowness = 30) {
    cluster::v1::JoinRequest first;
    *first.mutable_register_()->mutable_endpoint() = Endpoint(name);
    for (double rate : kTypicalWorkRates) first.mutable_calibration()->add_work_ns(slowness * rate);
    return CoordinatorTest::Join(first);
  }

  static v1::StreamSpec Guaranteed(double frame_rate) {
    v1::StreamSpec spec = SpecOf(kBlurAndCut, 4000, 4000);
    spec.set_replicas(1);
    spec.set_bands(1);
    spec.set_frame_rate(frame_rate);
    spec.mutable_deadline()->set_seconds(10);
    spec.set_guarantee(client::kGuaranteed);
    return spec;
  }

  // A stream at this share of the highest rate that one worker can guarantee now.
  v1::StreamSpec Taking(double share) {
    return Guaranteed(share * client::RefusalOf(Explain(Guaranteed(1e6)).status()).value().frame_rate());
  }

  double Reserved(int worker = 0) { return Workers().at(worker).load().reserved(); }

  static void Report(ScriptedWorker& worker, const cluster::v1::CostKey& key, int64_t times_the_prior) {
    worker.Write([&](cluster::v1::JoinRequest& request) {
      cluster::v1::CostSamples& samples = *request.mutable_heartbeat()->add_samples();
      *samples.mutable_key() = key;
      for (int i = 0; i < 1000; ++i) samples.add_busy_ns(key.prior_ns() * times_the_prior);
    });
  }
};

TEST_F(PlanningTest, WorkersAreToldTheContractAndTheirBudgets) {
  Start();
  const auto a = Join("a");
  const auto b = Join("b");
  v1::StreamSpec spec = Guaranteed(4);
  spec.set_replicas(2);
  spec.set_drop_late(true);
  StreamCall stream(*stub_, spec);
  const cluster::v1::Deploy order = a->Accept();
  b->Accept();
  EXPECT_TRUE(order.guaranteed() && order.drop_late());
  EXPECT_EQ(rpc::FromProto(order.period()), absl::Milliseconds(500));
  EXPECT_EQ(order.deadline().seconds(), 10);
  EXPECT_GT(order.cost_keys().at(0).prior_ns(), 0);
  EXPECT_GT(rpc::FromProto(order.replica().tasks(0).budget().deadline()), absl::ZeroDuration());
  EXPECT_TRUE(stream.Placement().plan().guaranteed());
}

TEST_F(PlanningTest, StreamsThatOpenTogetherAreNotGivenTheSameRoom) {
  Start();
  const auto a = Join("a");
  const v1::StreamSpec spec = Taking(0.7);
  StreamCall first(*stub_, spec);
  ASSERT_TRUE(a->NextOrder().has_deploy());  // Left unanswered.
  std::deque<StreamCall> others;
  for (int i = 0; i < 8; ++i) others.emplace_back(*stub_, spec);
  for (StreamCall& other : others) {
    EXPECT_THAT(client::RefusalOf(other.Finish()).value().resource(), HasSubstr("'a'"));
  }
  EXPECT_GT(Reserved(), 0.5);
  first.Cancel();
  EXPECT_TRUE(a->NextOrder().has_release());
  EXPECT_EQ(Reserved(), 0);
}

TEST_F(PlanningTest, ADeployThatFailsLeavesNothingReserved) {
  Start();
  const auto a = Join("a");
  const auto b = Join("b");
  for (const absl::Status& answer : {absl::InternalError("cannot compile"), absl::UnavailableError("busy")}) {
    StreamCall stream(*stub_, Taking(0.7));
    a->Accept(answer);
    EXPECT_TRUE(a->NextOrder().has_release());
    if (absl::IsUnavailable(answer)) {
      b->Accept();
      EXPECT_TRUE(stream.Placement().plan().guaranteed());
      EXPECT_GT(Reserved(1), 0.5);
    } else {
      EXPECT_THAT(stream.Finish(), FailsWith(kInternal, "cannot compile"));
    }
    EXPECT_EQ(Reserved(0), 0);
  }
}

TEST_F(PlanningTest, AMoveThatFailsLeavesTheReservationWhereItWas) {
  Start();
  const auto a = Join("a");
  StreamCall stream(*stub_, Taking(0.7));
  a->Accept();
  EXPECT_EQ(stream.Placement().epoch(), 1);
  const double before = Reserved(0);
  const auto b = Join("b");
  a->Beat(/*draining=*/true);
  b->Accept(absl::InternalError("cannot compile"));
  EXPECT_TRUE(b->NextOrder().has_release());
  EXPECT_TRUE(Eventually([&] { return Reserved(0) == before && Reserved(1) == 0; }));
}

TEST_F(PlanningTest, AWorkerThatSlowsDownCostsTheGuaranteeUntilItRecovers) {
  Start();
  const auto a = Join("a");
  StreamCall stream(*stub_, Taking(0.3));
  const cluster::v1::CostKey key = a->Accept().cost_keys().at(0);
  EXPECT_EQ(stream.Placement().epoch(), 1);

  Report(*a, key, 20);
  const v1::GuaranteeNotice lost = stream.Read().guarantee();
  EXPECT_EQ(lost.state(), v1::GUARANTEE_STATE_LOST);
  EXPECT_THAT(lost.reason(), HasSubstr("'a'"));
  const cluster::v1::SetGuarantee demotion = a->NextOrder().set_guarantee();
  EXPECT_TRUE(demotion.epoch() == 1 && !demotion.guaranteed());
  EXPECT_EQ(Reserved(), 0);

  Report(*a, key, 1);
  const cluster::v1::JoinResponse order = a->NextOrder();
  ASSERT_TRUE(order.set_guarantee().guaranteed()) << order.DebugString();
  EXPECT_EQ(stream.Read().guarantee().state(), v1::GUARANTEE_STATE_HELD);
}

TEST_F(PlanningTest, CalibrationAndMeasuredLatencyChangeThePrediction) {
  Start();
  const auto a = Join("a", 1);
  const auto b = Join("slow", 10);
  const auto predicted = [&](const std::string& worker) {
    return Explain(Pinned(worker, worker)).value().plan();
  };
  const auto compute = [&](const std::string& worker) {
    return rpc::FromProto(predicted(worker).replicas(0).tasks(0).compute());
  };
  EXPECT_NEAR(absl::FDivDuration(compute("slow"), compute("a")), 10, 0.1);

  const absl::Duration before = rpc::FromProto(predicted("a").prediction().latency());
  StreamCall stream(*stub_, Pinned("a", "a"));
  a->Accept();
  stream.Write([&](v1::OpenStreamRequest& request) {
    request.mutable_measured()->set_epoch(stream.Placement().epoch());
    *request.mutable_measured()->mutable_latency() = rpc::ToProto(3 * before);
  });
  EXPECT_TRUE(Eventually([&] {
    a->Beat();
    return rpc::FromProto(predicted("a").prediction().latency()) > before;
  }));
}

TEST_F(PlanningTest, TheOperatorChoosesWhatIsAdmitted) {
  Start({.policy = "Round-Robin", .admission = false});
  auto a = Join("a");
  const v1::Plan plan = Explain(Guaranteed(1e6)).value().plan();
  EXPECT_TRUE(plan.guaranteed());
  EXPECT_EQ(plan.policy(), "round_robin");

  a.reset();
  cluster_.reset();
  Start({.require_protected = true});
  a = Join("a");
  EXPECT_THAT(Explain(Guaranteed(1)).status().ToString(), HasSubstr("protected"));
}

TEST_F(PlanningTest, StreamsThatCannotBeTakenOverLoseTheirPrecedence) {
  Start();
  cluster::v1::JoinRequest first;
  *first.mutable_register_()->mutable_endpoint() = Endpoint("a");
  first.mutable_register_()->set_streams(1);
  const cluster::v1::JoinResponse order = CoordinatorTest::Join(first)->NextOrder();
  ASSERT_TRUE(order.has_set_guarantee());
  EXPECT_TRUE(order.set_guarantee().stream_id().empty() && !order.set_guarantee().guaranteed());
}

}  // namespace
}  // namespace tilewire::server
