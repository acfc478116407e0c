#include "passes/cluster/defer_regions.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "core/status.h"
#include "graph/control_flow.h"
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

}  // namespace

absl::StatusOr<bool> DeferRegions(Module& module, PassContext& context) {
  const auto lacks_only_shapes = [&](const Node& node) {
    const bool lacks_shapes =
        !std::ranges::all_of(node.inputs(), &TensorType::is_static, &Value::type);
    return lacks_shapes && absl::IsUnavailable(context.CanCompile(node))
               ? absl::OkStatus()
               : absl::UnimplementedError("");
  };
  std::vector<Members> regions =
      Partition(module, Grouping::kConnected, std::numeric_limits<size_t>::max(), lacks_only_shapes,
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
    context.Count("regions");
  }
  return true;
}

}  // namespace planish
