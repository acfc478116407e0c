#include "offline/layer_costs.h"

#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "ops/lower.h"
#include "runtime/exec/step_observer.h"
#include "runtime/layer_names.h"

namespace planish {
namespace {

// Fetching a word of weights from memory takes about as long as this many multiply-adds.
constexpr double kCostOfWeight = 6;

struct NodeCost {
  double cost = 0;
  bool is_narrow = false;
};

// By the node's id. A dot of two words takes as long as a multiply-add, and K counts words.
absl::StatusOr<std::map<int, NodeCost>> CountMatMuls(const Graph& cluster, JitLevel level,
                                                     Precision precision) {
  ASSIGN_OR_RETURN(const prim::Program program,
                   LowerGraph(cluster, level, [&](const Node& /*node*/) { return precision; }));
  std::map<int, NodeCost> costs;
  for (const prim::Instruction& instruction : program.instructions) {
    const auto* matmul = instruction.As<prim::MatMul>();
    if (matmul == nullptr) continue;
    const bool has_weights = program.ConstantUnder(instruction.operands[1]) != nullptr;
    NodeCost& node = costs[instruction.source];
    node.cost += static_cast<double>(matmul->batch * matmul->k * matmul->columns) *
                 (static_cast<double>(matmul->rows) + (has_weights ? kCostOfWeight : 0));
    node.is_narrow |= matmul->product != prim::Opcode::kMul;
  }
  return costs;
}

// Learns each cluster's costs when it is compiled, and adds them up whenever it runs.
class CostCounter : public StepObserver {
 public:
  CostCounter(const Module& original, JitLevel level) : names_(original), level_(level) {}

  void Learn(const Module& module, const std::string& cluster) {
    for (const Node& node : module.main) {
      if (node.Is("_Cluster") && node.attrs().Get<FunctionRef>("f").name == cluster)
        clusters_[&node] = LayersOf(module.FindFunction(cluster)->body);
    }
  }

  absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                           RunKernel run) override {
    const Node& node = *step.step.node;
    if (node.Is("_Cluster") && clusters_.contains(&node)) {
      RETURN_IF_ERROR(clusters_[&node].status());
      for (const LayerCost& layer : *clusters_[&node]) Add(layer);
    }
    return run(args);
  }

  std::vector<LayerCost> TakeTotals() { return std::move(totals_); }

 private:
  absl::StatusOr<std::vector<LayerCost>> LayersOf(const Graph& cluster) const {
    ASSIGN_OR_RETURN(auto float32, CountMatMuls(cluster, level_, Precision::kFloat32));
    ASSIGN_OR_RETURN(auto int16, CountMatMuls(cluster, level_, Precision::kInt16));
    ASSIGN_OR_RETURN(auto int8, CountMatMuls(cluster, level_, Precision::kInt8));
    std::vector<LayerCost> layers;
    for (const Node* node : cluster.Operations()) {
      const int id = node->id();
      if (int16[id].is_narrow || int8[id].is_narrow)
        layers.push_back({names_.Of(*node), float32[id].cost, int16[id].cost, int8[id].cost});
    }
    return layers;
  }

  void Add(const LayerCost& layer) {
    const auto [position, is_new] = positions_.try_emplace(layer.name, totals_.size());
    if (is_new) totals_.push_back({layer.name});
    LayerCost& total = totals_[position->second];
    total.float32 += layer.float32;
    total.int16 += layer.int16;
    total.int8 += layer.int8;
  }

  const LayerNames names_;
  const JitLevel level_;
  absl::flat_hash_map<const Node*, absl::StatusOr<std::vector<LayerCost>>> clusters_;
  std::vector<LayerCost> totals_;
  absl::flat_hash_map<std::string, size_t> positions_;
};

}  // namespace

absl::StatusOr<std::vector<LayerCost>> CountLayerCosts(std::unique_ptr<Session> session,
                                                       const Selection& selection, JitLevel level,
                                                       absl::Span<const std::vector<Tensor>> runs) {
  CostCounter counter(session->module(), level);
  session->WatchClusters([&](const Module& module, const std::string& cluster) {
    counter.Learn(module, cluster);
    return ListingWriter();
  });
  ASSIGN_OR_RETURN(Callable * callable, session->MakeCallable(selection));
  for (const std::vector<Tensor>& feeds : runs)
    RETURN_IF_ERROR(callable->Run(feeds, {.observer = &counter}).status());
  return counter.TakeTotals();
}

}  // namespace planish
