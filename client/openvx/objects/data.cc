#include "client/openvx/objects/data.h"

#include <algorithm>
#include <utility>

#include "client/openvx/objects/context.h"
#include "client/openvx/objects/graph.h"
#include "client/openvx/objects/image.h"

namespace tilewire::openvx {
namespace {

bool IsPartOf(const Data& part, const Data& whole) {
  for (const Data* data = &part; data != nullptr; data = data->whole()) {
    if (data == &whole) return true;
  }
  return false;
}

// What takes the place of `data` when `delay` ages.
Data* Successor(const Delay& delay, Data& data) {
  if (data.container == nullptr) return &data;
  const int index = data.container->IndexOf(data);
  if (data.container == &delay)
    return delay.items[(index + delay.items.size() - 1) % delay.items.size()].get();
  return static_cast<Container*>(Successor(delay, *data.container))->items[index].get();
}

Data* New(Context& context, const Meta& meta, Handle graph) {
  switch (meta.type) {
    case VX_TYPE_IMAGE: return new Image(context, meta, graph);
    case VX_TYPE_SCALAR: return new Scalar(context, meta, graph);
    case VX_TYPE_ARRAY: return new Array(context, meta, graph);
    case VX_TYPE_LUT: return new Lut(context, meta, graph);
    case VX_TYPE_DISTRIBUTION: return new Distribution(context, meta, graph);
    case VX_TYPE_MATRIX: return new Matrix(context, meta, graph);
    case VX_TYPE_CONVOLUTION: return new Convolution(context, meta, graph);
    case VX_TYPE_REMAP: return new Remap(context, meta, graph);
    case VX_TYPE_THRESHOLD: return new Threshold(context, meta, graph);
    case VX_TYPE_PYRAMID: return new Pyramid(context, meta, graph);
    case VX_TYPE_OBJECT_ARRAY: return new ObjectArray(context, meta, graph);
    default: return new Delay(context, meta, graph);
  }
}

}  // namespace

Data::Data(Context& context, const Meta& meta, Handle graph)
    : Object(&context, meta.type), meta_(meta), declared_(meta), scope_(graph) {}

bool Data::is_virtual() const {
  if (scope_.bits() == 0) return false;
  const auto* graph = static_cast<const Graph*>(FindObject(scope_));
  return graph == nullptr || graph->calls_into_program == 0;
}

Data* Data::whole() const { return container; }

Handle Data::ExportAsItem() {
  if (container->type() == VX_TYPE_OBJECT_ARRAY) kept_container_ = container;
  return Export();
}

vx_status Data::CheckAccess(vx_enum usage, vx_enum memory_type) const {
  if (is_virtual()) return VX_ERROR_OPTIMIZED_AWAY;
  if (usage < VX_READ_ONLY || usage > VX_READ_AND_WRITE || memory_type != VX_MEMORY_TYPE_HOST) {
    return VX_ERROR_INVALID_PARAMETERS;
  }
  return usage != VX_READ_ONLY && read_only() ? VX_ERROR_NOT_SUPPORTED : VX_SUCCESS;
}

vx_map_id Data::Map(std::function<void()> on_unmap) {
  static vx_map_id last = 0;
  maps_[++last] = std::move(on_unmap);
  return last;
}

vx_status Data::Unmap(vx_map_id id) {
  const auto map = maps_.extract(id);
  if (map.empty()) return VX_ERROR_INVALID_PARAMETERS;
  if (map.mapped()) map.mapped()();
  return VX_SUCCESS;
}

void Data::OnUnused() {
  while (!maps_.empty()) Unmap(maps_.begin()->first);
}

size_t Block::item_bytes() const {
  switch (type()) {
    case VX_TYPE_DISTRIBUTION: return sizeof(vx_uint32);
    case VX_TYPE_CONVOLUTION: return sizeof(vx_int16);
    case VX_TYPE_REMAP: return sizeof(vx_coordinates2df_t);
    default: return context().ItemBytes(meta_.element);
  }
}

size_t Block::bytes() const {
  if (type() == VX_TYPE_SCALAR) return std::max<size_t>(item_bytes(), meta_.count);
  return item_bytes() * (meta_.count + meta_.width * meta_.height);
}

bool Block::Allocate() {
  if (!data_) data_ = AllocateBytes(std::max<size_t>(bytes(), 1));
  return data_ != nullptr;
}

void Block::Resolve(const Meta& meta) {
  if (meta == meta_) return;
  meta_ = meta;
  data_.reset();
  if (auto* array = dynamic_cast<Array*>(this)) array->size = 0;
}

vx_status Block::CopyFrom(Data& other) {
  const auto& source = static_cast<Block&>(other);
  std::memmove(data(), source.data(), std::min(bytes(), source.bytes()));
  ++version;
  return VX_SUCCESS;
}

vx_status Array::CopyFrom(Data& other) {
  size = static_cast<Array&>(other).size;
  return Block::CopyFrom(other);
}

vx_status Convolution::CopyFrom(Data& other) {
  scale = static_cast<Convolution&>(other).scale;
  return Block::CopyFrom(other);
}

Threshold::Threshold(Context& context, const Meta& meta, Handle graph) : Data(context, meta, graph) {
  const FormatInfo& output = Info(*ToFormat(meta.output_format));
  std::memset(&values[kTrue], 0xFF, output.channels.size() * SampleBytes(output.sample));
}

vx_status Threshold::CopyFrom(Data& other) {
  const auto& source = static_cast<Threshold&>(other);
  for (int field = 0; field < kFields; ++field) values[field] = source.values[field];
  any_input = source.any_input;
  return VX_SUCCESS;
}

int64_t Threshold::Number(Field field) const {
  const vx_pixel_value_t& value = values[field];
  if (field < kTrue) return value.S32;
  switch (meta_.output_format) {
    case VX_DF_IMAGE_U8: return value.U8;
    case VX_DF_IMAGE_S16: return value.S16;
    case VX_DF_IMAGE_U16: return value.U16;
    case VX_DF_IMAGE_U32: return value.U32;
    default: return value.S32;
  }
}

Container::~Container() {
  for (const Ref<Data>& item : items) item->container = nullptr;
}

void Container::Add(Ref<Data> item) {
  item->container = this;
  items.push_back(std::move(item));
}

int Container::IndexOf(const Data& item) const {
  return static_cast<int>(std::ranges::find(items, &item, &Ref<Data>::get) - items.begin());
}

vx_status Container::CopyFrom(Data& other) {
  const auto& source = static_cast<Container&>(other);
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i]->meta() != source.items[i]->meta()) return VX_ERROR_NOT_COMPATIBLE;
    if (const vx_status status = items[i]->CopyFrom(*source.items[i])) return status;
  }
  return VX_SUCCESS;
}

