#include "runtime/exec/free_graph.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "core/limits.h"
#include "core/status.h"
#include "graph/builder.h"
#include "runtime/exec/cluster_kernel.h"

namespace planish {
namespace {

constexpr char kFunction[] = "cluster_0";

Dims OrderOf(const std::vector<std::string>& names) {
  Dims order(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int64_t position) -> auto& { return names[position]; });
  return order;
}

Graph Reordered(const Graph& graph, DimSpan parameter_order, DimSpan result_order) {
  Graph copy = graph.Clone();
  copy.EraseUnreachable();
  for (const int64_t position : parameter_order) {
    Node* old = copy.parameters()[position];
    old->output()->ReplaceAllUsesWith(copy.AddParameter(old->name(), old->output()->type()));
  }
  for (const int64_t position : result_order)
    copy.AddResult(graph.result_names()[position], copy.results()[position]);
  const auto second_half = [](size_t count) {
    std::vector<bool> is_kept(count, false);
    is_kept.resize(2 * count, true);
    return is_kept;
  };
  copy.KeepParameters(second_half(parameter_order.size()));
  copy.KeepResults(second_half(result_order.size()));
  return copy;
}

}  // namespace

Dims ParametersByName(const Graph& graph) {
  std::vector<std::string> names;
  for (const Node* parameter : graph.parameters()) names.push_back(parameter->name());
  return OrderOf(names);
}

absl::StatusOr<std::shared_ptr<const FreeGraph>> FreeGraph::Compile(const Graph& graph,
                                                                    const OpRegistry& ops,
                                                                    ShapePattern pattern,
                                                                    const PlanningPolicy& policy) {
  auto free = std::make_shared<FreeGraph>(ops);
  free->parameter_order_ = ParametersByName(graph);
  free->result_order_ = OrderOf(graph.result_names());
  const Graph& body =
      free->module_.functions
          .emplace(kFunction,
                   Function{{}, Reordered(graph, free->parameter_order_, free->result_order_)})
          .first->second.body;
  ShapePattern parameters;
  for (const int64_t position : free->parameter_order_) parameters.push_back(pattern[position]);
  // Unlike a cluster it can't be cut, and a language model has some 200 nodes in each layer.
  constexpr int64_t kClustersInGraph = 16;
  RETURN_IF_ERROR(limits::cluster_nodes.Check(CeilDiv(body.num_operations(), kClustersInGraph),
                                              "a sixteenth of its nodes"));
  ASSIGN_OR_RETURN(FreeProgram lowered,
                   LowerFreeGraph(body, parameters, policy.jit_level, policy.arithmetic_of));
  CompileOptions options{.level = policy.jit_level, .describe_source = DescriberOf(body)};
  options.code_store = policy.code_store;
  ASSIGN_OR_RETURN(free->code_,
                   policy.compiler->CompileFree(lowered.program, options, *policy.pool));
  if (free->code_ == nullptr) return nullptr;
  free->pattern_ = std::move(pattern);
  free->results_ = std::move(lowered.results);
  free->assumptions_ = std::move(lowered.program.assumptions);
  return free;
}

absl::StatusOr<std::optional<Plan>> FreeGraph::PlanFor(absl::Span<const TensorType> types,
                                                       int64_t max_scratch_bytes, Graph& main,
                                                       CalleeTable& callees) const {
  const std::optional<Dims> symbols = Match(pattern_, types);
  const auto holds = [&](const SymInt& slack) { return slack.At(*symbols) >= 0; };
  if (!symbols || !std::ranges::all_of(assumptions_, holds)) return std::nullopt;
  ASSIGN_OR_RETURN(std::unique_ptr<CompiledCluster> compiled, code_->At(*symbols));
  if (compiled->scratch_bytes() > max_scratch_bytes) return std::nullopt;
  RETURN_IF_ERROR(WriteCall(types, *symbols, main));
  return MakePlan(main, callees,
                  [&](const Node& node) { return KernelsOf(module_, node, std::move(compiled)); });
}

absl::Status FreeGraph::WriteCall(absl::Span<const TensorType> types, DimSpan symbols,
                                  Graph& main) const {
  const Graph& body = module_.FindFunction(kFunction)->body;
  const auto index_in = [](DimSpan order, int64_t position) {
    return static_cast<int>(std::ranges::find(order, position) - order.begin());
  };
  std::vector<Value*> arguments(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    const int index = index_in(parameter_order_, i);
    arguments[index] = main.AddParameter(body.parameters()[index]->name(), types[i]);
  }
  std::vector<DType> dtypes;
  dtypes.reserve(results_.size());
  for (const FreeType& result : results_) dtypes.push_back(result.dtype);
  ASSIGN_OR_RETURN(Node * call,
                   GraphBuilder(*module_.ops, main)
                       .Add("_Cluster", kFunction, arguments,
                            {{"f", FunctionRef{kFunction}}, {"Tout", Attr::ListOf(dtypes)}}));
  for (size_t i = 0; i < results_.size(); ++i) {
    const int index = index_in(result_order_, i);
    call->output(index)->set_type(results_[index].At(symbols));
    main.AddResult(body.result_names()[index], call->output(index));
  }
  main.AddControlResult(call);
  return absl::OkStatus();
}

}  // namespace planish
