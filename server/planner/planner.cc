#include "server/planner/planner.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/expand.h"
#include "server/planner/books.h"
#include "server/planner/chart.h"
#include "server/planner/refusal.h"
#include "server/planner/review.h"
#include "server/planner/write_plan.h"

namespace tilewire::planner {
namespace {

// Smaller changes of foreign load are noise, in cores.
constexpr double kLeastForeignChange = 0.05;

// A latency that is more queueing than this says little about links.
constexpr double kMostQueueingToLearnFrom = 0.15;

absl::Status Check(const Request& request) {
  if (request.replicas < 0 || request.bands < 0 || request.cameras < 1 || request.frames_in_flight < 1) {
    return absl::InvalidArgumentError(
        "replicas and bands cannot be negative, and cameras and frames in flight must be positive");
  }
  if (request.frame_rate != 0 &&
      !(request.frame_rate >= kLeastFrameRate && request.frame_rate <= kMostFrameRate)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("frame_rate is %g; it must be from %g to %.0f frames a second", request.frame_rate,
                        kLeastFrameRate, kMostFrameRate));
  }
  if (request.deadline_ns < 0 || request.deadline_ns > kLongestDeadlineNs) {
    return absl::InvalidArgumentError("the deadline must be positive and at most a day");
  }
  if (request.guaranteed && (request.frame_rate == 0 || request.deadline_ns == 0)) {
    return absl::InvalidArgumentError("a guaranteed stream must state both its frame_rate and its deadline");
  }
  return absl::OkStatus();
}

// A frame of a graph with a delay needs all of the frame before it, which is on one copy of the graph.
absl::Status KeepStateTogether(const LiveGraph& live, Request& request) {
  request.stateful = !live.delays.empty();
  if (!request.stateful) return absl::OkStatus();
  if (request.replicas > 1 || request.bands > 1) {
    const bool dealt = request.replicas > 1;
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s = %d, but node %s is a delay, so each frame needs %s; leave it out, or pin nodes to different "
        "workers to spread the load",
        dealt ? "replicas" : "bands", dealt ? request.replicas : request.bands,
        Quoted(graph::UserName(live.graph.nodes[live.delays.front().first].name)),
        dealt ? "the one before it, which another replica would have"
              : "rows of the one before it that another band would have"));
  }
  request.replicas = request.bands = 1;
  return absl::OkStatus();
}

}  // namespace

struct Planner::State {
  explicit State(PlannerOptions options) : books(std::move(options)) {}

  Booking* Find(StreamId stream) {
    const auto found = books.bookings.find(stream);
    return found == books.bookings.end() ? nullptr : &found->second;
  }

  absl::StatusOr<std::shared_ptr<const Policy>> PolicyFor(const Request& request) const {
    if (request.policy.empty() && books.options.policy) return books.options.policy;
    return FindPolicy(request.policy.empty() ? kDefaultPolicy : request.policy);
  }

  // Fills in the booking's request, policy and seating, unless the decision is no.
  Decision Decide(const Workload& workload, const Request& asked, Booking& booking) {
    if (const absl::Status status = Check(asked); !status.ok()) return {status};
    Request& request = booking.request = asked;
    if (const absl::Status status = KeepStateTogether(workload.live(), request); !status.ok())
      return {status};
    const absl::StatusOr<std::shared_ptr<const Policy>> policy = PolicyFor(request);
    if (!policy.ok()) return {policy.status()};
    const Brief brief = books.BriefFor(workload, request, request.guaranteed);
    const Circumstances circumstances = books.CircumstancesFor(**policy, request.guaranteed, request.avoid);
    absl::StatusOr<Offers> offers = Place(brief, circumstances);
    if (!offers.ok()) return Blame(brief, circumstances, offers.status());
    if (offers->ranked.front().refused()) return Refuse(brief, circumstances, *offers);
    Decision decision{WritePlan(brief, **policy, *offers)};
    booking.policy = *policy;
    booking.seating = {std::move(offers->ranked.front()), request.guaranteed};
    return decision;
  }

