#include "ops/table/dense_buckets.h"

#include <string>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "ops/string/hashes.h"
#include "ops/support/irregular/element_runs.h"

namespace planish::table {
namespace {

uint64_t HashOfElement(const Tensor& keys, int64_t index) {
  if (keys.dtype() != DType::kString) return keys.IntAt(index);
  return strings::MurmurHash(keys.data<std::string>()[index]);
}

uint64_t HashOfKey(const Tensor& keys, int64_t key, int64_t width) {
  if (width == 1) return HashOfElement(keys, key);
  uint64_t hash = 0;
  for (int64_t i = key * width; i < (key + 1) * width; ++i) {
    hash ^= HashOfElement(keys, i) + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4);
  }
  return hash;
}

// An entry is a scalar or a vector, and a bucket always a vector.
absl::StatusOr<Tensor> TakeEntries(const Tensor& buckets, DimSpan picks, const Shape& entry) {
  ASSIGN_OR_RETURN(const Tensor rows, Take(buckets, picks));
  return entry.is_scalar() ? rows.Reshaped({rows.size()}) : rows;
}

}  // namespace

bool MarksFreeBucket(const LookupTable::Spec& spec, const Tensor& keys, int64_t key) {
  const auto is = [&](const Tensor& marker) {
    return marker.has_value() &&
           ElementsAreEqual(keys, key * marker.size(), marker, 0, marker.size());
  };
  return is(spec.empty_key) || is(spec.deleted_key);
}

TensorsOr EntriesOfBuckets(const LookupTable::Spec& spec, const Tensor& keys,
                           const Tensor& values) {
  const int64_t buckets = keys.size() / spec.empty_key.size();
  if (keys.shape() != Shape{buckets, spec.empty_key.size()} ||
      values.shape() != Shape{buckets, spec.value.shape.num_elements()}) {
    return InvalidArgument("keys ", keys.shape().ToString(), " and values ",
                           values.shape().ToString(), " are not this table's buckets");
  }
  Dims used;
  for (int64_t bucket = 0; bucket < buckets; ++bucket) {
    if (!MarksFreeBucket(spec, keys, bucket)) used.push_back(bucket);
  }
  std::vector<Tensor> entries(2);
  ASSIGN_OR_RETURN(entries[0], TakeEntries(keys, used, spec.key.shape));
  ASSIGN_OR_RETURN(entries[1], TakeEntries(values, used, spec.value.shape));
  return entries;
}

TensorsOr BucketsOfEntries(const LookupTable::Spec& spec, const Tensor& keys,
                           const Tensor& values) {
  const int64_t count = keys.shape()[0];
  const int64_t key_width = keys.shape()[1];
  const int64_t value_width = values.shape()[1];
  int64_t buckets = spec.min_buckets;
  while (count > buckets * spec.max_load && buckets <= kMaxTensorBytes) buckets *= 2;
  ASSIGN_OR_RETURN(Tensor key_buckets, Repeated(spec.empty_key, {buckets, key_width}));
  ASSIGN_OR_RETURN(Tensor value_buckets, Zeros(values.dtype(), {buckets, value_width}));
  for (int64_t key = 0; key < count; ++key) {
    // These steps reach every bucket of a power of two.
    int64_t bucket = HashOfKey(keys, key, key_width) & (buckets - 1);
    for (int64_t step = 1; !MarksFreeBucket(spec, key_buckets, bucket); ++step) {
      bucket = (bucket + step) & (buckets - 1);
    }
    key_buckets.CopyFrom(keys, key * key_width, bucket * key_width, key_width);
    value_buckets.CopyFrom(values, key * value_width, bucket * value_width, value_width);
  }
  return std::vector{key_buckets, value_buckets};
}

}  // namespace planish::table
