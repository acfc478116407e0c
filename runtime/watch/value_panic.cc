#include "runtime/watch/value_panic.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "graph/origin_path.h"
#include "runtime/compare/difference.h"
#include "runtime/compare/numbers.h"

namespace planish {
namespace {

bool IsSurelyFinite(const Tensor& tensor) {
  const auto are_finite = [](const auto& values) {
    // Without an early exit, the loop is vectorized.
    int others = 0;
    for (const auto value : values) others |= std::isfinite(value) ? 0 : 1;
    return others == 0;
  };
  if (tensor.dtype() == DType::kFloat32) return are_finite(tensor.values<float>());
  if (tensor.dtype() == DType::kFloat64) return are_finite(tensor.values<double>());
  return !IsFloat(tensor.dtype()) && !IsComplex(tensor.dtype());
}

// "float32[2,3] from -1.5 to 4, with 2 NaN"
std::string DescribeRange(const Tensor& tensor) {
  std::string text = tensor.type().ToString();
  if (!IsPlainData(tensor.dtype()) || tensor.size() == 0) return text;
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  int64_t nans = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Number number = NumberAt(tensor, i);
    const auto value =
        static_cast<double>(IsComplex(tensor.dtype()) ? std::abs(number) : number.real());
    nans += std::isnan(value) ? 1 : 0;
    low = std::fmin(low, value);
    high = std::fmax(high, value);
  }
  if (nans < tensor.size()) absl::StrAppendFormat(&text, " from %g to %g", low, high);
  return nans > 0 ? absl::StrCat(text, ", with ", nans, " NaN") : text;
}

std::string DescribeInputs(const Node& node, absl::Span<const Tensor> inputs) {
  constexpr int kMaxShown = 8;
  std::string text;
  for (int i = 0; i < std::min(node.num_inputs(), kMaxShown); ++i) {
    if (!inputs[i].has_value()) continue;
    const Node& source = *node.input(i)->node();
    absl::StrAppend(&text, "\n  input ", i, source.Has(kConstant) ? ", the constant '" : ", '",
                    PathOf(source), "': ", DescribeRange(inputs[i]));
  }
  return text;
}

}  // namespace

absl::Status CheckValues(const Tensor& tensor, absl::string_view what, ProfilingMode mode) {
  if ((mode & kAnyPanic) == 0 || IsSurelyFinite(tensor)) return absl::OkStatus();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const Number number = NumberAt(tensor, i);
    for (const long double part : {number.real(), number.imag()}) {
      const bool is_nan = std::isnan(part);
      if (std::isfinite(part) || (mode & (is_nan ? kNanPanic : kInfPanic)) == 0) continue;
      const char* infinity = part < 0 ? "-inf" : "inf";
      return InvalidArgument(is_nan ? "NAN_PANIC: " : "INF_PANIC: ", what, " is ",
                             is_nan ? "NaN" : infinity, " at ", FormatIndex(tensor.shape(), i),
                             " of ", tensor.type().ToString());
    }
  }
  return absl::OkStatus();
}

absl::Status ValuePanic::ObserveStep(const ObservedStep& step, const KernelArgs& args,
                                     RunKernel run) {
  const Node& node = *step.step.node;
  if (step.step.uncompiled) {
    RunContext unwatched = args.context();
    unwatched.observer = this;
    RETURN_IF_ERROR(step.step.uncompiled({args.inputs(), args.outputs(), nullptr, unwatched}));
  }
  // The kernel may take its inputs away. A list that was held here could not change in place.
  absl::InlinedVector<Tensor, 4> inputs;
  for (const Tensor* input : args.inputs()) {
    inputs.push_back(IsHandle(input->dtype()) ? Tensor() : *input);
  }
  RETURN_IF_ERROR(run(args));
  for (int i = 0; i < node.num_outputs(); ++i) {
    const absl::Status found = CheckValues(args.output(i), absl::StrCat("output ", i), mode_);
    if (found.ok()) continue;
    const std::string blame = step.step.uncompiled
                                  ? absl::StrCat(" in the compiled code from ", node.Describe(),
                                                 " on, though not op by op; try a lower JIT level")
                                  : "";
    return InvalidArgument(found.message(), blame, DescribeInputs(node, inputs));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> PanickingEvaluator::Evaluate(
    const Module& module, const Node& node, absl::Span<const Tensor* const> inputs) const {
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs, KernelEvaluator::Evaluate(module, node, inputs));
  for (const Tensor& output : outputs) RETURN_IF_ERROR(CheckValues(output, "its output", mode_));
  return outputs;
}

}  // namespace planish
