#include "passes/control/specialize_bodies.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/call_graph.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "graph/names.h"
#include "passes/analysis/value_facts.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// Nested loops are each gone through several times, so the visits to nodes are rationed.
constexpr int64_t kBaseVisits = int64_t{1} << 16;
constexpr int64_t kVisitsPerNode = 32;
constexpr int kMaxNesting = 32;
// Less than the usual, since every later pass goes through each copy again for each set of shapes.
constexpr int64_t kBaseCopies = CopyBudget::kBase / 2;
// Only values that can decide a shape are worth computing.
constexpr int64_t kMaxComputedElements = 256;

bool IsSmall(const TensorType& type) {
  return type.is_static() && IsPlainData(type.dtype) &&
         type.shape.num_elements() <= kMaxComputedElements;
}

// Adds what the graph knows already.
void Narrow(TensorType& type, const Value& value) {
  type.shape = value.shape().MergedWith(type.shape).value_or(value.shape());
}

bool TakesProvenShapes(const Node& node) {
  return node.Has(kAssignsOutputs) && node.Has(kCall | kControlFlow | kContainer);
}

FactList Common(FactList a, const FactList& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] = a[i].CommonWith(b[i]);
  return a;
}

// Follows facts through a graph and the functions below it. A loop is gone through until its facts
// stop widening, and only then once more to write them down.
class Specializer {
 public:
  Specializer(Module& module, PassContext& context, CopyBudget& copies)
      : module_(module),
        context_(context),
        calls_(module),
        visits_left_(kBaseVisits + kVisitsPerNode * module.CountNodes()),
        copies_(copies) {
    for (const auto& [name, function] : module.functions) function_names_.Claim(name);
    for (const Graph* graph : module.Graphs()) CountCallers(*graph);
  }

  absl::StatusOr<bool> Run() {
    FactList arguments;
    for (const Node* parameter : module_.main.parameters()) {
      arguments.push_back({parameter->output()->type()});
    }
    RETURN_IF_ERROR(Follow(module_.main, std::move(arguments), {.records = true}).status());
    return changed_;
  }

 private:
  struct Visit {
    // Whether the facts are final, and the graph has no other caller.
    bool records = false;
    int depth = 0;
  };

  // The facts of the results.
  absl::StatusOr<FactList> Follow(Graph& graph, FactList arguments, Visit visit) {
    visits_left_ -= graph.num_operations() + 1;
    if (visit.records) RETURN_IF_ERROR(RecordArguments(graph, arguments));
    NodeMap<FactList> facts(graph);
    const auto inputs_of = [&](const Node& node) {
      FactList inputs;
      for (const Value* input : node.inputs()) {
        const FactList& known = facts[input->node()];
        inputs.push_back(known.empty() ? ValueFacts{{input->dtype()}} : known[input->index()]);
      }
      return inputs;
    };
    for (size_t i = 0; i < arguments.size(); ++i) {
      Narrow(arguments[i].type, *graph.parameters()[i]->output());
      facts[graph.parameters()[i]] = {std::move(arguments[i])};
    }
    for (Node* node : graph.Operations()) {
      if (visit.records && changed_) UpdateShapes(*node);
      ASSIGN_OR_RETURN(facts[node], FollowNode(*node, inputs_of(*node), visit));
    }
    return inputs_of(*graph.return_node());
  }

  absl::StatusOr<FactList> FollowNode(Node& node, const FactList& inputs, Visit visit) {
    FactList outputs = InferFacts(node, inputs);
    if (CanEnter(node, visit)) {
      ASSIGN_OR_RETURN(std::optional<FactList> results, FollowBodies(node, inputs, visit));
      if (results) outputs = *std::move(results);
    }
    for (int i = 0; i < node.num_outputs(); ++i) Narrow(outputs[i].type, *node.output(i));
    if (visit.records && TakesProvenShapes(node)) RecordShapes(node, outputs);
    return outputs;
  }

  FactList InferFacts(const Node& node, const FactList& inputs) const {
    if (node.Has(kConstant)) return {{node.output()->type(), *node.output()->constant()}};
    OperandList operands;
    for (const ValueFacts& input : inputs) {
      operands.push_back(input.value.has_value() ? Operand{input.value.type(), &input.value}
                                                 : Operand{input.type});
    }
    const absl::StatusOr<TypeVector> types = InferTypes(node, operands);
    FactList outputs;
    for (const TensorType& type : types.value_or(OutputTypesOf(node))) outputs.push_back({type});
    if (!types.ok() || node.Has(kOpaque)) return outputs;

    if (IsMerge(node)) {
      outputs[0] = inputs[0];
      for (const ValueFacts& input : inputs) outputs[0] = outputs[0].CommonWith(input);
    } else if (IsSwitch(node)) {
      std::ranges::fill(outputs, inputs[0]);
    } else if (node.Has(kIdentity)) {
      outputs = inputs;
    } else if (!TryEvaluate(node, inputs, outputs)) {
      InferItemFacts(node, inputs, outputs);
    }
    return outputs;
  }

