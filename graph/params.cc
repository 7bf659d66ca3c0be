#include "graph/params.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/base/names.h"
#include "graph/literal.h"

namespace tilewire::graph {
namespace {

using ops::ParamDef;
using ops::ParamType;
using ops::ParamValue;

std::string Expectation(const ParamDef& param) {
  const std::string range = absl::StrCat(" from ", NumberText(param.min), " to ", NumberText(param.max));
  switch (param.type) {
    case ParamType::kBool: return "true or false";
    case ParamType::kInt: return "an integer" + range;
    case ParamType::kReal: return "a number" + range;
    case ParamType::kChoice: return OneOf(param.choices);
    case ParamType::kIntList: return "a list of integers" + range;
    case ParamType::kIntMatrix: return "a list of equally long rows of integers" + range;
    case ParamType::kRealList: return "a list of numbers" + range;
    case ParamType::kRealMatrix: return "a list of equally long rows of numbers" + range;
    case ParamType::kLines: return "a list of texts of one line each";
    case ParamType::kText: return "text";
  }
  return "";
}

// Reads one literal as one parameter. A list reports its first bad entry only.
class ParamReader {
 public:
  ParamReader(const ParamDef& param, const Place& node, FaultList& faults)
      : param_(param), node_(node), faults_(faults) {}

  std::optional<ParamValue> Read(const Literal& literal) {
    switch (param_.type) {
      case ParamType::kBool: return Bool(literal);
      case ParamType::kInt: return Int(literal);
      case ParamType::kReal: return Real(literal);
      case ParamType::kChoice: return Choice(literal);
      case ParamType::kIntList: return List(literal, &ParamReader::Int, "write it as [0, 1, 2]");
      case ParamType::kIntMatrix: return Matrix(literal, &ParamReader::Int);
      case ParamType::kRealList: return Reals(literal);
      case ParamType::kRealMatrix: return Matrix(literal, &ParamReader::Real);
      case ParamType::kLines: return Lines(literal);
      case ParamType::kText: return Text(literal);
    }
    return std::nullopt;
  }

 private:
  static constexpr char kMatrixFix[] = "write it as [[1, 2, 1], [2, 4, 2], [1, 2, 1]], top row first";

  std::nullopt_t Refuse(const Literal& literal, const char* reason, std::string fix, std::string got = "") {
    faults_.Add(node_.Part("parameter", param_.name, literal.line), reason, Expectation(param_),
                got.empty() ? Describe(literal) : std::move(got), std::move(fix));
    return std::nullopt;
  }

  std::optional<double> InRange(const Literal& literal, double number) {
    if (number >= param_.min && number <= param_.max) return number;
    return Refuse(literal, "PARAMETER_OUT_OF_RANGE", "use a value in that range");
  }

  std::optional<bool> Bool(const Literal& literal) {
    if (const std::optional<bool> flag = AsBool(literal)) return flag;
    return Refuse(literal, "WRONG_PARAMETER_TYPE", "write one of those words");
  }

  std::optional<int64_t> Int(const Literal& literal) {
    const std::optional<double> number = AsWholeNumber(literal);
    if (!number) return Refuse(literal, "WRONG_PARAMETER_TYPE", "write a whole number, without a unit");
    if (!InRange(literal, *number)) return std::nullopt;
    return static_cast<int64_t>(*number);
  }

  std::optional<double> Real(const Literal& literal) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    const std::optional<double> number = AsNumber(literal);
    if (!number) return Refuse(literal, "WRONG_PARAMETER_TYPE", "write a finite decimal, such as 0.5");
    return InRange(literal, static_cast<float>(std::clamp(*number, -kLargest, kLargest)));
  }

  std::optional<std::string> Choice(const Literal& literal) {
    const auto* text = std::get_if<std::string>(&literal.value);
    const std::string word = text ? *text : Describe(literal);
    const std::optional<Format> format = ParseFormat(word);
    for (const std::string& choice : param_.choices) {
      if (SameName(word, choice) || (format && Name(*format) == choice)) return choice;
    }
    const std::string otherwise = "use one of those";
    return Refuse(literal, "UNKNOWN_CHOICE",
                  format ? otherwise : Suggestion(word, param_.choices, otherwise));
  }

  std::optional<std::string> Text(const Literal& literal) {
    const auto* text = std::get_if<std::string>(&literal.value);
    if (text != nullptr && *text != kMappingText) return *text;
    return Refuse(literal, "WRONG_PARAMETER_TYPE", "put it in quotes, or in YAML under a `|`");
  }

  // YAML takes a name such as 7 or true for a number or a flag.
  std::optional<std::string> Line(const Literal& literal) {
    const auto* text = std::get_if<std::string>(&literal.value);
    if (text != nullptr && *text != kMappingText && text->find('\n') == text->npos) return *text;
    if (text == nullptr && (AsNumber(literal) || AsBool(literal))) return Describe(literal);
    return Refuse(literal, "WRONG_PARAMETER_TYPE", "put each entry in quotes, on one line");
  }

  std::optional<std::string> Lines(const Literal& literal) {
    if (std::holds_alternative<std::string>(literal.value)) return Text(literal);
    if (!std::holds_alternative<std::vector<Literal>>(literal.value)) return Line(literal);
    const auto lines = List(literal, &ParamReader::Line, "write it as [cat, dog], or leave it out");
    if (!lines) return std::nullopt;
    return absl::StrJoin(*lines, "\n");
  }

  const std::vector<Literal>* Entries(const Literal& literal, const char* fix) {
    const auto* entries = std::get_if<std::vector<Literal>>(&literal.value);
    if (entries != nullptr && !entries->empty()) return entries;
    Refuse(literal, "WRONG_PARAMETER_TYPE", fix);
    return nullptr;
  }

