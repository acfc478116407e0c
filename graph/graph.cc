#include "graph/graph.h"

#include <algorithm>
#include <utility>

#include "core/cancellation.h"
#include "core/status.h"

namespace planish {
namespace {

const OpDef* NewBoundaryOp(const char* name, Traits traits) {
  auto* op = new OpDef;
  op->signature.name = name;
  op->traits = traits;
  return op;
}

const OpDef& ParameterOp() {
  static const OpDef* const op = NewBoundaryOp("_Arg", kFeedable);
  return *op;
}

const OpDef& ReturnOp() {
  static const OpDef* const op = NewBoundaryOp("_Return", kStateful);
  return *op;
}

}  // namespace

Graph::Graph() { return_ = Emplace(nodes_.end(), {.op = Borrow(ReturnOp()), .name = "return"}); }

Graph Graph::Clone() const {
  Graph clone;
  NodeMap<Node*> copies(*this);
  for (const Node& node : nodes_) {
    copies[&node] = &node == return_ ? clone.return_ : clone.Insert(node.spec(), {});
  }
  for (const Node& node : nodes_) {
    for (const Value* input : node.inputs()) {
      copies[&node]->AddInput(copies[input->node()]->output(input->index()));
    }
    for (const Node* source : node.control_inputs()) copies[&node]->AddControlInput(copies[source]);
  }
  for (const Node* parameter : parameters_) clone.parameters_.push_back(copies[parameter]);
  clone.result_names_ = result_names_;
  return clone;
}

std::vector<Node*> Graph::Operations() const {
  std::vector<Node*> operations;
  operations.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    if (!IsBoundary(node)) operations.push_back(&*node.position_);
  }
  return operations;
}

Node* Graph::Insert(NodeSpec spec, absl::Span<Value* const> inputs, Node* position) {
  Node* node = Emplace((position != nullptr ? position : return_)->position_, std::move(spec));
  ++op_counts_[&node->op()];
  for (Value* input : inputs) node->AddInput(input);
  return node;
}

Node* Graph::Emplace(NodeStore::iterator position, NodeSpec spec) {
  // Importing, copying and inlining all come through here.
  constexpr int kNodesBetweenPolls = 1024;
  if ((id_limit() + 1) % kNodesBetweenPolls == 0) Poll();
  const auto node = nodes_.emplace(position, id_limit(), std::move(spec), maybe_unused_.get());
  maybe_unused_->push_back(node->id());
  node->position_ = node;
  return by_id_.emplace_back(&*node);
}

void Graph::Erase(Node* node) {
  node->DropAllInputs();
  Forget(node);
}

void Graph::Forget(Node* node) {
  const auto count = op_counts_.find(&node->op());
  if (--count->second == 0) op_counts_.erase(count);
  by_id_[node->id()] = nullptr;
  nodes_.erase(node->position_);
}

bool Graph::HasOp(absl::FunctionRef<bool(const OpDef&)> matches) const {
  return std::ranges::any_of(op_counts_, [&](const auto& entry) { return matches(*entry.first); });
}

void Graph::EraseIf(absl::FunctionRef<bool(const Node&)> doomed) {
  std::vector<Node*> nodes;
  for (Node& node : nodes_) {
    if (!IsBoundary(node) && doomed(node)) nodes.push_back(&node);
  }
  for (Node* node : nodes) node->DropAllInputs();
  for (Node* node : nodes) Forget(node);
}

int Graph::EraseUnreachable() {
  const int before = num_operations();
  if (HasOp(MakesBackEdges)) EraseUnreachableCycles();
  while (!maybe_unused_->empty()) {
    Node* node = by_id_[maybe_unused_->back()];
    maybe_unused_->pop_back();
    if (node != nullptr && !node->is_used() && !IsBoundary(*node)) Erase(node);
  }
  return before - num_operations();
}

void Graph::EraseUnreachableCycles() {
  NodeMap<bool> reached(*this);
  reached[return_] = true;
  // Backwards through the order, which suits the caches. Only a back edge leads to a node that has
  // been passed, and then a search takes over.
  NodeMap<bool> is_passed(*this);
  std::vector<const Node*> pending;
  for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
    is_passed[&*node] = true;
    if (reached[&*node]) pending.push_back(&*node);
    while (!pending.empty()) {
      const Node* user = pending.back();
      pending.pop_back();
      user->ForEachPredecessor([&](const Node* source) {
        if (!std::exchange(reached[source], true) && is_passed[source]) pending.push_back(source);
      });
    }
  }
  EraseIf([&](const Node& node) { return !reached[&node]; });
}

absl::Status Graph::SortTopologically() {
  // A depth-first search that places each node as soon as its inputs have been placed.
  enum class State { kNew, kOpen, kPlaced };
  NodeMap<State> states(*this, State::kNew);
  std::vector<Node*> pending = Operations();
  pending.insert(pending.begin(), parameters_.begin(), parameters_.end());
  std::ranges::reverse(pending);
  while (!pending.empty()) {
    Node* node = pending.back();
    if (states[node] != State::kNew) {
      if (states[node] == State::kOpen) MoveToEnd(node);
      states[node] = State::kPlaced;
      pending.pop_back();
      continue;
    }
    states[node] = State::kOpen;
    const size_t first_pushed = pending.size();
    bool closes_cycle = false;
    node->ForEachPredecessor([&](Node* source) {
      if (states[source] == State::kPlaced || IsBackEdgeSource(*source)) return;
      closes_cycle |= states[source] == State::kOpen;
      pending.push_back(source);
    });
    if (closes_cycle) return InvalidArgument(node->Describe(), " is part of a cycle");
    std::reverse(pending.begin() + first_pushed, pending.end());
  }
  return absl::OkStatus();
}

Value* Graph::AddParameter(std::string name, TensorType type) {
  Node* position =
      parameters_.empty() ? &nodes_.front() : &*std::next(parameters_.back()->position_);
  NodeSpec spec{
      .op = Borrow(ParameterOp()), .name = std::move(name), .output_types = {std::move(type)}};
  return parameters_.emplace_back(Insert(std::move(spec), {}, position))->output();
}

void Graph::EraseParameters() {
  for (Node* parameter : parameters_) Erase(parameter);
  parameters_.clear();
}

void Graph::KeepParameters(const std::vector<bool>& is_kept) {
  const std::vector<Node*> all = std::exchange(parameters_, {});
  for (size_t i = 0; i < all.size(); ++i)
    is_kept[i] ? parameters_.push_back(all[i]) : Erase(all[i]);
}

bool Graph::IsBoundary(const Node& node) const {
  return &node == return_ || &node.op() == &ParameterOp();
}

void Graph::AddResult(std::string name, Value* value) {
  result_names_.push_back(std::move(name));
  return_->AddInput(value);
}

void Graph::KeepResults(const std::vector<bool>& is_kept) {
  const ValueList values(results().begin(), results().end());
  std::vector<std::string> names = std::exchange(result_names_, {});
  return_->Clear(return_->inputs_);
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_kept[i]) AddResult(std::move(names[i]), values[i]);
  }
}

bool Graph::IsControlResult(const Node& node) const {
  return std::ranges::any_of(node.control_uses(),
                             [&](const Use& use) { return use.user == return_; });
}

void Graph::ClearResults() {
  return_->DropAllInputs();
  result_names_.clear();
}

}  // namespace planish
