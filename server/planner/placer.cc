#include "server/planner/placer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "server/planner/budgets.h"
#include "server/planner/declines.h"
#include "server/planner/partition.h"
#include "server/planner/pins.h"
#include "server/planner/surrogate.h"
#include "server/planner/survey.h"

namespace tilewire::planner {
namespace {

using Tier = Score::Tier;

constexpr int kLeastBandRows = 8;  // A thinner band would be mostly halo.
constexpr int kMostAttempts = 16;  // At passing over a full worker.
constexpr int kFinalists = 3;
constexpr double kWorthLeavingTheRanking = 0.99;
constexpr int kMostSpreadsTried = 4;
constexpr int kSpreadSteps[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};

struct Spread {
  int replicas = 1;
  int bands = 1;

  int64_t crews() const { return int64_t{replicas} * bands; }
};

bool SameWorkers(const Layout& a, const Layout& b) {
  if (a.crews != b.crews || a.shape->bands != b.shape->bands) return false;
  return std::ranges::equal(a.shape->jobs, b.shape->jobs, [](const Job& one, const Job& other) {
    return one.group == other.group && one.seat == other.seat;
  });
}

class Placer {
 public:
  Placer(const Brief& brief, const Circumstances& circumstances)
      : brief_(brief),
        request_(brief.request),
        circumstances_(circumstances),
        survey_(TakeSurvey(brief, circumstances)) {
    brief_.goal = GoalFor(brief, survey_);
    const LiveGraph& live = brief.workload.live();
    for (int output : live.graph.outputs)
      tallest_ = std::max(tallest_, live.graph.values[output].spec.height);
  }

  absl::StatusOr<Offers> Run() {
    TW_RETURN_IF_ERROR(CheckDeclines(brief_.workload.live(), survey_.pins, survey_.available));
    TW_RETURN_IF_ERROR(Rank());
    const Spread asked{std::max(request_.replicas, 1), std::clamp(request_.bands, 1, MostBands())};
    TW_RETURN_IF_ERROR(TryInOrder(asked));
    const auto settled = [&] { return circumstances_.any_will_do && !best().refused(); };
    if (best().refused() && brief_.tested() && ranking_.size() > kMostAttempts) TryTheEmptiest(asked);
    if (!settled() && asked.crews() == 1 && WorthPartitioning()) TryCuts();
    if (!settled()) TryWider(asked);
    for (Offer& offer : offers_) {
      if (asked.bands >= request_.bands) break;
      offer.notes.push_back(
          absl::StrFormat("bands: %d instead of %d, since the tallest output has %d rows and a band needs %d",
                          asked.bands, request_.bands, tallest_, kLeastBandRows));
    }
    std::swap(offers_.front(), offers_[best_]);
    std::ranges::sort(offers_.begin() + 1, offers_.end(), {}, &Offer::score);
    return Offers{std::move(offers_), brief_.goal, std::move(survey_.unable)};
  }

 private:
  const Offer& best() const { return offers_[best_]; }
  bool partitions() const { return circumstances_.policy.partitions(); }
  int MostBands() const { return std::max(1, tallest_ / kLeastBandRows); }

  absl::Status Rank() {
    const int count = static_cast<int>(survey_.candidates.size());
    if (count == 0) return absl::OkStatus();
    const Policy& policy = circumstances_.policy;
    TW_ASSIGN_OR_RETURN(const std::vector<int> ranked,
                        policy.Rank({request_, survey_.candidates, circumstances_.turn}));
    std::vector<bool> seen(count);
    for (int index : ranked) {
      if (index < 0 || index >= count) {
        return absl::InternalError(
            absl::StrFormat("policy %s chose candidate %d of %d", Quoted(policy.name()), index, count));
      }
      if (!seen[index]) ranking_.push_back(index);
      seen[index] = true;
    }
    for (int index = 0; index < count; ++index) {
      if (!seen[index]) ranking_.push_back(index);
    }
    return absl::OkStatus();
  }

