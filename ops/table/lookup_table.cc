#include "ops/table/lookup_table.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/status.h"
#include "ops/resource_table.h"
#include "ops/support/irregular/element_runs.h"
#include "ops/table/dense_buckets.h"

namespace planish::table {
namespace {

absl::Status CheckDType(const Tensor& tensor, DType expected, absl::string_view name) {
  if (tensor.dtype() == expected) return absl::OkStatus();
  return InvalidArgument("the table's ", name, " are ", DTypeName(expected), ", not ",
                         DTypeName(tensor.dtype()));
}

}  // namespace

LookupTable::LookupTable(Spec spec)
    : spec_(std::move(spec)),
      key_width_(spec_.key.shape.num_elements()),
      value_width_(spec_.value.shape.num_elements()),
      contents_(NoContents()),
      is_filled_(spec_.is_mutable) {}

int64_t LookupTable::size() const {
  const std::shared_lock lock(mutex_);
  return contents_.index.size();
}

bool LookupTable::is_filled() const {
  const std::shared_lock lock(mutex_);
  return is_filled_;
}

absl::StatusOr<Tensor> LookupTable::Find(const Tensor& keys, const Tensor& fallback,
                                         ThreadPool& pool) const {
  constexpr double kLookupCost = 25;
  ASSIGN_OR_RETURN(const Shape shape, CheckKeys(keys));
  RETURN_IF_ERROR(CheckDType(fallback, spec_.value.dtype, "values"));
  if (fallback.shape() != spec_.value.shape && fallback.shape() != shape) {
    return InvalidArgument("the default value must have shape ", spec_.value.shape.ToString(),
                           " or ", shape.ToString(), ", not ", fallback.shape().ToString());
  }
  // As in TensorFlow, the other kinds of table use the first default for every key.
  const bool has_many_defaults = spec_.is_mutable && !spec_.is_dense() && fallback.shape() == shape;
  const int64_t default_step = has_many_defaults ? value_width_ : 0;
  ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(spec_.value.dtype, shape));

  const std::shared_lock lock(mutex_);
  RETURN_IF_ERROR(CheckIsFilled());
  pool.ParallelFor(keys.size() / key_width_, kLookupCost, [&](int64_t begin, int64_t end) {
    for (int64_t key = begin; key < end; ++key) {
      const std::optional<int64_t> slot = contents_.index.Find(keys, key);
      values.CopyFrom(slot ? contents_.values : fallback,
                      slot ? *slot * value_width_ : key * default_step, key * value_width_,
                      value_width_);
    }
  });
  return values;
}

absl::Status LookupTable::Insert(const Tensor& keys, const Tensor& values) {
  RETURN_IF_ERROR(CheckIsMutable());
  RETURN_IF_ERROR(CheckEntries(keys, values));
  const std::unique_lock lock(mutex_);
  const CancellationScope never_half_done(nullptr);
  return Add(keys, values, contents_);
}

absl::Status LookupTable::Remove(const Tensor& keys) {
  RETURN_IF_ERROR(CheckIsMutable());
  RETURN_IF_ERROR(CheckKeys(keys).status());
  const std::unique_lock lock(mutex_);
  for (int64_t key = 0; key < keys.size() / key_width_; ++key) contents_.index.Remove(keys, key);
  return absl::OkStatus();
}

absl::Status LookupTable::Import(const Tensor& keys, const Tensor& values) {
  std::vector entries = {keys, values};
  if (spec_.is_dense()) {
    RETURN_IF_ERROR(CheckDType(keys, spec_.key.dtype, "keys"));
    ASSIGN_OR_RETURN(entries, EntriesOfBuckets(spec_, keys, values));
  }
  RETURN_IF_ERROR(CheckEntries(entries[0], entries[1]));
  Contents contents = NoContents();
  RETURN_IF_ERROR(Add(entries[0], entries[1], contents));

  const std::unique_lock lock(mutex_);
  if (is_filled_ && !spec_.is_mutable) {
    // Initializers may run twice. TensorFlow, too, compares no more than the sizes.
    if (contents.index.size() == contents_.index.size()) return absl::OkStatus();
    return FailedPrecondition("the table is already initialized, with other data");
  }
  contents_ = std::move(contents);
  is_filled_ = true;
  return absl::OkStatus();
}

