#include "jit/transforms/derived_constants.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "core/float_mode.h"
#include "core/status.h"
#include "core/strided_copy.h"
#include "core/weight_file.h"
#include "jit/transforms/weight_arena.h"
#include "primitives/encoding.h"
#include "primitives/narrow_floats.h"

namespace planish::jit {
namespace {

// Of packing, with the page faults on both sides.
constexpr double kNanosecondsPerByte = 0.3;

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

// Takes the steps of several derivations from the same weights. The words, scales and sums of
// narrow weights differ only in their last step, so it keeps what each step made.
class Deriver {
 public:
  explicit Deriver(Tensor weights) : weights_(std::move(weights)) {}

  absl::StatusOr<Tensor> Derive(const WeightForm& form, WeightArena& arena) {
    ASSIGN_OR_RETURN(Tensor value, TakeSteps(form.derivation));
    if (!form.panels) return value;
    ASSIGN_OR_RETURN(Tensor packed, arena.Allocate(value.dtype(), form.panels->size()));
    form.panels->Pack(value, packed);
    return packed;
  }

 private:
  struct Intermediate {
    Buffer::Step step;
    Tensor value;
  };

  absl::StatusOr<Tensor> TakeSteps(absl::Span<const Buffer::Step> steps) {
    Tensor value = weights_;
    for (size_t i = 0; i < steps.size(); ++i) {
      if (i == intermediates_.size() || intermediates_[i].step != steps[i]) {
        intermediates_.resize(i);
        ASSIGN_OR_RETURN(
            Tensor next,
            std::visit([&](const auto& step) { return Apply(value, step); }, steps[i]));
        intermediates_.push_back({steps[i], std::move(next)});
      }
      value = intermediates_[i].value;
    }
    return value;
  }

  const Tensor weights_;
  std::vector<Intermediate> intermediates_;
};

// One thread's work: all the buffers that have the same weights.
struct Job {
  absl::Status Run(WeightCache& cache, WeightArena& arena) const {
    // Runs read the results from now on. Passes may have read the weights even if those are there.
    const absl::Cleanup dropper = [&] { DropPages(weights); };
    // Any thread must give the same bits.
    const ScopedKernelFloatMode float_mode;
    Deriver deriver(weights);
    for (const auto& [buffer, form] : outputs) {
      ASSIGN_OR_RETURN(buffer->constant,
                       cache.Get(weights, *form, [&] { return deriver.Derive(*form, arena); }));
      buffer->derivation.clear();
    }
    return absl::OkStatus();
  }

  Tensor weights;
  std::vector<std::pair<Buffer*, const WeightForm*>> outputs;
};

}  // namespace

absl::Status DeriveConstants(const BufferForms& forms, std::vector<Buffer>& buffers,
                             WeightCache& cache, ThreadPool* pool) {
  std::vector<Job> jobs;
  absl::flat_hash_map<std::pair<const void*, TensorType>, size_t> positions;
  int64_t room = 0;
  double bytes = 0;
  for (const auto& [position, form] : forms) {
    Buffer& buffer = buffers[position];
    const Tensor& weights = buffer.constant;
    const auto [entry, is_new] =
        positions.try_emplace({weights.raw(), weights.type()}, jobs.size());
    if (is_new) jobs.push_back({weights});
    auto& outputs = jobs[entry->second].outputs;
    if (std::ranges::none_of(outputs, [&](const auto& other) { return *other.second == form; })) {
      bytes += static_cast<double>(buffer.bytes);
      if (form.panels) room += WeightArena::RoomFor(buffer.bytes);
    }
    outputs.emplace_back(&buffer, &form);
  }
  if (jobs.empty()) return absl::OkStatus();
  // Weights are in memory twice while their job runs, so the largest go while little else is there.
  std::ranges::stable_sort(jobs, {}, [](const Job& job) { return -job.weights.byte_size(); });

  WeightArena arena(room);
  std::vector<absl::Status> statuses(jobs.size());
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) statuses[i] = jobs[i].Run(cache, arena);
  };
  const int64_t count = std::ssize(jobs);
  const double cost = kNanosecondsPerByte * bytes / static_cast<double>(count);
  pool != nullptr ? pool->ParallelFor(count, cost, run) : ForEachSlice(0, count, cost, run);
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace planish::jit
