#include "ops/decomposition/expansion_lowering.h"

#include <algorithm>

namespace planish {
namespace {

using Arrays = std::vector<prim::Array>;

Arrays LowerStep(const Expansion& expansion, const Expansion::Step& step, const Arrays& inputs,
                 prim::Builder& builder) {
  if (const auto* constant = std::get_if<Tensor>(&step.action)) {
    return {builder.Constant(*constant)};
  }
  std::vector<TensorType> types = expansion.TypesAt(step.outputs);
  if (const auto* part = std::get_if<Expansion::Part>(&step.action)) {
    return {builder.View(inputs[0],
                         StridedView{{types[0].shape.num_elements()}, {1}, part->first_element})};
  }
  const auto* application = std::get_if<Expansion::Application>(&step.action);
  const std::vector<Operand> operands = expansion.OperandsAt(step.inputs);
  if (application == nullptr || !application->op->lower ||
      !std::ranges::all_of(types, &TensorType::is_static) ||
      !application->KnowsStaticInputs(operands)) {
    builder.Refuse("a step of its decomposition is not compiled");
    return {};
  }
  const OpContext context(application->attrs, operands, absl::MakeSpan(types));
  return application->op->lower(LoweringContext(context, builder, inputs));
}

}  // namespace

Arrays LowerExpansion(const Expansion& expansion, const LoweringContext& op) {
  Arrays arrays(op.inputs().begin(), op.inputs().end());
  // The expansion is for the context's shapes alone.
  for (const prim::Array& input : arrays) op.builder().Fixed(input.dims);
  const auto arrays_at = [&](absl::Span<const int> ids) {
    Arrays chosen;
    for (const int id : ids) chosen.push_back(arrays[id]);
    return chosen;
  };
  for (const Expansion::Step& step : expansion.steps) {
    const Arrays outputs = LowerStep(expansion, step, arrays_at(step.inputs), op.builder());
    if (!op.builder().status().ok()) return {};
    for (const prim::Array& output : outputs) {
      const Shape& shape = expansion.values[arrays.size()].type.shape;
      arrays.push_back(prim::Builder::Reshape(output, shape.dims()));
    }
  }
  return arrays_at(expansion.results);
}

}  // namespace planish
