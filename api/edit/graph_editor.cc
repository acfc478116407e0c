#include "api/edit/graph_editor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "api/edit/emitter.h"
#include "core/status.h"
#include "core/suggest.h"
#include "graph/builder.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "passes/rewrite/edits.h"

namespace planish::edit {
namespace {

absl::Status CheckOperands(const Node& node) { return InferTypes(node, OperandsOf(node)).status(); }

NodeMap<bool> FindLiveNodes(const Graph& graph, absl::Span<Node* const> kept) {
  NodeMap<bool> is_live(graph);
  std::vector<const Node*> pending(kept.begin(), kept.end());
  pending.push_back(graph.return_node());
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (std::exchange(is_live[node], true)) continue;
    node->ForEachPredecessor([&](const Node* source) { pending.push_back(source); });
  }
  return is_live;
}

// TensorFlow's rule.
bool IsValidName(absl::string_view name) {
  const auto may_start = [](char c) { return absl::ascii_isalnum(c) || c == '.'; };
  const auto may_follow = [&](char c) { return may_start(c) || c == '_' || c == '/' || c == '-'; };
  return may_start(name[0]) && std::ranges::all_of(name, may_follow);
}

}  // namespace

// The nodes of one edit. They leave the graph again unless they are kept.
class GraphEditor::Addition final : public Emitter {
 public:
  // The nodes are named after `original`, if there is one, and stand for it in messages.
  Addition(GraphEditor& editor, Node* original)
      : Emitter(editor.ops_), editor_(editor), original_(original) {}
  Addition(const Addition&) = delete;
  Addition& operator=(const Addition&) = delete;
  ~Addition() override {
    for (; !added_.empty(); added_.pop_back()) editor_.Remove(*added_.back());
  }

  bool IsNew(const Value& value) const { return !added_.empty() && added_.back() == value.node(); }

  // A node is made again for its name, which is its origin too.
  absl::StatusOr<Value*> Name(Value* value, const std::string& name) {
    if (!IsNew(*value)) {
      ASSIGN_OR_RETURN(NodeSpec identity,
                       MakeNodeSpec(*editor_.ops_.Find("Identity"), name, {}, {value->dtype()}));
      return added_.emplace_back(editor_.Insert(std::move(identity), {value}))->output();
    }
    Node& unnamed = *added_.back();
    NodeSpec spec = unnamed.spec();
    spec.name = name;
    spec.origins.clear();
    const ValueList inputs(unnamed.inputs().begin(), unnamed.inputs().end());
    const int port = value->index();
    editor_.Remove(unnamed);
    added_.pop_back();
    return added_.emplace_back(editor_.Insert(std::move(spec), inputs))->output(port);
  }

  void Keep() {
    editor_.NoteChange();
    if (HasLoopFrames(editor_.graph_)) PlaceConstantsInFrame();
    added_.clear();
  }

 private:
  absl::StatusOr<Value*> Resolve(const ValueRef& value) override {
    ASSIGN_OR_RETURN(Value * resolved, value.GetIn(editor_.graph_));
    if (first_leaf_ == nullptr) first_leaf_ = resolved->node();
    return resolved;
  }

  Node* Insert(NodeSpec spec, absl::Span<Value* const> inputs) override {
    const std::string& op = spec.op->name();
    spec.name = editor_.FreeName(original_ != nullptr ? original_->name() + "/" + op : op);
    // State is found by its node's origin.
    if (original_ != nullptr && !spec.op->Has(kStateful))
      spec.origins = {original_->origins().front()};
    return added_.emplace_back(editor_.Insert(std::move(spec), inputs));
  }

  // A node without inputs would be outside the TensorFlow 1 loop that the others are in.
  void PlaceConstantsInFrame() {
    Node* anchor = first_leaf_;
    if (anchor == nullptr && original_ != nullptr && original_->num_inputs() > 0)
      anchor = IsEnter(*original_) ? original_ : original_->input(0)->node();
    for (Node* node : added_) {
      if (anchor != nullptr && node->Has(kConstant)) node->AddControlInput(anchor);
    }
  }

  GraphEditor& editor_;
  Node* const original_;
  NodeList added_;
  Node* first_leaf_ = nullptr;
};

GraphEditor::GraphEditor(const OpRegistry& ops, Graph& graph, Scope& scope)
    : ops_(ops), graph_(graph), scope_(scope) {
  for (Node& node : graph) {
    if (&node != graph.return_node()) by_name_.emplace(node.name(), &node);
  }
}

absl::StatusOr<Node*> GraphEditor::FindNode(absl::string_view name) const {
  if (const auto entry = by_name_.find(name); entry != by_name_.end()) return entry->second;
  std::vector<absl::string_view> names;
  for (const Node* node : graph_.Operations()) names.push_back(node->name());
  return NotFound("the graph has no node '", name, "'", SuggestNames(name, names));
}

