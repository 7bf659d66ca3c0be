#include "core/rpc/value_convert.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/data/detections.h"
#include "core/rpc/convert.h"

namespace tilewire::rpc {
namespace {

constexpr int64_t kMostListedElements = int64_t{1} << 20;
constexpr int64_t kEntriesInPiece = 16384;  // A point takes at most 40 bytes.
constexpr size_t kDetectionsInPiece = 4096;

void WriteScalar(const TypedView& value, v1::Scalar& proto) {
  proto.set_format(Name(value.spec.format));
  if (value.spec.format == Format::kF32) {
    proto.set_real(value.Number());
  } else {
    proto.set_integer(static_cast<int64_t>(value.Number()));
  }
}

void WriteShape(const ValueSpec& spec, v1::Tensor& proto) {
  proto.set_format(Name(spec.format));
  proto.mutable_shape()->Assign(spec.shape.begin(), spec.shape.end());
}

void WriteElements(const TypedView& value, int64_t begin, int64_t end, v1::Tensor& proto) {
  for (int64_t i = begin; i < end; ++i) {
    if (value.spec.format == Format::kF32) {
      proto.add_reals(static_cast<float>(value.Number(i)));
    } else {
      proto.add_integers(static_cast<int64_t>(value.Number(i)));
    }
  }
}

size_t ElementBytes(const ValueSpec& tensor) {
  return ElementCount(tensor) * SampleBytes(Info(tensor.format).sample);
}

void WriteTensor(const TypedView& value, v1::Tensor& proto) {
  WriteShape(value.holds, proto);
  const int64_t count = ElementCount(value.holds);
  if (count <= kMostListedElements) return WriteElements(value, 0, count, proto);
  *proto.mutable_data() = std::move(*ToProto(value).mutable_data());
  proto.mutable_data()->resize(ElementBytes(value.holds));
}

void WritePoints(const TypedView& value, int64_t begin, int64_t end, v1::Keypoints& proto) {
  for (int64_t i = begin; i < end; ++i) {
    const Keypoint point = KeypointAt(value, static_cast<int>(i));
    v1::Keypoints::Point& written = *proto.add_points();
    written.set_x(point.x);
    written.set_y(point.y);
    written.set_strength(point.strength);
    written.set_tracking_status(point.tracking_status);
  }
}

v1::Value ListValue(std::span<const Detection> detections) {
  v1::Value proto;
  v1::Detections& list = *proto.mutable_detections();
  for (const Detection& detection : detections) {
    v1::Detections::Detection& written = *list.add_detections();
    written.set_x(detection.x);
    written.set_y(detection.y);
    written.set_width(detection.width);
    written.set_height(detection.height);
    written.set_score(detection.score);
    written.set_class_id(detection.class_id);
    written.set_label(std::string(detection.label()));
  }
  return proto;
}

absl::Status SendDetections(std::span<const Detection> left,
                            const std::function<absl::Status(v1::Value)>& send) {
  for (; left.size() > kDetectionsInPiece; left = left.subspan(kDetectionsInPiece)) {
    TW_RETURN_IF_ERROR(send(ListValue(left.first(kDetectionsInPiece))));
  }
  return send(ListValue(left));
}

absl::Status CheckFormat(const std::string& name, Format declared) {
  if (name.empty() || ParseFormat(name) == declared) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("expected format %s, got %s; leave `format` out, or change the graph's input",
                      Name(declared), Quoted(name)));
}

absl::StatusOr<TypedValue> ReadScalar(const v1::Scalar& proto, Format format) {
  TW_RETURN_IF_ERROR(CheckFormat(proto.format(), format));
  if (proto.has_integer()) return MakeScalar(format, static_cast<double>(proto.integer()));
  if (proto.has_real()) return MakeScalar(format, proto.real());
  return absl::InvalidArgumentError("the scalar has no number; set `integer` or `real`");
}

absl::StatusOr<TypedValue> ReadTensor(const v1::Tensor& proto, const ValueSpec& declared) {
  TW_RETURN_IF_ERROR(CheckFormat(proto.format(), declared.format));
  if (!proto.shape().empty() && !std::ranges::equal(proto.shape(), declared.shape)) {
    return absl::InvalidArgumentError(absl::StrFormat("expected a %s, got the shape %s", ToString(declared),
                                                      Quoted(absl::StrJoin(proto.shape(), "x"))));
  }
  if (!proto.integers().empty() + !proto.reals().empty() + !proto.data().empty() != 1) {
    return absl::InvalidArgumentError(
        "a tensor's elements belong in exactly one of `integers`, `reals` and `data`");
  }
  if (!proto.integers().empty()) {
    return MakeTensor(declared.format, declared.shape,
                      std::vector<double>(proto.integers().begin(), proto.integers().end()));
  }
  if (!proto.reals().empty()) {
    return MakeTensor(declared.format, declared.shape,
                      std::vector<double>(proto.reals().begin(), proto.reals().end()));
  }
  if (proto.data().size() != ElementBytes(declared)) {
    return absl::InvalidArgumentError(absl::StrFormat("a %s needs %d bytes of data, got %d",
                                                      ToString(declared), ElementBytes(declared),
                                                      proto.data().size()));
  }
  TypedValue tensor(declared);
  std::memcpy(tensor.bytes().data(), proto.data().data(), proto.data().size());
  return tensor;
}

absl::StatusOr<TypedValue> ReadPoints(const v1::Keypoints& proto) {
  std::vector<Keypoint> points;
  for (const v1::Keypoints::Point& point : proto.points()) {
    points.push_back({point.x(), point.y(), point.strength(), point.tracking_status()});
  }
  return MakeKeypoints(points);
}

absl::StatusOr<TypedValue> ReadList(const v1::Detections& proto) {
  std::vector<Detection> detections;
  for (const v1::Detections::Detection& given : proto.detections()) {
    if (detections.size() > kMaxDetections) {
      return absl::InvalidArgumentError(
          absl::StrFormat("expected at most %d detections, got %d; that is the limit", kMaxDetections,
                          proto.detections_size()));
    }
    Detection detection = {given.x(),      given.y(),     given.width(),
                           given.height(), given.score(), given.class_id()};
    detection.SetLabel(given.label());
    if (detection.label() != given.label()) {
      return absl::InvalidArgumentError(absl::StrFormat("a label is at most %d bytes of text, got %s",
                                                        kMaxLabelBytes, Quoted(given.label())));
    }
    detections.push_back(detection);
  }
  return MakeDetections(detections);
}

absl::StatusOr<TypedValue> ReadPyramid(const v1::Pyramid& proto, PyramidScale scale) {
  std::vector<ConstImageView> levels;
  for (const v1::Image& level : proto.levels()) {
    const absl::StatusOr<ConstImageView> view = ViewOf(level);
    if (!view.ok()) return WithContext(view.status(), absl::StrFormat("level %d", levels.size()));
    levels.push_back(*view);
  }
  return MakePyramid(levels, scale);
}

absl::StatusOr<TypedValue> Read(const v1::Value& proto, const ValueSpec& declared) {
  const Kind kind = declared.kind;
  if (kind == Kind::kScalar && proto.has_scalar()) return ReadScalar(proto.scalar(), declared.format);
  if (kind == Kind::kTensor && proto.has_tensor()) return ReadTensor(proto.tensor(), declared);
  if (kind == Kind::kKeypoints && proto.has_keypoints()) return ReadPoints(proto.keypoints());
  if (kind == Kind::kDetections && proto.has_detections()) return ReadList(proto.detections());
  if (kind == Kind::kPyramid && proto.has_pyramid()) return ReadPyramid(proto.pyramid(), declared.scale);
  if (kind == Kind::kImage && proto.has_image()) {
    TW_ASSIGN_OR_RETURN(const ConstImageView image, ViewOf(proto.image()));
    return TypedValue::CopyOf(image);
  }
  const auto* given = v1::Value::descriptor()->FindFieldByNumber(proto.kind_case());
  return absl::InvalidArgumentError(absl::StrFormat("expected %s, got %s; set `%s`", ToString(declared),
                                                    given ? "`" + given->name() + "`" : "nothing",
                                                    Name(kind)));
}

absl::StatusOr<ValueSpec> HeldBy(const ImageSpec& carrier, const v1::ValueSpec& proto) {
  if (proto.type() == Name(Kind::kScalar)) return ScalarSpec(carrier.format);
  if (proto.type() == Name(Kind::kTensor)) {
    return MakeTensorSpec(carrier.format, {proto.shape().data(), static_cast<size_t>(proto.shape_size())});
  }
  if (proto.type() == Name(Kind::kKeypoints))
    return KeypointsSpec(std::clamp(proto.capacity(), 1, kMaxKeypoints));
  if (proto.type() == Name(Kind::kDetections))
    return DetectionsSpec(std::clamp(proto.capacity(), 1, kMaxDetections));
  if (proto.type() != Name(Kind::kPyramid)) return ValueSpec(carrier);
  TW_ASSIGN_OR_RETURN(const ImageSpec base, MakeImageSpec(carrier.format, proto.width(), proto.height()));
  return PyramidSpec(base, std::clamp(proto.levels(), 1, kMaxPyramidLevels),
                     proto.scale() == Name(PyramidScale::kOrb) ? PyramidScale::kOrb : PyramidScale::kHalf);
}

}  // namespace

