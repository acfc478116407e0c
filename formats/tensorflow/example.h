// Reads serialized tf.train.Example and tf.train.SequenceExample records.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor.h"

namespace planish {

// The values of one feature, valid as long as their record.
class FeatureValues {
 public:
  // A feature that is absent, or that has no list of any type.
  FeatureValues() = default;
  // `elements` are numbers, or pointers to strings.
  FeatureValues(DType dtype, const void* elements, int64_t size)
      : dtype_(dtype), elements_(elements), size_(size) {}

  bool is_missing() const { return dtype_ == DType::kUnknown; }
  // string, float32 or int64.
  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  // Into a tensor of their dtype.
  void CopyTo(Tensor& destination, int64_t start) const;

 private:
  DType dtype_ = DType::kUnknown;
  const void* elements_ = nullptr;
  int64_t size_ = 0;
};

// Where a key repeats, as in records that were concatenated, the last one counts.
class ExampleRecord {
 public:
  enum class Kind { kExample, kSequenceExample };

  ExampleRecord();
  ~ExampleRecord();

  // Once, before anything is looked up.
  absl::Status Parse(absl::string_view bytes, Kind kind);

  // A SequenceExample's features are those of its context.
  FeatureValues Feature(absl::string_view key) const;
  // One entry a step.
  std::optional<std::vector<FeatureValues>> FeatureList(absl::string_view key) const;

 private:
  struct Parsed;
  std::unique_ptr<Parsed> parsed_;
};

}  // namespace planish
