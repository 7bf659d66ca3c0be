#include "bench/preprocess/contests.h"

#include <opencv2/calib3d.hpp>
#include <opencv2/dnn.hpp>
#include <opencv2/imgproc.hpp>

#include "absl/strings/str_cat.h"

namespace tilewire::bench {
namespace {

using absl::StrCat;

constexpr int kSide = 640;
constexpr double kScale = 1.0 / 255;
constexpr double kPad = 114;

int DepthOf(Format format) {
  return format == Format::kF32 ? CV_32F : format == Format::kU16 ? CV_16U : CV_8U;
}

// NV12 is BT.601 in limited range, the only kind that OpenCV reads.
Picture Encoded(const cv::Mat& photo, Format format) {
  Picture picture({format, photo.cols, photo.rows});
  if (format == Format::kRgb) {
    photo.copyTo(picture.Plane(0));
    return picture;
  }
  picture.spec.colour = {ColourMatrix::kBt601, ColourRange::kLimited};
  cv::Mat planar;
  cv::cvtColor(photo, planar, cv::COLOR_RGB2YUV_I420);
  planar.rowRange(0, photo.rows).copyTo(picture.Plane(0));
  const cv::Mat chroma = planar.rowRange(photo.rows, planar.rows).reshape(1, photo.rows);
  cv::merge(std::vector{chroma.rowRange(0, photo.rows / 2), chroma.rowRange(photo.rows / 2, photo.rows)},
            picture.Plane(1));
  return picture;
}

// Writes a picture into the middle rows of each plane, and padding above and below.
struct TensorWriter {
  void operator()(const cv::Mat& rgb, const Picture& tensor) {
    const int top = (kSide - rgb.rows) / 2;
    cv::split(rgb, planes);
    for (int i = 0; i < 3; ++i) {
      const cv::Mat plane = tensor.Plane(0).rowRange(i * kSide, (i + 1) * kSide);
      std::fill_n(const_cast<float*>(plane.ptr<float>()), top * kSide, kPad * kScale);
      planes[i].convertTo(plane.rowRange(top, kSide - top), CV_32F, kScale);
      std::fill_n(const_cast<float*>(plane.ptr<float>()) + (kSide - top) * kSide, top * kSide, kPad * kScale);
    }
  }

