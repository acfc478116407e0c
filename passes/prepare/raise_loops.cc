#include "passes/prepare/raise_loops.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "graph/call_graph.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "passes/prepare/loop_frames.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

using NodeSet = absl::flat_hash_set<const Node*>;

// The While's variables: the frame's own, then the tensors that only enter it.
class LoopVariables {
 public:
  explicit LoopVariables(const LoopFrame& frame)
      : switches_(frame.switches.begin(), frame.switches.end()) {
    NodeSet starts_variable;
    for (Node* header : frame.headers) {
      Add(*header, *EnterOf(*header));
      starts_variable.insert(EnterOf(*header));
    }
    for (Node* enter : frame.enters) {
      if (!starts_variable.contains(enter) || enter->output()->uses().size() > 1)
        Add(*enter, *enter);
    }
  }

  // What stands for each variable inside the frame, and its first value outside.
  const ValueList& inner() const { return inner_; }
  const ValueList& initial() const { return initial_; }

  // Negative if the value is not a variable.
  int IndexOf(const Value* value) const {
    const auto found = indices_.find(value);
    return found != indices_.end() ? found->second : -1;
  }
  bool IsLoopSwitch(const Node* node) const { return switches_.contains(node); }

 private:
  void Add(const Node& node, const Node& enter) {
    indices_[node.output()] = static_cast<int>(inner_.size());
    inner_.push_back(node.output());
    initial_.push_back(enter.input(0));
  }

  const NodeSet switches_;
  ValueList inner_;
  ValueList initial_;
  absl::flat_hash_map<const Value*, int> indices_;
};

// Copies what some values and nodes of a frame need into a function of the loop's variables.
class PartCopier {
 public:
  // For the body, `cond` is the copier that made the condition.
  PartCopier(const LoopVariables& variables, const CallGraph& calls, const PartCopier* cond)
      : variables_(variables), calls_(calls), cond_(cond) {}

  absl::StatusOr<Graph> Run(const ValueList& results, const NodeList& control_results) {
    for (const Value* variable : variables_.inner()) {
      graph_.AddParameter(variable->node()->name(), {variable->dtype()});
    }
    ASSIGN_OR_RETURN(const std::vector<const Node*> needed, Collect(results, control_results));
    for (const Node* node : needed) copies_[node] = graph_.Insert(node->spec(), {});
    for (const Node* node : needed) {
      for (Value* input : node->inputs()) copies_[node]->AddInput(ImageOf(input));
      AwaitImages(*copies_[node], node->control_inputs());
    }
    for (Value* result : results) graph_.AddResult(result->node()->name(), ImageOf(result));
    AwaitImages(*graph_.return_node(), control_results);
    RETURN_IF_ERROR(graph_.SortTopologically());
    UpdateShapes(graph_);
    return std::move(graph_);
  }

 private:
  // In the order in which they were made, which keeps effects as the model's author wrote them.
  absl::StatusOr<std::vector<const Node*>> Collect(const ValueList& results,
                                                   const NodeList& control_results) {
    std::vector<const Node*> needed;
    RETURN_IF_ERROR(Need(results, control_results, needed));
    for (size_t i = 0; i < needed.size(); ++i) {
      RETURN_IF_ERROR(Need(needed[i]->inputs(), needed[i]->control_inputs(), needed));
    }
    std::ranges::sort(needed, {}, &Node::id);
    return needed;
  }

  absl::Status Need(absl::Span<Value* const> values, const NodeList& awaited,
                    std::vector<const Node*>& needed) {
    const auto need = [&](const Node* node) {
      if (copies_.try_emplace(node).second) needed.push_back(node);
    };
    for (Value* read : values) {
      const Value* value = BehindLoopSwitches(read);
      const Node* source = value->node();
      if (variables_.IndexOf(value) >= 0) continue;
      if (IsStructure(*source)) {
        return Unimplemented("it reads ", source->Describe(), " in a way that a While can't");
      }
      if (IsInCondition(source) && calls_.HasEffects(*source)) {
        return Unimplemented("both its condition and its body read ", source->Describe());
      }
      need(source);
    }
    for (const Node* source : awaited) {
      if (!IsStructure(*source) && !IsInCondition(source)) need(source);
    }
    return absl::OkStatus();
  }

  // Such a node has done its work before the function starts.
  bool IsStructure(const Node& node) const {
    return IsFrameControl(node) || IsLoopHeader(node) || variables_.IsLoopSwitch(&node);
  }
  bool IsInCondition(const Node* node) const {
    return cond_ != nullptr && cond_->copies_.contains(node);
  }

  // The body runs only if they are true.
  Value* BehindLoopSwitches(Value* value) const {
    while (cond_ != nullptr && variables_.IsLoopSwitch(value->node()) && value->index() == 1) {
      value = value->node()->input(0);
    }
    return value;
  }

