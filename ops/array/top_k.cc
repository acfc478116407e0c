// The greatest elements along the last axis. They always come sorted, ties by position, NaN first.

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/indices.h"
#include "ops/array/order_keys.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

constexpr double kNanosecondsPerElement = 1;
constexpr double kNanosecondsPerWinner = 30;

absl::Status TopKShape(OpContext& op) {
  std::optional<int64_t> k;
  if (op.num_inputs() == 1) {
    k = op.attrs().Int("k");
  } else {
    ASSIGN_OR_RETURN(k, ReadInt(op, 1, "k"));
  }
  RETURN_IF_ERROR(CheckMinRank(op, 0, "the input", 1));
  Dims dims = op.input_shape(0).dims();
  if (k && (*k < 0 || (dims.back() != kUnknownDim && *k > dims.back()))) {
    return InvalidArgument("can't take the top ", *k, " along the last axis of ",
                           op.input_shape(0).ToString());
  }
  int64_t highest_index = -1;
  VisitType(kIndexTypes, op.output_dtype(1),
            [&]<typename T>(T) { highest_index = std::numeric_limits<T>::max(); });
  if (highest_index < 0 || dims.back() - 1 > highest_index) {
    return InvalidArgument("index_type ", DTypeName(op.output_dtype(1)), " can't index ",
                           op.input_shape(0).ToString());
  }
  dims.back() = k.value_or(kUnknownDim);
  RETURN_IF_ERROR(SetOutputDims(op, dims, 0));
  return SetOutputDims(op, dims, 1);
}

// Finds the winners of one row after another. It turns the keys over, so that the lowest win.
template <typename Key>
class Selector {
 public:
  Selector(const Tensor& input, int64_t k)
      : input_(input),
        write_(KeyWriterFor<Key>(input.dtype())),
        k_(k),
        length_(input.shape().dims().back()) {}

  DimSpan Winners(int64_t row) {
    keys_.clear();
    positions_.clear();
    // Once there are enough candidates, only a key below the weakest needed one can join them.
    const int64_t enough = std::min(length_, std::max(2 * k_, kMinCandidates));
    std::optional<Key> bound;
    for (int64_t first = 0; first < length_; first += kBlock, poller_.Advance(kBlock)) {
      if (std::ssize(keys_) >= enough && length_ - first >= k_) bound = KeepBest();
      Admit(row, first, std::min(kBlock, length_ - first), bound);
    }
    KeepBest();
    return positions_;
  }

 private:
  static constexpr int64_t kBlock = 64;
  static constexpr int64_t kMinCandidates = 32;

  void Admit(int64_t row, int64_t first, int64_t count, std::optional<Key> bound) {
    Key block[kBlock];
    write_(input_, row * length_ + first, absl::MakeSpan(block, count));
    uint64_t admitted = 0;
    const Key weakest = ~bound.value_or(0);
    for (int64_t i = 0; i < count; ++i) admitted |= uint64_t{block[i] > weakest} << i;
    if (!bound) admitted = ~uint64_t{0} >> (kBlock - count);
    for (; admitted != 0; admitted &= admitted - 1) {
      keys_.push_back(~block[std::countr_zero(admitted)]);
      positions_.push_back(first + std::countr_zero(admitted));
    }
  }

  // Leaves the best k candidates in order, and returns the last one's key.
  Key KeepBest() {
    order_.resize(keys_.size());
    SortPositions<Key>(keys_, absl::MakeSpan(order_));
    order_.resize(k_);
    kept_keys_.resize(k_);
    for (int64_t i = 0; i < k_; ++i) {
      kept_keys_[i] = keys_[order_[i]];
      order_[i] = positions_[order_[i]];
    }
    std::swap(keys_, kept_keys_);
    std::swap(positions_, order_);
    return keys_.back();
  }

  const Tensor& input_;
  const KeyWriter<Key> write_;
  const int64_t k_;
  const int64_t length_;
  // The candidates. Those with equal keys are in the order of their positions.
  std::vector<Key> keys_, kept_keys_;
  std::vector<int64_t> positions_, order_;
  Poller poller_;
};

void WriteRow(const KernelArgs& args, int64_t row, DimSpan winners) {
  VisitStorageType(args.input(0).dtype(), [&]<typename T>(const T&) {
    const T* input = args.input(0).data<T>() + row * args.input(0).shape().dims().back();
    std::ranges::transform(winners, args.output(0).mutable_data<T>() + row * winners.size(),
                           [&](int64_t position) { return input[position]; });
  });
  VisitType(kIndexTypes, args.output(1).dtype(), [&]<typename T>(T) {
    std::ranges::copy(winners, args.output(1).mutable_data<T>() + row * winners.size());
  });
}

template <typename Key>
Kernel TopKKernelOf(const OpContext& op) {
  const int64_t length = op.input_shape(0).dims().back();
  const int64_t k = op.output_shape().dims().back();
  const int64_t rows = k == 0 ? 0 : op.output_shape().num_elements() / k;
  const double cost = kNanosecondsPerElement * length + kNanosecondsPerWinner * k;
  return {[=](const KernelArgs& args) {
    args.pool().ParallelFor(rows, cost, [&](int64_t begin, int64_t end) {
      Selector<Key> selector(args.input(0), k);
      for (int64_t row = begin; row < end; ++row) WriteRow(args, row, selector.Winners(row));
    });
    return absl::OkStatus();
  }};
}

absl::StatusOr<Kernel> TopKKernel(const KernelSetup& op) {
  const DType dtype = op.input_dtype(0);
  if (dtype == DType::kBool || KeyWriterFor<int64_t>(dtype) == nullptr)
    return Unimplemented(DTypeName(dtype), " has no order");
  return ElementSize(dtype) <= sizeof(int32_t) ? TopKKernelOf<int32_t>(op)
                                               : TopKKernelOf<int64_t>(op);
}

}  // namespace

void RegisterTopKOps(OpTable& ops) {
  for (const char* signature : {
           "TopK(input: T) -> (values: T, indices: int32) {k: int, sorted: bool = true}",
           R"(TopKV2(input: T, static k: Tk) -> (values: T, indices: index_type)
               {sorted: bool = true, Tk: type = int32, index_type: type = int32})",
       }) {
    ops.Add({.signature = signature, .shape = TopKShape, .kernel = TopKKernel});
  }
}

}  // namespace planish::array
