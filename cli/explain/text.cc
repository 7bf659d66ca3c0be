#include "cli/explain/text.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/console.h"
#include "cli/explain/terms.h"
#include "core/base/names.h"
#include "core/rpc/convert.h"
#include "graph/expand.h"

namespace tilewire::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string RowsOf(const v1::Rows& rows) {
  return absl::StrFormat("rows %d-%d", rows.begin(), rows.end() - 1);
}

// Says what names such as "corners::2" mean, if the plan has any.
std::string StepsAsText(const v1::Plan& plan) {
  std::map<std::string, int> steps;
  for (const v1::Part& part : plan.parts()) {
    for (const v1::Part::Member& node : part.nodes()) {
      if (const std::string user = graph::UserName(node.name()); user != node.name()) ++steps[user];
    }
  }
  Rows rows;
  for (const auto& [node, count] : steps) rows.push_back({Printable(node), Count(count, "step")});
  return rows.empty() ? ""
                      : "\nnodes that run as steps, each named NODE::N like the value that it makes\n" +
                            Table(rows, "  ");
}

// What each kind of device that runs the part makes of it.
Rows DeviceRows(const v1::Plan& plan, int part) {
  constexpr size_t kFiguresInRow = 4;
  std::map<std::string, const v1::DeviceUse*> devices;
  for (const v1::Replica& replica : plan.replicas()) {
    for (const v1::Task& task : replica.tasks()) {
      if (task.part() == part && task.has_device()) devices.emplace(task.device().profile(), &task.device());
    }
  }
  Rows rows;
  for (const auto& [profile, device] : devices) {
    rows.push_back({"device", Printable(device->target() + " " + profile)});
    if (device->area() > 0)
      absl::StrAppendFormat(&rows.back()[1], ", %.1f%% of its area", 100 * device->area());
    for (size_t count = 0; const v1::DeviceUse::Figure& figure : device->figures()) {
      if (count++ % kFiguresInRow == 0) rows.push_back({"", ""});
      std::string& text = rows.back()[1];
      absl::StrAppendFormat(&text, "%s%s %.*g", text.empty() ? "" : ", ", Printable(figure.name()),
                            std::abs(figure.value()) < 1000 ? 3 : 12,
                            std::abs(figure.value()) < 1000 ? figure.value() : std::round(figure.value()));
    }
    for (const std::string& remark : device->remarks()) rows.push_back({"", Printable(remark)});
  }
  return rows;
}

std::string PartAsText(const v1::Plan& plan, int index) {
  const v1::Part& part = plan.parts(index);
  // A node is often named after its output, which does not say what it does.
  std::map<std::string, std::string> ops;
  for (const v1::Part::Member& node : part.nodes()) ops[node.name()] = node.op();
  const Rows devices = DeviceRows(plan, index);
  if (IsLibraryCall(part)) {
    const v1::Part::Member& node = part.nodes(0);
    Rows rows;
    for (const v1::ValueInfo& value : part.outputs())
      rows.push_back({"makes", Printable(value.name()), SpecOf(value)});
    return absl::StrFormat("\n%s: %s (%s), a library call on whole buffers\n%s%s", PartTitle(plan, index),
                           Printable(node.name()), Printable(node.op()), Table(rows, "  "),
                           Table(devices, "  "));
  }
  Rows rows;
  for (int i = 0; i < part.loops_size(); ++i) {
    std::vector<std::string> nodes;
    for (const std::string& name : part.loops(i).nodes()) {
      nodes.push_back(absl::StrFormat("%s (%s)", name, ops[name]));
    }
    rows.push_back({absl::StrFormat("loop %d", i + 1), nodes.empty() ? "a copy" : Listed(nodes)});
  }
  for (const std::string& phrase : part.removed()) rows.push_back({"removed", Printable(phrase)});
  for (const std::string& phrase : part.rewrites()) rows.push_back({"rewritten", Printable(phrase)});
  if (devices.empty()) rows.push_back({"memory", MemoryOf(part)});
  rows.insert(rows.end(), devices.begin(), devices.end());
  return absl::StrFormat("\n%s: %s fused into %s\n%s", PartTitle(plan, index),
                         Count(part.nodes_size(), "node"), Count(part.loops_size(), "row loop"),
                         Table(rows, "  "));
}

