#include "api/impact/machine_limits.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/host/cpu.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "core/tensor.h"

namespace planish {
namespace {

// A result that goes here has to be computed.
std::atomic<double> sink;

// Enough independent chains to fill two units, in the registers that every CPU has. Returns the
// number of operations.
template <int kBytes>
[[gnu::always_inline]] inline int64_t MultiplyAndAdd() {
#pragma clang fp contract(fast)
  using Vector [[gnu::vector_size(kBytes)]] = float;
  constexpr int kLanes = kBytes / sizeof(float);
  constexpr int kChains = 12;
  constexpr int kSteps = 1 << 20;
  const Vector half = Vector{} + (sink < 0 ? 0.25F : 0.5F);
  Vector sums[kChains];
  for (int i = 0; i < kChains; ++i) sums[i] = half * static_cast<float>(i);
  for (int lane = 0; lane < kLanes; ++lane) {
    for (Vector& sum : sums) sum[lane] += static_cast<float>(lane);
  }
  for (int step = 0; step < kSteps; ++step) {
#pragma unroll
    for (Vector& sum : sums) sum = sum * half + half;
  }
  Vector total = {};
  for (const Vector& sum : sums) total += sum;
  for (int lane = 0; lane < kLanes; ++lane) sink = total[lane];
  return int64_t{2} * kChains * kSteps * kLanes;
}

#if defined(__x86_64__)
[[gnu::target("avx512f"), clang::min_vector_width(512)]] int64_t Compute512() {
  return MultiplyAndAdd<64>();
}
int64_t Compute() { return CpuRuns(Isa::kX86V4) ? Compute512() : MultiplyAndAdd<32>(); }
#else
int64_t Compute() { return MultiplyAndAdd<16>(); }
#endif

// The best amount per nanosecond in a few tries, with one call of `work` for each thread.
double BestRate(ThreadPool& pool, absl::FunctionRef<int64_t(int64_t thread)> work) {
  constexpr int kTries = 8;
  constexpr double kNanosecondsEach = 1e6;
  double best = 0;
  for (int attempt = 0; attempt < kTries; ++attempt) {
    std::atomic<int64_t> amount = 0;
    const Stopwatch clock;
    pool.ParallelFor(pool.threads(), kNanosecondsEach, [&](int64_t begin, int64_t end) {
      for (int64_t thread = begin; thread < end; ++thread) amount += work(thread);
    });
    best = std::max(best, static_cast<double>(amount) / static_cast<double>(clock.nanoseconds()));
  }
  return best;
}

}  // namespace

double MeasurePeakGflops(ThreadPool& pool) {
  return BestRate(pool, [](int64_t /*thread*/) { return Compute(); });
}

absl::StatusOr<double> MeasurePeakBandwidth(ThreadPool& pool) {
  constexpr int64_t kWords = int64_t{1} << 25;
  ASSIGN_OR_RETURN(Tensor buffer, Tensor::Allocate(DType::kUInt64, {kWords}));
  auto* words = buffer.mutable_data<uint64_t>();
  std::iota(words, words + kWords, 0);
  const int64_t share = kWords / pool.threads();
  return BestRate(pool, [&](int64_t thread) {
    const uint64_t* first = words + thread * share;
    sink = static_cast<double>(std::accumulate(first, first + share, uint64_t{0}));
    return share * static_cast<int64_t>(sizeof(uint64_t));
  });
}

}  // namespace planish