  // Likewise for a stream that is running.
  absl::StatusOr<Plan> Seat(Booking& booking, const Chart& chart, bool guaranteed) {
    const Brief brief = books.BriefFor(*booking.workload, booking.request, guaranteed);
    const Circumstances circumstances =
        books.CircumstancesFor(*booking.policy, guaranteed, booking.request.avoid);
    TW_ASSIGN_OR_RETURN(Offers offers, chart.crews.empty() ? PlaceWithoutChart(brief, circumstances)
                                                           : FollowChart(brief, circumstances, chart));
    Plan plan = WritePlan(brief, *booking.policy, offers);
    booking.seating = {std::move(offers.ranked.front()), guaranteed};
    return plan;
  }

  void Keep(Booking booking) {
    books.Enter(booking);
    books.CountTurn(booking.seating.offer);
    const StreamId id = booking.id;
    books.bookings.emplace(id, std::move(booking));
  }

  // Tells a lack of protected workers from a lack of workers.
  static Decision Blame(const Brief& brief, Circumstances circumstances, const absl::Status& status) {
    if (!std::exchange(circumstances.only_protected, false)) return {status};
    if (const absl::StatusOr<Offers> offers = Place(brief, circumstances); !offers.ok())
      return {offers.status()};
    return {absl::ResourceExhaustedError(
                "the coordinator gives guarantees only on protected workers, which have reserved "
                "cores or raised priority, and too few of those fit the stream"),
            Refusal{.resource = "protected workers"}};
  }

  Books books;
  Reviewer reviewer{books};
};

Planner::Planner(PlannerOptions options) : state_(std::make_unique<State>(std::move(options))) {}
Planner::~Planner() = default;

void Planner::AddWorker(Worker worker) {
  RemoveWorker(worker.name);
  worker.rates.margin = state_->books.options.margin.value_or(worker.rates.margin);
  state_->books.cluster.Add(std::move(worker));
}

void Planner::DrainWorker(const std::string& name) {
  if (const auto member = state_->books.cluster.Find(name)) member->draining = true;
}

void Planner::RemoveWorker(const std::string& name) {
  state_->books.cluster.Remove(name);
  // A worker that takes the name later has done nothing wrong.
  for (auto& [id, booking] : state_->books.bookings) std::erase(booking.request.avoid, name);
  ++state_->books.version;
}

void Planner::SetForeignLoad(const std::string& name, double cores) {
  const auto member = state_->books.cluster.Find(name);
  if (!member || !std::isfinite(cores) || cores < 0) return;
  if (std::abs(cores - member->foreign_cores) < kLeastForeignChange) return;
  state_->books.cluster.SetForeignLoad(*member, cores);
  ++state_->books.version;
}

void Planner::SetLoadedDesigns(const std::string& name, std::span<const uint64_t> designs) {
  const auto member = state_->books.cluster.Find(name);
  if (!member) return;
  member->loaded_designs = {designs.begin(), designs.end()};
  for (const auto& [design, users] : member->design_users) member->loaded_designs.insert(design);
}

void Planner::SetModels(const std::string& name, std::vector<std::string> models) {
  std::ranges::sort(models);
  if (const auto member = state_->books.cluster.Find(name)) member->worker.models = std::move(models);
}

void Planner::Observe(const CostSample& sample) {
  const auto member = state_->books.cluster.Find(sample.worker);
  if (!member || sample.cold) return;
  state_->books.cluster.costs.Observe(member->ids, sample.key, sample.busy_ns);
  member->changed = true;
}

void Planner::ObserveLatency(StreamId stream, int64_t latency_ns) {
  Booking* booking = state_->Find(stream);
  if (!booking || booking->stranded()) return;
  state_->books.Reprice(*booking);
  const Offer& offer = booking->seating.offer;
  if (offer.price.wait_ns > kMostQueueingToLearnFrom * offer.price.latency_ns) return;
  state_->books.cluster.costs.ObserveLatency(LatencyTerms(offer.layout, offer.price), offer.price.latency_ns,
                                             static_cast<double>(latency_ns));
}

