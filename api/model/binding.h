// Binds the values that a user gives to the inputs of a signature.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/model/interface.h"
#include "formats/numpy/numpy.h"
#include "graph/model.h"
#include "graph/selection.h"

namespace planish {

// For a call of a whole signature, whose arguments go by its keys: the feed of each input, in the
// order of SelectionOf(signature). An input that is left out takes its default.
absl::StatusOr<std::vector<Tensor>> BindSignature(const std::string& key,
                                                  const EntryPoint& signature,
                                                  absl::Span<const NamedTensor> arguments);

struct Input {
  // Only the signature may know the shape of an inner tensor, of which the graph takes `type`.
  const Shape& DeclaredShape(const TensorType& type) const {
    return type.shape.has_rank() ? type.shape : endpoint.type.shape;
  }

  Endpoint endpoint;
  // No tensor, if the value is to be generated.
  Tensor value;
  // The file to blame for a value that does not fit, if it came from one.
  std::string path;
  // A file's bytes are one string, which takes whatever rank the model wants.
  bool adapts_rank = false;
};

// A .npy file has no name for its array, and numpy.savez makes one up if it is given none.
bool IsOneUnnamedArray(const std::vector<NamedTensor>& arrays, const Graph& graph);

// Whether one of the inputs is for the endpoint's tensor.
bool IsAmong(const Endpoint& endpoint, const std::vector<Input>& inputs);

// For values that go by the interface's keys, or by the names of tensors.
absl::StatusOr<std::vector<Input>> FindInputs(const Interface& interface, const Graph& graph,
                                              absl::Span<const NamedTensor> arguments);

// The inputs and outputs of one run.
struct BoundRun {
  // The inputs' values, converted or generated to fit the types that the selection takes. An error
  // about a value that can't be generated says to use `remedy`.
  absl::StatusOr<std::vector<Tensor>> FitFeeds(absl::Span<const TensorType> types,
                                               const char* remedy) const;

  Selection selection;
  // One for each feed of the selection.
  std::vector<Input> inputs;
  // One for each fetch of the selection.
  std::vector<Endpoint> outputs;
};

enum class MissingValues { kFail, kGenerate };

// For a run of any part of a model, which may be given any tensors. An input of the interface that
// is left out takes its default; without one it is missing, but only if the outputs need it.
absl::StatusOr<BoundRun> BindRun(const Module& module, const Interface& interface,
                                 std::vector<Input> given, std::vector<Endpoint> outputs,
                                 MissingValues missing);

}  // namespace planish
