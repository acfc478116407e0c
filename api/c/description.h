// An operation in the making, for a graph or for running at once.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/c/shared_graph.h"
#include "api/c/status.h"

struct TF_OperationDescription {
  std::shared_ptr<planish::c::SharedGraph> graph;
  std::string op;
  std::string name;
  std::vector<TF_Output> inputs;
  std::vector<TF_Operation*> control_inputs;
  // How many inputs each call has added.
  std::vector<int> argument_lengths;
  planish::AttrMap attrs;
  // The first failure of a call that has no status of its own.
  TF_Status error;
};

namespace planish::c {

absl::StatusOr<const OpDef*> FindOp(const std::string& name);

// Checks it against the op's signature.
absl::StatusOr<NodeSpec> SpecOf(const TF_OperationDescription& description,
                                absl::Span<const DType> input_dtypes);

}  // namespace planish::c
