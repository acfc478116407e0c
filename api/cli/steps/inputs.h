// Which tensors a run feeds, and with what.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "api/model/interface.h"
#include "core/tensor.h"
#include "graph/model.h"

namespace planish::cli {

struct Input {
  Endpoint endpoint;
  // No tensor yet, if the value is to be generated.
  Tensor value;
  // The file to blame for a value that does not fit.
  std::string path;
  // A file's bytes are one string, which takes whatever rank the model wants.
  bool adapts_rank = false;
};

enum class MissingValues { kFail, kGenerate };

// From --inputs, --input-file, --feed and the signature's defaults.
absl::StatusOr<std::vector<Input>> GatherInputs(const Arguments& arguments, const Module& module,
                                                const Interface& interface,
                                                const std::vector<std::string>& fetches,
                                                MissingValues missing);

// The input's value, converted or generated to fit `type`.
absl::StatusOr<Tensor> FitInput(const Input& input, const TensorType& type);

}  // namespace planish::cli
