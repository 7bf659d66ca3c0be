#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/openvx/objects/events.h"
#include "client/openvx/objects/kernel.h"
#include "client/openvx/objects/object.h"

namespace tilewire::openvx {

class Cluster;
class Graph;

// Where a node runs, as a node of a graph file says it.
struct Target {
  std::string kind;
  std::string worker;
};

class Context : public Object {
 public:
  struct UserStruct {
    size_t bytes;
    std::string name;
  };

  struct Module {
    vx_publish_kernels_f publish = nullptr;
    vx_unpublish_kernels_f unpublish = nullptr;
    bool loaded = false;
  };

  explicit Context(std::shared_ptr<Cluster> connection);

  // Of a scalar or an array's item; 0 if `type` cannot be one.
  size_t ItemBytes(vx_enum type) const;

  // Tells the program's callback, and says whether there was one. Returns with the lock, but lets go of it.
  bool Log(Object& about, vx_status status, std::string_view message);

  vx_status Unload(Module& module);

  const std::shared_ptr<Cluster> cluster;
  std::set<uintptr_t> objects;  // By handle, so oldest first.
  std::set<Graph*> graphs;
  std::vector<Ref<Kernel>> kernels;
  std::map<std::string, Module> modules;
  std::vector<UserStruct> user_structs;
  Events events;

  vx_log_callback_f log_callback = nullptr;
  bool log_reentrant = false;
  bool measures = false;
  bool unloading = false;
  vx_border_t immediate_border = {VX_BORDER_UNDEFINED};
  vx_enum immediate_border_policy = VX_BORDER_POLICY_DEFAULT_TO_UNDEFINED;
  Target immediate_target;
  int kernel_ids = 0;
  int library_ids = 0;

 private:
  void OnReleased() override;

  int logging_threads_ = 0;
};

// Nodes go with their graph, but many programs release them afterwards. This is all that is left of them, by
// handle.
struct UnreleasedNode {
  const Context* context;
  uint32_t count;
};
absl::flat_hash_map<uintptr_t, UnreleasedNode>& UnreleasedNodes();

}  // namespace tilewire::openvx
