// The greatest elements along the last axis. They always come sorted, ties by position, NaN first.

#include <algorithm>
#include <functional>
#include <limits>
#include <optional>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/array/indices.h"
#include "ops/array/order_keys.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/element_types.h"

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

// An element, by an integer that orders as its value does.
struct Candidate {
  int64_t key;
  int64_t position;

  // Whether this one ranks first.
  bool operator<(const Candidate& other) const {
    return key != other.key ? key > other.key : position < other.position;
  }
};

// Fills `best`, which is not empty, in order from a row of the input.
using Selector = void (*)(const Tensor& input, int64_t first, int64_t length,
                          absl::Span<Candidate> best);

template <int64_t (*kKey)(const Tensor&, int64_t)>
void Select(const Tensor& input, int64_t first, int64_t length, absl::Span<Candidate> best) {
  const int64_t k = std::ssize(best);
  Poller poller;
  for (int64_t i = 0; i < k; ++i, poller.Advance()) best[i] = {kKey(input, first + i), i};
  // The heap's front is the weakest so far, which most elements fail to beat.
  const auto ranks_first = Polling(poller, std::less());
  std::make_heap(best.begin(), best.end(), ranks_first);
  for (int64_t i = k; i < length; ++i) {
    const int64_t key = kKey(input, first + i);
    if (key <= best.front().key) continue;
    std::pop_heap(best.begin(), best.end(), ranks_first);
    best.back() = {key, i};
    std::push_heap(best.begin(), best.end(), ranks_first);
  }
  std::sort(best.begin(), best.end(), ranks_first);
}

Selector SelectorFor(DType dtype) {
  if (IsFloat(dtype)) {
    return VisitFloatFormat(
        dtype, []<typename Format>(Format) -> Selector { return Select<FloatKey<Format>>; });
  }
  Selector selector = nullptr;
  VisitType(kIntegers, dtype, [&]<typename T>(T) { selector = Select<IntegerKey<T>>; });
  return selector;
}

void WriteRow(const KernelArgs& args, int64_t row, int64_t length,
              absl::Span<const Candidate> best) {
  VisitStorageType(args.input(0).dtype(), [&]<typename T>(const T&) {
    const T* input = args.input(0).data<T>() + row * length;
    std::ranges::transform(best, args.output(0).mutable_data<T>() + row * best.size(),
                           [&](const Candidate& winner) { return input[winner.position]; });
  });
  VisitType(kIndexTypes, args.output(1).dtype(), [&]<typename T>(T) {
    std::ranges::transform(best, args.output(1).mutable_data<T>() + row * best.size(),
                           &Candidate::position);
  });
}

absl::StatusOr<Kernel> TopKKernel(const KernelSetup& op) {
  const Selector select = SelectorFor(op.input_dtype(0));
  if (select == nullptr) return Unimplemented(DTypeName(op.input_dtype(0)), " has no order");
  const int64_t length = op.input_shape(0).dims().back();
  const int64_t k = op.output_shape().dims().back();
  const int64_t rows = k == 0 ? 0 : op.output_shape().num_elements() / k;
  const double cost = kNanosecondsPerElement * length + kNanosecondsPerWinner * k;
  const auto run = [=](const KernelArgs& args) {
    args.pool().ParallelFor(rows, cost, [&](int64_t begin, int64_t end) {
      const absl::Span<Candidate> best(reinterpret_cast<Candidate*>(args.scratch()) + begin * k, k);
      for (int64_t row = begin; row < end; ++row) {
        select(args.input(0), row * length, length, best);
        WriteRow(args, row, length, best);
      }
    });
    return absl::OkStatus();
  };
  return Kernel{run, Product({rows, k, sizeof(Candidate)})};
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
