// Dense row-major arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/dtype.h"
#include "core/memory.h"
#include "core/shape.h"

namespace planish {

// What is known of a tensor before it exists.
struct TensorType {
  DType dtype = DType::kUnknown;
  Shape shape = Shape::Unranked();

  bool is_static() const { return dtype != DType::kUnknown && shape.is_static(); }
  // The bytes of a static type's elements, saturating at INT64_MAX.
  int64_t byte_size() const;
  // "float32[2,?]"
  std::string ToString() const;

  bool operator==(const TensorType& other) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const TensorType& type) {
    return H::combine(std::move(state), type.dtype, type.shape);
  }
};

// A handle: copies share their elements. Whoever allocates a tensor fills it before sharing it, and
// nobody writes to it afterwards.
class Tensor {
 public:
  // No tensor at all.
  Tensor() = default;

  // Plain data starts uninitialized, other elements empty. Fails on an unreasonable size.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape);

  // A tensor over existing memory, which `owner` keeps alive; without one the caller must.
  static Tensor Wrap(DType dtype, Shape shape, void* data, std::shared_ptr<void> owner = nullptr);

  // For sizes that the program chose, not the model. `values` must fill the shape.
  template <typename T>
  static Tensor Of(Shape shape, absl::Span<const T> values) {
    auto elements = std::make_shared<T[]>(std::max<size_t>(values.size(), 1));
    std::ranges::copy(values, elements.get());
    void* data = elements.get();
    return Wrap(kDTypeOf<T>, std::move(shape), data, std::move(elements));
  }
  template <typename T>
  static Tensor Vector(absl::Span<const T> values) {
    return Of<T>({static_cast<int64_t>(values.size())}, values);
  }
  template <typename T>
  static Tensor Scalar(const T& value) {
    return Of<T>({}, absl::MakeConstSpan(&value, 1));
  }

  bool has_value() const { return type_.dtype != DType::kUnknown; }
  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t size() const { return size_; }

  // The bytes of the element array; a string's characters lie outside it.
  int64_t byte_size() const { return size_ * static_cast<int64_t>(ElementSize(dtype())); }
  // What the contents weigh: for strings, their characters too.
  int64_t footprint() const;
  // Counts the characters of allocated strings against the limits, once, for as long as they live.
  absl::Status ChargeCharacters() const;

  const std::byte* raw() const { return data_; }
  std::byte* mutable_raw() { return data_; }
  // Plain data only.
  absl::string_view bytes() const {
    return {reinterpret_cast<const char*>(data_), static_cast<size_t>(byte_size())};
  }

  // T must have the size of the tensor's elements.
  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(data_);
  }
  template <typename T>
  T* mutable_data() {
    return reinterpret_cast<T*>(data_);
  }
  template <typename T>
  absl::Span<const T> values() const {
    return absl::MakeConstSpan(data<T>(), size_);
  }

  // The elements of a tensor of any integer type, widened.
  Dims ToInts() const;
  int64_t IntAt(int64_t index) const;

  // A tensor that shares these elements, under a shape of equal size.
  Tensor Reshaped(Shape shape) const;
  absl::StatusOr<Tensor> Clone() const;
  // This tensor if it owns its elements, otherwise a clone: what may be kept after a run.
  absl::StatusOr<Tensor> Retained() const;
  // Overwrites the elements with those of a tensor of the same dtype and size.
  void CopyFrom(const Tensor& source) { CopyFrom(source, 0, 0, size_); }
  // Overwrites `count` elements from index `to` with the source's from index `from`.
  void CopyFrom(const Tensor& source, int64_t from, int64_t to, int64_t count);

  // What keeps the elements alive; null if they are borrowed.
  const std::shared_ptr<void>& owner() const { return owner_; }
  // Points a borrowing tensor at other memory.
  void Rebind(const void* data) { data_ = static_cast<std::byte*>(const_cast<void*>(data)); }

  // Equal type, shape and bits: 0.0 differs from -0.0, and a NaN equals itself.
  bool operator==(const Tensor& other) const;

  template <typename H>
  friend H AbslHashValue(H state, const Tensor& tensor) {
    return H::combine(std::move(state), tensor.type_, tensor.SampledHash());
  }

 private:
  // Reads a bounded share of the elements, so that hashing weights costs next to nothing.
  size_t SampledHash() const;

  TensorType type_;
  int64_t size_ = 0;
  std::byte* data_ = nullptr;
  std::shared_ptr<void> owner_;
};

}  // namespace planish
