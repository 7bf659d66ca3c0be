#include "cli/run/value_parsing.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "cli/console.h"
#include "cli/run/csv_table.h"
#include "cli/run/number_text.h"
#include "cli/run/value_text.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "core/data/list_builder.h"
#include "graph/fault.h"
#include "graph/yaml_tree.h"

namespace tilewire::cli {
namespace {

using graph::YamlNode;
using Texts = std::vector<std::string>;

absl::Status AtLine(int line, const absl::Status& status) {
  return status.ok() ? status : WithContext(status, absl::StrFormat("line %d", line));
}

absl::Status Unexpected(int line, const std::string& expected, const std::string& got) {
  return AtLine(line, absl::InvalidArgumentError(absl::StrFormat("expected %s, got %s", expected, got)));
}

absl::StatusOr<double> NumberOf(const std::string& text, int line) {
  if (const std::optional<double> number = ParseNumber(text)) return *number;
  return Unexpected(line, "a number", text.empty() ? "nothing" : Quoted(text));
}

absl::Status SetNumber(const std::string& text, int line, int64_t index, TypedValue& value) {
  TW_ASSIGN_OR_RETURN(const double number, NumberOf(text, line));
  return AtLine(line, value.SetNumber(index, number));
}

// Gathers a list from the cells of its records.
class RecordReader {
 public:
  explicit RecordReader(Kind kind) : form_(RecordFormOf(kind)), list_(kind) {}

  const RecordForm& form() const { return form_; }

  // The cells that follow have these names. Other names are ignored, unless they look like a slip.
  absl::Status SetNames(const Texts& names, int line) {
    cells_ = names.size();
    places_.assign(form_.fields.size(), std::nullopt);
    for (size_t i = 0; i < names.size(); ++i) {
      if (const std::optional<size_t> field = form_.FieldNamed(names[i])) {
        if (places_[*field])
          return Unexpected(line, "each name once", Quoted(form_.fields[*field]) + " twice");
        places_[*field] = i;
      } else if (SameName(names[i], "frame")) {
        return Unexpected(line, "the " + form_.noun + "s of one frame",
                          "'frame'; keep one frame's, without that column");
      } else if (const std::string hint = DidYouMean(names[i], std::span(form_.fields).subspan(2));
                 !hint.empty()) {
        return Unexpected(line, "a field of a " + form_.noun, Quoted(names[i]) + hint);
      }
    }
    for (size_t field = 0; field < form_.required; ++field) {
      if (places_[field]) continue;
      return Unexpected(line, FieldList(0, form_.required), "no " + form_.fields[field]);
    }
    return absl::OkStatus();
  }

  // The cells that follow are in the order of the fields, as they are at first.
  void ClearNames() { cells_.reset(); }

  absl::Status Add(const Texts& cells, int line, bool from_csv) {
    const size_t fields = form_.fields.size();
    if (cells_ ? cells.size() > *cells_ : cells.size() < form_.required || cells.size() > fields) {
      return Unexpected(
          line,
          cells_ ? Count(static_cast<int64_t>(*cells_), "cell")
                 : FieldList(0, form_.required) + " and perhaps " + FieldList(form_.required, fields),
          Count(std::ssize(cells), "cell"));
    }
    std::vector<std::optional<double>> numbers(form_.numbers);
    std::string label;
    for (size_t field = 0; field < fields; ++field) {
      const std::optional<size_t> place = cells_ ? places_[field] : field;
      if (!place || (!cells_ && field >= cells.size())) continue;
      const std::string cell = *place < cells.size() ? cells[*place] : "";
      if (field < form_.numbers) {
        TW_ASSIGN_OR_RETURN(numbers[field], NumberOf(cell, line));
      } else {
        const bool guarded = from_csv && cell.starts_with('\'') && cell.find_first_of(kFormulaMarks) == 1;
        label = cell.substr(guarded ? 1 : 0);
      }
    }
    return AtLine(line, list_.Add(numbers, label));
  }

  absl::StatusOr<TypedValue> Finish() const { return list_.Finish(); }

  std::string FieldList(size_t begin, size_t end) const {
    return absl::StrJoin(form_.fields.begin() + begin, form_.fields.begin() + end, ", ");
  }