std::string LinksAsText(const v1::Replica& replica) {
  const auto end = [&](bool is_task, int index) {
    if (!is_task) return std::string("client");
    return absl::StrFormat("part %d on %s", replica.tasks(index).part(),
                           Printable(replica.tasks(index).worker()));
  };
  Rows rows;
  for (const v1::Route& route : replica.routes()) {
    rows.push_back(
        {Printable(route.value()),
         end(route.has_from_task(), route.from_task()) + " -> " + end(route.has_to_task(), route.to_task()),
         RowsOf(route.rows()), LinkName(route.link()),
         route.bytes() == 0 ? "once" : ByteCount(route.bytes()) + " a frame"});
  }
  return Table(rows, "  ");
}

std::string PredictionAsText(const v1::Plan& plan) {
  const v1::Prediction& predicted = plan.prediction();
  Rows rows = {
      {"latency", absl::StrFormat("%s = %s compute + %s transfer + %s overhead + %s queueing",
                                  Milliseconds(predicted.latency()), Milliseconds(predicted.compute()),
                                  Milliseconds(predicted.transfer()), Milliseconds(predicted.overhead()),
                                  Milliseconds(predicted.queueing()))},
      {"worst case",
       Milliseconds(predicted.bound()) + (plan.guaranteed() ? ", guaranteed" : ", not guaranteed")},
      {"each frame", absl::StrFormat("%s of thread time, %.3g mJ", Milliseconds(predicted.thread_time()),
                                     1000 * predicted.joules())},
      {"load", absl::StrFormat("%.0f%% of the busiest worker or link", 100 * predicted.load())}};
  if (rpc::FromProto(predicted.reconfiguration()) > absl::ZeroDuration())
    rows.push_back({"at first", Milliseconds(predicted.reconfiguration()) + " of reconfiguration"});
  return absl::StrFormat("\nchosen by the %s policy: %s\n%s", Printable(plan.policy()),
                         Printable(plan.summary()), Table(rows, "  "));
}

// Replicas differ only in their workers, so the first speaks for all.
std::string BudgetsAsText(const v1::Replica& replica) {
  Rows rows;
  for (const v1::Task& task : replica.tasks()) {
    if (!task.has_budget()) continue;
    const v1::Budget& budget = task.budget();
    const bool shares_window = rpc::FromProto(budget.release()) == rpc::FromProto(budget.deadline());
    rows.push_back({absl::StrFormat("part %d on %s", task.part(), Printable(task.worker())),
                    RowsOf(task.steps()), Milliseconds(task.compute()) + " of thread time",
                    shares_window ? "in the same window"
                                  : absl::StrFormat("between %s and %s", Milliseconds(budget.release()),
                                                    Milliseconds(budget.deadline()))});
  }
  return rows.empty() ? "" : "\nbudgets, from the start of a frame\n" + Table(rows, "  ");
}

std::string AlternativesAsText(const v1::Plan& plan) {
  Rows rows;
  for (const v1::Alternative& other : plan.alternatives()) {
    rows.push_back({Printable(other.summary()), other.has_latency() ? Milliseconds(other.latency()) : "-",
                    Printable(other.reason())});
  }
  return rows.empty() ? "" : "\nalternatives, and why they lost\n" + Table(rows, "  ");
}

}  // namespace

std::string PlanAsText(const v1::Plan& plan) {
  Rows ends;
  for (const v1::ValueInfo& value : plan.inputs())
    ends.push_back({"input", Printable(value.name()), SpecOf(value)});
  for (const v1::ValueInfo& value : plan.outputs())
    ends.push_back({"output", Printable(value.name()), SpecOf(value)});
  std::string text = absl::StrFormat(
      "%s: %s on %s\n%s", plan.graph_name().empty() ? "graph" : Printable(plan.graph_name()),
      Count(plan.parts_size(), "part"), Count(plan.workers_size(), "worker"), Table(ends, "  "));
  text += StepsAsText(plan);
  for (int part = 0; part < plan.parts_size(); ++part) text += PartAsText(plan, part);
  for (int i = 0; i < plan.replicas_size(); ++i) {
    text += plan.replicas_size() == 1 ? "\nlinks\n" : absl::StrFormat("\nlinks of replica %d\n", i);
    text += LinksAsText(plan.replicas(i));
  }
  text += PredictionAsText(plan);
  if (!plan.replicas().empty()) text += BudgetsAsText(plan.replicas(0));
  text += AlternativesAsText(plan);
  if (!plan.removed_nodes().empty())
    text += "\nremoved, since no output needs them: " + Listed(plan.removed_nodes()) + "\n";
  if (!plan.notes().empty()) text += "\nnotes\n";
  for (const std::string& note : plan.notes()) text += "  " + Printable(note) + "\n";
  return text;
}

}  // namespace tilewire::cli
