// What `impact` measures: one run of a model, on given values.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "api/model/binding.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "graph/model.h"
#include "graph/selection.h"

namespace planish {

struct WorkloadInput {
  std::string key;
  // Of the value that is fed.
  TensorType type;
  bool is_generated = false;
  // The free dimensions of a generated value, which are 1 for want of a better size.
  std::vector<int> guessed_axes;
};

struct Workload {
  Model model;
  Selection selection;
  std::vector<Tensor> feeds;
  // What the user calls the feeds and the fetches.
  std::vector<WorkloadInput> inputs;
  std::vector<std::string> output_keys;
};

// What each feed of the selection must fit.
absl::StatusOr<std::vector<TensorType>> FeedTypes(const Model& model, const Selection& selection,
                                                  const SessionOptions& options);

// For a model that has its pins. `types` and `remedy` are for BoundRun::FitFeeds.
absl::StatusOr<Workload> MakeWorkload(Model model, const BoundRun& run,
                                      absl::Span<const TensorType> types, const char* remedy);

// Pins the model first. An argument's name is an input's key or a tensor's name, and the workload
// shares its elements.
absl::StatusOr<Workload> MakeWorkload(Model model, const Choice& choice,
                                      absl::Span<const NamedTensor> arguments,
                                      MissingValues missing, const Settings& settings);

// For a model that has its pins. It gets the values of `other` for the inputs that they share.
absl::StatusOr<Workload> MakeWorkloadLike(const Workload& other, Model model, const Choice& choice,
                                          const SessionOptions& options);

// Disables every pass, and keeps the rest of the options.
SessionOptions AsWritten(SessionOptions options);

}  // namespace planish
