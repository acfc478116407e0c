#include "passes/cluster/defer_regions.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "core/status.h"
#include "graph/control_flow.h"
#include "passes/analysis/in_place.h"
#include "passes/cluster/outlining.h"

namespace planish {
namespace {

// With less, a region is bookkeeping, and compiling it for each shape would not pay back.
constexpr int64_t kMinWeights = 256;

bool ReadsWeights(const Node* node) {
  return std::ranges::any_of(node->inputs(), [](const Value* input) {
    const Tensor* constant = input->constant();
    return constant != nullptr && IsFloat(constant->dtype()) && constant->size() >= kMinWeights;
  });
}

// Whether a node may append to state in its own memory, where compiled code would copy it.
bool MayGrowState(const Graph& graph, const Node& node) {
  const InPlace in_place = InPlaceOf(node);
  if (in_place.kind != InPlace::Kind::kAppend) return false;
  const Node& source = *Backing(node.input(in_place.input))->node();
  if (!graph.IsBoundary(source) && !source.Has(kLoadsTensor)) return false;
  const Tensor* axis = node.input(in_place.input == 0 ? node.num_inputs() - 1 : 0)->constant();
  const Shape& shape = node.output()->shape();
  if (axis == nullptr || axis->size() != 1 || !shape.has_rank()) return true;
  const int64_t joined = axis->IntAt(0) + (axis->IntAt(0) < 0 ? shape.rank() : 0);
  for (int outer = 0; outer < shape.rank() && outer < joined; ++outer) {
    if (shape[outer] > 1) return false;
  }
  return true;
}

// Finds the nodes that could be compiled if only the shapes were known, and those that follow them.
class Candidates {
 public:
  Candidates(const Graph& graph, PassContext& context) : context_(context), kinds_(graph) {
    for (const Node* node : graph.Operations()) {
      if (!node->Has(kConstant) && !MayGrowState(graph, *node) && Qualifies(*node))
        kinds_[node] = ComputesSizes(*node) ? Kind::kSizes : Kind::kData;
    }
  }

  bool contains(const Node& node) const { return kinds_[&node] != Kind::kNone; }

 private:
  enum class Kind {
    kNone,
    kData,
    // Its outputs follow from shapes and constants.
    kSizes,
  };

  bool Qualifies(const Node& node) const {
    const auto is_plain = [](const Value* input) {
      return IsPlainData(input->dtype()) || input->constant() != nullptr;
    };
    const auto is_deferred = [&](const Value* input) {
      return !input->type().is_static() || contains(*input->node());
    };
    if (!std::ranges::all_of(node.inputs(), is_plain) ||
        std::ranges::none_of(node.inputs(), is_deferred)) {
      return false;
    }
    if (IsAssert(node)) return contains(*node.input(0)->node());
    const absl::Status status = context_.CanCompile(node);
    return status.ok() || absl::IsUnavailable(status) || TakesComputedSizes(node);
  }

  bool IsSizes(const Value* value) const {
    return value->constant() != nullptr || kinds_[value->node()] == Kind::kSizes;
  }

  bool ComputesSizes(const Node& node) const {
    return node.Has(kReadsOnlyShapes) ||
           std::ranges::all_of(node.inputs(), [&](const Value* input) { return IsSizes(input); });
  }

  // As a Reshape does whose target comes from a Shape.
  bool TakesComputedSizes(const Node& node) const {
    if (!node.Has(kFreeOperands)) return false;
    const absl::StatusOr<std::vector<Port>> ports = node.op().signature.InputPorts(node.attrs());
    if (!ports.ok()) return false;
    bool is_any_computed = false;
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (!(*ports)[i].arg->is_static) continue;
      if (!IsSizes(node.input(i))) return false;
      is_any_computed |= node.input(i)->constant() == nullptr;
    }
    return is_any_computed;
  }

  PassContext& context_;
  NodeMap<Kind> kinds_;
};

}  // namespace

absl::StatusOr<bool> DeferRegions(Module& module, PassContext& context) {
  const Candidates candidates(module.main, context);
  const auto check = [&](const Node& node) {
    return candidates.contains(node) ? absl::OkStatus() : absl::UnimplementedError("");
  };
  std::vector<Members> regions =
      Partition(module, Grouping::kConnected, std::numeric_limits<size_t>::max(), check,
                [](const Node& /*node*/, absl::string_view /*reason*/) {});
  // A graph that is one region is as far deferred as it can be.
  const auto computing = std::ranges::count_if(
      module.main.Operations(), [](const Node* node) { return !node->Has(kConstant); });
  std::erase_if(regions, [&](const Members& members) {
    return std::ssize(members) == computing || std::ranges::none_of(members, ReadsWeights);
  });
  if (regions.empty()) return false;

  ASSIGN_OR_RETURN(const NodeList calls, Outline(module, regions, "PartitionedCall", "region_"));
  for (Node* call : calls) {
    Attr::List shapes;
    for (const Value* output : call->outputs()) shapes.emplace_back(output->shape());
    call->mutable_attrs().Set(kProvenShapesAttr, std::move(shapes));
    call->mutable_attrs().Set("_deferred", true);
    module.functions.at(call->attrs().Get<FunctionRef>("f").name).attrs.Set("_deferred", true);
    context.Count("regions");
  }
  return true;
}

}  // namespace planish
