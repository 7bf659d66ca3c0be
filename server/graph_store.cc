#include "server/graph_store.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"

namespace tilewire::server {
namespace {

constexpr size_t kMaxAliasBytes = 128;
constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 1000;

absl::Status CheckAlias(const std::string& alias, const std::string& id) {
  if (alias.size() > kMaxAliasBytes || Printable(alias) != alias) {
    return absl::InvalidArgumentError(absl::StrFormat("alias %s must be at most %d bytes of printable text",
                                                      Quoted(alias), kMaxAliasBytes));
  }
  // Otherwise an id could come to stand for another graph.
  if (alias.size() == id.size() && std::ranges::all_of(alias, absl::ascii_isxdigit)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("alias %s looks like a graph id; choose another name", Quoted(alias)));
  }
  return absl::OkStatus();
}

std::string NameOf(const Account* client) { return client == nullptr ? "" : client->name(); }

bool ActsFor(const std::string& client, const std::string& owner) {
  return client == owner || client.empty() || owner.empty();
}

absl::Status Full(size_t limit, std::string_view unit) {
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the graph store's limit is %d %s; delete graphs that are no longer used", limit, unit));
}

}  // namespace

GraphStore::GraphStore(StateStore* disk, const SavedState& saved) : disk_(disk) {
  for (const auto& [id, serialized] : saved.graphs) {
    v1::Graph graph;
    TW_CHECK(graph.ParseFromString(serialized));  // The state store has tried.
    Insert(id, graph, serialized).holders = saved.holders.at(id);
  }
  for (const auto& [name, alias] : saved.aliases) MoveAlias(name, alias);
}

absl::StatusOr<v1::StoredGraph> GraphStore::Put(const std::string& id, const v1::Graph& graph,
                                                const std::string& alias, const Account* client) {
  TW_RETURN_IF_ERROR(CheckAlias(alias, id));
  std::string serialized = graph.SerializeAsString();
  const absl::MutexLock lock(&mu_);
  if (client != nullptr) TW_RETURN_IF_ERROR(CheckRights(id, alias, *client));
  TW_RETURN_IF_ERROR(CheckRoom(id, serialized.size(), alias));
  if (disk_ != nullptr) TW_RETURN_IF_ERROR(disk_->PutGraph(id, serialized, alias, NameOf(client)));
  Entry& entry = Insert(id, graph, std::move(serialized));
  entry.holders.insert(NameOf(client));
  if (!alias.empty()) MoveAlias(alias, {id, NameOf(client)});
  return entry.summary;
}

absl::StatusOr<v1::GetGraphResponse> GraphStore::Get(const std::string& key) const {
  const absl::ReaderMutexLock lock(&mu_);
  TW_ASSIGN_OR_RETURN(const std::string id, IdOf(key));
  const Entry& entry = entries_.at(id);
  v1::GetGraphResponse response;
  *response.mutable_stored() = entry.summary;
  if (!response.mutable_graph()->ParseFromString(entry.serialized)) {
    return absl::InternalError(absl::StrFormat("stored graph %s cannot be read back", Quoted(key)));
  }
  return response;
}

absl::StatusOr<v1::ListGraphsResponse> GraphStore::List(const v1::ListGraphsRequest& request) const {
  if (request.page_size() < 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("page_size is %d; it cannot be negative", request.page_size()));
  }
  const int size = request.page_size() == 0 ? kDefaultPageSize : std::min(request.page_size(), kMaxPageSize);
  v1::ListGraphsResponse page;
  const absl::ReaderMutexLock lock(&mu_);
  // A token is the first id of its page, so it stays good whatever is stored or deleted meanwhile.
  auto entry = entries_.lower_bound(request.page_token());
  for (; entry != entries_.end() && page.graphs_size() < size; ++entry)
    *page.add_graphs() = entry->second.summary;
  if (entry != entries_.end()) page.set_next_page_token(entry->first);
  return page;
}

