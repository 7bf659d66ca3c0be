// Each built-in kernel is one function, which checks a node's parameters and spells the node as Tilewire ops.
// It is called at verification and again at each run, since scalars, tables and valid regions change between.
#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/buffer.h"
#include "client/openvx/objects/data.h"
#include "client/openvx/objects/image.h"
#include "graph/graph.h"

namespace tilewire::openvx {

using Value = int;  // Numbered within one recipe.
using Params = std::map<std::string, graph::Literal>;
using Tunables = std::map<std::string, double>;  // Parameters that a stream could change between frames.
using Store = std::function<vx_status(const client::Buffer&)>;

struct Recipe {
  enum class Part { kWhole, kAsBt601, kMapX, kMapY };

  struct Source {
    Data* data;
    Part part;
    ValueSpec spec;
    Value value;
  };

  struct Op {
    std::string name;
    std::vector<Value> inputs;
    std::vector<Value> outputs;
    Params params;
    Tunables tunables;
  };

  struct Sink {
    int port;
    Data* data;  // The port's object, or a level of it.
    Value value;
    bool whole;   // The value is all of the object, so a later node can read it in the object's place.
    Store store;  // Null if other sinks store it.
  };

  vx_status status = VX_SUCCESS;  // Unless it is that, only the next two mean anything.
  int faulty_port = 0;
  std::string fault;

  int values = 0;
  std::vector<Source> sources;
  std::vector<Op> ops;
  std::vector<Sink> sinks;
  std::optional<int64_t> border_value;  // Without one, edges are replicated.
  std::map<int, Meta> outputs;          // By port.
  std::vector<std::pair<Image*, vx_rectangle_t>> valid_regions;
  std::function<vx_status()> on_host;  // In place of ops.
};

// How far a window reaches from its pixel.
struct Reach {
  int64_t left = 0;
  int64_t top = 0;
  int64_t right = 0;
  int64_t bottom = 0;

  static Reach Around(int64_t radius) { return {radius, radius, radius, radius}; }
};

// The first fault is kept. Every method is safe after one, and then gives some harmless answer.
class Call {
 public:
  using Formats = std::initializer_list<vx_df_image>;
  using Choices = std::initializer_list<std::pair<vx_enum, const char*>>;

  Call(const std::vector<Ref<Data>>& objects, const vx_border_t& border, bool verifying)
      : objects_(objects), border_(border), verifying_(verifying) {}

  bool verifying() const { return verifying_; }
  bool ok() const { return recipe_.status == VX_SUCCESS; }
  bool Require(bool holds, int port, vx_status otherwise, std::string_view fault);

  bool Has(int port) const { return static_cast<bool>(objects_[port]); }
  const Meta& MetaOf(int port) const { return objects_[port]->meta(); }
  const Meta& Declared(int port) const { return objects_[port]->declared(); }
  template <typename T>
  T& At(int port) const {
    return static_cast<T&>(*objects_[port]);
  }

  // The values of scalars.
  int64_t Integer(int port, vx_enum type, int64_t low, int64_t high);
  double Real(int port, double low, double high);
  std::string Choice(int port, Choices choices);

  // An input image. The first sets the size that later ones must have, unless `size` says another.
  Value Pixels(int port, Formats formats, const Meta* size = nullptr,
               Recipe::Part part = Recipe::Part::kWhole);
  Value ValidPixels(int port, Formats formats);    // Only those in `valid`, unless there are none.
  Value Levels(int port, vx_df_image format);      // A half-scale pyramid.
  Value FirstLevel(int port, vx_df_image format);  // Of a pyramid of any scale.
  Value Points(int port);                          // An array of keypoints.
  Value Read(int port, Recipe::Part part, const ValueSpec& spec);

  const Meta& size() const { return size_; }              // Of the first input image.
  const vx_rectangle_t& valid() const { return valid_; }  // Where all input images are valid.

  // Where a window has only valid pixels under it, in an image of `size`.
  vx_rectangle_t Shrunk(const vx_rectangle_t& valid, const Meta& size, const Reach& reach) const;
  void ReplicateBorder();

  Value Add(std::string op, std::vector<Value> inputs, Params params = {}, Tunables tunables = {});
  std::vector<Value> Add(int outputs, std::string op, std::vector<Value> inputs, Params params = {},
                         Tunables tunables = {});

  // The format that an output was given, or if it was given none, the first of `formats`.
  vx_df_image OutputFormat(int port, Formats formats);

  // Outputs. An image or a number may be one that the node leaves out.
  void Write(int port, Value value, vx_df_image format, const Reach& reach = {});  // Of the inputs' size.
  void Write(int port, Value value, const Meta& meta, const vx_rectangle_t& valid);
  void WriteValidPixels(int port, Value value, vx_df_image format, const Reach& reach = {});
  void Expect(int port, const Meta& meta) { recipe_.outputs[port] = meta; }  // For the next two.
  void WritePyramid(int port, Value value);  // For later nodes. Only levels are stored.
  void WriteLevel(int port, int level, Value value, const vx_rectangle_t& valid);
  void WriteNumber(int port, Value value, vx_enum type);
  void WriteOther(int port, Value value, const Meta& meta, Store store);
  void WriteOnHost(int port, const Meta& meta, std::function<vx_status()> write);

  Recipe Finish() && { return std::move(recipe_); }

 private:
  bool HasType(int port, vx_enum type);
  bool HasLevels(int port, vx_df_image format);
  void WriteImage(int port, Image& image, Value value, const vx_rectangle_t& valid);

  const std::vector<Ref<Data>>& objects_;
  vx_border_t border_;
  const bool verifying_;
  Meta size_;
  vx_rectangle_t valid_ = {};
  Recipe recipe_;
};

// Whether the ops can take or make the pyramid as a whole, and not only level by level.
bool FitsOneValue(const Meta& pyramid);

// The largest rectangle of an image of size `to` that covers only `rect` of one of size `from`.
vx_rectangle_t Rescaled(const vx_rectangle_t& rect, const Meta& from, const Meta& to);

}  // namespace tilewire::openvx