  template <typename T>
  using Entry = std::optional<T> (ParamReader::*)(const Literal&);

  template <typename T>
  std::optional<std::vector<T>> List(const Literal& literal, Entry<T> read, const char* fix) {
    const std::vector<Literal>* entries = Entries(literal, fix);
    if (entries == nullptr) return std::nullopt;
    std::vector<T> list;
    for (const Literal& entry : *entries) {
      const std::optional<T> number = (this->*read)(entry);
      if (!number) return std::nullopt;
      list.push_back(*number);
    }
    return list;
  }

  template <typename T>
  std::optional<std::vector<std::vector<T>>> Matrix(const Literal& literal, Entry<T> read) {
    const std::vector<Literal>* rows = Entries(literal, kMatrixFix);
    if (rows == nullptr) return std::nullopt;
    std::vector<std::vector<T>> matrix;
    for (const Literal& row : *rows) {
      std::optional<std::vector<T>> list = List(row, read, kMatrixFix);
      if (!list) return std::nullopt;
      if (!matrix.empty() && list->size() != matrix[0].size()) {
        return Refuse(row, "WRONG_PARAMETER_TYPE", "give every row the same length",
                      absl::StrCat(matrix[0].size(), " entries in row 1 and ", list->size(), " in row ",
                                   matrix.size() + 1));
      }
      matrix.push_back(*std::move(list));
    }
    return matrix;
  }

  // One number stands for a list of one, and a matrix for its rows laid end to end.
  std::optional<ops::RealList> Reals(const Literal& literal) {
    constexpr char kFix[] = "write it as [0.5, 1, 2]";
    const auto* entries = std::get_if<std::vector<Literal>>(&literal.value);
    if (entries == nullptr && AsNumber(literal))
      return List({std::vector<Literal>(1, literal), literal.line}, &ParamReader::Real, kFix);
    if (entries == nullptr || entries->empty() ||
        !std::holds_alternative<std::vector<Literal>>(entries->front().value)) {
      return List(literal, &ParamReader::Real, kFix);
    }
    const std::optional<ops::RealMatrix> rows = Matrix(literal, &ParamReader::Real);
    if (!rows) return std::nullopt;
    ops::RealList list;
    for (const ops::RealList& row : *rows) list.insert(list.end(), row.begin(), row.end());
    return list;
  }

  const ParamDef& param_;
  const Place& node_;
  FaultList& faults_;
};

std::vector<std::string> ParamNames(const ops::OpDef& op, bool only_tunable) {
  std::vector<std::string> names;
  for (const ParamDef& param : op.params) {
    if (param.tunable || !only_tunable) names.push_back(param.name);
  }
  return names;
}

// Returns the parameter that was probably meant, or "".
std::string ReportUnknown(const ops::OpDef& op, const std::string& name, const Place& place,
                          FaultList& faults) {
  const std::vector<std::string> names = ParamNames(op, /*only_tunable=*/false);
  faults.Add(place, "UNKNOWN_PARAMETER", names.empty() ? "no parameters for " + op.name : OneOf(names),
             Quoted(name), Suggestion(name, names, "remove it"));
  return Nearest(name, names);
}

}  // namespace

const ParamDef* FindParam(const ops::OpDef& op, std::string_view name) {
  const auto found =
      std::ranges::find_if(op.params, [&](const ParamDef& p) { return SameName(p.name, name); });
  return found == op.params.end() ? nullptr : &*found;
}

std::optional<ParamValue> CheckParam(const ParamDef& param, const Literal& literal, const Place& place,
                                     FaultList& faults) {
  return ParamReader(param, place, faults).Read(literal);
}

std::optional<ops::Params> CheckParams(const ops::OpDef& op, const Node& node, const Place& place,
                                       FaultList& faults) {
  const size_t earlier_faults = faults.size();
  ops::Params params;
  std::set<std::string> given;
  std::set<std::string> misspelt;
  for (const auto& [name, literal] : node.params) {
    const ParamDef* param = FindParam(op, name);
    if (param == nullptr) {
      misspelt.insert(ReportUnknown(op, name, place.Part("parameter", name, literal.line), faults));
    } else if (!given.insert(param->name).second) {
      faults.Add(place.Part("parameter", param->name, literal.line), "DUPLICATE_KEY", "each parameter once",
                 "it in two spellings", "remove one");
    } else if (std::optional<ParamValue> value = CheckParam(*param, literal, place, faults)) {
      params[param->name] = *std::move(value);
    }
  }
  for (const ParamDef& param : op.params) {
    if (given.contains(param.name) || misspelt.contains(param.name)) continue;
    if (param.default_value) {
      params[param.name] = *param.default_value;
    } else if (!param.derived) {
      faults.Add(place.Part("parameter", param.name), "MISSING_PARAMETER", Expectation(param), "nothing",
                 "add it under `params`");
    }
  }
  if (faults.size() > earlier_faults) return std::nullopt;
  return params;
}

std::vector<std::string> CheckTunable(const ops::OpDef& op, const Node& node, const Place& place,
                                      FaultList& faults) {
  std::vector<std::string> tunable;
  for (const std::string& name : node.tunable) {
    const ParamDef* param = FindParam(op, name);
    if (param == nullptr || !param->tunable) {
      const std::vector<std::string> names = ParamNames(op, /*only_tunable=*/true);
      const std::string otherwise = "remove it from `tunable`";
      faults.Add(place.Part("parameter", name), "NOT_TUNABLE",
                 names.empty() ? "no tunable parameters for " + op.name : OneOf(names), Quoted(name),
                 param ? otherwise : Suggestion(name, names, otherwise));
    } else if (std::ranges::count(tunable, param->name) == 0) {
      tunable.push_back(param->name);
    }
  }
  return tunable;
}

}  // namespace tilewire::graph
