#include "graph/yaml_tree.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/limits.h"
#include "core/base/names.h"
#include "core/base/status_macros.h"
#include "graph/fault_list.h"
#include "graph/yaml_text.h"
#include "yaml-cpp/eventhandler.h"
#include "yaml-cpp/exceptions.h"
#include "yaml-cpp/parser.h"

namespace tilewire::graph {
namespace {

using Kind = YamlNode::Kind;

constexpr char kSyntaxFix[] = "check the brackets, commas, quotes and indentation here and just above";

// Thrown through yaml-cpp's parser, which offers no other way to stop.
struct Refusal {
  absl::Status status;
};

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(size_t text_bytes, const std::string& file, std::string_view kind)
      : expanded_bytes_(text_bytes), file_(file), kind_(kind) {}

  std::shared_ptr<const YamlNode> root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray ',' the parser reports empty documents for ever.
    if (mark.pos == std::exchange(document_start_, mark.pos)) {
      throw Refusal{SyntaxError(file_, mark.line + 1, "a stray character", kSyntaxFix)};
    }
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Open({Kind::kNull}, mark, anchor);
    Close();
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Open({.kind = Kind::kScalar, .plain = tag == "?", .text = value}, mark, anchor);
    Close();
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open({Kind::kList}, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open({Kind::kMapping}, mark, anchor);
  }
  void OnMapEnd() override { Close(); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int line = mark.line + 1;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw Refusal{SyntaxError(file_, line, "an alias inside its own anchor", "move it outside")};
    }
    expanded_bytes_ += found->second.bytes;
    if (expanded_bytes_ > kMaxGraphTextBytes) throw Refusal{PastLimit(Limit::kTextBytes, file_, line, kind_)};
    CheckNesting(found->second, line);
    Attach(found->second);
  }

 private:
  struct Subtree {
    std::shared_ptr<YamlNode> node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    size_t bytes = 0;  // Of the least text that spells it without aliases.
    int levels = 0;
  };

  void CheckNesting(const Subtree& subtree, int line) const {
    if (open_.size() + subtree.levels > kMaxGraphNesting)
      throw Refusal{PastLimit(Limit::kNesting, file_, line, kind_)};
  }

  void Open(YamlNode node, const YAML::Mark& mark, YAML::anchor_t anchor) {
    node.line = mark.line + 1;
    if (open_.empty() && node.kind != Kind::kNull && root_->kind != Kind::kNull) {
      throw Refusal{SyntaxError(file_, node.line, "a second document", "keep one in each file")};
    }
    const size_t bytes = node.text.size() + 1;
    const int levels = node.kind == Kind::kList || node.kind == Kind::kMapping ? 1 : 0;
    Subtree subtree = {std::make_shared<YamlNode>(std::move(node)), anchor, bytes, levels};
    CheckNesting(subtree, subtree.node->line);
    open_.push_back(std::move(subtree));
  }

  void Close() {
    const Subtree done = std::move(open_.back());
    open_.pop_back();
    if (done.anchor != YAML::NullAnchor) anchors_[done.anchor] = done;
    Attach(done);
  }

  void Attach(const Subtree& child) {
    if (open_.empty()) {
      if (child.node->kind != Kind::kNull) root_ = child.node;
      return;
    }
    Subtree& parent = open_.back();
    parent.node->children.push_back(child.node);
    parent.bytes += child.bytes;
    parent.levels = std::max(parent.levels, child.levels + 1);
  }

  size_t expanded_bytes_;
  const std::string& file_;
  const std::string_view kind_;
  int document_start_ = -1;
  std::vector<Subtree> open_;  // Outermost first.
  std::map<YAML::anchor_t, Subtree> anchors_;
  std::shared_ptr<const YamlNode> root_ = std::make_shared<YamlNode>();
};

}  // namespace

absl::StatusOr<std::shared_ptr<const YamlNode>> ParseYaml(std::string_view bytes, const std::string& file,
                                                          std::string_view kind) {
  TW_ASSIGN_OR_RETURN(const std::string text, PrepareYamlText(bytes, file, kind));
  TreeBuilder builder(text.size(), file, kind);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const YAML::Exception& error) {
    const std::string got = absl::StrCat(Quoted(error.msg), " at column ", error.mark.column + 1);
    return SyntaxError(file, error.mark.line + 1, got, kSyntaxFix);
  }
  return builder.root();
}

}  // namespace tilewire::graph
