#include "ops/array/op_forms.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "ops/array/copy_plan.h"

namespace planish::array {
namespace {

absl::StatusOr<Tensor> IntegerOutput(const OpContext& op, int output, DimSpan values) {
  const DType dtype = op.output_dtype(output);
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, op.output_shape(output)));
  bool fits = true;
  const bool is_supported = VisitType(TypeList<int32_t, int64_t>{}, dtype, [&]<typename T>(T) {
    std::ranges::copy(values, tensor.mutable_data<T>());
    fits = std::ranges::equal(values, tensor.values<T>());
  });
  if (!is_supported)
    return Unimplemented("the result must be int32 or int64, not ", DTypeName(dtype));
  if (!fits) return InvalidArgument("the result does not fit in ", DTypeName(dtype));
  return tensor;
}

}  // namespace

SymDims ViewContext::Sizes(int input) const {
  if (lowering_ == nullptr) return input_value(input)->ToInts();
  return lowering_->SizesIn(input);
}

int64_t ViewContext::Fixed(const SymInt& size) const {
  return lowering_ != nullptr ? lowering_->builder().Fixed(size) : size.typical();
}

bool ViewContext::AssumeAtMost(const SymInt& a, const SymInt& b) const {
  return lowering_ != nullptr ? lowering_->builder().AssumeAtMost(a, b) : AtMost(a, b);
}

void Add(OpTable& ops, StridedOp op) {
  const int source = op.source;
  const Traits traits =
      op.traits | kMovesElements | kInfallible | (op.free_views ? Traits{kFreeSizes} : 0);
  const auto views = [fixed = std::move(op.views), free = std::move(op.free_views)](
                         const ViewContext& context, const SymDims& dims) {
    if (free) return free(context, SymView::Dense(dims));
    std::vector<SymView> all;
    for (const StridedView& view : fixed(context, StridedView::Dense(dims.typical())))
      all.push_back(AsSymView(view));
    return all;
  };
  const auto kernel = [=](const KernelSetup& setup) {
    CopyPlan plan;
    int output = 0;
    for (const SymView& view : views(ViewContext(setup), setup.input_shape(source).dims())) {
      plan.CopyInput(source, Typical(view), StridedView::Dense(view.dims.typical()), output++);
    }
    return std::move(plan).Finish();
  };
  const auto lower = [=](const LoweringContext& context) {
    std::vector<prim::Array> outputs;
    for (const SymView& view : views(ViewContext(context), context.input(source).dims)) {
      outputs.push_back(context.builder().View(context.input(source), view));
    }
    return outputs;
  };
  ops.Add({std::move(op.signature), traits, std::move(op.shape), kernel, lower});
}

void Add(OpTable& ops, PrecomputedOp op) {
  using Tensors = std::vector<Tensor>;
  const auto compute =
      [values = std::move(op.values)](const OpContext& context) -> absl::StatusOr<Tensors> {
    Tensors results(context.num_outputs());
    for (int i = 0; i < context.num_outputs(); ++i) {
      ASSIGN_OR_RETURN(results[i], IntegerOutput(context, i, values(context, i)));
    }
    return results;
  };
  const auto kernel = [=](const KernelSetup& setup) -> absl::StatusOr<Kernel> {
    ASSIGN_OR_RETURN(Tensors results, compute(setup));
    return Kernel{[results = std::move(results)](const KernelArgs& args) {
      for (int i = 0; i < std::ssize(results); ++i) args.output(i).CopyFrom(results[i]);
      return absl::OkStatus();
    }};
  };
  const auto lower = [compute, lower_free = std::move(op.lower)](const LoweringContext& context) {
    const auto is_free = [](const prim::Array& input) { return !input.dims.is_constant(); };
    if (lower_free && std::ranges::any_of(context.inputs(), is_free)) return lower_free(context);
    std::vector<prim::Array> outputs;
    if (const absl::StatusOr<Tensors> results = compute(context); results.ok()) {
      for (const Tensor& result : *results) outputs.push_back(context.builder().Constant(result));
    } else {
      context.builder().Refuse(results.status().message());
    }
    return outputs;
  };
  ops.Add({std::move(op.signature), op.traits, std::move(op.shape), kernel, lower});
}

}  // namespace planish::array
