// A graph as its author wrote it, before any check: the plain twin of tilewire.v1.Graph, with line numbers.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tilewire::graph {

inline constexpr size_t kMaxNameBytes = 256;

// The line of each key of a mapping in a graph file.
using KeyLines = std::map<std::string, int, std::less<>>;

// A parameter's value. Text stays text until the verifier knows the parameter's type, so `y` is a channel and
// "10" is a number.
struct Literal {
  std::variant<std::monostate, bool, double, std::string, std::vector<Literal>> value;
  int line = 0;  // From 1; 0 when the graph came from no file. Likewise below.
};

struct Input {
  std::string name;
  std::string type;  // Empty means "image".
  std::string format;
  std::optional<int64_t> width;
  std::optional<int64_t> height;
  bool constant = false;
  std::vector<int64_t> shape;       // Of a tensor.
  std::optional<int64_t> capacity;  // Of a list.
  std::optional<int64_t> levels;    // Of a pyramid, like the next.
  std::string scale;
  std::string color_matrix;  // Of a YUV image, like the next.
  std::string color_range;
  int line = 0;
  KeyLines key_lines;
};

struct Node {
  std::string op;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;  // "_" leaves one unconnected.
  std::map<std::string, Literal> params;
  std::string name;  // Empty means its first connected output's.
  std::string target;
  std::string worker;
  std::string border;  // Empty means the graph's.
  std::optional<int64_t> border_value;
  std::vector<std::string> tunable;
  int line = 0;
  KeyLines key_lines;
};

struct Graph {
  std::string name;
  std::string border;  // Empty means "replicate".
  int64_t border_value = 0;
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
  KeyLines key_lines;
  std::vector<int> output_lines;
};

}  // namespace tilewire::graph