void Pyramid::Resolve(const Meta& meta) {
  if (meta == meta_) return;
  meta_ = meta;
  for (int level = 0; level < std::ssize(items); ++level) items[level]->Resolve(LevelMeta(meta, level));
}

void Delay::Age() {
  for (Graph* graph : context().graphs) {
    for (const Ref<Node>& node : graph->nodes) {
      for (Ref<Data>& value : node->values) {
        if (value && &Outermost(*value) == this) value = Successor(*this, *value);
      }
    }
  }
  std::rotate(items.begin(), items.end() - 1, items.end());
}

Ref<Data> MakeData(Context& context, const Meta& meta, Handle graph) {
  Ref<Data> data = New(context, meta, graph);
  if (auto* block = dynamic_cast<Block*>(data.get()); block && !block->Allocate()) return nullptr;
  if (auto* pyramid = dynamic_cast<Pyramid*>(data.get())) {
    for (int level = 0; level < meta.count; ++level)
      pyramid->Add(New(context, LevelMeta(meta, level), graph));
  }
  return data;
}

Ref<Data> MakeLike(const Data& exemplar, Handle graph) {
  Ref<Data> data = MakeData(exemplar.context(), exemplar.meta(), graph);
  if (const auto* threshold = dynamic_cast<const Threshold*>(&exemplar)) {
    static_cast<Threshold&>(*data).any_input = threshold->any_input;
  }
  if (const auto* array = dynamic_cast<const ObjectArray*>(&exemplar)) {
    for (const Ref<Data>& item : array->items) {
      Ref<Data> copy = MakeLike(*item, graph);
      if (!copy) return nullptr;
      static_cast<ObjectArray&>(*data).Add(std::move(copy));
    }
  }
  return data;
}

bool Overlap(const Data& a, const Data& b) {
  if (IsPartOf(a, b) || IsPartOf(b, a)) return true;
  return a.type() == VX_TYPE_IMAGE && b.type() == VX_TYPE_IMAGE &&
         static_cast<const Image&>(a).SharesPixelsWith(static_cast<const Image&>(b));
}

const Data& Outermost(const Data& data) {
  const Data* outer = &data;
  while (outer->whole()) outer = &*outer->whole();
  return *outer;
}

}  // namespace tilewire::openvx
