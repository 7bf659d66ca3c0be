#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "kernels/ir/reach.h"
#include "kernels/ir/rewriter.h"
#include "kernels/ir/walk.h"
#include "kernels/passes/passes.h"

namespace tilewire::passes {
namespace {

using ir::StageId;

// Operations in one loop. More would spill registers and slow the compiler.
constexpr int kLargestLoop = 200;

// Sorts stages into loops. A loop reads only loops of lower levels, so loops of one level can always merge.
class Grouping {
 public:
  explicit Grouping(const ir::Pipeline& pipeline) : pipeline_(pipeline), groups_(pipeline.stages.size()) {
    for (StageId id = 0; id < size(); ++id) JoinProducers(id);
    const std::vector<StageId> leaders = LeadersInOrder();
    for (auto leader = leaders.rbegin(); leader != leaders.rend(); ++leader) SinkIntoConsumer(*leader);
    JoinSiblings();
  }

  // For each stage, its loop's place in the order of running.
  std::vector<int> Loops() {
    std::vector<int> loops(size(), -1);
    int next = 0;
    for (StageId leader : LeadersInOrder()) {
      for (StageId member : groups_[leader].members) loops[member] = next;
      ++next;
    }
    return loops;
  }

 private:
  struct Use {
    StageId stage;
    bool pointwise;
  };
  struct Group {
    StageId leader = 0;
    std::vector<Use> sources;  // These two are of this stage,
    std::vector<Use> readers;
    std::vector<StageId> members;  // and these three of the group that it leads.
    int level = 0;
    int cost = 0;
  };

  StageId size() const { return static_cast<StageId>(groups_.size()); }
  Group& Of(StageId id) { return groups_[groups_[id].leader]; }

  std::vector<StageId> LeadersInOrder() const {
    std::vector<StageId> leaders;
    for (StageId id = 0; id < size(); ++id) {
      if (!groups_[id].members.empty()) leaders.push_back(id);
    }
    std::ranges::sort(leaders, {}, [&](StageId id) { return std::pair(groups_[id].level, id); });
    return leaders;
  }

  bool Merge(Group& from, Group& into) {
    if (&from == &into) return true;
    if (from.cost + into.cost > kLargestLoop) return false;
    into.cost += from.cost;
    for (StageId member : std::exchange(from.members, {})) {
      groups_[member].leader = into.leader;
      into.members.push_back(member);
    }
    return true;
  }

  // A stage runs as early as it can: in the loop of its latest pointwise producers, if there is room.
  void JoinProducers(StageId id) {
    const ir::Stage& stage = pipeline_.stages[id];
    Group& group = groups_[id];
    group.leader = id;
    if (stage.role == ir::Role::kInput) return;
    group.members = {id};
    const std::vector<ir::Expr> exprs = ir::PostOrder(stage.values);
    group.cost =
        1 + static_cast<int>(std::ranges::count_if(exprs, [](const ir::Expr& e) { return !e->uniform; }));
    for (const ir::Expr& expr : exprs) {
      if (!expr->reads()) continue;
      const StageId source = expr->access.stage;
      const bool pointwise = pipeline_.IsPointwise(expr, stage);
      group.sources.push_back({source, pointwise});
      groups_[source].readers.push_back({id, pointwise});
      if (pipeline_.stages[source].role == ir::Role::kInput) continue;
      group.level = std::max(group.level, Of(source).level + !pointwise);
    }
    std::set<StageId> partners;
    int cost = group.cost;
    for (const Use& source : group.sources) {
      const Group& other = Of(source.stage);
      if (source.pointwise && other.level == group.level && partners.insert(other.leader).second)
        cost += other.cost;
    }
    if (cost > kLargestLoop && !partners.empty()) {
      ++group.level;
      return;
    }
    for (StageId partner : partners) Merge(groups_[partner], group);
  }

  // A loop that only feeds one later loop, pixel for pixel, need store nothing if it runs there.
  void SinkIntoConsumer(StageId leader) {
    Group& group = groups_[leader];
    Group* consumer = nullptr;
    for (StageId member : group.members) {
      for (const Use& reader : groups_[member].readers) {
        Group* other = &Of(reader.stage);
        if (other == &group) continue;
        if (!reader.pointwise || (consumer && consumer != other)) return;
        consumer = other;
      }
    }
    if (consumer) Merge(group, *consumer);
  }

  // Loops of one level and size that read the same loop go at one pace, and may share their loads. A running
  // sum down is left out: it would have to run over the halo rows of its siblings too.
  void JoinSiblings() {
    std::map<std::tuple<StageId, int, int, int>, StageId> last_reader;
    for (StageId id = 0; id < size(); ++id) {
      const ir::Stage& stage = pipeline_.stages[id];
      const auto sums_down = [](const ir::Expr& read) {
        return IsRunningSum(*read.get()) && read->mask.rows > 1;
      };
      if (std::ranges::any_of(ir::ReadsOf(stage.values), sums_down)) continue;
      for (const Use& source : groups_[id].sources) {
        StageId& sibling =
            last_reader
                .try_emplace({groups_[source.stage].leader, Of(id).level, stage.width, stage.height}, id)
                .first->second;
        if (!Merge(Of(id), Of(sibling))) sibling = id;
      }
    }
  }

  const ir::Pipeline& pipeline_;
  std::vector<Group> groups_;  // By stage.
};

ir::Expr InlineWithinLoop(ir::Rewriter& rewriter, const ir::Expr& expr) {
  const bool same_loop =
      expr->reads() && rewriter.pipeline().stages[expr->access.stage].loop == rewriter.stage().loop;
  return same_loop ? rewriter.Inline(expr) : expr;
}

}  // namespace

ir::Pipeline FuseStages(const ir::Pipeline& pipeline) {
  ir::Pipeline grouped = pipeline;
  const std::vector<int> loops = Grouping(pipeline).Loops();
  for (size_t id = 0; id < loops.size(); ++id) grouped.stages[id].loop = loops[id];
  return ir::Rewriter::Run(grouped, {.rule = InlineWithinLoop});
}

}  // namespace tilewire::passes
