// What `impact` measures: one run of a model, on given values.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/model/binding.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "graph/model.h"
#include "graph/selection.h"

namespace planish {

struct Workload {
  Model model;
  Selection selection;
  std::vector<Tensor> feeds;
};

// What each feed of the selection must fit.
absl::StatusOr<std::vector<TensorType>> FeedTypes(const Model& model, const Selection& selection,
                                                  const SessionOptions& options);

// Pins the model first. An argument's name is an input's key or a tensor's name, and the workload
// shares its elements.
absl::StatusOr<Workload> MakeWorkload(Model model, const Choice& choice,
                                      absl::Span<const NamedTensor> arguments,
                                      MissingValues missing, const Settings& settings);

// Disables every pass, and keeps the rest of the options.
SessionOptions AsWritten(SessionOptions options);

}  // namespace planish
