#include "ops/support/compute_as.h"

#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/status.h"
#include "ops/support/broadcast.h"
#include "ops/support/convert.h"
#include "ops/support/scratch.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

// Enough for every op but a long AddN to run without allocating.
constexpr int kInlineTensors = 6;
// A lowering is told the value of a 16-bit constant only if widening it takes no time to speak of.
constexpr int64_t kMaxKnownElements = 1 << 16;

// A stand-in for one input or output, and the conversion between the two.
struct StandIn {
  int index;
  Temporary temporary;
  BroadcastLoop convert;
};

absl::StatusOr<BroadcastLoop> PlanConversion(const Shape& shape, DType from, DType to) {
  ASSIGN_OR_RETURN(Loop loop, ConversionLoop(from, to));
  return BroadcastLoop(std::move(loop), {{from, shape}}, {to, shape});
}

struct ConvertingKernel {
  absl::Status operator()(const KernelArgs& args) const {
    absl::InlinedVector<const Tensor*, kInlineTensors> inputs(args.inputs().begin(),
                                                              args.inputs().end());
    absl::InlinedVector<Tensor*, kInlineTensors> outputs(args.outputs().begin(),
                                                         args.outputs().end());
    absl::InlinedVector<Tensor, kInlineTensors> tensors;
    tensors.reserve(input_stand_ins.size() + output_stand_ins.size());
    for (const auto& [index, temporary, convert] : input_stand_ins) {
      convert.Run({args.input(index).raw()}, temporary.data(args), args.pool());
      inputs[index] = &tensors.emplace_back(temporary.tensor(args));
    }
    for (const StandIn& stand_in : output_stand_ins) {
      outputs[stand_in.index] = &tensors.emplace_back(stand_in.temporary.tensor(args));
    }
    RETURN_IF_ERROR(inner.run(KernelArgs(inputs, outputs, args.scratch(), args.context())));
    for (const auto& [index, temporary, convert] : output_stand_ins) {
      convert.Run({temporary.data(args)}, args.output(index).mutable_raw(), args.pool());
    }
    return absl::OkStatus();
  }

  Kernel inner;
  std::vector<StandIn> input_stand_ins;
  std::vector<StandIn> output_stand_ins;
};

std::vector<prim::Array> LowerWidened(const LoweringContext& op, const Lowering& lower) {
  prim::Builder& builder = op.builder();
  std::vector<prim::Array> arrays;
  std::vector<Operand> inputs;
  std::vector<absl::StatusOr<Tensor>> wide_values(op.num_inputs());
  for (int i = 0; i < op.num_inputs(); ++i) {
    const DType dtype = WidenedFloat(op.input_dtype(i));
    const Tensor* value = op.input_value(i);
    if (value != nullptr && dtype != value->dtype()) {
      if (value->size() <= kMaxKnownElements) wide_values[i] = WidenToFloat32(*value);
      value = wide_values[i].ok() ? &*wide_values[i] : nullptr;
    }
    inputs.push_back({{dtype, op.input_shape(i)}, value});
    arrays.push_back(builder.Convert(op.input(i), dtype));
  }
  std::vector<TensorType> outputs;
  outputs.reserve(op.num_outputs());
  for (int i = 0; i < op.num_outputs(); ++i)
    outputs.push_back({WidenedFloat(op.output_dtype(i)), op.output_shape(i)});

  const OpContext wide(op.attrs(), inputs, absl::MakeSpan(outputs));
  std::vector<prim::Array> results = lower(LoweringContext(wide, builder, arrays));
  for (int i = 0; i < std::ssize(results); ++i) {
    if (Is16BitFloat(op.output_dtype(i)))
      results[i] = builder.Convert(results[i], op.output_dtype(i));
  }
  return results;
}

}  // namespace

absl::StatusOr<Kernel> ComputeAs(const OpContext& op, absl::FunctionRef<DType(DType)> working_type,
                                 const LeafKernelFactory& make) {
  absl::InlinedVector<Operand, kInlineTensors> inputs;
  for (int i = 0; i < op.num_inputs(); ++i) {
    const DType dtype = working_type(op.input_dtype(i));
    inputs.push_back(
        {{dtype, op.input_shape(i)}, dtype == op.input_dtype(i) ? op.input_value(i) : nullptr});
  }
  absl::InlinedVector<TensorType, kInlineTensors> outputs;
  for (int i = 0; i < op.num_outputs(); ++i) {
    outputs.push_back({working_type(op.output_dtype(i)), op.output_shape(i)});
  }
  ConvertingKernel kernel;
  ASSIGN_OR_RETURN(kernel.inner, make(OpContext(op.attrs(), inputs, absl::MakeSpan(outputs))));

  ScratchLayout scratch(kernel.inner.scratch_bytes);
  for (int i = 0; i < op.num_inputs(); ++i) {
    const auto& [dtype, shape] = inputs[i].type;
    if (dtype == op.input_dtype(i)) continue;
    ASSIGN_OR_RETURN(BroadcastLoop convert, PlanConversion(shape, op.input_dtype(i), dtype));
    kernel.input_stand_ins.push_back({i, scratch.Add(dtype, shape.dims()), std::move(convert)});
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    const auto& [dtype, shape] = outputs[i];
    if (dtype == op.output_dtype(i)) continue;
    ASSIGN_OR_RETURN(BroadcastLoop convert, PlanConversion(shape, dtype, op.output_dtype(i)));
    kernel.output_stand_ins.push_back({i, scratch.Add(dtype, shape.dims()), std::move(convert)});
  }
  if (kernel.input_stand_ins.empty() && kernel.output_stand_ins.empty()) {
    return std::move(kernel.inner);
  }
  return Kernel{std::move(kernel), scratch.bytes()};
}

DType WidenedFloat(DType dtype) { return Is16BitFloat(dtype) ? DType::kFloat32 : dtype; }

absl::StatusOr<Kernel> SummingKernel(const OpContext& op, Summation summation, int64_t terms,
                                     const LeafKernelFactory& make) {
  if (!summation.IsLong(terms)) return make(op);
  return ComputeAs(op, [](DType dtype) { return IsFloat(dtype) ? DType::kFloat64 : dtype; }, make);
}

LeafKernelFactory ViaFloat32(LeafKernelFactory make) {
  return
      [make = std::move(make)](const OpContext& op) { return ComputeAs(op, WidenedFloat, make); };
}

Lowering LowerViaFloat32(Lowering lower) {
  return [lower = std::move(lower)](const LoweringContext& op) { return LowerWidened(op, lower); };
}

}  // namespace planish