TensorsOr LookupTable::Export() const {
  const std::shared_lock lock(mutex_);
  RETURN_IF_ERROR(CheckIsFilled());
  ASSIGN_OR_RETURN(const KeyIndex::Entries entries, contents_.index.List());
  ASSIGN_OR_RETURN(const Tensor values, Take(contents_.values, entries.slots));
  if (spec_.is_dense()) return BucketsOfEntries(spec_, entries.keys, values);
  const int64_t count = contents_.index.size();
  return std::vector{entries.keys.Reshaped({count}),
                     values.Reshaped(Shape(Concatenated({count}, spec_.value.shape.dims())))};
}

LookupTable::Contents LookupTable::NoContents() const {
  return {KeyIndex(spec_.key.dtype, key_width_),
          Tensor::Wrap(spec_.value.dtype, {0, value_width_}, nullptr)};
}

absl::StatusOr<Shape> LookupTable::CheckKeys(const Tensor& keys) const {
  RETURN_IF_ERROR(CheckDType(keys, spec_.key.dtype, "keys"));
  const DimSpan dims = keys.shape().dims();
  const int outer_rank = keys.shape().rank() - spec_.key.shape.rank();
  if (outer_rank < 0 || Shape(dims.subspan(outer_rank)) != spec_.key.shape) {
    return InvalidArgument("the shape of the keys, ", keys.shape().ToString(), ", must end with ",
                           spec_.key.shape.ToString());
  }
  for (int64_t key = 0; spec_.is_dense() && key < keys.size() / key_width_; ++key) {
    if (!MarksFreeBucket(spec_, keys, key)) continue;
    return InvalidArgument("the table's empty_key or deleted_key can't be used as a key");
  }
  return Shape(Concatenated(dims.first(outer_rank), spec_.value.shape.dims()));
}

absl::Status LookupTable::CheckEntries(const Tensor& keys, const Tensor& values) const {
  ASSIGN_OR_RETURN(const Shape shape, CheckKeys(keys));
  RETURN_IF_ERROR(CheckDType(values, spec_.value.dtype, "values"));
  if (values.shape() == shape) return absl::OkStatus();
  return InvalidArgument("the values must have shape ", shape.ToString(), ", not ",
                         values.shape().ToString());
}

absl::Status LookupTable::CheckIsMutable() const {
  return spec_.is_mutable ? absl::OkStatus() : InvalidArgument("the table is not mutable");
}

absl::Status LookupTable::CheckIsFilled() const {
  return is_filled_ ? absl::OkStatus() : FailedPrecondition("the table is not initialized");
}

absl::Status LookupTable::Add(const Tensor& keys, const Tensor& values, Contents& contents) const {
  const int64_t count = keys.size() / key_width_;
  const int64_t capacity = contents.values.shape()[0];
  if (const int64_t needed = contents.index.size() + count; needed > capacity) {
    ASSIGN_OR_RETURN(
        Tensor larger,
        Tensor::Allocate(spec_.value.dtype, {std::max(needed, 2 * capacity), value_width_}));
    larger.CopyFrom(contents.values, 0, 0, contents.index.slot_limit() * value_width_);
    contents.values = std::move(larger);
  }
  Poller poller;
  for (int64_t key = 0; key < count; ++key, poller.Advance()) {
    const int64_t size_before = contents.index.size();
    const int64_t place = contents.index.FindOrAdd(keys, key) * value_width_;
    if (!spec_.is_mutable && contents.index.size() == size_before &&
        !ElementsAreEqual(values, key * value_width_, contents.values, place, value_width_)) {
      return FailedPrecondition("entry ", key, " gives a key a second, different value");
    }
    contents.values.CopyFrom(values, key * value_width_, place, value_width_);
  }
  return absl::OkStatus();
}

absl::StatusOr<LookupTable*> TableOf(const KernelArgs& args) {
  const Tensor& handle = args.input(0);
  if (handle.dtype() != DType::kString || handle.size() != 2) return ObjectOf<LookupTable>(handle);
  const std::string* names = handle.data<std::string>();
  const ResourceTable* resources = args.context().resources;
  // The session keeps it alive.
  const ObjectRef object = resources ? resources->Find(TableKey(names[0], names[1])) : nullptr;
  if (auto* table = dynamic_cast<LookupTable*>(object.get())) return table;
  return NotFound("there is no table '", names[1], "'");
}

std::string TableKey(absl::string_view container, absl::string_view name) {
  return absl::StrCat(LookupTable::kKind, ":", container, ":", name);
}

}  // namespace planish::table
