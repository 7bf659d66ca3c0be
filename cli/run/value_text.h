// Writes scalars, tensors and lists as JSON and CSV. docs/files.md shows the forms.
#pragma once

#include <string>
#include <string_view>

#include "core/data/typed_value.h"

namespace tilewire::cli {

// On one line, without its end.
std::string ValueAsJson(const TypedView& value);

// A whole file.
std::string ValueAsCsv(const TypedView& value);

// For a table of many frames: the names of the value's columns, and its lines, each after `prefix`.
std::string CsvColumns(const std::string& name, const ValueSpec& spec);
std::string CsvLines(const std::string& prefix, const TypedView& value);

// A cell that a spreadsheet takes for text. One that starts with any of these gets an apostrophe before it.
inline constexpr std::string_view kFormulaMarks = "=+-@";
std::string CsvText(const std::string& text);

}  // namespace tilewire::cli
