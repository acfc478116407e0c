// Where: the coordinates of the elements that are not zero.

#include <complex>

#include "core/status.h"
#include "ops/array/float_bits.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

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

template <bool (*kIsChosen)(const Tensor&, int64_t)>
absl::Status RunWhere(const KernelArgs& args) {
  const Tensor& input = args.input(0);
  const Shape& shape = input.shape();
  int64_t count = 0;
  for (int64_t i = 0; i < input.size(); ++i) count += kIsChosen(input, i) ? 1 : 0;
  ASSIGN_OR_RETURN(args.output(), Tensor::Allocate(DType::kInt64, {count, shape.rank()}));
  int64_t* coordinates = args.output().mutable_data<int64_t>();
  Poller poller;
  for (int64_t i = 0; i < input.size(); ++i) {
    if (!kIsChosen(input, i)) continue;
    poller.Advance();
    int64_t rest = i;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      coordinates[axis] = rest % shape[axis];
      rest /= shape[axis];
    }
    coordinates += shape.rank();
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> WhereKernel(const KernelSetup& op) {
  using ComplexTypes = TypeList<std::complex<float>, std::complex<double>>;
  const DType dtype = op.input_dtype(0);
  Kernel kernel;
  const auto compare = [&]<typename T>(T) { kernel.run = RunWhere<IsNonzero<T>>; };
  if (VisitType(NativeTypes{}, dtype, compare) || VisitType(ComplexTypes{}, dtype, compare))
    return kernel;
  if (!IsFloat(dtype)) return Unimplemented(DTypeName(dtype), " has no zero");
  return VisitFloatFormat(
      dtype, []<typename Format>(Format) { return Kernel{RunWhere<HasMagnitude<Format>>}; });
}

}  // namespace

void RegisterWhereOps(OpTable& ops) {
  ops.Add({.signature = "Where(input: T) -> (index: int64) {T: type = bool}",
           .traits = kAcceptsUnranked,
           .shape = WhereShape,
           .kernel = WhereKernel});
}

}  // namespace planish::array
