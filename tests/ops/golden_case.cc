#include "tests/ops/golden_case.h"

#include "core/float_mode.h"
#include "core/status.h"
#include "graph/builder.h"
#include "ops/evaluate.h"

namespace planish {

absl::StatusOr<GoldenGraph> GoldenCase::Build(InputForm form, const OpRegistry& ops) const {
  const OpDef* definition = ops.Find(op);
  if (definition == nullptr) return NotFound("unknown op ", op);
  std::vector<DType> dtypes;
  dtypes.reserve(inputs.size());
  for (const Tensor& input : inputs) dtypes.push_back(input.dtype());
  ASSIGN_OR_RETURN(const NodeSpec spec, MakeNodeSpec(*definition, "op", attrs, dtypes));
  ASSIGN_OR_RETURN(const std::vector<Port> ports, definition->signature.InputPorts(spec.attrs));

  GoldenGraph built{Module(ops)};
  Graph& graph = built.module.main;
  GraphBuilder builder(ops, graph);
  ValueList values;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string input_name = absl::StrCat("input", i);
    const bool wants_parameter =
        form == InputForm::kParameters ||
        (form == InputForm::kFirstParameterRestConstants && built.arguments.empty());
    if (wants_parameter && !ports[i].arg->is_static) {
      values.push_back(graph.AddParameter(input_name, inputs[i].type()));
      built.arguments.push_back(inputs[i]);
    } else {
      ASSIGN_OR_RETURN(values.emplace_back(), builder.Constant(input_name, inputs[i]));
    }
  }
  ASSIGN_OR_RETURN(built.node, builder.Add(op, "op", values, attrs));
  for (Value* output : built.node->outputs()) {
    graph.AddResult(absl::StrCat("op:", output->index()), output);
  }
  if (built.node->num_outputs() == 0) graph.AddControlResult(built.node);
  return built;
}

absl::StatusOr<std::vector<Tensor>> GoldenCase::Evaluate(ThreadPool& pool, ResourceTable* resources,
                                                         const OpRegistry& ops) const {
  ASSIGN_OR_RETURN(const GoldenGraph built, Build(InputForm::kConstants, ops));
  NoCallees callees;
  std::vector<Tensor> outputs(built.node->num_outputs());
  const ScopedKernelFloatMode float_mode;
  RETURN_IF_ERROR(EvaluateNode(*built.node, PointersTo(inputs), PointersTo(outputs), callees,
                               {pool, resources}));
  return outputs;
}

}  // namespace planish
