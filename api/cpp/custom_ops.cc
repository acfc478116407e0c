#include "api/cpp/custom_ops.h"

#include <algorithm>
#include <utility>

#include "api/cpp/conversions.h"
#include "api/edit/user_code.h"
#include "ops/builtin_ops.h"
#include "ops/support/elementwise.h"

namespace planish {
namespace {

// What is the same in every run of one kernel.
struct Use {
  explicit Use(const OpContext& op) : attrs(ToPublic(op.attrs())) {
    for (int i = 0; i < op.num_inputs(); ++i) input_shapes.push_back(ToPublic(op.input_shape(i)));
    for (int i = 0; i < op.num_outputs(); ++i) output_dtypes.push_back(op.output_dtype(i));
  }

  v1::Attrs attrs;
  std::vector<v1::Shape> input_shapes;
  std::vector<DType> output_dtypes;
};

class Call final : public v1::OpCall {
 public:
  Call(const Use& use, const KernelArgs& args, bool allocates)
      : use_(use), args_(args), allocates_(allocates) {}

  const v1::Attrs& attrs() const override { return use_.attrs; }
  int num_inputs() const override { return static_cast<int>(args_.inputs().size()); }
  v1::DType input_dtype(int index) const override { return ToPublic(input(index).dtype()); }
  const v1::Shape& input_shape(int index) const override { return use_.input_shapes.at(index); }
  int64_t input_size(int index) const override { return input(index).size(); }
  const void* raw_input(int index) const override { return input(index).raw(); }

  v1::Status AllocateOutput(int index, const v1::Shape& shape) override {
    return ToPublic(Allocate(index, shape));
  }
  v1::DType output_dtype(int index) const override {
    return ToPublic(use_.output_dtypes.at(index));
  }
  void* raw_output(int index) override { return args_.outputs().at(index)->mutable_raw(); }

  void ParallelFor(int64_t count, double nanoseconds,
                   const std::function<void(int64_t, int64_t)>& body) override {
    args_.pool().ParallelFor(count, nanoseconds, body);
  }

 private:
  const Tensor& input(int index) const { return *args_.inputs().at(index); }

  absl::Status Allocate(int index, const v1::Shape& dims) {
    if (!allocates_)
      return FailedPrecondition(
          "an op with `shapes`, or an elementwise one, gets its outputs allocated");
    ASSIGN_OR_RETURN(Shape shape, FromPublic(dims));
    ASSIGN_OR_RETURN(*args_.outputs().at(index),
                     Tensor::Allocate(use_.output_dtypes[index], std::move(shape)));
    return absl::OkStatus();
  }

  const Use& use_;
  const KernelArgs& args_;
  const bool allocates_;
};

absl::Status InferShapes(const v1::CustomOp& custom, OpContext& op) {
  if (!custom.shapes) return absl::OkStatus();
  for (int i = 0; i < op.num_inputs(); ++i) {
    if (!op.input_shape(i).is_static()) return absl::OkStatus();
  }
  const Use use(op);
  const v1::Result<std::vector<v1::Shape>> shapes = custom.shapes(use.attrs, use.input_shapes);
  if (!shapes.ok()) {
    return shapes.status().ok() ? InvalidArgument("`shapes` gave none")
                                : FromPublic(shapes.status());
  }
  if (std::ssize(*shapes) != op.num_outputs())
    return InvalidArgument("`shapes` gave ", shapes->size(), " for ", op.num_outputs(), " outputs");
  for (int i = 0; i < op.num_outputs(); ++i) {
    ASSIGN_OR_RETURN(Shape shape, FromPublic((*shapes)[i]));
    if (!shape.is_static()) return InvalidArgument("`shapes` gave a free dimension");
    op.set_output_shape(i, std::move(shape));
  }
  return absl::OkStatus();
}

absl::Status Compute(const v1::CustomOp& custom, const Use& use, const KernelArgs& args) {
  Call call(use, args, /*allocates=*/!custom.shapes && !custom.is_elementwise);
  RETURN_IF_ERROR(edit::Catching([&] { return FromPublic(custom.compute(call)); }));
  if (std::ranges::all_of(args.outputs(), &Tensor::has_value)) return absl::OkStatus();
  return InvalidArgument("it left an output unallocated");
}

OpSpec SpecOf(const v1::CustomOp& op) {
  const auto custom = std::make_shared<const v1::CustomOp>(op);
  OpSpec spec = {.signature = op.signature,
                 .traits = op.is_stateful ? kStateful : Traits{0},
                 .shape =
                     [custom](OpContext& use) {
                       return edit::Catching([&] { return InferShapes(*custom, use); });
                     },
                 .kernel = [custom](const KernelSetup& setup) -> absl::StatusOr<Kernel> {
                   Use use(setup);
                   if (custom->is_elementwise)
                     std::ranges::fill(use.input_shapes, ToPublic(setup.output_shape()));
                   Kernel kernel{[custom, use = std::move(use)](const KernelArgs& args) {
                     return Compute(*custom, use, args);
                   }};
                   return custom->is_elementwise ? OnBroadcastInputs(setup, std::move(kernel))
                                                 : kernel;
                 }};
  // It does not become kInfallible, since `compute` may return an error for any values.
  if (op.is_elementwise) {
    spec.traits |= kElementwise;
    spec.shape = BroadcastShape;
  }
  return spec;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const OpRegistry>> OpsWith(const std::vector<v1::CustomOp>& custom) {
  using Registry = std::shared_ptr<const OpRegistry>;
  const auto has_kernel = [](const v1::CustomOp& op) { return !op.decomposition; };
  if (std::ranges::none_of(custom, has_kernel)) return Registry(Registry(), &BuiltinOps());
  const auto table = std::make_shared<OpTable>();
  AddBuiltinOps(*table);
  for (const v1::CustomOp& op : custom) {
    if (!has_kernel(op)) continue;
    if (!op.compute) return InvalidArgument("custom op ", op.signature, " has no `compute`");
    if (op.is_elementwise && (op.shapes || op.is_stateful)) {
      return InvalidArgument("custom op ", op.signature,
                             " is elementwise, so it can neither have `shapes` nor be stateful");
    }
    table->Add(SpecOf(op));
  }
  RETURN_IF_ERROR(WithContext(table->status(), "a custom op"));
  return Registry(table, &table->registry());
}

}  // namespace planish