absl::Status GraphStore::Delete(const std::string& key, const Account* client) {
  const std::string name = NameOf(client);
  const absl::MutexLock lock(&mu_);
  TW_ASSIGN_OR_RETURN(const std::string id, IdOf(key));
  Entry& entry = entries_.at(id);
  std::vector<std::string> holders;
  for (const std::string& holder : entry.holders) {
    if (ActsFor(name, holder)) holders.push_back(holder);
  }
  if (holders.empty()) {
    return absl::PermissionDeniedError(absl::StrFormat(
        "graph %s was stored by another client, and only that one can delete it", Quoted(key)));
  }
  const bool last = holders.size() == entry.holders.size();
  std::vector<std::string> aliases;
  for (const std::string& alias : entry.summary.aliases()) {
    if (last || ActsFor(name, aliases_.at(alias).client)) aliases.push_back(alias);
  }
  if (disk_ != nullptr) TW_RETURN_IF_ERROR(disk_->ReleaseGraph(id, holders, aliases));
  for (const std::string& alias : aliases) RemoveAlias(alias);
  for (const std::string& holder : holders) entry.holders.erase(holder);
  if (!last) return absl::OkStatus();
  bytes_ -= entry.serialized.size();
  entries_.erase(id);
  return absl::OkStatus();
}

GraphStore::Entry& GraphStore::Insert(const std::string& id, const v1::Graph& graph, std::string serialized) {
  const auto [stored, is_new] = entries_.try_emplace(id);
  Entry& entry = stored->second;
  if (!is_new) return entry;
  entry.summary.set_graph_id(id);
  entry.summary.set_name(graph.name());
  entry.summary.set_node_count(graph.nodes_size());
  bytes_ += serialized.size();
  entry.serialized = std::move(serialized);
  return entry;
}

absl::StatusOr<std::string> GraphStore::IdOf(const std::string& key) const {
  if (entries_.contains(key)) return key;
  if (const auto found = aliases_.find(key); found != aliases_.end()) return found->second.id;
  std::vector<std::string> aliases;
  for (const auto& [name, alias] : aliases_) aliases.push_back(name);
  const std::string hint = DidYouMean(key, aliases);
  const char* advice = disk_ != nullptr
                           ? "; store it with StoreGraph"
                           : "; store it with StoreGraph, and again whenever the coordinator restarts";
  return absl::NotFoundError(
      absl::StrFormat("no stored graph has the id or alias %s%s", Quoted(key), hint.empty() ? advice : hint));
}

absl::Status GraphStore::CheckRoom(const std::string& id, size_t bytes, const std::string& alias) const {
  if (!entries_.contains(id)) {
    if (entries_.size() >= limits_.graphs) return Full(limits_.graphs, "graphs");
    if (bytes_ + bytes > limits_.bytes) return Full(limits_.bytes, "bytes");
  }
  if (!alias.empty() && !aliases_.contains(alias) && aliases_.size() >= limits_.aliases) {
    return Full(limits_.aliases, "aliases");
  }
  return absl::OkStatus();
}

absl::Status GraphStore::CheckRights(const std::string& id, const std::string& alias,
                                     const Account& client) const {
  if (const auto found = aliases_.find(alias);
      found != aliases_.end() && !ActsFor(client.name(), found->second.client)) {
    return absl::PermissionDeniedError(
        absl::StrFormat("alias %s is another client's; choose another", Quoted(alias)));
  }
  const int limit = client.limits().graphs;
  if (limit == 0) return absl::OkStatus();
  const auto other_graph = [&](const auto& entry) {
    return entry.first != id && entry.second.holders.contains(client.name());
  };
  const auto other_alias = [&](const auto& entry) {
    return entry.first != alias && entry.second.client == client.name();
  };
  if (std::ranges::count_if(entries_, other_graph) < limit &&
      (alias.empty() || std::ranges::count_if(aliases_, other_alias) < limit)) {
    return absl::OkStatus();
  }
  return client.PastLimit(
      absl::StrFormat("%d stored graph%s, and as many aliases", limit, limit == 1 ? "" : "s"),
      "delete graphs that are no longer used");
}

void GraphStore::MoveAlias(const std::string& name, const Alias& alias) {
  if (aliases_.contains(name)) RemoveAlias(name);
  aliases_[name] = alias;
  auto& names = *entries_.at(alias.id).summary.mutable_aliases();
  *names.Add() = name;
  std::sort(names.begin(), names.end());
}

void GraphStore::RemoveAlias(const std::string& name) {
  auto& names = *entries_.at(aliases_.extract(name).mapped().id).summary.mutable_aliases();
  names.erase(std::find(names.begin(), names.end(), name));
}

}  // namespace tilewire::server