  // False if a crew's share of the whole graph is plainly too much for the candidate.
  bool MayHold(int index, Spread spread) const {
    const Candidate& candidate = survey_.candidates[index];
    const Member& member = *survey_.members[index];
    const double margin = member.worker.rates.margin;
    const double added = candidate.added_load / static_cast<double>(spread.crews());
    const bool has_room = brief_.tested()
                              ? (member.guaranteed.threads / member.capacity() + added) * margin <= 1
                              : candidate.load + added <= kFullLoad;
    const double alone_ns =
        static_cast<double>(candidate.compute_ns) * margin / member.capacity() / spread.bands;
    return has_room && (request_.deadline_ns == 0 || alone_ns <= static_cast<double>(request_.deadline_ns));
  }

  // The same question to the ledger, which also knows of deadlines. It takes longer.
  bool MayPass(int index, Spread spread) const {
    const Member& member = *survey_.members[index];
    const double cost_ns =
        static_cast<double>(survey_.candidates[index].compute_ns) * member.worker.rates.margin;
    const Reservation least{.resource = member.id,
                            .period_ns = static_cast<int64_t>(1e9 * spread.replicas / request_.frame_rate),
                            .cost_ns = static_cast<int64_t>(cost_ns / spread.bands),
                            .deadline_ns = SpanNs(request_)};
    return brief_.cluster.ledger.Fits({&least, 1});
  }

  Lineup LineUp(Spread spread) const {
    Lineup lineup{.replicas = spread.replicas,
                  .bands = spread.bands,
                  .previous = circumstances_.previous,
                  .keep_survivors = circumstances_.keep_survivors,
                  .strict_pins = request_.strict_pins};
    const bool screens = (brief_.tested() || partitions()) && survey_.demands.size() == 1;
    std::vector<const Worker*> last_resorts;
    for (int index : ranking_) {
      const bool within_reach = std::ssize(lineup.workers) < spread.crews() + kMostAttempts;
      const bool full = screens && (!MayHold(index, spread) ||
                                    (brief_.tested() && within_reach && !MayPass(index, spread)));
      (full ? last_resorts : lineup.workers).push_back(survey_.candidates[index].worker);
    }
    lineup.preferred = lineup.workers.size();
    lineup.workers.insert(lineup.workers.end(), last_resorts.begin(), last_resorts.end());
    // The rest fit no node, and are there to be named in errors. Both lists are by name.
    auto candidate = survey_.candidates.begin();
    for (const Worker* worker : survey_.available) {
      if (candidate != survey_.candidates.end() && candidate->worker == worker) {
        ++candidate;
      } else {
        lineup.workers.push_back(worker);
      }
    }
    return lineup;
  }

  Layout LayOut(const Assignment& assignment) const {
    Layout layout;
    layout.crews.resize(assignment.staffing.crews.size());
    for (const Seat& seat : assignment.seats) {
      for (size_t crew = 0; crew < seat.size(); ++crew)
        layout.crews[crew].push_back(brief_.cluster.Find(seat[crew]));
    }
    layout.shape = brief_.workload.MakeShape(assignment.seat_of_node, assignment.staffing.bands,
                                             AcceleratorsOf(layout.crews.front()));
    return layout;
  }

  // A policy that does not partition gets the first offer that is not refused. Survivors stay unless that is
  // worse in kind, and so does a stream on fewer workers.
  bool Beats(const Offer& offer, const Offer& other) const {
    if (offer.refused() || other.refused()) return offer.score < other.score;
    if (offer.layout.crews.size() > other.layout.crews.size()) {
      const bool relieves = offer.score.tier == Tier::kOverloaded && TooFast(other) &&
                            offer.score.value < kWorthLeavingTheRanking * other.score.value;
      return offer.score.tier < other.score.tier || (offer.score.tier == other.score.tier && relieves);
    }
    if (!partitions()) return false;
    if (offer.score.tier != other.score.tier) return offer.score.tier < other.score.tier;
    if (circumstances_.keep_survivors && HasSurvivor(other)) return false;
    return offer.score.value < kWorthLeavingTheRanking * other.score.value;
  }