 private:
  const RecordForm form_;
  ListBuilder list_;
  std::optional<size_t> cells_;                // Set if they have names.
  std::vector<std::optional<size_t>> places_;  // Then, by field, where it stands among them.
};

// The reader of graph files copes with every encoding and keeps the lines, but its messages offer YAML too.
absl::StatusOr<std::shared_ptr<const YamlNode>> ParseJson(std::string_view bytes) {
  absl::StatusOr<std::shared_ptr<const YamlNode>> root = graph::ParseYaml(bytes, "", "JSON");
  const std::vector<graph::Fault> faults = graph::FaultsOf(root.status());
  if (faults.empty()) return root;
  const graph::Fault& fault = faults[0];
  return Unexpected(std::max(fault.line, 1), fault.reason == "SYNTAX_ERROR" ? "JSON" : fault.expected,
                    fault.got);
}

std::string Described(const YamlNode& node) {
  switch (node.kind) {
    case YamlNode::Kind::kList: return absl::StrFormat("a list of %d", node.children.size());
    case YamlNode::Kind::kMapping: return "an object";
    case YamlNode::Kind::kScalar: return Quoted(node.text);
    case YamlNode::Kind::kNull: break;
  }
  return "nothing";
}

absl::Status ReadNested(const YamlNode& node, std::span<const int> shape, int64_t& next, TypedValue& value) {
  if (shape.empty()) {
    if (node.kind != YamlNode::Kind::kScalar) return Unexpected(node.line, "a number", Described(node));
    return SetNumber(node.text, node.line, next++, value);
  }
  if (node.kind != YamlNode::Kind::kList || std::ssize(node.children) != shape[0]) {
    return Unexpected(node.line, absl::StrFormat("a list of %d", shape[0]), Described(node));
  }
  for (const auto& child : node.children)
    TW_RETURN_IF_ERROR(ReadNested(*child, shape.subspan(1), next, value));
  return absl::OkStatus();
}

absl::Status ReadRecord(const YamlNode& node, RecordReader& reader) {
  const bool named = node.kind == YamlNode::Kind::kMapping;
  if (!named && node.kind != YamlNode::Kind::kList) {
    return Unexpected(node.line, "an object or a list with " + reader.FieldList(0, reader.form().required),
                      Described(node));
  }
  Texts names;
  Texts cells;
  for (size_t i = 0; i < node.children.size(); ++i) {
    (named && i % 2 == 0 ? names : cells).push_back(node.children[i]->text);
  }
  reader.ClearNames();
  if (named) TW_RETURN_IF_ERROR(reader.SetNames(names, node.line));
  return reader.Add(cells, node.line, /*from_csv=*/false);
}

bool NamesAnAxis(const CsvRow& row, const char* axis) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) { return SameName(cell, axis); });
}

absl::StatusOr<TypedValue> ListFromCsv(std::span<const CsvRow> rows, Kind kind) {
  RecordReader reader(kind);
  const auto header = std::ranges::find_if(rows, [&](const CsvRow& row) {
    return NamesAnAxis(row, "x") && NamesAnAxis(row, "y") &&
           (!row.comment || row.cells.size() <= reader.form().fields.size());
  });
  const auto is_data = [](const CsvRow& row) {
    return !row.comment && row.cells.size() > 1 && ParseNumber(row.cells[0]);
  };
  if (header != rows.end() && std::none_of(rows.begin(), header, is_data)) {
    TW_RETURN_IF_ERROR(reader.SetNames(header->cells, header->line));
    rows = rows.subspan(header - rows.begin() + 1);
  }
  for (const CsvRow& row : rows) {
    if (!row.comment) TW_RETURN_IF_ERROR(reader.Add(row.cells, row.line, /*from_csv=*/true));
  }
  return reader.Finish();
}

absl::StatusOr<TypedValue> NumbersFromCsv(std::vector<CsvRow> rows, const ValueSpec& declared) {
  std::erase_if(rows, [](const CsvRow& row) { return row.comment; });
  const auto has_number = [](const CsvRow& row) {
    return std::ranges::any_of(row.cells,
                               [](const std::string& cell) { return ParseNumber(cell).has_value(); });
  };
  rows.erase(rows.begin(), std::ranges::find_if(rows, has_number));  // Titles and headers.

  // With one dimension, a row and a column are both natural.
  const int64_t count = ElementCount(declared);
  const int64_t width = declared.shape.size() > 1 ? declared.shape.back() : rows.size() == 1 ? count : 1;
  const std::string purpose = " for a " + ToString(declared);
  for (const CsvRow& row : rows) {
    if (std::ssize(row.cells) == width) continue;
    return Unexpected(row.line, Count(width, "number") + " in a row" + purpose,
                      std::to_string(row.cells.size()));
  }
  if (std::ssize(rows) != count / width) {
    return absl::InvalidArgumentError(absl::StrFormat("expected %s of numbers%s, got %d",
                                                      Count(count / width, "row"), purpose, rows.size()));
  }
  TypedValue value(declared);
  int64_t next = 0;
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) TW_RETURN_IF_ERROR(SetNumber(cell, row.line, next++, value));
  }
  return value;
}

}  // namespace

absl::StatusOr<TypedValue> ValueFromJson(std::string_view bytes, const ValueSpec& declared) {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<const YamlNode> root, ParseJson(bytes));
  if (!IsList(declared.kind)) {
    TypedValue value(declared);
    int64_t next = 0;
    TW_RETURN_IF_ERROR(ReadNested(*root, declared.shape, next, value));
    return value;
  }
  if (root->kind != YamlNode::Kind::kList)
    return Unexpected(root->line, "a list of " + Name(declared.kind), Described(*root));
  RecordReader reader(declared.kind);
  for (const auto& child : root->children) TW_RETURN_IF_ERROR(ReadRecord(*child, reader));
  return reader.Finish();
}

absl::StatusOr<TypedValue> ValueFromCsv(std::string_view bytes, const ValueSpec& declared) {
  TW_ASSIGN_OR_RETURN(std::vector<CsvRow> rows, ParseCsv(bytes));
  return IsList(declared.kind) ? ListFromCsv(rows, declared.kind) : NumbersFromCsv(std::move(rows), declared);
}

}  // namespace tilewire::cli
