#include "offline/layer_costs.h"

#include <map>
#include <utility>

#include "core/status.h"
#include "ops/lower.h"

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
  ASSIGN_OR_RETURN(
      const prim::Program program,
      LowerGraph(cluster, level, [&](const Node& /*node*/) { return Arithmetic{precision}; }));
  std::map<int, NodeCost> costs;
  const std::vector<bool> is_needed = program.Needs(program.results);
  for (prim::Id id = 0; id < std::ssize(is_needed); ++id) {
    const prim::Instruction& instruction = program[id];
    const auto* matmul = instruction.As<prim::MatMul>();
    if (matmul == nullptr || !is_needed[id]) continue;
    const bool has_weights = program.ConstantUnder(instruction.operands[1]) != nullptr;
    NodeCost& node = costs[instruction.source];
    node.cost += static_cast<double>((matmul->batch * matmul->k * matmul->columns).typical()) *
                 (static_cast<double>(matmul->rows.typical()) + (has_weights ? kCostOfWeight : 0));
    node.is_narrow |= matmul->product != prim::Opcode::kMul;
  }
  return costs;
}

}  // namespace

absl::StatusOr<ClusterVisitor> CostCounter::VisitorOf(const Graph& cluster) {
  ASSIGN_OR_RETURN(auto float32, CountMatMuls(cluster, level_, Precision::kFloat32));
  ASSIGN_OR_RETURN(auto int16, CountMatMuls(cluster, level_, Precision::kInt16));
  ASSIGN_OR_RETURN(auto int8, CountMatMuls(cluster, level_, Precision::kInt8));
  std::vector<LayerCost> layers;
  for (const Node* node : cluster.Operations()) {
    const int id = node->id();
    if (int16[id].is_narrow || int8[id].is_narrow)
      layers.push_back({names_.Of(*node), float32[id].cost, int16[id].cost, int8[id].cost});
  }
  return [this, layers = std::move(layers)](const KernelArgs& /*args*/) {
    for (const LayerCost& layer : layers) Add(layer);
    return absl::OkStatus();
  };
}

void CostCounter::Add(const LayerCost& layer) {
  const auto [position, is_new] = positions_.try_emplace(layer.name, totals_.size());
  if (is_new) totals_.push_back({layer.name});
  LayerCost& total = totals_[position->second];
  total.float32 += layer.float32;
  total.int16 += layer.int16;
  total.int8 += layer.int8;
}

}  // namespace planish