  Value* ImageOf(Value* read) const {
    const Value* value = BehindLoopSwitches(read);
    const int index = variables_.IndexOf(value);
    if (index >= 0) return graph_.parameters()[index]->output();
    return copies_.at(value->node())->output(value->index());
  }

  void AwaitImages(Node& copy, const NodeList& sources) const {
    for (const Node* source : sources) {
      if (copies_.contains(source)) copy.AddControlInput(copies_.at(source));
    }
  }

  const LoopVariables& variables_;
  const CallGraph& calls_;
  const PartCopier* cond_;
  Graph graph_;
  absl::flat_hash_map<const Node*, Node*> copies_;
};

void AppendControlInputs(absl::Span<Node* const> nodes, NodeList& list) {
  for (const Node* node : nodes) {
    for (Node* source : node->control_inputs()) list.push_back(source);
  }
}

class Raiser {
 public:
  explicit Raiser(Module& module) : module_(module), calls_(module) {
    for (const auto& [name, function] : module.functions) function_names_.Claim(name);
  }

  // The frame's nodes are left dead, and the While may be out of order.
  absl::Status Raise(Graph& graph, const LoopFrame& frame) {
    const LoopVariables variables(frame);
    ASSIGN_OR_RETURN(AttrMap functions, AddFunctions(frame, variables));
    ASSIGN_OR_RETURN(Node * loop, InsertStandIn(*module_.ops, graph, *frame.loop_cond, "While",
                                                variables.initial(), std::move(functions)));
    NodeList control_deps;
    AppendControlInputs(frame.enters, control_deps);
    loop->AddControlInputs(control_deps);
    for (Node* exit : frame.exits) {
      ASSIGN_OR_RETURN(const int index, VariableOf(*exit, variables));
      ASSIGN_OR_RETURN(Node * identity, InsertStandIn(*module_.ops, graph, *exit, "Identity",
                                                      {loop->output(index)}));
      exit->ReplaceAllUsesWith(identity);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<AttrMap> AddFunctions(const LoopFrame& frame, const LoopVariables& variables) {
    NodeList before_test = frame.loop_cond->control_inputs();
    for (const auto* nodes : {&frame.headers, &frame.switches, &frame.exits}) {
      AppendControlInputs(*nodes, before_test);
    }
    PartCopier cond_copier(variables, calls_, nullptr);
    ASSIGN_OR_RETURN(Graph cond, cond_copier.Run({frame.loop_cond->input(0)}, before_test));

    ValueList next_values = variables.inner();
    NodeList before_next;
    for (size_t i = 0; i < frame.headers.size(); ++i) {
      Node* next = NextIterationOf(*frame.headers[i]);
      next_values[i] = next->input(0);
      AppendControlInputs({next}, before_next);
    }
    ASSIGN_OR_RETURN(Graph body,
                     PartCopier(variables, calls_, &cond_copier).Run(next_values, before_next));
    return AttrMap{{"cond", AddFunction(frame, "_cond", std::move(cond))},
                   {"body", AddFunction(frame, "_body", std::move(body))}};
  }

  FunctionRef AddFunction(const LoopFrame& frame, absl::string_view suffix, Graph body) {
    std::string name = absl::StrCat(absl::StripSuffix(frame.name, "/while_context"), suffix);
    std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    name = function_names_.Claim(name);
    module_.functions[name].body = std::move(body);
    return {name};
  }

  static absl::StatusOr<int> VariableOf(const Node& exit, const LoopVariables& variables) {
    const Value* side = BehindIdentities(exit.input(0));
    if (variables.IsLoopSwitch(side->node()) && side->index() == 0) {
      const int index = variables.IndexOf(BehindIdentities(side->node()->input(0)));
      if (index >= 0) return index;
    }
    return Unimplemented(exit.Describe(), " does not read a loop variable through its Switch");
  }

  Module& module_;
  const CallGraph calls_;
  NameUniquer function_names_;
};

}  // namespace

absl::StatusOr<bool> RaiseLoops(Module& module, PassContext& context) {
  Raiser raiser(module);
  return RewriteEachGraph(module, [&](Graph& graph) -> absl::StatusOr<bool> {
    if (std::none_of(graph.begin(), graph.end(), IsFrameControl)) return false;
    ASSIGN_OR_RETURN(const std::vector<LoopFrame> frames, FindLoopFrames(graph));
    for (const LoopFrame& frame : frames) {
      RETURN_IF_ERROR(WithContext(raiser.Raise(graph, frame), "loop '", frame.name, "'"));
      context.Count("loops raised");
    }
    graph.EraseUnreachable();
    RETURN_IF_ERROR(graph.SortTopologically());
    UpdateShapes(graph);
    return true;
  });
}

}  // namespace planish
