// Where: the coordinates of the elements that are not zero.

#include <algorithm>
#include <complex>

#include "core/status.h"
#include "ops/array/float_bits.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/visit_count.h"

namespace planish::array {
namespace {

absl::Status WhereShape(OpContext& op) {
  const Shape& input = op.input_shape(0);
  return SetOutputDims(op, {kUnknownDim, input.has_rank() ? input.rank() : kUnknownDim});
}

template <typename T>
bool IsNonzero(const Tensor& input, int64_t index) {
  return input.data<T>()[index] != T{};
}

template <typename Format>
bool HasMagnitude(const Tensor& input, int64_t index) {
  return Format::Magnitude(input, index) != 0;
}

// Lists those of `count` elements from `first` on that are chosen, by their distance from `first`,
// unless the list is null. Returns how many. No branch depends on an element.
using Chooser = int64_t (*)(const Tensor& input, int64_t first, int64_t count, int32_t* chosen);

template <bool (*kIsChosen)(const Tensor&, int64_t)>
int64_t Choose(const Tensor& input, int64_t first, int64_t count, int32_t* __restrict chosen) {
  int64_t found = 0;
  if (chosen == nullptr) {
    for (int64_t i = 0; i < count; ++i) found += kIsChosen(input, first + i) ? 1 : 0;
    return found;
  }
  for (int32_t i = 0; i < count; ++i) {
    chosen[found] = i;
    found += kIsChosen(input, first + i) ? 1 : 0;
  }
  return found;
}

absl::Status RunWhere(Chooser choose, const KernelArgs& args) {
  constexpr int64_t kBlock = 1024;
  const Tensor& input = args.input(0);
  const DimSpan dims = input.shape().dims();
  const int64_t total = choose(input, 0, input.size(), nullptr);
  ASSIGN_OR_RETURN(args.output(), Tensor::Allocate(DType::kInt64, {total, std::ssize(dims)}));
  if (args.output().size() == 0) return absl::OkStatus();
  int64_t* next = args.output().mutable_data<int64_t>();
  const int64_t row_length = dims.back();
  // The coordinates of the row that begins at `row_start`.
  Dims row(dims.size() - 1);
  int64_t row_start = 0;
  Poller poller;
  VisitCount<0, 1>(std::ssize(row), [&](auto depth) {
    for (int64_t first = 0; first < input.size(); first += kBlock, poller.Advance(kBlock)) {
      int32_t chosen[kBlock];
      const int64_t count = choose(input, first, std::min(kBlock, input.size() - first), chosen);
      for (const int32_t distance : absl::MakeSpan(chosen, count)) {
        for (; first + distance - row_start >= row_length; row_start += row_length) {
          for (int64_t axis = depth - 1; ++row[axis] == dims[axis]; --axis) row[axis] = 0;
        }
        for (int64_t axis = 0; axis < depth; ++axis) *next++ = row[axis];
        *next++ = first + distance - row_start;
      }
    }
  });
  return absl::OkStatus();
}

absl::StatusOr<Kernel> WhereKernel(const KernelSetup& op) {
  using ComplexTypes = TypeList<std::complex<float>, std::complex<double>>;
  const DType dtype = op.input_dtype(0);
  Chooser choose = nullptr;
  const auto compare = [&]<typename T>(T) { choose = Choose<IsNonzero<T>>; };
  if (!VisitType(NativeTypes{}, dtype, compare) && !VisitType(ComplexTypes{}, dtype, compare)) {
    if (!IsFloat(dtype)) return Unimplemented(DTypeName(dtype), " has no zero");
    VisitFloatFormat(dtype,
                     [&]<typename Format>(Format) { choose = Choose<HasMagnitude<Format>>; });
  }
  return Kernel{[choose](const KernelArgs& args) { return RunWhere(choose, args); }};
}

}  // namespace

void RegisterWhereOps(OpTable& ops) {
  ops.Add({.signature = "Where(input: T) -> (index: int64) {T: type = bool}",
           .traits = kAcceptsUnranked,
           .shape = WhereShape,
           .kernel = WhereKernel});
}

}  // namespace planish::array