absl::StatusOr<ValueSpec> SpecOf(const v1::ValueInfo& proto) {
  TW_ASSIGN_OR_RETURN(const ImageSpec carrier, FromProto(proto.image()));
  TW_ASSIGN_OR_RETURN(ValueSpec spec, HeldBy(carrier, proto.spec()));
  if (spec.carrier() == carrier) return spec;
  return absl::InvalidArgumentError(absl::StrFormat("%s: a %s image cannot carry %s", Quoted(proto.name()),
                                                    ToString(carrier), ToString(spec)));
}

v1::Value ToValue(const TypedView& value) {
  v1::Value proto;
  switch (value.holds.kind) {
    case Kind::kImage: *proto.mutable_image() = ToProto(value); break;
    case Kind::kScalar: WriteScalar(value, *proto.mutable_scalar()); break;
    case Kind::kTensor: WriteTensor(value, *proto.mutable_tensor()); break;
    case Kind::kKeypoints:
      WritePoints(value, 0, ListCount(value.holds, value), *proto.mutable_keypoints());
      break;
    case Kind::kDetections: return ListValue(ReadDetections(value.holds, value));
    case Kind::kPyramid:
      for (int level = 0; level < value.holds.levels; ++level) {
        *proto.mutable_pyramid()->add_levels() = ToProto(value.Level(level));
      }
      break;
  }
  return proto;
}

