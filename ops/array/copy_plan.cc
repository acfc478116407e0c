#include "ops/array/copy_plan.h"

#include <cstring>
#include <utility>

#include "core/status.h"

namespace planish::array {
namespace {

StridedCopy Repetition(const StridedView& to) { return {StridedView().BroadcastTo(to.dims), to}; }

}  // namespace

void CopyPlan::CopyInput(int input, const StridedView& from, const StridedView& to, int output) {
  if (to.size() > 0) steps_.push_back({{from, to}, Source::kInput, input, output});
}

void CopyPlan::CopyOutput(const StridedView& from, const StridedView& to) {
  if (to.size() > 0) steps_.push_back({{from, to}, Source::kOutput});
}

void CopyPlan::FillFromInput(int input, const StridedView& to) {
  if (to.size() > 0) steps_.push_back({Repetition(to), Source::kInput, input});
}

void CopyPlan::Fill(Tensor scalar, const StridedView& to) {
  if (to.size() == 0) return;
  steps_.push_back(
      {.copy = Repetition(to), .source = Source::kScalar, .scalar = std::move(scalar)});
}

Kernel CopyPlan::Finish() && {
  return {[steps = std::move(steps_)](const KernelArgs& args) {
    for (const Step& step : steps) {
      Tensor& output = args.output(step.output);
      const Tensor* source = step.source == Source::kOutput ? &output : &step.scalar;
      if (step.source == Source::kInput) source = &args.input(step.input);
      // In place, the first input that is copied is there already.
      if (&step == steps.data() && source->raw() == output.raw()) continue;
      step.copy.Run(*source, output, &args.pool());
    }
    return absl::OkStatus();
  }};
}

absl::StatusOr<Tensor> ZeroOf(DType dtype) {
  ASSIGN_OR_RETURN(Tensor zero, Tensor::Allocate(dtype, {}));
  if (IsPlainData(dtype)) std::memset(zero.mutable_raw(), 0, zero.byte_size());
  return zero;
}

}  // namespace planish::array
