#include "jit/transforms/derived_constants.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/status.h"
#include "core/strided_copy.h"
#include "core/weight_file.h"
#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"

namespace planish::jit {
namespace {

absl::StatusOr<Tensor> Apply(const Tensor& weights, const prim::View& step) {
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(weights.dtype(), {step.view.size().typical()}));
  StridedCopy(Typical(step.view)).Run(weights, result);
  return result;
}

absl::StatusOr<Tensor> Apply(const Tensor& weights, const Buffer::Widen& /*step*/) {
  return WidenToFloat32(weights);
}

absl::StatusOr<Tensor> Apply(const Tensor& weights, const prim::Transform& transform) {
  const auto& [matrix, squares, inner] = transform;
  const int64_t outer = squares.typical();
  const int64_t inputs = matrix.columns * matrix.columns;
  const int64_t outputs = matrix.rows * matrix.rows;
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(DType::kFloat32, {outer, outputs, inner}));
  // Each sum is rounded once.
  std::vector<double> sums(inner);
  for (int64_t line = 0; line < outer * outputs; ++line) {
    const int64_t to = line % outputs;
    std::ranges::fill(sums, 0);
    for (int64_t from = 0; from < inputs; ++from) {
      const double coefficient = matrix(to / matrix.rows, from / matrix.columns) *
                                 matrix(to % matrix.rows, from % matrix.columns);
      if (coefficient == 0) continue;
      const float* row = weights.data<float>() + (line / outputs * inputs + from) * inner;
      for (int64_t i = 0; i < inner; ++i) sums[i] += coefficient * row[i];
    }
    std::ranges::copy(sums, result.mutable_data<float>() + line * inner);
  }
  return result;
}

absl::StatusOr<Tensor> Apply(const Tensor& weights, const prim::Encode& encode) {
  return prim::EncodeWeights(weights, encode);
}

absl::StatusOr<Tensor> Apply(const Tensor& weights, const prim::Decode& decode) {
  return prim::DecodeWeights(weights, decode);
}

}  // namespace

absl::StatusOr<Tensor> ConstantDeriver::Compute(const Buffer& buffer) {
  const Tensor& weights = buffer.constant;
  if (weights.raw() != weights_.raw() || weights.type() != weights_.type()) intermediates_.clear();
  weights_ = weights;
  Tensor value = weights;
  for (size_t i = 0; i < buffer.derivation.size(); ++i) {
    const Buffer::Step& step = buffer.derivation[i];
    if (i == intermediates_.size() || intermediates_[i].step != step) {
      intermediates_.resize(i);
      ASSIGN_OR_RETURN(Tensor next,
                       std::visit([&](const auto& each) { return Apply(value, each); }, step));
      intermediates_.push_back({step, std::move(next)});
    }
    value = intermediates_[i].value;
  }
  return value;
}

absl::StatusOr<Tensor> ConstantDeriver::Derive(const Buffer& buffer,
                                               std::optional<PanelLayout> panels) {
  // Runs read the result from now on. Passes may have read the weights even if it is there already.
  const absl::Cleanup dropper = [&] { DropPages(buffer.constant); };
  const WeightForm form{buffer.derivation, std::move(panels)};
  return cache_.Get(buffer.constant, form, [&]() -> absl::StatusOr<Tensor> {
    ASSIGN_OR_RETURN(Tensor value, Compute(buffer));
    return form.panels ? form.panels->Pack(value) : value;
  });
}

absl::Status ConstantDeriver::DeriveArguments(const LoopNest& nest, std::vector<Buffer>& buffers) {
  for (const Argument& argument : nest.arguments) {
    Buffer& buffer = buffers[argument.buffer];
    if (buffer.derivation.empty()) continue;
    ASSIGN_OR_RETURN(buffer.constant, Derive(buffer, std::nullopt));
    buffer.derivation.clear();
  }
  return absl::OkStatus();
}

}  // namespace planish::jit