  std::vector<cv::Mat> planes;
};

Contest Tensor(const cv::Mat& photo, Format format, const std::string& fit) {
  const Picture in = Encoded(photo, format);
  const cv::Size size(kSide, fit == "stretch" ? kSide : kSide * photo.rows / photo.cols);
  const auto shrink = [=, rgb = cv::Mat(), small = cv::Mat()]() mutable {
    if (format == Format::kNv12) cv::cvtColorTwoPlane(in.Plane(0), in.Plane(1), rgb, cv::COLOR_YUV2RGB_NV12);
    cv::resize(format == Format::kNv12 ? rgb : in.Plane(0), small, size);
    return small;
  };
  const std::string first = format == Format::kNv12 ? "cvtColor, resize" : "resize";
  std::vector<Peer> peers = {
      {first + ", copyMakeBorder, blobFromImage",
       [=, resized = shrink, padded = cv::Mat()](const Pictures& out) mutable {
         const int top = (kSide - size.height) / 2;
         cv::copyMakeBorder(resized(), padded, top, top, 0, 0, cv::BORDER_CONSTANT, cv::Scalar::all(kPad));
         cv::Mat blob = out[0].samples.reshape(1, {1, 3, kSide, kSide});
         cv::dnn::blobFromImage(padded, blob, kScale);
       }},
      {first + ", split, convertTo", [resized = shrink, write = TensorWriter()](const Pictures& out) mutable {
         write(resized(), out[0]);
       }}};
  if (format == Format::kNv12) {
    peers.push_back({"resize each plane, cvtColor, split, convertTo",
                     [=, y = cv::Mat(), uv = cv::Mat(), rgb = cv::Mat(),
                      write = TensorWriter()](const Pictures& out) mutable {
                       cv::resize(in.Plane(0), y, size);
                       cv::resize(in.Plane(1), uv, size / 2);
                       cv::cvtColorTwoPlane(y, uv, rgb, cv::COLOR_YUV2RGB_NV12);
                       write(rgb, out[0]);
                     },
                     /*leeway=*/3});
  }
  // The ways differ in how they sample chroma, which shows at sharp changes of colour.
  return {StrCat(Name(format), " ", photo.rows, "p to a 640×640 f32 tensor, ", fit),
          "dl_preprocess",
          "width: 640, height: 640, scale: 0.00392156863, fit: " + fit,
          {in},
          peers,
          (format == Format::kNv12 ? 16.5 : 1.5) * kScale};
}

Contest Raw(const cv::Mat& photo, int bits) {
  const double gains[] = {2, 1, 1.5};
  const int white = (1 << bits) - 1;
  const int black = 1 << (bits - 4);
  const Picture in({bits == 8 ? Format::kU8 : Format::kU16, photo.cols, photo.rows});
  cv::Mat_<float> light(photo.size());
  light.forEach([&](float& value, const int* at) {
    const int colour = at[0] % 2 + at[1] % 2;
    value = static_cast<float>(std::pow(photo.at<cv::Vec3b>(at)[colour] / 255.0, 2.2) / gains[colour]);
  });
  light.convertTo(in.Plane(0), DepthOf(in.spec.format), white - black, black);
  cv::Mat_<cv::Vec3b> tone(1, 256);
  for (int i = 0; i < 3 * 256; ++i) {
    const int sample = i / 3;
    const double level = bits == 8 ? std::max(0, sample - black) / (255.0 - black) : sample / 255.0;
    tone(i / 3)[i % 3] = cv::saturate_cast<uint8_t>(255 * std::pow(level * gains[i % 3], 1 / 2.2));
  }
  // OpenCV's tables take only 8 bits, so deeper values lose their shadows on the way.
  const auto run = [=, linear = cv::Mat(), bytes = cv::Mat()](const Pictures& out) mutable {
    cv::cvtColor(in.Plane(0), linear, cv::COLOR_BayerBG2RGB);
    if (bits > 8) linear.convertTo(bytes, CV_8U, 255.0 / (white - black), -255.0 * black / (white - black));
    cv::LUT(bits > 8 ? bytes : linear, tone, out[0].Plane(0));
  };
  return {StrCat(bits, "-bit raw to rgb, with black level, gains and gamma"),
          "demosaic",
          StrCat("bits: ", bits, ", black_level: ", black, ", white_balance: [2, 1, 1.5], gamma: 2.2"),
          {in},
          {{bits > 8 ? "cvtColor, convertTo, LUT" : "cvtColor, LUT", run}},
          bits > 8 ? 20.0 : 0.0};
}

Contest Lens(const cv::Mat& photo, Format format, const std::string& model) {
  const Picture in = Encoded(photo, format);
  Contest contest{StrCat(Name(format), " lens correction, ", model),
                  "undistort",
                  "camera_matrix: [1400, 0, 959.5, 0, 1400, 539.5, 0, 0, 1], "
                  "distortion: [-0.25, 0.06, 0.001, -0.001], model: " +
                      model,
                  {in}};
  contest.tolerance = 2;  // OpenCV rounds positions to 32nds of a pixel.
  for (const int type : {CV_16SC2, CV_32FC1}) {
    std::vector<std::pair<cv::Mat, cv::Mat>> maps(in.spec.planes());
    for (int plane = 0; plane < in.spec.planes(); ++plane) {
      const cv::Size size = in.Plane(plane).size();
      const double focal = 1400.0 * size.width / photo.cols;
      const cv::Matx33d camera = {focal, 0, (size.width - 1) / 2.0, 0, focal, (size.height - 1) / 2.0, 0,
                                  0,     1};
      const cv::Vec4d lens(-0.25, 0.06, 0.001, -0.001);
      auto& [first, second] = maps[plane];
      if (model == "fisheye") {
        cv::fisheye::initUndistortRectifyMap(camera, lens, cv::Matx33d::eye(), camera, size, type, first,
                                             second);
      } else {
        cv::initUndistortRectifyMap(camera, lens, cv::Matx33d::eye(), camera, size, type, first, second);
      }
    }
    contest.peers.push_back(
        {type == CV_16SC2 ? "remap with ready fixed-point maps" : "remap with ready float maps",
         [=](const Pictures& out) {
           for (int i = 0; i < in.spec.planes(); ++i) {
             cv::remap(in.Plane(i), out[0].Plane(i), maps[i].first, maps[i].second, cv::INTER_LINEAR,
                       cv::BORDER_REPLICATE);
           }
         }});
  }
  return contest;
}

Contest Sizes(const cv::Mat& photo, Format format) {
  const Picture in = Encoded(photo, format);
  const auto run = [=](const Pictures& out) {
    for (const Picture& scaled : out) {
      for (int i = 0; i < in.spec.planes(); ++i)
        cv::resize(in.Plane(i), scaled.Plane(i), scaled.Plane(i).size());
    }
  };
  return {Name(format) + " to 1280×720, 854×480 and 320×180",
          "multi_scale",
          "sizes: [[1280, 720], [854, 480], [320, 180]]",
          {in},
          {{"resize", run}},
          1,
          3};
}

Contest Mosaic(const cv::Mat& photo, Format format, int columns) {
  Pictures cameras;
  for (int i = 0; i < columns * columns; ++i) cameras.push_back(Encoded(photo + cv::Scalar::all(i), format));
  const auto run = [=](const Pictures& out) {
    for (int i = 0; i < std::ssize(cameras); ++i) {
      for (int plane = 0; plane < out[0].spec.planes(); ++plane) {
        const cv::Mat whole = out[0].Plane(plane);
        const cv::Size cell = whole.size() / columns;
        const cv::Point corner(i % columns * cell.width, i / columns * cell.height);
        cv::resize(cameras[i].Plane(plane), whole({corner, cell}), cell);
      }
    }
  };
  return {StrCat(cameras.size(), " ", Name(format), " cameras in a 1080p mosaic"),
          "mosaic",
          "",
          cameras,
          {{"resize into each cell", run}}};
}

}  // namespace

Picture::Picture(const ImageSpec& of)
    : spec(of),
      samples(1, static_cast<int>(of.PackedBytes() / SampleBytes(Info(of.format).sample)),
              DepthOf(of.format)) {}

cv::Mat Picture::Plane(int plane) const {
  const PlaneLayout& layout = Info(spec.format).planes[plane];
  return {spec.PlaneRows(plane), spec.width / layout.x_step, CV_MAKETYPE(samples.depth(), layout.samples),
          view().planes[plane].data};
}

std::vector<Contest> Contests(const cv::Mat& photo) {
  using enum Format;
  // 1080p shrinks by exactly 3 in a letterbox, which needs no blending. 1512p has no such luck.
  cv::Mat larger;
  cv::resize(photo, larger, {2688, 1512}, 0, 0, cv::INTER_CUBIC);
  return {Tensor(photo, kNv12, "letterbox"),
          Tensor(photo, kNv12, "stretch"),
          Tensor(larger, kNv12, "letterbox"),
          Tensor(photo, kRgb, "letterbox"),
          Raw(photo, 8),
          Raw(photo, 12),
          Lens(photo, kRgb, "pinhole"),
          Lens(photo, kNv12, "pinhole"),
          Lens(photo, kNv12, "fisheye"),
          Sizes(photo, kNv12),
          Sizes(photo, kRgb),
          Mosaic(photo, kNv12, 2),
          Mosaic(photo, kRgb, 2)};
}

}  // namespace tilewire::bench
