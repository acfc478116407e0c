// A map from keys to values that lasts between runs.
#pragma once

#include <cstdint>
#include <shared_mutex>
#include <string>

#include "absl/status/statusor.h"
#include "core/object.h"
#include "ops/kernel.h"
#include "ops/support/allocating.h"
#include "ops/table/key_index.h"

namespace planish::table {

// Thread-safe.
class LookupTable : public Object {
 public:
  static constexpr absl::string_view kKind = "lookup table";

  struct Spec {
    // The types of one entry's key and value.
    TensorType key;
    TensorType value;
    // Otherwise one import fills the table, and it can't be read before.
    bool is_mutable = false;
    // Only for a dense table, which is saved as an array of buckets: see dense_buckets.h.
    Tensor empty_key;
    Tensor deleted_key;
    int64_t min_buckets = 0;
    double max_load = 0;

    bool is_dense() const { return empty_key.has_value(); }
  };

  explicit LookupTable(Spec spec);

  absl::string_view kind() const override { return kKind; }
  const Spec& spec() const { return spec_; }
  int64_t size() const;
  bool is_filled() const;

  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback, ThreadPool& pool) const;
  absl::Status Insert(const Tensor& keys, const Tensor& values);
  absl::Status Remove(const Tensor& keys);

  // Replaces the contents.
  absl::Status Import(const Tensor& keys, const Tensor& values);
  // The keys and the values, as Import takes them.
  TensorsOr Export() const;

 private:
  struct Contents {
    KeyIndex index;
    // A row for each slot, and some to spare.
    Tensor values;
  };

  Contents NoContents() const;
  // The shape of the values that go with these keys.
  absl::StatusOr<Shape> CheckKeys(const Tensor& keys) const;
  absl::Status CheckEntries(const Tensor& keys, const Tensor& values) const;
  absl::Status CheckIsMutable() const;
  absl::Status CheckIsFilled() const;
  absl::Status Add(const Tensor& keys, const Tensor& values, Contents& contents) const;

  const Spec spec_;
  const int64_t key_width_;
  const int64_t value_width_;

  mutable std::shared_mutex mutex_;
  Contents contents_;
  bool is_filled_;
};

// The table that input 0 refers to: as a resource, or by name as TensorFlow 1 does.
absl::StatusOr<LookupTable*> TableOf(const KernelArgs& args);
// What the session's resources call a table.
std::string TableKey(absl::string_view container, absl::string_view name);

}  // namespace planish::table