absl::Status SendInPieces(const TypedView& value, const std::function<absl::Status(v1::Value)>& send) {
  if (value.holds.kind == Kind::kScalar) return send(ToValue(value));
  if (value.holds.kind == Kind::kDetections) return SendDetections(ReadDetections(value.holds, value), send);
  const bool tensor = value.holds.kind == Kind::kTensor;
  const int64_t count = tensor ? ElementCount(value.holds) : ListCount(value.holds, value);
  for (int64_t begin = 0; begin == 0 || begin < count; begin += kEntriesInPiece) {
    const int64_t end = std::min(count, begin + kEntriesInPiece);
    v1::Value piece;
    if (tensor) {
      if (begin == 0) WriteShape(value.holds, *piece.mutable_tensor());
      WriteElements(value, begin, end, *piece.mutable_tensor());
    } else {
      WritePoints(value, begin, end, *piece.mutable_keypoints());
    }
    TW_RETURN_IF_ERROR(send(std::move(piece)));
  }
  return absl::OkStatus();
}

absl::StatusOr<TypedValue> FromValue(const v1::Value& proto, const ValueSpec& declared) {
  TW_ASSIGN_OR_RETURN(TypedValue value, Read(proto, declared));
  TW_RETURN_IF_ERROR(CheckSuits(value.view(), declared));
  return value;
}

}  // namespace tilewire::rpc