Decision Planner::Open(int64_t now_ns, StreamId stream, std::shared_ptr<const Workload> workload,
                       const Request& request) {
  Close(stream);
  Booking booking{.id = stream, .workload = std::move(workload), .placed_ns = now_ns};
  Decision decision = state_->Decide(*booking.workload, request, booking);
  if (decision.plan.ok()) state_->Keep(std::move(booking));
  return decision;
}

// With an empty chart, the stream is placed anew, and gives up what it must as in `Move`.
absl::StatusOr<Plan> Planner::Adopt(int64_t now_ns, StreamId stream, std::shared_ptr<const Workload> workload,
                                    const Request& request, const Chart& chart, bool guaranteed) {
  Close(stream);
  Booking booking{.id = stream, .workload = std::move(workload), .request = request, .placed_ns = now_ns};
  TW_RETURN_IF_ERROR(Check(request));
  TW_RETURN_IF_ERROR(KeepStateTogether(booking.workload->live(), booking.request));
  TW_ASSIGN_OR_RETURN(booking.policy, state_->PolicyFor(request));
  guaranteed &= request.guaranteed;
  absl::StatusOr<Plan> plan = state_->Seat(booking, chart, guaranteed);
  if (!plan.ok() && guaranteed) plan = state_->Seat(booking, chart, false);
  if (plan.ok()) state_->Keep(std::move(booking));
  return plan;
}

Decision Planner::Explain(const Workload& workload, const Request& request) const {
  Booking unused;
  return state_->Decide(workload, request, unused);
}

absl::StatusOr<Plan> Planner::Move(int64_t now_ns, StreamId stream, std::vector<std::string> avoid) {
  Booking* booking = state_->Find(stream);
  if (!booking) return absl::NotFoundError(absl::StrFormat("stream %d is not open", stream));
  TW_ASSIGN_OR_RETURN(Books::Proposal proposal, state_->books.Propose(*booking, avoid));
  booking->request.avoid = std::move(avoid);
  booking->placed_ns = now_ns;
  booking->restless_ns.reset();
  return state_->books.Accept(*booking, std::move(proposal));
}

bool Planner::UndoMove(StreamId stream) {
  Booking* booking = state_->Find(stream);
  if (!booking) return false;
  if (booking->before) {
    Seating old = *std::exchange(booking->before, std::nullopt);
    const bool was_guaranteed = std::exchange(old.guaranteed, false);
    state_->books.Reseat(*booking, std::move(old));
    if (was_guaranteed && state_->books.GuaranteeFits(*booking)) state_->books.SetGuarantee(*booking, true);
  }
  return booking->seating.guaranteed;
}

void Planner::Close(StreamId stream) {
  const Booking* booking = state_->Find(stream);
  if (!booking) return;
  state_->books.Withdraw(*booking);
  state_->books.bookings.erase(stream);
  ++state_->books.version;
}

std::vector<Action> Planner::Review(int64_t now_ns) { return state_->reviewer.Review(now_ns); }

std::vector<WorkerLoad> Planner::Loads() const {
  const Cluster& cluster = state_->books.cluster;
  std::vector<WorkerLoad> loads;
  for (const auto& [name, member] : cluster.members()) {
    loads.push_back({name, member->all.streams, member->capacity(), member->load(),
                     cluster.ledger.Load(member->id), cluster.costs.Slowdown(member->ids)});
  }
  return loads;
}

std::optional<Prediction> Planner::Predict(StreamId stream) const {
  const Booking* booking = state_->Find(stream);
  if (!booking) return std::nullopt;
  const Seating& seating = booking->seating;
  Price price;
  state_->books.Withdraw(*booking);
  SetPrice(state_->books.cluster, seating.offer.layout, booking->request, seating.guaranteed, price);
  const Prediction prediction = Summarise(seating.offer.layout, price, booking->request, seating.guaranteed);
  state_->books.Enter(*booking);
  return prediction;
}

SavedCosts Planner::SaveCosts() const { return state_->books.cluster.costs.Save(); }

void Planner::LoadCosts(const SavedCosts& costs) {
  state_->books.cluster.costs.Load(costs);
  for (const auto& [name, member] : state_->books.cluster.members()) member->changed = true;
}

}  // namespace tilewire::planner
