// Sums, products and extremes over any set of axes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "ops/kernel.h"
#include "ops/support/scratch.h"
#include "primitives/program.h"

namespace planish {

// The longest row that is summed without being cut into parts.
inline constexpr int64_t kMaxUnsplitRow = 2048;

// Combines consecutive elements with one of scalar_math.h's combiners.
template <typename Combine, typename T>
T ReduceRow(const T* row, int64_t count) {
  constexpr int kLanes = 16;
  const Combine combine;
  if (count > kMaxUnsplitRow) {
    const int64_t half = RoundUp(count / 2, kLanes);
    return combine(ReduceRow<Combine>(row, half), ReduceRow<Combine>(row + half, count - half));
  }
  T total = Combine::template kIdentity<T>;
  int64_t done = 0;
  if (count >= kLanes) {
    T lanes[kLanes];
    std::fill_n(lanes, kLanes, total);
    for (; done + kLanes <= count; done += kLanes) {
      // Left as a loop, this is vectorized whole.
#pragma clang loop unroll(disable)
      for (int i = 0; i < kLanes; ++i) lanes[i] = combine(lanes[i], row[done + i]);
    }
    for (int width = kLanes / 2; width > 0; width /= 2) {
      for (int i = 0; i < width; ++i) lanes[i] = combine(lanes[i], lanes[i + width]);
    }
    total = lanes[0];
  }
  for (; done < count; ++done) total = combine(total, row[done]);
  return total;
}

// Works in passes, each of which shortens one axis by combining runs of bounded length. That keeps
// sums accurate and gives threads work even for one output, in an order that they don't affect.
class Reduction {
 public:
  // `combiner` and `axes` are as for prim::Builder::Reduce.
  static absl::StatusOr<Reduction> Plan(prim::Opcode combiner, DType dtype, DimSpan dims,
                                        DimSpan axes, ScratchLayout& scratch);

  void Run(const void* input, void* output, const KernelArgs& args) const;

 private:
  // Combines `length` rows that lie `stride` apart into `width` elements, for each of `count`
  // consecutive groups of rows.
  using CombineRows = void(const void* input, void* output, int64_t count, int64_t length,
                           int64_t stride, int64_t width);

  // [outer, extent, inner] to [outer, runs, inner].
  struct Pass {
    int64_t outer, extent, inner, run_length, runs;
    std::optional<Temporary> result;  // The last pass writes the output.
  };

  void AddPasses(int64_t outer, int64_t extent, int64_t inner);
  void RunPass(const Pass& pass, const std::byte* input, std::byte* output, ThreadPool& pool) const;

  CombineRows* combine_rows_ = nullptr;
  int64_t element_size_ = 0;
  int64_t output_size_ = 0;
  std::vector<Pass> passes_;
};

}  // namespace planish
