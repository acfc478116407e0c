#include "ops/decomposition/expansion_kernel.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/status.h"
#include "ops/support/element_types.h"
#include "ops/support/scratch.h"

namespace planish {
namespace {

// Enough for the built-in decompositions to run without allocating.
constexpr int kInlineOperands = 16;

// Where a term's elements lie during a run.
struct Place {
  enum class Kind { kInput, kOutput, kConstant, kScratch };

  Kind kind = Kind::kScratch;
  // The index of the input or output, or the id of the constant's term.
  int index = 0;
  int64_t offset = 0;
};

class ExpansionRunner {
 public:
  explicit ExpansionRunner(Expansion expansion) : expansion_(std::move(expansion)) {}

  absl::Status Prepare(const OpContext& op) {
    RETURN_IF_ERROR(CheckTypes(op));
    RETURN_IF_ERROR(SetUpKernels());
    PlaceTerms(op.num_inputs());
    return absl::OkStatus();
  }

  int64_t scratch_bytes() const { return scratch_.bytes(); }

  absl::Status Run(const KernelArgs& args) const {
    for (const auto& [step, kernel] : kernels_) {
      absl::InlinedVector<Tensor, kInlineOperands> tensors;
      absl::InlinedVector<const Tensor*, kInlineOperands> inputs;
      absl::InlinedVector<Tensor*, kInlineOperands> outputs;
      tensors.reserve(step->inputs.size() + step->outputs.size());
      for (const int id : step->inputs) inputs.push_back(&tensors.emplace_back(Find(id, args)));
      for (const int id : step->outputs) outputs.push_back(&tensors.emplace_back(Find(id, args)));
      RETURN_IF_ERROR(kernel.run(KernelArgs(inputs, outputs, args.scratch(), args.context())));
    }
    for (int i = 0; i < std::ssize(expansion_.results); ++i) {
      const Tensor result = Find(expansion_.results[i], args);
      if (result.raw() != args.output(i).raw()) args.output(i).CopyFrom(result);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status CheckTypes(const OpContext& op) const {
    for (const Operand& value : expansion_.values) {
      if (!IsPlainData(value.type.dtype)) return NoKernelFor(value.type.dtype);
      if (!value.type.is_static())
        return Unimplemented("a decomposition's shapes can't depend on data");
    }
    for (int i = 0; i < op.num_outputs(); ++i) {
      const TensorType& type = expansion_.values[expansion_.results[i]].type;
      if (type.dtype != op.output_dtype(i)) return NoKernelFor(op.output_dtype(i));
      if (type.shape.num_elements() != op.output_shape(i).num_elements()) {
        return Internal("the decomposition disagrees with the shape rule");
      }
    }
    return absl::OkStatus();
  }

  absl::Status SetUpKernels() {
    // Only stateful ops ask for their origin.
    const Origin origin("");
    NoCallees callees;
    int64_t most_scratch = 0;
    for (const Expansion::Step& step : expansion_.steps) {
      Kernel kernel;
      if (const auto* application = std::get_if<Expansion::Application>(&step.action)) {
        const std::vector<Operand> inputs = expansion_.OperandsAt(step.inputs);
        if (!application->KnowsStaticInputs(inputs)) {
          return Unimplemented("a decomposition can't compute a static input of ",
                               application->op->name());
        }
        std::vector<TensorType> outputs = expansion_.TypesAt(step.outputs);
        const OpContext context(application->attrs, inputs, absl::MakeSpan(outputs));
        ASSIGN_OR_RETURN(kernel, application->op->make_kernel({context, origin, callees}));
      } else if (const auto* given = std::get_if<Kernel>(&step.action)) {
        kernel = *given;
      } else {
        continue;
      }
      most_scratch = std::max(most_scratch, kernel.scratch_bytes);
      kernels_.emplace_back(&step, std::move(kernel));
    }
    scratch_ = ScratchLayout(most_scratch);
    return absl::OkStatus();
  }

  void PlaceTerms(int num_inputs) {
    places_.resize(expansion_.values.size());
    for (int id = 0; id < num_inputs; ++id) places_[id] = {Place::Kind::kInput, id};
    for (const Expansion::Step& step : expansion_.steps) {
      for (const int id : step.outputs) places_[id] = PlaceOf(step, id);
    }
  }

  Place PlaceOf(const Expansion::Step& step, int id) {
    const TensorType& type = expansion_.values[id].type;
    if (std::holds_alternative<Tensor>(step.action)) return {Place::Kind::kConstant, id};
    if (const auto* part = std::get_if<Expansion::Part>(&step.action)) {
      Place place = places_[step.inputs[0]];
      place.offset += part->first_element * BytesOf(type.dtype);
      return place;
    }
    const std::vector<int>& results = expansion_.results;
    if (const auto result = std::ranges::find(results, id); result != results.end()) {
      return {Place::Kind::kOutput, static_cast<int>(result - results.begin())};
    }
    return {.offset = scratch_.Add(type.dtype, type.shape.dims()).offset};
  }

  const std::byte* Base(const Place& place, const KernelArgs& args) const {
    switch (place.kind) {
      case Place::Kind::kInput:
        return args.input(place.index).raw();
      case Place::Kind::kOutput:
        return args.output(place.index).raw();
      case Place::Kind::kConstant:
        return expansion_.values[place.index].value->raw();
      case Place::Kind::kScratch:
        return args.scratch();
    }
  }

  Tensor Find(int id, const KernelArgs& args) const {
    const auto& [dtype, shape] = expansion_.values[id].type;
    const std::byte* data = Base(places_[id], args) + places_[id].offset;
    return Tensor::Wrap(dtype, shape, const_cast<std::byte*>(data));
  }

  Expansion expansion_;
  std::vector<std::pair<const Expansion::Step*, Kernel>> kernels_;
  std::vector<Place> places_;
  ScratchLayout scratch_;
};

}  // namespace

absl::StatusOr<Kernel> ExpansionKernel(Expansion expansion, const OpContext& op) {
  const auto runner = std::make_shared<ExpansionRunner>(std::move(expansion));
  RETURN_IF_ERROR(runner->Prepare(op));
  return Kernel{[runner](const KernelArgs& args) { return runner->Run(args); },
                runner->scratch_bytes()};
}

}  // namespace planish
