// CheckNumerics: passes a tensor on, unless it holds an infinity or a NaN.

#include <limits>
#include <string>
#include <vector>

#include "core/status.h"
#include "ops/array/float_bits.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/compute_as.h"

namespace planish::array {
namespace {

template <typename Format>
absl::Status CheckFinite(const Tensor& tensor, const std::string& message) {
  bool has_infinity = false;
  bool has_nan = false;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t magnitude = Format::Magnitude(tensor, i);
    has_infinity |= magnitude == Format::kInfinity;
    has_nan |= magnitude > Format::kInfinity;
  }
  if (!has_infinity && !has_nan) return absl::OkStatus();
  // TensorFlow's words, which users search their logs for.
  const char* found = has_infinity ? (has_nan ? "Inf and NaN" : "Inf") : "NaN";
  return InvalidArgument(message, " : Tensor had ", found, " values");
}

absl::StatusOr<Kernel> CheckNumericsKernel(const KernelSetup& op) {
  const DType dtype = op.input_dtype(0);
  if (!IsFloat(dtype)) return Unimplemented("only floats can be checked, not ", DTypeName(dtype));
  const auto check =
      VisitFloatFormat(dtype, []<typename Format>(Format) { return &CheckFinite<Format>; });
  return Kernel{[check, message = op.attrs().String("message")](const KernelArgs& args) {
    args.output().CopyFrom(args.input(0));
    return check(args.input(0), message);
  }};
}

std::vector<prim::Array> LowerCheckNumerics(const LoweringContext& op) {
  prim::Builder& builder = op.builder();
  if (!IsFloat(op.input_dtype(0))) builder.Refuse("only floats can be checked");
  const prim::Array x = builder.Convert(op.input(0), WidenedFloat(op.input_dtype(0)));
  builder.Guard(builder.Binary(prim::Opcode::kLess, builder.Unary(prim::Opcode::kAbs, x),
                               std::numeric_limits<double>::infinity()));
  return {op.input(0)};
}

}  // namespace

void RegisterCheckNumericsOps(OpTable& ops) {
  for (const char* name : {"CheckNumerics", "CheckNumericsV2"}) {
    ops.Add({.signature = absl::StrCat(name, "(tensor: T) -> (output: T) {message: string}"),
             .traits = kStateful | kCheck | kFreeSizes,
             .shape = UnchangedShape,
             .kernel = CheckNumericsKernel,
             .lower = LowerCheckNumerics});
  }
}

}  // namespace planish::array
