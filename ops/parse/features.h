// Gathers one feature from a batch of records into tensors.
#pragma once

#include <vector>

#include "formats/tensorflow/example.h"
#include "ops/parse/request.h"
#include "ops/support/allocating.h"

namespace planish::parse {

struct Batch {
  ExampleRecord::Kind kind;
  std::vector<ExampleRecord> records;
  // One record, and no batch axis in the results.
  bool is_single;
};

// These give the parts of the form. `inputs` are the op's.
TensorsOr ReadFeature(const Batch& batch, Form form, const FeatureSpec& spec,
                      absl::Span<const Tensor* const> inputs);
TensorsOr ReadFeatureList(const Batch& batch, Form form, const FeatureSpec& spec);

// What is known of the parts' shapes. `batch` is the shape of the serialized records.
std::vector<Shape> FeatureShapes(const Shape& batch, Form form, const FeatureSpec& spec);
std::vector<Shape> FeatureListShapes(const Shape& batch, Form form, const FeatureSpec& spec);

}  // namespace planish::parse
