// Reads a scenario's top level, its links and its events.
#include "server/sim/scenario.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/media/file.h"
#include "server/sim/scenario_fields.h"

namespace tilewire::sim {
namespace {

constexpr int kMaxGroups = 1'000;
constexpr double kMaxNoise = 0.9;

using Items = std::vector<const YamlNode*>;

std::vector<Field> LinkFields(ScenarioFields& fields, planner::LinkCost& cost) {
  return {{"latency",
           [&](const YamlNode& yaml, const Place& place) {
             cost.latency_ns = static_cast<double>(fields.ReadTime(yaml, place).value_or(0));
           }},
          {"gbit_per_s", [&](const YamlNode& yaml, const Place& place) {
             cost.byte_ns = 8 / fields.ReadNumber(yaml, place, 0.001, 100'000).value_or(1);
           }}};
}

// Shared memory copies nothing, so it has only a latency.
Field Link(ScenarioFields& fields, const char* key, planner::LinkCost& cost) {
  return {key, [&](const YamlNode& yaml, const Place& place) {
            std::vector<Field> keys = LinkFields(fields, cost);
            if (cost.byte_ns == 0) keys.pop_back();
            fields.ReadMapping(yaml, place, {}, std::move(keys));
          }};
}

void ReadLinkBetween(ScenarioFields& fields, const YamlNode& yaml, Scenario& scenario) {
  const Place place = {.subject = "link", .line = yaml.line};
  planner::LinkCost cost = scenario.links.network;
  std::vector<std::string> ends;
  std::vector<Field> keys = LinkFields(fields, cost);
  keys.push_back(fields.Names("hosts", ends));
  if (!fields.ReadMapping(yaml, place, {"hosts"}, std::move(keys)).contains("hosts")) return;

  std::set<std::string> known;
  for (const ScenarioWorker& entry : scenario.workers) known.insert(entry.worker.host);
  for (const StreamGroup& group : scenario.streams) known.insert(group.request.client_host);
  const std::vector<std::string> hosts(known.begin(), known.end());
  for (std::string& end : ends) {
    if (const std::optional<int> index = fields.Choose(end, place, hosts)) end = hosts[*index];
  }
  if (ends.size() != 2 || ends[0] == ends[1]) {
    fields.Refuse(place, "BAD_VALUE", "two different hosts", "another list", "write them as [a, b]");
  } else if (!scenario.links.between.emplace(std::minmax(ends[0], ends[1]), cost).second) {
    fields.Refuse(place, "DUPLICATE_LINK", "one link between two hosts", "a second", "remove one");
  }
}

Field ItemsOf(ScenarioFields& fields, const char* key, const char* example, Items& items) {
  return fields.Mappings(key, example, [&items](const YamlNode& item) { items.push_back(&item); });
}

void ReadLinks(ScenarioFields& fields, const YamlNode& yaml, Scenario& scenario) {
  planner::LinkCosts& links = scenario.links;
  Items between;
  fields.ReadMapping(yaml, {.subject = "links", .line = yaml.line}, {},
                     {Link(fields, "shared_memory", links.shared_memory),
                      Link(fields, "loopback", links.loopback), Link(fields, "network", links.network),
                      ItemsOf(fields, "between", "{hosts: [a, b], latency: 1ms}", between)});
  for (const YamlNode* item : between) ReadLinkBetween(fields, *item, scenario);
}

std::optional<Event> ReadEvent(ScenarioFields& fields, const YamlNode& yaml, const Scenario& scenario,
                               const std::vector<std::string>& workers) {
  constexpr std::array kKinds = {"fail", "drain", "join", "slow"};  // As in `Event::Kind`.
  const Place place = {.subject = "event", .line = yaml.line};
  const size_t earlier = fields.fault_count();
  Event event;
  std::vector<Field> keys = {fields.Time("at", event.at_ns),
                             fields.Number("factor", event.factor, 0.01, 100)};
  for (size_t kind = 0; kind < kKinds.size(); ++kind) {
    keys.push_back(fields.Choice(kKinds[kind], workers, [&, kind](int worker) {
      event.kind = static_cast<Event::Kind>(kind);
      event.worker = workers[worker];
    }));
  }
  const KeyLines lines = fields.ReadMapping(yaml, place, {"at"}, std::move(keys));
  const auto kinds = std::ranges::count_if(kKinds, [&](const char* kind) { return lines.contains(kind); });
  if (kinds != 1) {
    fields.Refuse(place, "BAD_EVENT", "one of fail, drain, join and slow", std::to_string(kinds),
                  "write it as {at: 2s, fail: WORKER}");
  } else if (lines.contains("slow") != lines.contains("factor")) {
    fields.Refuse(place, "BAD_EVENT", "`slow` and `factor` together", "only one",
                  "write it as {at: 2s, slow: WORKER, factor: 2}");
  }
  if (scenario.duration_ns > 0 && event.at_ns >= scenario.duration_ns) {
    fields.Refuse(PlaceOfKey(place, lines, "at"), "BAD_VALUE", "a time within the duration", "one past it");
  }
  return fields.fault_count() == earlier ? std::optional(event) : std::nullopt;
}

void ReadEvents(ScenarioFields& fields, const Items& items, Scenario& scenario) {
  std::vector<std::string> workers;
  std::set<std::string> present;
  for (const ScenarioWorker& entry : scenario.workers) {
    workers.push_back(entry.worker.name);
    if (entry.present) present.insert(entry.worker.name);
  }
  std::multimap<int64_t, std::pair<Event, int>> events;  // By time, with their lines.
  for (const YamlNode* item : items) {
    const std::optional<Event> event = ReadEvent(fields, *item, scenario, workers);
    if (event) events.emplace(event->at_ns, std::pair(*event, item->line));
  }
  if (events.size() < items.size()) return;  // What follows a faulty event cannot be judged.
  for (const auto& [at_ns, entry] : events) {
    const auto& [event, line] = entry;
    const Place place = {.subject = "event", .line = line};
    if (event.kind == Event::Kind::kJoin) {
      if (!present.insert(event.worker).second) {
        fields.Refuse(place, "BAD_EVENT", "a worker that is absent by then", Quoted(event.worker),
                      "give it `present: false`, or let it fail first");
      }
    } else if (event.kind != Event::Kind::kSlow && present.erase(event.worker) == 0) {
      fields.Refuse(place, "BAD_EVENT", "a worker that is present by then", Quoted(event.worker));
    }
    scenario.events.push_back(event);
  }
}

}  // namespace

absl::StatusOr<Scenario> ParseScenario(std::string_view text, const std::filesystem::path& file) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<const YamlNode> root,
                      graph::ParseYaml(text, file.string(), "scenario"));

