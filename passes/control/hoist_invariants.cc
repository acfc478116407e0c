#include "passes/control/hoist_invariants.h"

#include <algorithm>
#include <numeric>

#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/inference.h"
#include "passes/analysis/body_users.h"
#include "passes/analysis/loop_counter.h"
#include "passes/analysis/pass_throughs.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

class Hoister {
 public:
  Hoister(const Module& module, const CallGraph& calls, const BodyUsers& loop, PassContext& context)
      : calls_(calls),
        context_(context),
        outer_(*loop.users[0].graph),
        loop_(*loop.users[0].node),
        condition_(*loop.bodies[0]),
        body_(*loop.bodies[1]),
        makes_a_trip_(LoopCounter(module, loop_, context.evaluator()).GoesOn().value_or(false)),
        images_(body_) {}

  absl::StatusOr<bool> Run(const PassThroughs::Sources& sources) {
    for (int i = 0; i < loop_.num_inputs(); ++i) {
      if (sources[i] == i)
        images_[body_.parameters()[i]] = {.outputs = {loop_.input(i)}, .reads_variable = true};
    }
    const std::vector<Node*> nodes = body_.Operations();
    for (const Node* node : nodes) TryToCopy(*node);

    ValueList inputs(loop_.inputs().begin(), loop_.inputs().end());
    std::vector<int> ports(inputs.size());
    std::iota(ports.begin(), ports.end(), 0);
    for (const Node* node : nodes) {
      if (!images_[node].reads_variable || !images_[node].does_work) continue;
      for (Value* output : node->outputs()) {
        if (!IsReadByWhatStays(*output)) continue;
        inputs.push_back(images_[node].outputs[output->index()]);
        ports.push_back(kNewPort);
        moved_.push_back(output);
      }
    }
    for (Value* value : moved_) PassIn(*value);
    if (!moved_.empty()) RETURN_IF_ERROR(ChangeSignature(outer_, loop_, inputs, ports).status());
    for (auto copy = copies_.rbegin(); copy != copies_.rend(); ++copy) {
      if (!(*copy)->is_used()) outer_.Erase(*copy);
    }
    if (moved_.empty()) return false;
    UpdateShapes(body_);
    context_.Count("values hoisted", std::ssize(moved_));
    return true;
  }

 private:
  // What stands for a node of the body before the loop. No outputs, if it must stay.
  struct Image {
    ValueList outputs;
    // Otherwise it is constant, which is for fold-constants.
    bool reads_variable = false;
    // It is more than a view of a variable.
    bool does_work = false;
  };

  void TryToCopy(const Node& node) {
    if (node.has_control_inputs() || !node.control_uses().empty() || node.num_outputs() == 0 ||
        node.Has(kFeedable | kOpaque | kCall | kControlFlow) || calls_.HasEffects(node) ||
        IsDataflowControl(node) || std::ranges::any_of(node.outputs(), IsHandle, &Value::dtype)) {
      return;
    }
    Image image{.does_work = !node.Has(kView | kConstant)};
    ValueList inputs;
    for (const Value* input : node.inputs()) {
      const Image& source = images_[input->node()];
      if (source.outputs.empty()) return;
      inputs.push_back(source.outputs[input->index()]);
      image.reads_variable |= source.reads_variable;
      image.does_work |= source.does_work;
    }
    NodeSpec spec = node.spec();
    spec.name = absl::StrCat(loop_.name(), "/", spec.name);
    for (Origin& origin : spec.origins) origin = origin.CalledFrom(loop_.origins().front());
    Node* copy = copies_.emplace_back(outer_.Insert(std::move(spec), inputs, &loop_));
    // What the loop waits for may be a check of these very inputs.
    if (!node.Has(kConstant)) copy->AddControlInputs(loop_.control_inputs());
    UpdateShapes(*copy);
    // Repeating a small input may take more memory than there is.
    if (!makes_a_trip_ && (!CannotFail(*copy) || copy->Has(kRepeatsElements))) {
      context_.Refuse(node, "it may fail, and the loop may make no trip");
      return;
    }
    image.outputs = copy->outputs();
    images_[&node] = std::move(image);
  }

  bool IsReadByWhatStays(const Value& value) const {
    return std::ranges::any_of(value.uses(),
                               [&](const Use& use) { return images_[use.user].outputs.empty(); });
  }

  // Makes the value a variable that no trip changes.
  void PassIn(Value& value) {
    const std::string& name = value.node()->name();
    condition_.AddParameter(name, {value.dtype()});
    Value* parameter = body_.AddParameter(name, {value.dtype()});
    value.ReplaceAllUsesWith(parameter);
    body_.AddResult(name, parameter);
  }

  const CallGraph& calls_;
  PassContext& context_;
  Graph& outer_;
  Node& loop_;
  Graph& condition_;
  Graph& body_;
  const bool makes_a_trip_;
  NodeMap<Image> images_;
  NodeList copies_;
  ValueList moved_;
};

}  // namespace

absl::StatusOr<bool> HoistInvariants(Module& module, PassContext& context) {
  if (!module.HasOp([](const OpDef& op) { return op.Has(kControlFlow); })) return false;
  const CallGraph calls(module);
  const PassThroughs pass_throughs(module, calls);
  // All are found first: a loop that gains variables no longer fits what is known of its body.
  std::vector<std::pair<BodyUsers, PassThroughs::Sources>> loops;
  for (const BodyUsers& group : FindBodyUsers(module, calls)) {
    const auto& [graph, node] = group.users[0];
    if (!IsLoop(*node) || group.users.size() > 1 || HasLoopFrames(*graph)) continue;
    loops.emplace_back(group, pass_throughs.Of(*node));
  }
  bool changed = false;
  // Inner loops first, so that a value can leave several.
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    ASSIGN_OR_RETURN(const bool hoisted,
                     Hoister(module, calls, loop->first, context).Run(loop->second));
    changed |= hoisted;
  }
  return changed;
}

}  // namespace planish
