#include "passes/analysis/in_place.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace planish {
namespace {

constexpr int64_t kMinReusedBytes = 4096;
// How many nodes may move for the sake of one reader.
constexpr int kMaxHoisted = 64;

constexpr absl::string_view kOverwritingOps[] = {
    "ScatterNdNonAliasingAdd",  "TensorScatterAdd",     "TensorScatterMax",
    "TensorScatterMin",         "TensorScatterSub",     "TensorScatterUpdate",
    "TensorStridedSliceUpdate", "XlaDynamicUpdateSlice"};

bool IsVariant(const Value* value) { return value->dtype() == DType::kVariant; }

bool Overwrites(const Node& node) { return InPlaceOf(node).kind == InPlace::Kind::kOverwrite; }

bool TakesResource(const Node& node) {
  return node.num_inputs() > 0 && node.input(0)->dtype() == DType::kResource;
}

bool ReadsVariable(const Node& node) { return node.Has(kLoadsTensor) && TakesResource(node); }

bool UpdatesVariable(const Node& node) {
  return node.Has(kStateful) && !node.Has(kAssignsVariable) && node.num_outputs() == 0 &&
         TakesResource(node);
}

bool MayMove(const Node& node) {
  const bool is_outlined = node.Is("_Cluster") || node.attrs().HasFlag("_deferred");
  return (is_outlined || !node.Has(kStateful | kCall | kControlFlow)) && !Overwrites(node) &&
         std::ranges::none_of(node.outputs(), IsVariant);
}

class Orderer {
 public:
  explicit Orderer(const Graph& graph) : graph_(graph), is_placed_(graph) {}

  InPlaceOrder Run() && {
    for (Node* node : graph_.Operations()) {
      if (is_placed_[node]) continue;
      for (const Value* memory : OverwrittenBy(*node)) {
        if (overwritten_.insert(memory).second) HoistReaders(memory, *node);
      }
      if (ReadsVariable(*node)) reads_[node->input(0)].push_back(node->output());
      Place(node);
      if (Overwrites(*node)) HoistStore(*node);
    }
    return std::move(order_);
  }

 private:
  using Values = absl::InlinedVector<const Value*, 2>;

  bool IsReady(const Node* node) const { return is_placed_[node] || graph_.IsBoundary(*node); }

  void Place(Node* node) {
    is_placed_[node] = true;
    order_.nodes.push_back(node);
  }

  Values OverwrittenBy(const Node& node) {
    if (UpdatesVariable(node)) return std::exchange(reads_[node.input(0)], {});
    Values values;
    if (Overwrites(node)) {
      const Value* memory = Backing(node.input(0));
      if (memory->constant() == nullptr) values.push_back(memory);
    } else if (std::ranges::any_of(node.outputs(), IsVariant)) {
      std::ranges::copy_if(node.inputs(), std::back_inserter(values), IsVariant);
    }
    return values;
  }

  void HoistReaders(const Value* memory, const Node& writer) {
    for (Values views = {memory}; !views.empty();) {
      const Value* view = views.back();
      views.pop_back();
      if (!IsVariant(view) && !IsWorthReusing(view->type())) continue;
      for (const auto& [user, index] : view->uses()) {
        if (user->Has(kView)) {
          if (index < user->num_outputs()) views.push_back(user->output(index));
        } else if (int budget = kMaxHoisted; !graph_.IsBoundary(*user) && Hoist(user, budget)) {
          order_.anti_dependences[&writer].push_back(user);
        }
      }
    }
  }

  // Places the node now, after what it waits for, unless one of those must stay where it is.
  bool Hoist(Node* node, int& budget) {
    if (IsReady(node)) return true;
    if (--budget < 0 || !MayMove(*node)) return false;
    bool can_go = true;
    node->ForEachPredecessor([&](Node* source) { can_go = can_go && Hoist(source, budget); });
    if (can_go) Place(node);
    return can_go;
  }

  void HoistStore(const Node& update) {
    const Node& source = *Backing(update.input(0))->node();
    if (!ReadsVariable(source)) return;
    for (const auto& [user, index] : update.output()->uses()) {
      bool can_go = user->Has(kAssignsVariable) && user->input(0) == source.input(0);
      user->ForEachPredecessor([&](const Node* other) { can_go = can_go && IsReady(other); });
      if (can_go) return Place(user);
    }
  }

  const Graph& graph_;
  InPlaceOrder order_;
  NodeMap<bool> is_placed_;
  absl::flat_hash_set<const Value*> overwritten_;
  // For each variable's handle, what has been read since its last update.
  absl::flat_hash_map<const Value*, Values> reads_;
};

}  // namespace

InPlace InPlaceOf(const Node& node) {
  if (node.num_outputs() != 1 || !IsWorthReusing(node.output()->type())) return {};
  if (node.Is("ConcatV2")) return {InPlace::Kind::kAppend, 0};
  if (node.Is("Concat")) return {InPlace::Kind::kAppend, 1};
  const bool overwrites =
      node.Has(kUpdatesInPlace) ||
      std::ranges::any_of(kOverwritingOps, [&](absl::string_view op) { return node.Is(op); });
  return {overwrites ? InPlace::Kind::kOverwrite : InPlace::Kind::kNever};
}

const Value* Backing(const Value* value) {
  while (value->node()->Has(kView)) value = value->node()->input(value->index());
  return value;
}

bool IsWorthReusing(const TensorType& type) {
  return IsPlainData(type.dtype) && (!type.is_static() || type.byte_size() >= kMinReusedBytes);
}

bool IsPrefix(const Shape& part, const Shape& whole) {
  int axis = 0;
  while (axis < whole.rank() && whole[axis] == 1) ++axis;
  for (++axis; axis < whole.rank(); ++axis) {
    if (part[axis] != whole[axis]) return false;
  }
  return part.num_elements() > 0;
}

InPlaceOrder OrderForInPlace(const Graph& graph) { return Orderer(graph).Run(); }

}  // namespace planish
