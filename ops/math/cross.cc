// Cross: products of three-dimensional vectors.

#include <optional>
#include <vector>

#include "ops/math/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/scalar_math.h"

namespace planish {
namespace {

constexpr int64_t kComponents = 3;

absl::Status CrossShape(OpContext& op) {
  std::optional<Shape> shape = op.input_shape(0).MergedWith(op.input_shape(1));
  if (!shape || shape->is_scalar() ||
      !Shape{shape->dims().back()}.IsCompatibleWith({kComponents})) {
    return InvalidArgument("the inputs must have one shape that ends in 3, not ",
                           op.input_shape(0).ToString(), " and ", op.input_shape(1).ToString());
  }
  op.set_output_shape(0, *shape);
  return absl::OkStatus();
}

template <typename T>
absl::Status RunCross(const KernelArgs& args) {
  for (int64_t first = 0; first < args.output().size(); first += kComponents) {
    const T* a = args.input(0).data<T>() + first;
    const T* b = args.input(1).data<T>() + first;
    const auto area = [&](int i, int j) {
      return Minus{}(Times{}(a[i], b[j]), Times{}(a[j], b[i]));
    };
    T* product = args.output().mutable_data<T>() + first;
    product[0] = area(1, 2);
    product[1] = area(2, 0);
    product[2] = area(0, 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> CrossKernel(const OpContext& op) {
  absl::Status (*run)(const KernelArgs&) = nullptr;
  VisitType(kReals, op.output_dtype(), [&]<typename T>(T) { run = RunCross<T>; });
  if (run == nullptr) return NoKernelFor(op.output_dtype());
  return Kernel{run};
}

std::vector<prim::Array> LowerCross(const LoweringContext& op) {
  prim::Builder& b = op.builder();
  const auto component = [&](int input, int i) {
    return b.View(
        op.input(input),
        StridedView{{op.input_shape(0).num_elements() / kComponents, 1}, {kComponents, 1}, i});
  };
  const auto area = [&](int i, int j) {
    const prim::Array first = b.Binary(prim::Opcode::kMul, component(0, i), component(1, j));
    return b.Binary(prim::Opcode::kSub, first,
                    b.Binary(prim::Opcode::kMul, component(0, j), component(1, i)));
  };
  return {b.Concat({area(1, 2), area(2, 0), area(0, 1)}, 1)};
}

}  // namespace

void RegisterCrossOps(OpTable& ops) {
  ops.Add({.signature = "Cross(a: T, b: T) -> (product: T)",
           .shape = CrossShape,
           .kernel = ViaFloat32(CrossKernel),
           .lower = LowerViaFloat32(LowerCross)});
}

}  // namespace planish
