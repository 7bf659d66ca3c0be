#include "client/openvx/objects/image.h"

#include <cstring>
#include <utility>

#include "client/cpp/buffer_allocator.h"
#include "client/openvx/objects/rectangle.h"
#include "core/base/limits.h"

namespace tilewire::openvx {
namespace {

// Less than this is copied in a few microseconds.
constexpr size_t kMuchToCopy = 64 * kKiB;

// Each takes a file descriptor, of which a program may have as few as 1024.
constexpr int kMaxSharedImages = 256;
int shared_images = 0;

uint64_t valid_clock = 0;

Plane PlaneOf(const ImageView& view, int plane) {
  return {view.planes[plane].data, SamplingOf(view.spec.format, plane).bytes, view.planes[plane].stride};
}

void CopyPlane(const Plane& from, const Plane& to, const ImageSpec& spec, int plane) {
  const Sampling sampling = SamplingOf(spec.format, plane);
  CopyElements(from, to, sampling.bytes, spec.width / sampling.step_x, spec.height / sampling.step_y);
}

}  // namespace

Sampling SamplingOf(Format format, int plane) {
  if (format == Format::kUyvy || format == Format::kYuyv) return {2, 1, 1};
  const PlaneLayout& layout = Info(format).planes[plane];
  return {static_cast<size_t>(layout.samples) * SampleBytes(Info(format).sample),
          static_cast<uint32_t>(layout.x_step), static_cast<uint32_t>(layout.y_step)};
}

vx_imagepatch_addressing_t Addressing(const Sampling& sampling, const vx_rectangle_t& rect,
                                      const Plane& plane) {
  return {.dim_x = rect.end_x - rect.start_x,
          .dim_y = rect.end_y - rect.start_y,
          .stride_x = static_cast<vx_int32>(plane.stride_x),
          .stride_y = static_cast<vx_int32>(plane.stride_y),
          .scale_x = VX_SCALE_UNITY / sampling.step_x,
          .scale_y = VX_SCALE_UNITY / sampling.step_y,
          .step_x = sampling.step_x,
          .step_y = static_cast<vx_uint16>(sampling.step_y)};
}

void CopyElements(const Plane& from, const Plane& to, size_t bytes, size_t columns, size_t rows) {
  std::optional<Unlocked> unlocked;
  if (bytes * columns * rows >= kMuchToCopy) unlocked.emplace();
  if (from.stride_x == bytes && to.stride_x == bytes) bytes *= std::exchange(columns, 1);
  for (size_t y = 0; y < rows; ++y) {
    for (size_t x = 0; x < columns; ++x) {
      std::memmove(to.data + y * to.stride_y + x * to.stride_x,
                   from.data + y * from.stride_y + x * from.stride_x, bytes);
    }
  }
}

Image::~Image() { Adopt({}); }

Ref<Image> Image::Region(const vx_rectangle_t& rect) {
  Ref<Image> part = new Image(
      context(), ImageMeta(declared().format, rect.end_x - rect.start_x, rect.end_y - rect.start_y), scope());
  part->root_ = &root();
  part->root_plane_ = root_plane_;
  part->x_ = x_ + rect.start_x;
  part->y_ = y_ + rect.start_y;
  part->space = space;
  part->InheritFormat();
  const vx_rectangle_t inside = Intersection(rect, valid());
  part->SetValid({inside.start_x - rect.start_x, inside.start_y - rect.start_y, inside.end_x - rect.start_x,
                  inside.end_y - rect.start_y});
  return part;
}

Ref<Image> Image::Channel(int plane) {
  const Sampling sampling = SamplingOf(spec().format, plane);
  Ref<Image> part = new Image(
      context(), ImageMeta(VX_DF_IMAGE_U8, meta_.width / sampling.step_x, meta_.height / sampling.step_y),
      scope());
  part->root_ = &root();
  part->root_plane_ = plane;
  part->x_ = x_ / sampling.step_x;
  part->y_ = y_ / sampling.step_y;
  return part;
}

bool Image::MayShare() const {
  return spec().PackedBytes() >= kMuchToCopy && (shared_ || shared_images < kMaxSharedImages);
}

void Image::Adopt(client::Buffer pixels) {
  shared_images += int{static_cast<bool>(pixels)} - int{static_cast<bool>(shared_)};
  shared_ = std::move(pixels);
  heap_.reset();
}

vx_status Image::Allocate() {
  if (const vx_status status = CheckMeta(context(), meta_, /*may_be_open=*/false)) return status;
  if (root_) return root_->Allocate();
  if (imported) return (*imported)[0].data != nullptr ? VX_SUCCESS : VX_ERROR_NO_MEMORY;
  if (shared_ || heap_) return VX_SUCCESS;
  if (MayShare()) Adopt(client::BufferAllocator(ValueSpec(spec()), 0).Acquire().value_or(client::Buffer()));
  if (!shared_) heap_ = AllocateBytes(spec().PackedBytes());
  if (!shared_ && !heap_) return VX_ERROR_NO_MEMORY;
  if (uniform) Fill(*uniform);
  return VX_SUCCESS;
}

Plane Image::PlaneAt(int plane, uint32_t x, uint32_t y) const {
  const Image& owner = root();
  const int index = root_plane_.value_or(plane);
  Plane found = owner.imported ? (*owner.imported)[index]
                               : PlaneOf(owner.shared_ ? owner.shared_.view()
                                                       : PackedView(owner.spec(), owner.heap_.get()),
                                         index);
  const Sampling sampling = SamplingOf(spec().format, plane);
  found.data += (y_ + y) / sampling.step_y * found.stride_y + (x_ + x) / sampling.step_x * found.stride_x;
  return found;
}

void Image::Fill(const vx_pixel_value_t& value) {
  const FormatInfo& info = Info(spec().format);
  for (int plane = 0; plane < spec().planes(); ++plane) {
    const int samples = info.planes[plane].samples;
    vx_pixel_value_t group = value;
    for (size_t i = 0; i < info.channels.size(); ++i) {
      const ChannelLayout& channel = info.channels[i];
      if (channel.plane != plane) continue;
      for (int at = channel.first; at < samples; at += channel.stride) group.RGBX[at] = value.RGBX[i];
    }
    const Sampling sampling = SamplingOf(spec().format, plane);
    const size_t group_bytes = static_cast<size_t>(samples) * SampleBytes(info.sample);
    std::vector<std::byte> row(spec().RowBytes(plane));
    for (size_t at = 0; at < row.size(); at += group_bytes) std::memcpy(&row[at], &group, group_bytes);
    // A row at a time, which keeps the lock: a uniform image must not be seen half filled.
    for (uint32_t y = 0; y < meta_.height; y += sampling.step_y) {
      const Plane to = PlaneAt(plane, 0, y);
      if (to.stride_x == sampling.bytes) {
        std::memcpy(to.data, row.data(), row.size());
      } else {
        CopyElements({row.data(), sampling.bytes}, to, sampling.bytes, row.size() / sampling.bytes, 1);
      }
    }
  }
}

void Image::CopyTo(const ImageView& to) const {
  for (int plane = 0; plane < spec().planes(); ++plane)
    CopyPlane(PlaneAt(plane), PlaneOf(to, plane), spec(), plane);
}

std::optional<ConstImageView> Image::View() const {
  ConstImageView view{spec()};
  for (int index = 0; index < spec().planes(); ++index) {
    const Plane plane = PlaneAt(index);
    if (plane.stride_x != SamplingOf(view.spec.format, index).bytes) return std::nullopt;
    view.planes[index] = {plane.data, plane.stride_y};
  }
  return view;
}

vx_status Image::Store(const client::Buffer& result, uint32_t x, uint32_t y) {
  const ImageView from = result.view();
  if (from.spec.format != spec().format || x + from.spec.width > meta_.width ||
      y + from.spec.height > meta_.height) {
    return VX_ERROR_INVALID_DIMENSION;
  }
  if (from.spec == spec() && !root_ && !imported && open_maps == 0 && MayShare()) {
    Adopt(result);
    return VX_SUCCESS;
  }
  if (const vx_status status = Allocate()) return status;
  for (int plane = 0; plane < from.spec.planes(); ++plane)
    CopyPlane(PlaneOf(from, plane), PlaneAt(plane, x, y), from.spec, plane);
  return VX_SUCCESS;
}

Sampling Image::StepsInRoot() const {
  return root_plane_ ? SamplingOf(root_->spec().format, *root_plane_) : Sampling{0, 1, 1};
}

vx_rectangle_t Image::PlaceInRoot() const {
  const Sampling steps = StepsInRoot();
  const vx_rectangle_t own = bounds();
  return {x_ * steps.step_x, y_ * steps.step_y, (x_ + own.end_x) * steps.step_x,
          (y_ + own.end_y) * steps.step_y};
}

vx_rectangle_t Image::valid() const {
  if (!root_ || valid_time_ > root_->valid_time_) return valid_.value_or(bounds());
  const Sampling steps = StepsInRoot();
  const vx_rectangle_t inside = Intersection(PlaceInRoot(), root_->valid());
  return Intersection(bounds(), {(inside.start_x + steps.step_x - 1) / steps.step_x - x_,
                                 (inside.start_y + steps.step_y - 1) / steps.step_y - y_,
                                 inside.end_x / steps.step_x - x_, inside.end_y / steps.step_y - y_});
}

void Image::SetValid(const vx_rectangle_t& rect) {
  valid_ = Intersection(bounds(), rect);
  valid_time_ = ++valid_clock;
}

void Image::SetWritten(const vx_rectangle_t& valid) {
  if (root_) root_->SetValid(!root_plane_ && meta_ == root_->meta_ ? valid : root_->bounds());
  SetValid(valid);
}

bool Image::SharesPixelsWith(const Image& other) const {
  if (&root() != &other.root() || (root_plane_ && other.root_plane_ && root_plane_ != other.root_plane_))
    return false;
  return !IsEmpty(Intersection(PlaceInRoot(), other.PlaceInRoot()));
}

vx_pixel_value_t Image::UniformValue() const {
  return root_plane_ ? vx_pixel_value_t{.U32 = root_->uniform->YUV[*root_plane_]} : *root().uniform;
}

void Image::InheritFormat() {
  if (root_ && !root_plane_) meta_.format = root_->meta_.format;
}

void Image::Resolve(const Meta& meta) {
  if (meta == meta_ || root_) return;
  meta_ = meta;
  Adopt({});
  valid_.reset();
}

vx_status Image::CopyFrom(Data& other) {
  auto& source = static_cast<Image&>(other);
  if (const vx_status status = source.Allocate()) return status;
  if (const vx_status status = Allocate()) return status;
  for (int plane = 0; plane < spec().planes(); ++plane)
    CopyPlane(source.PlaneAt(plane), PlaneAt(plane), spec(), plane);
  SetWritten(source.valid());
  return VX_SUCCESS;
}

}  // namespace tilewire::openvx
