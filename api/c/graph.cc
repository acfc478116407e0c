// A graph's operations and shapes.

#include <algorithm>

#include "api/c/shared_graph.h"
#include "api/c/status.h"
#include "api/c/tensor.h"
#include "formats/tensorflow/graph_def/graph_def.h"

using planish::c::Report;

TF_Graph* TF_NewGraph() { return new TF_Graph; }
void TF_DeleteGraph(TF_Graph* graph) { delete graph; }

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(
        const std::string bytes,
        SerializeGraphDef(graph->shared->TakeSnapshot().model.module, planish::Encoding::kBinary));
    return planish::c::Fill(*graph_def, bytes);
  });
}

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) {
  return graph->shared->Find(name);
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) {
  // TensorFlow's positions skip one, for a node that it hides, and programs print them.
  const size_t index = std::max<size_t>(*position, 1) - 1;
  TF_Operation* operation = graph->shared->At(index);
  if (operation != nullptr) *position = index + 2;
  return operation;
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int num_dims,
                            TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const planish::Value* value, graph->shared->OwnValue(output));
    ASSIGN_OR_RETURN(const planish::Shape shape, planish::c::ShapeFromC(dims, num_dims));
    return graph->shared->RefineShape(*value, shape);
  });
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) {
  const auto rank = [&]() -> absl::StatusOr<int> {
    ASSIGN_OR_RETURN(const planish::Value* value, graph->shared->OwnValue(output));
    const planish::Shape shape = graph->shared->ShapeOf(*value);
    return shape.has_rank() ? shape.rank() : -1;
  };
  return planish::c::Reported(status, rank, -1);
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int num_dims,
                            TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const planish::Value* value, graph->shared->OwnValue(output));
    const planish::Shape shape = graph->shared->ShapeOf(*value);
    const int rank = shape.has_rank() ? shape.rank() : -1;
    if (rank != num_dims) return planish::InvalidArgument("the rank is ", rank, ", not ", num_dims);
    std::ranges::copy(shape.dims(), dims);
    return absl::OkStatus();
  });
}