  bool HasSurvivor(const Offer& offer) const {
    for (const Crew& crew : circumstances_.previous) {
      for (const auto& [pin, hand] : crew) {
        if (std::ranges::any_of(offer.price.uses,
                                [&](const Use& use) { return use.worker->worker.name == hand.name; }))
          return true;
      }
    }
    return false;
  }

  bool Known(const Layout& layout) const {
    return std::ranges::any_of(offers_,
                               [&](const Offer& offer) { return SameWorkers(offer.layout, layout); });
  }

  void Add(Offer offer) {
    offers_.push_back(std::move(offer));
    if (Beats(offers_.back(), best())) best_ = offers_.size() - 1;
  }

  // The worker that an offer founders on, or else the one that it leans on most.
  static const Worker* Mainstay(const Offer& offer) {
    if (offer.refused()) return &offer.price.uses[offer.lack.use].worker->worker;
    return &std::ranges::max_element(offer.price.uses, {}, &Use::frame_ns)->worker->worker;
  }

  // Goes down the policy's ranking, passing over one more worker each time.
  absl::Status TryInOrder(Spread spread) {
    Lineup lineup = LineUp(spread);
    const int64_t most_attempts = std::max<int64_t>(2, kMostAttempts / spread.crews());
    const int finalists = circumstances_.any_will_do ? 1 : kFinalists;
    for (int attempt = 0, accepted = 0; attempt < most_attempts && accepted < finalists; ++attempt) {
      absl::StatusOr<Assignment> assignment =
          Assign(brief_.workload.live(), survey_.pins, survey_.demands, lineup);
      if (!assignment.ok()) return attempt == 0 ? assignment.status() : absl::OkStatus();
      Layout layout = LayOut(*assignment);
      if (Known(layout)) break;
      if (offers_.empty()) first_ = *assignment;
      Offer offer = Appraise(brief_, std::move(layout));
      offer.staffing = std::move(assignment->staffing);
      accepted += !offer.refused();
      const auto mainstay = std::ranges::find(lineup.workers, Mainstay(offer));
      if (mainstay < lineup.workers.begin() + static_cast<ptrdiff_t>(lineup.preferred)) {
        --lineup.preferred;
      } else if (lineup.preferred > 0 || attempt >= kFinalists) {
        attempt = kMostAttempts;
      }
      std::rotate(mainstay, mainstay + 1, lineup.workers.end());
      Add(std::move(offer));
    }
    return absl::OkStatus();
  }

  // In a large cluster, the policy's first choices may all be full while others have room.
  void TryTheEmptiest(Spread spread) {
    std::ranges::sort(ranking_, {}, [&](int index) {
      const Member& member = *survey_.members[index];
      return std::pair(member.guaranteed.threads / member.capacity() + survey_.candidates[index].added_load,
                       index);
    });
    TryInOrder(spread).IgnoreError();
  }

  bool WorthPartitioning() const {
    const size_t nodes = survey_.pins.size();
    if (!partitions() || survey_.candidates.size() < 2 || nodes > kMaxPartitionedNodes) return false;
    if (first_.seats.size() > Surrogate::kMaxSeats) return false;
    if (best().score.tier != Tier::kGood) return true;
    // A deadline that one worker meets is reason enough to leave the graph whole.
    if (brief_.goal.aim == Goal::Aim::kThrift) return survey_.demands.size() > 1;
    // A stream that asks for nothing is kept together, unless the workers' abilities part it anyway.
    const bool asks = request_.frame_rate > 0 || request_.objective || !request_.policy.empty();
    return asks || (survey_.demands.size() > 1 && std::ranges::none_of(survey_.pins, ByUser));
  }

