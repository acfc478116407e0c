#include "passes/control/unroll_loops.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/call_graph.h"
#include "graph/control_flow.h"
#include "passes/analysis/loop_counter.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

class Unroller {
 public:
  Unroller(Module& module, PassContext& context)
      : module_(module), context_(context), calls_(module), nodes_(module.main.num_operations()) {}

  absl::StatusOr<bool> Run() {
    bool changed = false;
    for (Node* node : module_.main.Operations()) {
      if (!IsLoop(*node)) continue;
      const absl::StatusOr<int64_t> trips = TripsToUnroll(*node);
      if (!trips.ok()) {
        context_.Refuse(*node, trips.status().message());
        continue;
      }
      nodes_ += *trips * BodyOf(*node).num_operations();
      RETURN_IF_ERROR(ReplaceWithCalls(*node, *trips));
      context_.Count("loops unrolled");
      changed = true;
    }
    return changed;
  }

 private:
  const Graph& BodyOf(const Node& loop) const {
    return module_.functions.at(BodiesOf(loop)[1]).body;
  }

  absl::StatusOr<int64_t> TripsToUnroll(const Node& loop) const {
    if (!MayInline(context_.options())) return Unimplemented("inlining is off");
    if (calls_.HasEffects(loop)) return Unimplemented("it has an effect");
    if (loop.attrs().HasFlag("_XlaCompile", false)) {
      return Unimplemented("it is marked _XlaCompile=false");
    }
    const Graph& body = BodyOf(loop);
    for (const Node* node : body.Operations()) {
      if (node->Has(kConstant | kView | kContainer)) continue;
      if (!context_.CanCompile(*node).ok()) {
        return Unimplemented(node->Describe(), " in its body can't be compiled");
      }
    }
    const int64_t most = (kMaxUnrolledNodes - nodes_) / (body.num_operations() + 1);
    LoopCounter counter(module_, loop, context_.evaluator());
    for (int64_t trips = 0; trips <= most; ++trips) {
      const std::optional<bool> goes_on = counter.GoesOn();
      if (!goes_on) return Unimplemented("its number of trips is not constant");
      if (!*goes_on && trips == 0) return Unimplemented("it makes no trip");
      if (!*goes_on) return trips;
      counter.Step();
    }
    return Unimplemented("the graph would grow past ", kMaxUnrolledNodes, " nodes");
  }

  absl::Status ReplaceWithCalls(Node& loop, int64_t trips) {
    const AttrMap attrs = {{"f", FunctionRef{BodiesOf(loop)[1]}},
                           {"Tout", *loop.attrs().Find("T")}};
    ValueList variables(loop.inputs().begin(), loop.inputs().end());
    Node* call = nullptr;
    for (int64_t trip = 0; trip < trips; ++trip) {
      ASSIGN_OR_RETURN(call, InsertStandIn(*module_.ops, module_.main, loop, "PartitionedCall",
                                           variables, attrs));
      if (trip == 0) call->AddControlInputs(loop.control_inputs());
      variables = call->outputs();
    }
    loop.ReplaceAllUsesWith(call);
    module_.main.Erase(&loop);
    return absl::OkStatus();
  }

  Module& module_;
  PassContext& context_;
  const CallGraph calls_;
  int64_t nodes_;
};

}  // namespace

absl::StatusOr<bool> UnrollLoops::operator()(Module& module, PassContext& context) {
  if (std::none_of(module.main.begin(), module.main.end(), IsLoop)) return false;
  ASSIGN_OR_RETURN(const bool unrolled, Unroller(module, context).Run());
  if (unrolled) RETURN_IF_ERROR(inline_calls_(module, context).status());
  return unrolled;
}

}  // namespace planish
