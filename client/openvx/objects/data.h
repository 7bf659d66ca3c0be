// Data objects other than images.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "client/openvx/objects/meta.h"
#include "client/openvx/objects/object.h"

namespace tilewire::openvx {

class Container;

class Data : public Object {
 public:
  // Between an access and its commit, as OpenVX 1.0 calls them. It is told whether to keep what was written.
  using Commit = std::function<vx_status(const vx_rectangle_t* written)>;

  Data(Context& context, const Meta& meta, Handle graph);

  const Meta& meta() const { return meta_; }
  Handle scope() const { return scope_; }  // The graph of a virtual object.

  // False while its graph calls the program, which may then use it like any other, in other graphs too.
  bool is_virtual() const;

  // What a writer must keep to. That of a virtual object may leave some of it open.
  const Meta& declared() const { return is_virtual() ? declared_ : meta_; }

  virtual bool read_only() const { return false; }

  // What it is directly a part of, if anything.
  virtual Data* whole() const;

  // Gives a virtual object the attributes that its writer decided.
  virtual void Resolve(const Meta& meta) { meta_ = meta; }

  // `other` has the same attributes.
  virtual vx_status CopyFrom(Data& other) = 0;

  // Whether the program may use its contents so, now.
  vx_status CheckAccess(vx_enum usage, vx_enum memory_type) const;

  // `on_unmap` may be null.
  vx_map_id Map(std::function<void()> on_unmap);
  vx_status Unmap(vx_map_id id);

  // For the program. An item keeps its object array for as long as the program holds it.
  Handle ExportAsItem();

  Container* container = nullptr;  // Which does not outlive this pointer.
  std::multimap<const void*, Commit> accesses;

 protected:
  void OnReleased() override { kept_container_ = nullptr; }
  void OnUnused() override;

  Meta meta_;

 private:
  const Meta declared_;
  const Handle scope_;
  std::map<vx_map_id, std::function<void()>> maps_;
  Ref<Data> kept_container_;
};

// Zeroed memory, whose lack is a null pointer.
struct Free {
  void operator()(std::byte* bytes) const { std::free(bytes); }
};
using HeapBytes = std::unique_ptr<std::byte, Free>;
inline HeapBytes AllocateBytes(size_t size) {
  return HeapBytes(static_cast<std::byte*>(std::calloc(size, 1)));
}

// Contents that are a run of equal items.
class Block : public Data {
 public:
  using Data::Data;

  size_t item_bytes() const;
  size_t bytes() const;
  bool Allocate();  // False for want of memory. Until then `data` is null.
  std::byte* data() const { return data_.get(); }

  template <typename Item>
  Item Get(size_t index = 0) const {
    Item item;
    std::memcpy(&item, data() + index * sizeof(Item), sizeof(Item));
    return item;
  }
  template <typename Item>
  void Set(size_t index, const Item& item) {
    std::memcpy(data() + index * sizeof(Item), &item, sizeof(Item));
  }

  void Resolve(const Meta& meta) override;
  vx_status CopyFrom(Data& other) override;

  uint64_t version = 0;  // Rises with each write to a remap table, which is too large to compare.

 private:
  HeapBytes data_;
};

class Scalar : public Block {
 public:
  using Block::Block;
};

class Lut : public Block {
 public:
  using Block::Block;
};

class Distribution : public Block {
 public:
  using Block::Block;
};

class Remap : public Block {
 public:
  using Block::Block;
};

class Array : public Block {
 public:
  using Block::Block;
  vx_status CopyFrom(Data& other) override;

  size_t size = 0;
};

class Matrix : public Block {
 public:
  using Block::Block;
  bool read_only() const override { return pattern != VX_PATTERN_OTHER; }

  vx_enum pattern = VX_PATTERN_OTHER;
  vx_coordinates2d_t origin = {static_cast<vx_uint32>(meta().width / 2),
                               static_cast<vx_uint32>(meta().height / 2)};
};

class Convolution : public Block {
 public:
  using Block::Block;
  vx_status CopyFrom(Data& other) override;

  vx_uint32 scale = 1;
};

class Threshold : public Data {
 public:
  enum Field { kValue, kLower, kUpper, kTrue, kFalse, kFields };

  Threshold(Context& context, const Meta& meta, Handle graph);
  vx_status CopyFrom(Data& other) override;

  // For formats with one channel.
  int64_t Number(Field field) const;

  // Limits are kept in 32 bits, since the attributes of OpenVX 1.1 can set them beyond the format's range.
  vx_pixel_value_t values[kFields] = {};
  bool any_input = false;  // It was made as in OpenVX 1.1, where it names no format.
};

// A pyramid, an object array or a delay.
class Container : public Data {
 public:
  using Data::Data;

  void Add(Ref<Data> item);
  int IndexOf(const Data& item) const;
  vx_status CopyFrom(Data& other) override;

  std::vector<Ref<Data>> items;

 protected:
  ~Container() override;
};

class Pyramid : public Container {
 public:
  using Container::Container;
  void Resolve(const Meta& meta) override;
};

class ObjectArray : public Container {
 public:
  using Container::Container;
};

class Delay : public Container {
 public:
  using Container::Container;

  // Moves each slot's object one slot back. Nodes keep their slots, so they get other objects.
  void Age();
};

// `meta` has passed `CheckMeta`. Object arrays and delays come without their items. Null for want of memory.
Ref<Data> MakeData(Context& context, const Meta& meta, Handle graph);

// An object with the attributes of `exemplar`, but not its contents.
Ref<Data> MakeLike(const Data& exemplar, Handle graph);

// Whether writing one can change the other.
bool Overlap(const Data& a, const Data& b);

// What it is a part of, at whatever depth. Only objects that have the same can overlap.
const Data& Outermost(const Data& data);

}  // namespace tilewire::openvx
