// Reads serialized tf.train.Example and tf.train.SequenceExample records.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor.h"

namespace planish {

// The values of one feature, valid as long as their record's bytes.
class FeatureValues {
 public:
  // A feature that is absent, or that has no list of any type.
  FeatureValues() = default;
  // Checks and counts the values of a Feature message. Returns false if it is malformed.
  bool Parse(absl::string_view feature);

  bool is_missing() const { return dtype_ == DType::kUnknown; }
  // string, float32 or int64.
  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  // Into a tensor of their dtype.
  void CopyTo(Tensor& destination, int64_t start) const;

 private:
  DType dtype_ = DType::kUnknown;
  // The end of the Feature, from where its lists are all of one type.
  absl::string_view lists_;
  int64_t size_ = 0;
};

// Where a key repeats, as in records that were concatenated, the last one counts.
class ExampleRecord {
 public:
  enum class Kind { kExample, kSequenceExample };

  // Once, before anything is looked up. The bytes must outlive the record.
  absl::Status Parse(absl::string_view bytes, Kind kind);

  // A SequenceExample's features are those of its context.
  FeatureValues Feature(absl::string_view key) const;
  // One entry a step.
  std::optional<std::vector<FeatureValues>> FeatureList(absl::string_view key) const;

 private:
  std::vector<std::pair<absl::string_view, FeatureValues>> features_;
  std::vector<std::pair<absl::string_view, std::vector<FeatureValues>>> lists_;
};

}  // namespace planish
