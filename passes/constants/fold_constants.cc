#include "passes/constants/fold_constants.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "graph/inference.h"
#include "passes/analysis/dependences.h"
#include "passes/constants/bounded_evaluator.h"
#include "passes/constants/stored_weights.h"
#include "passes/rewrite/edits.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// A constant with more control inputs than this is itself waited for, in place of them all.
// Otherwise their lists would grow along a chain, at quadratic cost.
constexpr size_t kMaxInheritedControlDeps = 8;

// About as many floats as weigh what the nodes that spell a Fill do.
constexpr int64_t kElementsWorthANode = 64;

int64_t GrowthBudget(const Module& module, const OptimizerOptions& options) {
  if (options.max_folded_growth_in_bytes > 0) return options.max_folded_growth_in_bytes;
  // The second term lets eight-bit weights become float32.
  return 4 * std::min(options.fold_cap(), kMaxTensorBytes) + 3 * module.ConstantBytes();
}

// The bytes of the constants that nothing but this node reads.
int64_t BytesFreedWith(const Node& node) {
  int64_t bytes = 0;
  for (const Value* input : node.inputs()) {
    if (input->constant() != nullptr && HasOneUse(input)) bytes += input->constant()->footprint();
  }
  return bytes;
}

// A node that only others wait for still needs a constant to stand for it.
bool IsWanted(const Node& node, int port) {
  const auto is_read = [](const Value* value) { return !value->uses().empty(); };
  return is_read(node.output(port)) || (port == 0 && std::ranges::none_of(node.outputs(), is_read));
}

bool IsViewOfConstant(const Node& node, int port) {
  return node.Has(kView) && node.input(port)->constant() != nullptr;
}

// The shape rule has already made the only check that such a view has.
bool IsStaticView(const Node& node) {
  const auto is_static = [](const Value* value) { return value->type().is_static(); };
  return node.Has(kView) && !node.Has(kStateful) && HasStaticOperands(node, OperandsOf(node)) &&
         std::ranges::all_of(node.outputs(), is_static);
}

bool ConvertsLargeConstant(const Node& node) {
  return (node.Is("Cast") || node.Is("Dequantize")) && IsLargeConstant(node.input(0)) &&
         IsFloat(node.output()->dtype());
}

int64_t CountReads(const Node& node) {
  int64_t reads = 0;
  for (const Value* output : node.outputs()) reads += std::ssize(output->uses());
  return reads;
}

// One sweep over one graph. Each node that fits becomes a Const as soon as it is reached, so that
// shape rules below it see its value and the tensors above it are freed.
class Folder {
 public:
  Folder(Module& module, std::string function, Graph& graph, const CallGraph& calls,
         bool is_for_export, FoldConstants::Findings& findings, PassContext& context)
      : module_(module),
        function_(std::move(function)),
        graph_(graph),
        calls_(calls),
        dependences_(graph, calls),
        is_for_export_(is_for_export),
        findings_(findings),
        context_(context),
        cap_(context.options().fold_cap()),
        working_limit_(std::max(cap_, FoldConstants::kWorkingLimit)),
        evaluator_(context.evaluator(), working_limit_, findings.steps) {}

  absl::StatusOr<bool> Run() {
    for (Node* node : graph_.Operations()) RETURN_IF_ERROR(Visit(*node));
    if (pending_.empty()) return changed_;
    for (const Node* node : graph_.Operations()) {
      if (const Pending* refused = FindPending(*node)) {
        context_.Refuse(*node, refused->refusal);
      }
    }
    return changed_;
  }

 private:
  // A node whose outputs are constant, but which is not a Const: not yet, or they are too large.
  struct Pending {
    bool is_evaluated = false;
    // Held from evaluation until the last read.
    std::vector<Tensor> outputs;
    int64_t reads_left = 0;
    // Why it stays. Empty if it may yet become a Const.
    std::string refusal;
    // If it only repeats, broadcasts or widens constants: how many of its elements they weigh.
    std::optional<int64_t> source_elements;
  };

