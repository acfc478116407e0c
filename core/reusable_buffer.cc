#include "core/reusable_buffer.h"

#include <atomic>
#include <memory>
#include <utility>

#include "core/status.h"

namespace planish {
namespace {

// The deleter by which a reusable buffer is recognized.
struct Reusable {
  void operator()(void* /*start*/) { bytes = Tensor(); }

  Tensor bytes;
  // No tensor reaches beyond this many.
  int64_t claimed = 0;
};

Reusable* BufferOf(const Tensor& tensor) {
  auto* buffer = std::get_deleter<Reusable>(tensor.owner());
  return buffer != nullptr && buffer->bytes.raw() == tensor.raw() ? buffer : nullptr;
}

Tensor AtStartOf(Tensor bytes, const TensorType& type) {
  void* start = bytes.mutable_raw();
  return Tensor::Wrap(type.dtype, type.shape, start,
                      {start, Reusable{std::move(bytes), type.byte_size()}});
}

// Of several threads that extend one tensor, only the first gets the room.
bool Claim(Reusable& buffer, int64_t from, int64_t to) {
  return to <= buffer.bytes.byte_size() &&
         std::atomic_ref(buffer.claimed).compare_exchange_strong(from, to);
}

}  // namespace

absl::StatusOr<Tensor> AllocateReusable(const TensorType& type) {
  ASSIGN_OR_RETURN(Tensor bytes, Tensor::Allocate(type.dtype, type.shape));
  return AtStartOf(std::move(bytes), type);
}

bool IsReusable(const Tensor& tensor) { return BufferOf(tensor) != nullptr; }

bool HasAtMostOwners(const Tensor& tensor, int count) {
  if (tensor.owner().use_count() > count) return false;
  // use_count() alone does not order the last reader's loads before our stores. Dropping a
  // reference does, and unlike a fence it does so for ThreadSanitizer too.
  std::shared_ptr<void>(tensor.owner()).reset();
  return true;
}

absl::StatusOr<Tensor> Extend(const Tensor& prefix, const TensorType& type) {
  Reusable* buffer = BufferOf(prefix);
  if (buffer == nullptr) return AllocateReusable(type);
  if (Claim(*buffer, prefix.byte_size(), type.byte_size())) {
    return Tensor::Wrap(type.dtype, type.shape, buffer->bytes.mutable_raw(), prefix.owner());
  }
  if (const int64_t doubled = 2 * prefix.byte_size(); doubled > type.byte_size()) {
    // Spare room is not worth failing for.
    absl::StatusOr<Tensor> bytes = Tensor::Allocate(DType::kUInt8, {doubled});
    if (bytes.ok()) return AtStartOf(*std::move(bytes), type);
  }
  return AllocateReusable(type);
}

}  // namespace planish
