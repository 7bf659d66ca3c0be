// The one list of library ops. A new one is a file in this folder and a row here.
#include "kernels/library/library.h"

#include <array>

#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::library {

Made MakeGateTest(const ir::LibraryCall& call);
Made MakeFlowIrregularity(const ir::LibraryCall& call);
Made MakeFlowOcclusion(const ir::LibraryCall& call);
Made MakeFlowSearch(const ir::LibraryCall& call);
Made MakeFlowSmooth(const ir::LibraryCall& call);
Made MakeFlowToColor(const ir::LibraryCall& call);
Made MakePackPyramid(const ir::LibraryCall& call);
Made MakeUnpackLevel(const ir::LibraryCall& call);
Made MakeSumHistograms(const ir::LibraryCall& call);
Made MakeEqualizingTable(const ir::LibraryCall& call);
Made MakeIntegralImage(const ir::LibraryCall& call);
Made MakeCombineRows(const ir::LibraryCall& call);
Made MakeMoments(const ir::LibraryCall& call);
Made MakeExtremes(const ir::LibraryCall& call);
Made MakeLocateExtremes(const ir::LibraryCall& call);
Made MakeCannyPack(const ir::LibraryCall& call);
Made MakeCannyTrace(const ir::LibraryCall& call);
Made MakeCannyPaint(const ir::LibraryCall& call);
Made MakeFastScores(const ir::LibraryCall& call);
Made MakeFastList(const ir::LibraryCall& call);
Made MakeHarrisList(const ir::LibraryCall& call);
Made MakeLkTrack(const ir::LibraryCall& call);
Made MakeClassify(const ir::LibraryCall& call);
Made MakeDetectBoxes(const ir::LibraryCall& call);
Made MakeSegmentCells(const ir::LibraryCall& call);
Made MakeSegmentPixels(const ir::LibraryCall& call);
Made MakeDrawDetections(const ir::LibraryCall& call);
Made MakeDrawMask(const ir::LibraryCall& call);

namespace {

constexpr std::pair<std::string_view, Factory> kFactories[] = {
    {"gate_test", MakeGateTest},
    {"flow_irregularity", MakeFlowIrregularity},
    {"flow_occlusion", MakeFlowOcclusion},
    {"flow_search", MakeFlowSearch},
    {"flow_smooth", MakeFlowSmooth},
    {"flow_to_color", MakeFlowToColor},
    {"pack_pyramid", MakePackPyramid},
    {"unpack_level", MakeUnpackLevel},          //
    {"sum_histograms", MakeSumHistograms},      //
    {"equalizing_table", MakeEqualizingTable},  //
    {"integral_image", MakeIntegralImage},      //
    {"combine_rows", MakeCombineRows},          //
    {"moments", MakeMoments},                   //
    {"extremes", MakeExtremes},                 //
    {"locate_extremes", MakeLocateExtremes},    //
    {"canny_pack", MakeCannyPack},              //
    {"canny_trace", MakeCannyTrace},            //
    {"canny_paint", MakeCannyPaint},            //
    {"fast_scores", MakeFastScores},            //
    {"fast_list", MakeFastList},                //
    {"harris_list", MakeHarrisList},            //
    {"lk_track", MakeLkTrack},                  //
    {"dl_classify", MakeClassify},              //
    {"detect_boxes", MakeDetectBoxes},          //
    {"segment_cells", MakeSegmentCells},        //
    {"segment_pixels", MakeSegmentPixels},      //
    {"draw_detections", MakeDrawDetections},    //
    {"draw_mask", MakeDrawMask},                //
};

constexpr size_t kMostPorts = 2 * kMaxPyramidLevels + 8;

class ByPort final : public Executable {
 public:
  ByPort(const ir::LibraryCall& call, std::unique_ptr<Executable> op) : call_(call), op_(std::move(op)) {}

  size_t ScratchBytes() const override { return op_->ScratchBytes(); }

  void Run(const FrameArgs& frame, RowRange steps, std::span<std::byte> scratch) const override {
    std::array<ConstImageView, kMostPorts> inputs;
    std::array<ImageView, kMostPorts> outputs;
    for (size_t port = 0; port < call_.inputs.size(); ++port)
      inputs[port] = frame.inputs[call_.input_images[port]];
    for (size_t port = 0; port < call_.outputs.size(); ++port) {
      const int image = call_.output_images[port];
      outputs[port] = image == ir::kUnconnected ? ImageView{call_.outputs[port]} : frame.outputs[image];
    }
    op_->Run({{inputs.data(), call_.inputs.size()}, {outputs.data(), call_.outputs.size()}, frame.scalars},
             steps, scratch);
  }

 private:
  const ir::LibraryCall call_;
  const std::unique_ptr<Executable> op_;
};

}  // namespace

Made Compile(const ir::LibraryCall& call) {
  TW_CHECK(call.inputs.size() <= kMostPorts && call.outputs.size() <= kMostPorts);
  for (const auto& [name, make] : kFactories) {
    if (name != call.op) continue;
    TW_ASSIGN_OR_RETURN(std::unique_ptr<Executable> op, make(call));
    return std::make_unique<ByPort>(call, std::move(op));
  }
  return absl::UnimplementedError("the CPU back end has no op " + Quoted(call.op));
}

}  // namespace tilewire::library