  absl::Status Visit(Node& node) {
    if (changed_) UpdateShapes(node);
    if (node.Has(kConstant)) {
      RememberControlDeps(node);
      return absl::OkStatus();
    }
    if (!IsFoldable(node) || !IsWithinWorkingLimit(node)) {
      FinishReading(node);
      return absl::OkStatus();
    }
    const std::optional<int64_t> source_elements = SourceElementsOf(node);
    const Pending& pending = pending_[node.id()] = {.reads_left = CountReads(node),
                                                    .refusal = KnownRefusal(node, source_elements),
                                                    .source_elements = source_elements};
    if (!pending.refusal.empty()) return absl::OkStatus();
    EvaluateWithAncestors(node);
    return FindPending(node) != nullptr ? Replace(node) : absl::OkStatus();
  }

  bool IsFoldable(const Node& node) {
    if (node.num_outputs() == 0 || node.Has(kFeedable) || IsDataflowControl(node)) return false;
    // On export it would only be made again, to bear the name.
    if (node.Is("IdentityN") && IsOnlyFetched(node)) return false;
    // A model has no way to spell a constant list.
    if (std::ranges::any_of(node.outputs(), IsHandle, &Value::dtype)) return false;
    for (const Value* input : node.inputs()) {
      if (!IsConstant(*input->node()) && !CanReadShapeNow(node, *input)) return false;
    }
    return !calls_.HasEffects(node) && !graph_.IsControlResult(node) &&
           !findings_.failed.contains(KeyOf(node));
  }

  bool IsOnlyFetched(const Node& node) const {
    const auto is_fetch = [&](const Use& use) { return use.user == module_.main.return_node(); };
    return std::ranges::all_of(node.outputs(), [&](const Value* output) {
      return std::ranges::all_of(output->uses(), is_fetch);
    });
  }

  bool IsConstant(const Node& node) { return node.Has(kConstant) || FindPending(node) != nullptr; }

  // A control edge from a Switch can't stand in for a data edge: it is live on both sides.
  static bool CanReadShapeNow(const Node& node, const Value& input) {
    return node.Has(kReadsOnlyShapes) && input.type().is_static() &&
           (!IsDataflowControl(*input.node()) || IsMerge(*input.node()));
  }

  bool IsWithinWorkingLimit(const Node& node) {
    if (node.Has(kView)) return true;
    for (const TensorType& type : OutputTypesOf(node)) {
      if (type.is_static() && type.byte_size() > working_limit_) {
        context_.Refuse(node, OverCap(type.byte_size()));
        return false;
      }
    }
    return true;
  }

  std::optional<int64_t> SourceElementsOf(const Node& node) {
    if (is_for_export_ && ConvertsLargeConstant(node)) {
      return node.input(0)->constant()->byte_size() /
             static_cast<int64_t>(ElementSize(node.output()->dtype()));
    }
    const bool keeps_size = node.Has(kView | kElementwise) || node.Is("Transpose");
    if (!node.Has(kRepeatsElements) && !(is_for_export_ && keeps_size)) return std::nullopt;
    int64_t elements = 0;
    for (const Value* input : node.inputs()) {
      const Pending* pending = FindPending(*input->node());
      const int64_t own = input->shape().num_elements();
      if (own == kUnknownDim) return std::nullopt;
      elements += std::min(own, pending != nullptr ? pending->source_elements.value_or(own) : own);
    }
    return elements;
  }