  bool TryEvaluate(const Node& node, const FactList& inputs, FactList& outputs) const {
    if (node.Has(kStateful | kFeedable | kAssignsOutputs | kCall) || outputs.empty() ||
        !std::ranges::all_of(outputs, IsSmall, &ValueFacts::type)) {
      return false;
    }
    std::vector<Tensor> tensors;
    for (const ValueFacts& input : inputs) {
      if (node.Has(kReadsOnlyShapes) && input.type.is_static()) {
        tensors.push_back(Tensor::Wrap(input.type.dtype, input.type.shape, nullptr));
      } else if (input.value.has_value() && IsSmall(input.type)) {
        tensors.push_back(input.value);
      } else {
        return false;
      }
    }
    absl::InlinedVector<const Tensor*, 4> operands;
    for (const Tensor& tensor : tensors) operands.push_back(&tensor);
    const auto values = context_.evaluator().Evaluate(module_, node, operands);
    for (size_t i = 0; values.ok() && i < outputs.size(); ++i) outputs[i].value = (*values)[i];
    return values.ok();
  }

  bool CanEnter(const Node& node, Visit visit) const {
    if (!node.Has(kCall | kControlFlow) || node.Is("_Cluster")) return false;
    const auto is_recursive = [&](const std::string& name) { return calls_.IsRecursive(name); };
    return visits_left_ > 0 && visit.depth < kMaxNesting &&
           std::ranges::none_of(BodiesOf(node), is_recursive);
  }

  // The facts of the node's outputs, or nothing if they could not be found.
  absl::StatusOr<std::optional<FactList>> FollowBodies(Node& node, const FactList& inputs,
                                                       Visit visit) {
    ++visit.depth;
    if (visit.records && !CopySharedBodies(node)) return std::nullopt;
    std::vector<Graph*> bodies;
    for (const std::string& name : BodiesOf(node))
      bodies.push_back(&module_.functions.at(name).body);
    const FactList arguments(inputs.end() - std::ssize(ArgumentsOf(node)), inputs.end());
    if (IsLoop(node)) return FollowLoop(*bodies[0], *bodies[1], arguments, visit);

    std::optional<FactList> common;
    for (Graph* body : bodies) {
      ASSIGN_OR_RETURN(FactList results, Follow(*body, arguments, visit));
      common = common ? Common(std::move(results), *common) : std::move(results);
    }
    return common;
  }

  absl::StatusOr<std::optional<FactList>> FollowLoop(Graph& cond, Graph& body, FactList variables,
                                                     Visit visit) {
    while (true) {
      if (visits_left_ <= 0) return std::nullopt;
      ASSIGN_OR_RETURN(const FactList next, Follow(body, variables, {.depth = visit.depth}));
      FactList wider = Common(variables, next);
      if (wider == variables) break;
      variables = std::move(wider);
    }
    if (visit.records) {
      RETURN_IF_ERROR(Follow(cond, variables, visit).status());
      RETURN_IF_ERROR(Follow(body, variables, visit).status());
    }
    return variables;
  }

  void CountCallers(const Graph& graph) {
    for (const Node& node : graph) {
      ForEachCallee(node, [&](const std::string& name) { ++callers_[name]; });
    }
  }

  // Returns whether the node now has its bodies to itself.
  bool CopySharedBodies(Node& node) {
    std::vector<std::string> names = BodiesOf(node);
    const auto is_own = [&](const std::string& name) { return callers_[name] == 1; };
    if (copies_.is_spent()) return std::ranges::all_of(names, is_own);
    for (std::string& name : names) {
      if (is_own(name)) continue;
      --callers_[name];
      const Function& shared = module_.functions.at(name);
      name = function_names_.Claim(name);
      CountCallers((module_.functions[name] = copies_.Copy(shared)).body);
      callers_[name] = 1;
      changed_ = true;
    }
    SetBodies(node, names);
    return true;
  }

  absl::Status RecordArguments(Graph& graph, const FactList& arguments) {
    Node* first = &*std::next(graph.begin(), std::ssize(arguments));
    for (size_t i = 0; i < arguments.size(); ++i) {
      Value* parameter = graph.parameters()[i]->output();
      TensorType type = {parameter->dtype(), arguments[i].type.shape};
      Narrow(type, *parameter);
      changed_ |= type != parameter->type();
      parameter->set_type(type);
      if (!arguments[i].value.has_value() || parameter->uses().empty()) continue;
      ASSIGN_OR_RETURN(Node * constant,
                       InsertStandIn(*module_.ops, graph, *parameter->node(), "Const", {},
                                     {{"value", arguments[i].value}}, first));
      parameter->ReplaceAllUsesWith(constant->output());
      context_.Count("arguments made constant");
      changed_ = true;
    }
    return absl::OkStatus();
  }

  void RecordShapes(Node& node, const FactList& outputs) {
    Attr::List shapes;
    bool is_news = false;
    for (int i = 0; i < node.num_outputs(); ++i) {
      shapes.emplace_back(outputs[i].type.shape);
      is_news |= outputs[i].type.shape != node.output(i)->shape();
    }
    const Attr* recorded = node.attrs().Find(kProvenShapesAttr);
    if (!is_news || (recorded != nullptr && *recorded == Attr(shapes))) return;
    node.mutable_attrs().Set(kProvenShapesAttr, std::move(shapes));
    UpdateShapes(node);
    context_.Count("shapes proved");
    changed_ = true;
  }

  Module& module_;
  PassContext& context_;
  const CallGraph calls_;
  int64_t visits_left_;
  CopyBudget& copies_;
  NameUniquer function_names_;
  absl::flat_hash_map<std::string, int> callers_;
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<bool> SpecializeBodies::operator()(Module& module, PassContext& context) {
  if (std::none_of(module.main.begin(), module.main.end(), TakesProvenShapes)) return false;
  if (!copies_) copies_.emplace(module, kBaseCopies);
  return Specializer(module, context, *copies_).Run();
}

}  // namespace planish
