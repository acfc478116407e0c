// Which features to take from Example records, and in what form. Six ops spell it in six ways.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/tensorflow/example.h"
#include "graph/op_def.h"

namespace planish::parse {

// In the order of the ops' outputs.
enum Form { kSparse, kDense, kRagged };
inline constexpr std::array kForms = {kSparse, kDense, kRagged};

struct FeatureSpec {
  // Empty while the input that holds it is unknown.
  std::string key;
  DType dtype;
  // Dense: of one record or step. An unknown first dimension pads records to the longest.
  Shape shape;
  // Dense feature: the input that has its default. A tensor without elements makes it required.
  int default_input = 0;
  // For a dense feature list: whether an example may lack it.
  bool may_be_missing = false;
  // For a ragged feature: the type of its row splits.
  DType splits_dtype = DType::kUnknown;

  bool is_padded() const { return shape.rank() > 0 && shape[0] == kUnknownDim; }
};

using FeatureSpecs = std::array<std::vector<FeatureSpec>, kForms.size()>;

// The outputs of the features come before those of the lists. Within each, they are grouped by
// form, then by part (indices, values, shape), and then comes one for each feature.
struct Request {
  ExampleRecord::Kind kind = ExampleRecord::Kind::kExample;
  FeatureSpecs features;
  FeatureSpecs lists;
  // A dense list has a second part: each record's number of steps.
  bool gives_lengths = true;
};

// These check the attributes and inputs, as far as they are known.
absl::StatusOr<Request> ExampleRequest(const OpContext& op);
absl::StatusOr<Request> ExampleV2Request(const OpContext& op);
absl::StatusOr<Request> SingleExampleRequest(const OpContext& op);
absl::StatusOr<Request> SequenceRequest(const OpContext& op);
absl::StatusOr<Request> SequenceV2Request(const OpContext& op);
absl::StatusOr<Request> SingleSequenceRequest(const OpContext& op);

}  // namespace planish::parse