  // Why no wanted output can become a Const, if that is known without evaluating them.
  std::string KnownRefusal(const Node& node, std::optional<int64_t> source_elements) const {
    const auto found = findings_.refusals.find(KeyOf(node));
    if (found != findings_.refusals.end()) return found->second;
    int64_t smallest = std::numeric_limits<int64_t>::max();
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (!IsWanted(node, port)) continue;
      const TensorType& type = node.output(port)->type();
      if (!type.is_static() || IsViewOfConstant(node, port)) return "";
      smallest = std::min(smallest, type.byte_size());
    }
    if (smallest > cap_) return OverCap(smallest);
    if (source_elements &&
        node.output()->shape().num_elements() > *source_elements + kElementsWorthANode) {
      return absl::StrCat("it stays symbolic, as a constant of ", smallest, " bytes is the larger");
    }
    return FitsBudget(smallest - BytesFreedWith(node)) ? "" : OverBudget();
  }

  // A node that can't be evaluated stops being pending.
  void EvaluateWithAncestors(Node& root) {
    const auto awaits_evaluation = [&](const Node& node) {
      const Pending* pending = FindPending(node);
      return pending != nullptr && !pending->is_evaluated;
    };
    NodeList stack = {&root};
    while (!stack.empty()) {
      Node& node = *stack.back();
      if (!awaits_evaluation(node)) {
        stack.pop_back();
        continue;
      }
      const size_t height = stack.size();
      for (const Value* input : node.inputs()) {
        if (awaits_evaluation(*input->node())) stack.push_back(input->node());
      }
      if (stack.size() > height) continue;
      // It is asked again because an input may just have failed.
      if (!IsFoldable(node) || !Evaluate(node)) {
        pending_.erase(node.id());
        findings_.failed.insert(KeyOf(node));
      }
      FinishReading(node);
    }
  }

  bool Evaluate(const Node& node) {
    std::vector<Tensor> tensors;
    for (const Value* input : node.inputs()) tensors.push_back(TensorOf(*input));
    absl::InlinedVector<const Tensor*, 4> inputs;
    for (const Tensor& tensor : tensors) inputs.push_back(&tensor);

    absl::StatusOr<std::vector<Tensor>> outputs = evaluator_.Evaluate(module_, node, inputs);
    if (!outputs.ok()) {
      context_.Refuse(node, absl::StrCat("left for run time: ", outputs.status().message()));
      return false;
    }
    Pending& pending = *FindPending(node);
    pending.is_evaluated = true;
    pending.outputs = *std::move(outputs);
    RememberControlDeps(node);
    return true;
  }

  // Without elements, if only the value's shape is known.
  Tensor TensorOf(const Value& value) {
    if (const Tensor* constant = value.constant()) return *constant;
    if (const Pending* pending = FindPending(*value.node())) return pending->outputs[value.index()];
    return Tensor::Wrap(value.dtype(), value.shape(), nullptr);
  }

  void FinishReading(const Node& reader) {
    if (pending_.empty()) return;
    for (const Value* input : reader.inputs()) {
      Pending* pending = FindPending(*input->node());
      if (pending != nullptr && --pending->reads_left == 0) pending->outputs.clear();
    }
  }

  // Notes what a constant that stands for `node`, or is computed from it, must wait for.
  void RememberControlDeps(const Node& node) {
    NodeList control_deps;
    for (Node* source : node.control_inputs()) {
      if (!IsAlwaysReady(graph_, *source)) control_deps.push_back(source);
    }
    for (const Value* input : node.inputs()) {
      Node* source = input->node();
      if (!IsConstant(*source)) {
        if (dependences_.MustWait(node, *source)) control_deps.push_back(source);
      } else if (const auto found = control_deps_.find(source->id());
                 found != control_deps_.end()) {
        if (found->second.size() > kMaxInheritedControlDeps) {
          control_deps.push_back(source);
        } else {
          control_deps.insert(control_deps.end(), found->second.begin(), found->second.end());
        }
      }
    }
    RemoveDuplicates(control_deps);
    if (!control_deps.empty()) control_deps_[node.id()] = std::move(control_deps);
  }

  // Puts a Const in the place of each wanted output that fits.
  absl::Status Replace(Node& node) {
    Pending& pending = *FindPending(node);
    absl::InlinedVector<int, 2> ports;
    int64_t new_bytes = 0;
    for (int port = 0; port < node.num_outputs(); ++port) {
      if (!IsWanted(node, port)) continue;
      const int64_t bytes = IsViewOfConstant(node, port) ? 0 : pending.outputs[port].footprint();
      if (bytes <= cap_) {
        ports.push_back(port);
        new_bytes += bytes;
      } else {
        pending.refusal = OverCap(bytes);
      }
    }
    const int64_t growth =
        new_bytes - (pending.refusal.empty() && new_bytes > 0 ? BytesFreedWith(node) : 0);
    if (FitsBudget(growth)) {
      findings_.growth += growth;
    } else {
      ports.clear();
      pending.refusal = OverBudget();
    }

    const auto found = control_deps_.find(node.id());
    NodeList control_deps = found != control_deps_.end() ? found->second : NodeList();
    NodeList constants;
    for (const int port : ports) {
      ASSIGN_OR_RETURN(Node * constant, InsertStandIn(*module_.ops, graph_, node, "Const", {},
                                                      {{"value", pending.outputs[port]}}));
      if (port > 0) constant->set_name(absl::StrCat(node.name(), "/output_", port));
      constant->AddControlInputs(control_deps);
      if (control_deps.size() > kMaxInheritedControlDeps) control_deps = {constant};
      node.output(port)->ReplaceAllUsesWith(constant->output());
      constants.push_back(constant);
    }

    if (!pending.refusal.empty()) {
      pending.reads_left = CountReads(node);
      findings_.refusals[KeyOf(node)] = pending.refusal;
    } else {
      node.ReplaceControlUsesWith(constants.front());
      Discard(node, *constants.front());
    }
    for (const Node* constant : constants) {
      dependences_.Add(*constant);
      RememberControlDeps(*constant);
      changed_ = true;
    }
    return absl::OkStatus();
  }

  // Erases `root` and what only it needed. A node that has not been seen to succeed must still run,
  // for the error that it may raise, so `heir` waits for it.
  void Discard(Node& root, Node& heir) {
    NodeList unused = {&root};
    while (!unused.empty()) {
      Node* node = unused.back();
      unused.pop_back();
      const Pending* pending = FindPending(*node);
      const bool has_succeeded = pending != nullptr && pending->is_evaluated;
      if (!has_succeeded && !node->Has(kConstant) && !IsAlwaysReady(graph_, *node) &&
          !IsStaticView(*node)) {
        heir.AddControlInput(node);
        continue;
      }
      if (has_succeeded) context_.Count("nodes folded");
      const NodeList sources = PredecessorsOf(*node);
      pending_.erase(node->id());
      control_deps_.erase(node->id());
      graph_.Erase(node);
      for (Node* source : sources) {
        if (!graph_.IsBoundary(*source) && !source->is_used()) unused.push_back(source);
      }
    }
  }

  Pending* FindPending(const Node& node) {
    const auto found = pending_.find(node.id());
    return found != pending_.end() ? &found->second : nullptr;
  }

  FoldConstants::Findings::Key KeyOf(const Node& node) const { return {function_, node.id()}; }

  bool FitsBudget(int64_t growth) const {
    return growth <= 0 || growth <= *findings_.growth_budget - findings_.growth;
  }

  std::string OverBudget() const {
    return absl::StrCat("the constants would grow by more than the budget of ",
                        *findings_.growth_budget, " bytes");
  }

  std::string OverCap(int64_t bytes) const {
    return absl::StrCat("its result of ", bytes, " bytes is over the cap of ", cap_);
  }

  Module& module_;
  const std::string function_;
  Graph& graph_;
  const CallGraph& calls_;
  Dependences dependences_;
  const bool is_for_export_;
  FoldConstants::Findings& findings_;
  PassContext& context_;
  const int64_t cap_;
  const int64_t working_limit_;
  const BoundedEvaluator evaluator_;
  bool changed_ = false;
  // Both by node id.
  absl::flat_hash_map<int, Pending> pending_;
  absl::flat_hash_map<int, NodeList> control_deps_;
};

}  // namespace

absl::StatusOr<bool> FoldConstants::operator()(Module& module, PassContext& context) {
  if (!findings_.growth_budget) findings_.growth_budget = GrowthBudget(module, context.options());
  const CallGraph calls(module);
  const auto fold = [&](const std::string& name, Graph& graph) {
    return Folder(module, name, graph, calls, is_for_export_, findings_, context).Run();
  };
  ASSIGN_OR_RETURN(bool changed, fold("", module.main));
  for (auto& [name, function] : module.functions) {
    ASSIGN_OR_RETURN(const bool folded, fold(name, function.body));
    changed |= folded;
  }
  return changed;
}

}  // namespace planish