absl::StatusOr<Value*> GraphEditor::FindValue(absl::string_view name) const {
  // Between passes, a parameter has the name of the tensor that is fed.
  const TensorName tensor = by_name_.contains(name) ? TensorName{name} : TensorName::Parse(name);
  const std::string with_port = absl::StrCat(name, ":0");
  ASSIGN_OR_RETURN(const Node* node,
                   FindNode(by_name_.contains(with_port) ? with_port : tensor.node));
  if (tensor.port < node->num_outputs()) return node->output(tensor.port);
  return NotFound(node->Describe(), " has no output ", tensor.port);
}

absl::StatusOr<Value*> GraphEditor::Add(const Expr& expr, const std::string& name) {
  if (!name.empty() && !IsValidName(name)) return InvalidArgument("'", name, "' can't name a node");
  if (by_name_.contains(name) && !name.empty())
    return InvalidArgument("the graph has a node '", name, "' already");
  Addition addition(*this, nullptr);
  reserved_name_ = name;
  ASSIGN_OR_RETURN(Value * value, addition.Emit(expr));
  if (!name.empty()) {
    ASSIGN_OR_RETURN(value, addition.Name(value, name));
  }
  addition.Keep();
  return value;
}

absl::StatusOr<Value*> GraphEditor::Redirect(Value& old, const std::vector<Use>& uses,
                                             const Expr& expr, bool keeps_shape) {
  Addition addition(*this, old.node());
  ASSIGN_OR_RETURN(Value * value, addition.Emit(expr, old.dtype()));
  const bool fits = value->shape().IsCompatibleWith(old.shape());
  if (keeps_shape) RETURN_IF_ERROR(CheckKeepsShape(*value, old));
  if (addition.IsNew(*value)) value->node()->AddControlInputs(old.node()->control_inputs());
  addition.Keep();
  for (const Use& use : uses) use.user->SetInput(use.index, value);
  // Later edits are checked against the new shapes. A cycle is for Settle to report.
  if (!fits && graph_.SortTopologically().ok()) UpdateShapes(graph_);
  return value;
}

absl::Status GraphEditor::Erase(Node& node) {
  if (graph_.IsBoundary(node)) return InvalidArgument("it is an input of the graph");
  for (const Value* output : node.outputs()) {
    if (output->uses().empty()) continue;
    const Node& user = *output->uses().front().user;
    if (graph_.IsBoundary(user)) return InvalidArgument("it is an output of the graph");
    return InvalidArgument(user.Describe(), " reads it");
  }
  ASSIGN_OR_RETURN(NodeSpec spec, MakeNodeSpec(*ops_.Find("NoOp"), node.name(), {}, {}));
  NoteChange();
  if (node.is_used()) {
    Node* wait = Insert(std::move(spec), {});
    wait->AddControlInputs(PredecessorsOf(node));
    node.ReplaceControlUsesWith(wait);
  }
  scope_.NoteErased(&graph_, node.id());
  Remove(node);
  return absl::OkStatus();
}

absl::Status GraphEditor::Settle(absl::Span<Node* const> kept) {
  if (!has_changed_) return absl::OkStatus();
  RETURN_IF_ERROR(graph_.SortTopologically());
  UpdateShapes(graph_);
  const NodeMap<bool> is_live = FindLiveNodes(graph_, kept);
  for (const Node& node : graph_) {
    if (is_live[&node] && !misfits_.contains(node.id()))
      RETURN_IF_ERROR(WithContext(CheckOperands(node), node.Describe()));
  }
  return absl::OkStatus();
}

std::string GraphEditor::FreeName(const std::string& wanted) {
  std::string name = wanted;
  while (by_name_.contains(name) || name == reserved_name_)
    name = absl::StrCat(wanted, "_", ++last_suffix_);
  return name;
}

void GraphEditor::NoteChange() {
  if (std::exchange(has_changed_, true)) return;
  for (const Node& node : graph_) {
    if (!CheckOperands(node).ok()) misfits_.insert(node.id());
  }
}

Node* GraphEditor::Insert(NodeSpec spec, absl::Span<Value* const> inputs) {
  Node* node = graph_.Insert(std::move(spec), inputs);
  UpdateShapes(*node);
  return by_name_[node->name()] = node;
}

void GraphEditor::Remove(Node& node) {
  const auto entry = by_name_.find(node.name());
  if (entry != by_name_.end() && entry->second == &node) by_name_.erase(entry);
  graph_.Erase(&node);
}

}  // namespace planish::edit
