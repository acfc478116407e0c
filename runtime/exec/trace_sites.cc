#include "runtime/exec/trace_sites.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "graph/origin_path.h"
#include "ops/lower.h"

namespace planish {
namespace {

// The optimizer made it, so the user has no name for it.
bool IsGroup(const Node& node) { return node.Is("_Cluster") || node.attrs().HasFlag("_deferred"); }

std::string NameOf(const Node& node) { return IsGroup(node) ? node.name() : PathOf(node); }

int64_t SumOfBytes(absl::Span<const TensorType> types) {
  int64_t bytes = 0;
  for (const TensorType& type : types) {
    if (type.is_static() && !IsHandle(type.dtype)) bytes += type.byte_size();
  }
  return bytes;
}

bool HoldsSteps(const Node& node) { return node.Is("_Cluster") || node.Has(kCall | kControlFlow); }

std::shared_ptr<const TraceSite> SiteOfStep(const Node& node, std::vector<TensorType> inputs,
                                            std::vector<TensorType> outputs,
                                            std::optional<int64_t> bytes) {
  TraceSite site{.kind = IsGroup(node) ? TraceSite::Kind::kCluster : TraceSite::Kind::kOp,
                 .name = NameOf(node),
                 .op = node.op().name(),
                 .origins = node.origins(),
                 .input_types = std::move(inputs),
                 .output_types = std::move(outputs)};
  for (const Value* input : node.inputs()) {
    std::string& name = site.inputs.emplace_back(NameOf(*input->node()));
    if (input->index() > 0) absl::StrAppend(&name, ":", input->index());
  }
  if (!HoldsSteps(node) && !node.Has(kReadsOnlyShapes | kAssignsOutputs)) {
    const std::optional<int64_t> flops = CountFlops(node);
    const int64_t read = SumOfBytes(site.input_types);
    const int64_t written = SumOfBytes(site.output_types);
    site.flops = flops.value_or(0);
    // A slice or a gather reads no more than it writes.
    const bool only_moves = flops == 0 && IsFloat(site.output_types[0].dtype);
    site.bytes = bytes.value_or(written + (only_moves ? std::min(read, written) : read));
  }
  return std::make_shared<const TraceSite>(std::move(site));
}

std::vector<TensorType> TypesOf(absl::Span<const Tensor* const> tensors) {
  std::vector<TensorType> types;
  for (const Tensor* tensor : tensors) types.push_back(tensor->type());
  return types;
}

// What a step that may work in place has read and written: its other inputs, and perhaps a copy.
std::optional<int64_t> BytesOfInPlace(const InPlace& in_place, const KernelArgs& args) {
  if (in_place.kind == InPlace::Kind::kNever) return std::nullopt;
  const Tensor& reused = args.input(in_place.input);
  const int64_t spared = reused.raw() == args.output().raw() ? reused.byte_size() : 0;
  return 2 * (SumOfBytes(TypesOf(args.inputs())) - spared);
}

bool HaveTypes(absl::Span<const Tensor* const> tensors, absl::Span<const TensorType> types) {
  return std::ranges::equal(tensors, types, {}, &Tensor::type);
}

}  // namespace

SiteUpdate::SiteUpdate(const ObservedStep& step, const KernelArgs& args)
    : step_(step), args_(args) {
  if (step.site == nullptr || !HaveTypes(args.inputs(), step.site->input_types)) {
    inputs_ = TypesOf(args.inputs());
  }
}

const std::shared_ptr<const TraceSite>& SiteUpdate::Finish() && {
  const std::optional<int64_t> bytes = BytesOfInPlace(step_.step.in_place, args_);
  if (inputs_ || !HaveTypes(args_.outputs(), step_.site->output_types) ||
      (bytes && *bytes != step_.site->bytes)) {
    step_.site = SiteOfStep(*step_.step.node, inputs_ ? *inputs_ : step_.site->input_types,
                            TypesOf(args_.outputs()), bytes);
  }
  return step_.site;
}

std::shared_ptr<const TraceSite> SiteOfPart(const Node& node, const ClusterPart& part) {
  TraceSite site{.kind = TraceSite::Kind::kCompiled,
                 .name = NameOf(node),
                 .op = node.op().name(),
                 .origins = node.origins(),
                 .flops = part.flops,
                 .bytes = part.bytes};
  for (const Value* input : node.inputs()) site.input_types.push_back(input->type());
  for (const Value* output : node.outputs()) site.output_types.push_back(output->type());
  return std::make_shared<const TraceSite>(std::move(site));
}

}  // namespace planish