  ScenarioFields fields(file);
  Scenario scenario = {.name = file.stem().string()};
  Items workers;
  Items streams;
  Items events;
  const YamlNode* links = nullptr;
  const Place place = {.subject = "scenario", .line = std::max(root->line, 1)};
  const KeyLines lines = fields.ReadMapping(
      *root, place, {"duration", "workers", "streams"},
      {fields.Text("name", scenario.name),
       fields.Text("description", scenario.description),
       fields.Time("duration", scenario.duration_ns, 1'000'000),
       fields.Time("warmup", scenario.warmup_ns),
       fields.Number("noise", scenario.noise, 0, kMaxNoise),
       fields.Time("detection", scenario.detection_ns),
       fields.Choice("load_scales", {"count", "rate"},
                     [&](int index) { scenario.load_scales_rate = index == 1; }),
       ItemsOf(fields, "workers", "{name: a, threads: 2}", workers),
       ItemsOf(fields, "streams", "{name: a, graph: g.yaml, rate: 30, deadline: 33ms}", streams),
       ItemsOf(fields, "events", "{at: 2s, fail: a}", events),
       {"links", [&](const YamlNode& yaml, const Place&) { links = &yaml; }}});
  if (scenario.duration_ns > 0 && scenario.warmup_ns >= scenario.duration_ns) {
    fields.Refuse(PlaceOfKey(place, lines, "warmup"), "BAD_VALUE", "a time within the duration",
                  "one past it");
  }
  for (const auto& [key, items] : {std::pair("workers", &workers), std::pair("streams", &streams)}) {
    if (!lines.contains(key) || (!items->empty() && items->size() <= kMaxGroups)) continue;
    fields.Refuse(PlaceOfKey(place, lines, key), "BAD_VALUE",
                  absl::StrFormat("from 1 to %d entries", kMaxGroups),
                  std::to_string(std::exchange(*items, {}).size()));
  }

  for (const YamlNode* item : workers) ReadWorker(fields, *item, scenario);
  for (const YamlNode* item : streams) ReadStream(fields, *item, scenario);
  if (links != nullptr) ReadLinks(fields, *links, scenario);
  if (!scenario.workers.empty()) ReadEvents(fields, events, scenario);
  TW_RETURN_IF_ERROR(fields.status());
  return scenario;
}

absl::StatusOr<Scenario> ReadScenarioFile(const std::filesystem::path& path) {
  TW_ASSIGN_OR_RETURN(const std::string text, media::ReadFile(path, kMaxGraphTextBytes));
  return ParseScenario(text, path);
}

}  // namespace tilewire::sim
