// Calls, conditionals and loops.

#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

Exprs CallFunction(const Call& call, const char* attribute) {
  return call.walker().Run(call.walker().Function(call.Get(attribute).text), call.inputs(),
                           /*maps=*/false);
}

std::vector<Branch> BranchesOf(const Call& call) {
  std::vector<Branch> branches;
  for (const mlir::Region& region : call.operation().regions)
    branches.emplace_back([&] { return call.walker().Run(region, {}, /*maps=*/false); });
  return branches;
}

Exprs Conditional(const Call& call) {
  const std::vector<Branch> branches = BranchesOf(call);
  Require(branches.size() == 2, "it needs two branches");
  return If(call.input(), branches[0], branches[1]);
}

Exprs Loop(const Call& call) {
  const auto goes_on = [&](const Exprs& state) {
    const Exprs verdict = call.walker().Run(call.region(0), state, /*maps=*/false);
    Require(verdict.size() == 1, "its condition needs one result");
    return verdict[0];
  };
  return While(call.inputs(), goes_on, [&](const Exprs& state) {
    return call.walker().Run(call.region(1), state, /*maps=*/false);
  });
}

Exprs TopK(Expr x, const Size& count) {
  const Expr indices = Ranking(x, count, /*largest_first=*/true);
  return {Gather(x, indices, -1, x.rank() - 1), indices};
}

// What StableHLO has no op for, by the name that it has in a custom call or a composite.
std::optional<Exprs> KnownFunction(const Call& call, const std::string& name,
                                   const char* settings) {
  if (name == "mhlo.erf" || name == "chlo.erf") return Exprs{Op("Erf", {call.input()})};
  if (name == "mhlo.tan" || name == "chlo.tan") return Exprs{Op("Tan", {call.input()})};
  if (name == "stablehlo.dynamic_top_k") return TopK(call.input(), call.input(1));
  if (name != "mhlo.topk" && name != "chlo.top_k") return std::nullopt;
  const mlir::Attributes& entries = call.Get(settings).entries;
  Require(entries.contains("k"), "it lacks k");
  if (entries.contains("largest") && entries.at("largest")->number == 0) Refuse("the smallest");
  return TopK(call.input(), entries.at("k")->number);
}

Exprs AssertOfShapes(const Call& call) {
  Emitter& emitter = call.emitter();
  const Tensor* known = call.input().constant();
  if (known != nullptr && *known == Tensor::Scalar(true)) return {};
  Exprs inputs = call.inputs();
  inputs.insert(inputs.begin() + 1,
                emitter.Constant(Tensor::Scalar(call.Get("error_message").text)));
  emitter.Apply("Assert", inputs);
  return {};
}

Exprs CustomCall(const Call& call) {
  const std::string& target = call.Get("call_target_name").text;
  if (target == "shape_assertion") return AssertOfShapes(call);
  if (target == "Sharding" || target == "annotate_device_placement") return call.inputs();
  std::optional<Exprs> results = KnownFunction(call, target, "mhlo.attributes");
  if (!results) Refuse(target);
  return *std::move(results);
}

Exprs Composite(const Call& call) {
  std::optional<Exprs> results = KnownFunction(call, call.Get("name").text, "composite_attributes");
  return results ? *std::move(results) : CallFunction(call, "decomposition");
}

}  // namespace

Translations ControlOps() {
  return {
      {"call", [](const Call& call) { return CallFunction(call, "callee"); },
       /*is_elementwise=*/true},
      {"case", [](const Call& call) { return Case(call.input(), BranchesOf(call)); }},
      {"composite", Composite},
      {"custom_call", CustomCall},
      {"if", Conditional},
      {"optimization_barrier", [](const Call& call) { return call.inputs(); }},
      {"while", Loop},
  };
}

}  // namespace planish::stablehlo
