#include "ops/rnn/scan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/status.h"
#include "ops/decomposition/expansion_kernel.h"

namespace planish {
namespace {

// Enough for an LSTM to run without allocating.
constexpr int kInlineTensors = 16;

struct ScanKernel {
  absl::Status operator()(const KernelArgs& args) const {
    ASSIGN_OR_RETURN(const int64_t count, StepsToRun(args));
    // The step's inputs and then its outputs, which move along the sequences and the results.
    absl::InlinedVector<Tensor, kInlineTensors> tensors;
    absl::InlinedVector<Tensor*, kInlineTensors> pointers;
    tensors.reserve(step_types.size());
    for (const auto& [dtype, shape] : step_types) {
      pointers.push_back(&tensors.emplace_back(Tensor::Wrap(dtype, shape, nullptr)));
    }
    const auto outputs = absl::MakeSpan(pointers).last(args.outputs().size());
    const auto inputs = absl::MakeSpan(pointers).first(pointers.size() - outputs.size());
    const absl::InlinedVector<const Tensor*, kInlineTensors> operands(inputs.begin(), inputs.end());
    for (int i = 0; i < std::ssize(inputs); ++i) inputs[i]->Rebind(args.input(i).raw());

    for (int64_t done = 0; done < count; ++done) {
      const int64_t time = is_backward ? count - 1 - done : done;
      const auto point_at = [time](Tensor* item, const Tensor& sequence) {
        item->Rebind(sequence.raw() + time * item->byte_size());
      };
      for (int i = 0; i < sequences; ++i) point_at(inputs[i], args.input(i));
      for (int i = 0; i < std::ssize(outputs); ++i) point_at(outputs[i], args.output(i));
      RETURN_IF_ERROR(step.run(KernelArgs(operands, outputs, args.scratch(), args.context())));
      for (int i = 0; i < states; ++i) inputs[sequences + i]->Rebind(outputs[i]->raw());
    }
    for (Tensor* result : args.outputs()) {
      std::fill(result->mutable_raw() + count * outputs[0]->byte_size(),
                result->mutable_raw() + result->byte_size(), std::byte{0});
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> StepsToRun(const KernelArgs& args) const {
    const int64_t length = args.input(0).shape()[0];
    const int64_t count = has_limit ? args.inputs().back()->IntAt(0) : length;
    if (count < 0 || count > length) {
      return InvalidArgument("can't take ", count, " steps of a sequence of ", length);
    }
    return args.output().size() == 0 ? 0 : count;
  }

  Kernel step;
  std::vector<TensorType> step_types;
  int sequences;
  int states;
  bool is_backward;
  bool has_limit;
};

absl::StatusOr<Kernel> PlanScan(const Scan& scan, const Decomposer& d, const Terms& inputs) {
  std::vector<Operand> operands;
  for (const Term& input : inputs) operands.push_back({d.type(input)});
  for (size_t i = 0; i < scan.sequences.size(); ++i) {
    Shape& shape = operands[i].type.shape;
    shape = Shape(DimSpan(shape.dims()).subspan(1));
  }
  std::vector<TensorType> results(scan.results, d.type(scan.states[0]));
  const OpContext context(d.op().attrs(), operands, absl::MakeSpan(results));
  ASSIGN_OR_RETURN(Expansion expansion, Expansion::Of(scan.step, d.ops(), context));

  ScanKernel kernel{.sequences = static_cast<int>(scan.sequences.size()),
                    .states = static_cast<int>(scan.states.size()),
                    .is_backward = scan.is_backward,
                    .has_limit = scan.limit.has_value()};
  ASSIGN_OR_RETURN(kernel.step, ExpansionKernel(std::move(expansion), context));
  for (const Operand& operand : operands) kernel.step_types.push_back(operand.type);
  kernel.step_types.insert(kernel.step_types.end(), results.begin(), results.end());
  const int64_t scratch_bytes = kernel.step.scratch_bytes;
  return Kernel{std::move(kernel), scratch_bytes};
}

}  // namespace

Terms Scan::Apply(Decomposer& d) const {
  Terms stacks(results, states[0]);
  if (!d.ok()) return stacks;
  Terms inputs;
  for (const Terms* part : {&sequences, &states, &invariants}) {
    inputs.insert(inputs.end(), part->begin(), part->end());
  }
  absl::StatusOr<Kernel> kernel = PlanScan(*this, d, inputs);
  d.Fail(kernel.status());
  if (!d.ok()) return stacks;

  if (limit) inputs.push_back(*limit);
  Dims dims = d.type(states[0]).shape.dims();
  dims.insert(dims.begin(), d.type(sequences[0]).shape[0]);
  const std::vector<TensorType> types(results, {d.type(states[0]).dtype, Shape(dims)});
  const Term first = d.Compute(*std::move(kernel), inputs, types);
  for (int i = 0; i < results; ++i) stacks[i] = d.Output(first, i);
  return stacks;
}

}  // namespace planish
