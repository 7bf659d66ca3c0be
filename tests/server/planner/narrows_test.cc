#include "server/planner/narrows.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "graph/verifier.h"
#include "server/planner/cut.h"

namespace tilewire::planner {
namespace {

using ::testing::Each;
using ::testing::Le;
using ::testing::SizeIs;

// Each node reads the one before it, and the one `reach` before it.
LiveGraph Ladder(int nodes, int reach) {
  const auto name = [](int index) { return absl::StrCat("v", std::max(index, 0)); };
  graph::Graph graph{.inputs = {{.name = name(0), .format = "u8", .width = 4, .height = 4}},
                     .outputs = {name(nodes)}};
  for (int i = 1; i <= nodes; ++i) graph.nodes.push_back({"xor", {name(i - 1), name(i - reach)}, {name(i)}});
  return Prune(graph::Verify(graph).value(), {}).value();
}

std::vector<Piece> CutOnOneSeat(const LiveGraph& live) {
  return Cut(live, std::vector<int>(live.graph.nodes.size()));
}

TEST(Narrows, AVeryLargeKernelIsSplitInOrder) {
  EXPECT_THAT(CutOnOneSeat(Ladder(kLargeKernelNodes, 2)), SizeIs(1));
  const LiveGraph live = Ladder(2 * kLargeKernelNodes + 1, 2);
  const std::vector<Piece> pieces = CutOnOneSeat(live);
  ASSERT_THAT(pieces, SizeIs(3));
  EXPECT_THAT(pieces, Each(::testing::Field(&Piece::nodes, SizeIs(Le(kLargeKernelNodes)))));
  EXPECT_THAT(MakePart(live, pieces[1]).graph.inputs, SizeIs(2));
  std::vector<int> joined;
  for (const Piece& piece : pieces) joined.insert(joined.end(), piece.nodes.begin(), piece.nodes.end());
  std::vector<int> all(live.graph.nodes.size());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(joined, all);
}

TEST(Narrows, NoSplitStoresManyImages) {
  const LiveGraph live = Ladder(2 * kLargeKernelNodes + 1, 40);
  for (const Piece& piece : CutOnOneSeat(live))
    EXPECT_THAT(MakePart(live, piece).graph.outputs, SizeIs(Le(6)));
}

}  // namespace
}  // namespace tilewire::planner