  // The first assignment's workers, then the best of each kind and those beside the very best, then the next
  // best.
  std::vector<std::shared_ptr<Member>> Shortlist() const {
    std::vector<std::shared_ptr<Member>> workers;
    const auto add = [&](const std::string& name) {
      if (workers.size() == Surrogate::kMaxSeats) return;
      std::shared_ptr<Member> member = brief_.cluster.Find(name);
      if (std::ranges::count(workers, member) == 0) workers.push_back(std::move(member));
    };
    for (const Seat& seat : first_.seats) add(seat.front());
    std::set<std::pair<std::string_view, size_t>> kinds;
    for (int index : ranking_) {
      const Worker& worker = *survey_.candidates[index].worker;
      if (kinds.emplace(worker.target, worker.ops.size() + worker.plugin_ops.size() + worker.models.size())
              .second)
        add(worker.name);
    }
    for (int index : ranking_) {
      const bool beside = survey_.members[index]->end.host_id == workers.front()->end.host_id;
      if (beside && workers.size() + 2 < Surrogate::kMaxSeats) add(survey_.candidates[index].worker->name);
    }
    for (int index : ranking_) add(survey_.candidates[index].worker->name);
    return workers;
  }

  void TryCuts() {
    for (Offer& offer : Partition(brief_, survey_.pins, Shortlist(), first_.seat_of_node)) {
      offer.staffing = first_.staffing;
      if (!Known(offer.layout)) Add(std::move(offer));
    }
  }

  // Whether the stream by itself overloads a worker or a link.
  bool TooFast(const Offer& offer) const {
    return std::ranges::any_of(offer.price.uses, [&](const Use& use) {
      return use.frame_ns * request_.frame_rate / 1e9 > use.resource->capacity();
    });
  }

  // Whether the stream is too much for its workers. Only the partitioner minds what else they have to do.
  bool NeedsMore() const {
    if (partitions() || best().refused()) return best().score.tier != Tier::kGood;
    return TooFast(best()) ||
           (request_.deadline_ns > 0 && best().price.bound_ns > static_cast<double>(request_.deadline_ns));
  }

  // What the request leaves open, on the fewest workers first. Replicas go before bands, which cost halos.
  std::vector<Spread> WiderSpreads(Spread asked) const {
    std::vector<Spread> spreads;
    for (int replicas : kSpreadSteps) {
      if (replicas > 1 &&
          (request_.replicas != 0 || request_.frame_rate == 0 || replicas > request_.frames_in_flight))
        break;
      for (int bands : kSpreadSteps) {
        if (bands > 1 && (request_.bands != 0 || (request_.deadline_ns == 0 && request_.frame_rate == 0) ||
                          bands > MostBands()))
          break;
        const Spread spread{std::max(replicas, asked.replicas), std::max(bands, asked.bands)};
        if (spread.crews() > asked.crews() && spread.crews() <= std::ssize(ranking_))
          spreads.push_back(spread);
      }
    }
    std::ranges::sort(spreads, {}, [](Spread spread) { return std::pair(spread.crews(), spread.bands); });
    return spreads;
  }

  void TryWider(Spread asked) {
    if (!NeedsMore()) return;
    int tried = 0;
    const std::vector<Spread> spreads = WiderSpreads(asked);
    for (const Spread spread : spreads) {
      const auto able = std::ranges::count_if(ranking_, [&](int index) { return MayHold(index, spread); });
      if (able < spread.crews()) continue;
      // Too few workers for this spread is no fault of the request's.
      TryInOrder(spread).IgnoreError();
      if (++tried == kMostSpreadsTried || !NeedsMore()) return;
    }
    // Nothing holds all of its frames, so the most replicas drop the fewest.
    if (spreads.empty() || brief_.tested() || best().refused() || !TooFast(best())) return;
    TryInOrder(std::ranges::max(spreads, {}, &Spread::replicas)).IgnoreError();
  }

  Brief brief_;
  const Request& request_;
  const Circumstances& circumstances_;
  Survey survey_;
  int tallest_ = 0;
  std::vector<int> ranking_;  // Of candidates.
  Assignment first_;
  std::vector<Offer> offers_;
  size_t best_ = 0;
};

}  // namespace

absl::StatusOr<Offers> Place(const Brief& brief, const Circumstances& circumstances) {
  return Placer(brief, circumstances).Run();
}

}  // namespace tilewire::planner
