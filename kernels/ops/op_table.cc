// The one list of ops. A new op is a file in this folder and a row here.
#include <algorithm>
#include <vector>

#include "core/base/names.h"
#include "kernels/ops/op_def.h"

namespace tilewire::ops {

std::vector<OpDef> ColourOps();
std::vector<OpDef> ChannelOps();
std::vector<OpDef> ArithmeticOps();
std::vector<OpDef> ComparisonOps();
std::vector<OpDef> BitwiseOps();
std::vector<OpDef> AccumulateOps();
std::vector<OpDef> ConversionOps();
std::vector<OpDef> PolarOps();
std::vector<OpDef> LinearFilterOps();
std::vector<OpDef> RankFilterOps();
std::vector<OpDef> LocalVarianceOps();
std::vector<OpDef> SuppressionOps();
std::vector<OpDef> ScaleOps();
std::vector<OpDef> WarpOps();
std::vector<OpDef> DemosaicOps();
std::vector<OpDef> UndistortOps();
std::vector<OpDef> MultiScaleOps();
std::vector<OpDef> CropOps();
std::vector<OpDef> MosaicOps();
std::vector<OpDef> PreprocessOps();
std::vector<OpDef> PyramidOps();
std::vector<OpDef> PyramidPackingOps();
std::vector<OpDef> RowFoldOps();
std::vector<OpDef> StatisticsOps();
std::vector<OpDef> CannyOps();
std::vector<OpDef> FastOps();
std::vector<OpDef> HarrisOps();
std::vector<OpDef> LucasKanadeOps();
std::vector<OpDef> InferOps();
std::vector<OpDef> ControlOps();
std::vector<OpDef> SimpleFlowOps();
std::vector<OpDef> SimpleFlowStepOps();
std::vector<OpDef> FlowToColorOps();
std::vector<OpDef> ClassifyOps();
std::vector<OpDef> DetectOps();
std::vector<OpDef> SegmentOps();
std::vector<OpDef> OverlayOps();
std::vector<OpDef> WindowOps();

namespace {

struct Family {
  const char* group;
  std::vector<OpDef> (*ops)();
};

constexpr Family kFamilies[] = {
    {"colour", ColourOps},           //
    {"colour", ChannelOps},          //
    {"pointwise", ArithmeticOps},    //
    {"pointwise", ComparisonOps},    //
    {"pointwise", BitwiseOps},       //
    {"pointwise", AccumulateOps},    //
    {"pointwise", ConversionOps},    //
    {"pointwise", PolarOps},         //
    {"stencil", LinearFilterOps},    //
    {"stencil", RankFilterOps},      //
    {"stencil", LocalVarianceOps},   //
    {"stencil", SuppressionOps},     //
    {"geometry", ScaleOps},          //
    {"geometry", WarpOps},           //
    {"camera", DemosaicOps},         //
    {"camera", UndistortOps},        //
    {"camera", MultiScaleOps},       //
    {"camera", CropOps},             //
    {"camera", MosaicOps},           //
    {"camera", PreprocessOps},       //
    {"pyramid", PyramidOps},         //
    {"pyramid", PyramidPackingOps},  //
    {"statistics", RowFoldOps},      //
    {"statistics", StatisticsOps},   //
    {"features", CannyOps},          //
    {"features", FastOps},           //
    {"features", HarrisOps},         //
    {"features", LucasKanadeOps},    //
    {"motion", SimpleFlowOps},       //
    {"motion", SimpleFlowStepOps},   //
    {"motion", FlowToColorOps},      //
    {"networks", InferOps},          //
    {"control", ControlOps},         //
    {"results", ClassifyOps},        //
    {"results", DetectOps},          //
    {"results", SegmentOps},         //
    {"results", OverlayOps},         //
    {"custom", WindowOps},           //
};

struct Table {
  std::vector<OpDef> named;
  std::vector<OpDef> internal;
};

const Table& TheTable() {
  static const auto* const table = [] {
    auto* ops = new Table;
    for (const Family& family : kFamilies) {
      for (OpDef& op : family.ops()) {
        op.group = family.group;
        (op.internal ? ops->internal : ops->named).push_back(std::move(op));
      }
    }
    return ops;
  }();
  return *table;
}

const OpDef* FindIn(const std::vector<OpDef>& ops, std::string_view name) {
  const auto found = std::ranges::find_if(ops, [&](const OpDef& op) { return SameName(name, op.name); });
  return found == ops.end() ? nullptr : &*found;
}

}  // namespace

std::span<const OpDef> AllOps() { return TheTable().named; }

const OpDef* FindOp(std::string_view name) { return FindIn(TheTable().named, name); }

const OpDef* FindAnyOp(std::string_view name) {
  const OpDef* op = FindOp(name);
  return op != nullptr ? op : FindIn(TheTable().internal, name);
}

}  // namespace tilewire::ops
