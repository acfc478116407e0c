#include "jit/transforms/derived_constants.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/strided_copy.h"
#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"

namespace planish::jit {
namespace {

absl::StatusOr<Tensor> Apply(const Tensor& weights, const prim::View& step) {
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(weights.dtype(), {step.view.size()}));
  StridedCopy(step.view).Run(weights, result);
  return result;
}

absl::StatusOr<Tensor> Apply(const Tensor& weights, const Buffer::Widen& /*step*/) {
  return WidenToFloat32(weights);
}

absl::StatusOr<Tensor> Apply(const Tensor& weights, const prim::Transform& transform) {
  const auto& [matrix, outer, inner] = transform;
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

absl::StatusOr<Tensor> WeightCache::Get(const Buffer& buffer, const std::string& layout,
                                        Packer pack) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) {
    return entry.second.source_owner.expired() || entry.second.packed_owner.expired();
  });
  for (auto [each, end] = entries_.equal_range(buffer.constant.raw()); each != end; ++each) {
    Entry& entry = each->second;
    if (entry.layout != layout || entry.derivation != buffer.derivation) continue;
    if (std::shared_ptr<void> owner = entry.packed_owner.lock()) {
      return Tensor::Wrap(entry.packed.dtype(), entry.packed.shape(), entry.packed.mutable_raw(),
                          std::move(owner));
    }
  }
  Tensor value = buffer.constant;
  for (const Buffer::Step& step : buffer.derivation) {
    ASSIGN_OR_RETURN(value, std::visit([&](const auto& each) { return Apply(value, each); }, step));
  }
  ASSIGN_OR_RETURN(Tensor packed, pack(value));
  entries_.emplace(buffer.constant.raw(),
                   Entry{buffer.derivation, layout, buffer.constant.owner(), packed.owner(),
                         Tensor::Wrap(packed.dtype(), packed.shape(), packed.mutable_raw())});
  return packed;
}

absl::Status ComputeDerivedConstants(ScheduledProgram& program, WeightCache& cache) {
  for (const ScheduledNest& code : program.nests) {
    for (const Argument& argument : code.nest.arguments) {
      Buffer& buffer = program.buffers[argument.buffer];
      if (buffer.derivation.empty()) continue;
      ASSIGN_OR_RETURN(buffer.constant,
                       cache.Get(buffer, /*layout=*/"", [](const Tensor& value) { return value; }));
      buffer.derivation.clear();
    }
  }
  return absl::OkStatus();
}

}  // namespace planish::jit
