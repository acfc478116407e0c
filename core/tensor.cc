#include "core/tensor.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "absl/hash/hash.h"
#include "core/character_meter.h"
#include "core/release_object.h"
#include "core/sampled_hash.h"
#include "core/status.h"
#include "core/weight_file.h"

namespace planish {
namespace {

// The deleter of a buffer that holds strings.
struct StringStorage {
  void operator()(std::string* /*first*/) const {
    std::destroy(strings.begin(), strings.end());
    ReleaseBytes(charged_bytes);
  }

  std::shared_ptr<std::byte> buffer;
  absl::Span<std::string> strings;
  int64_t charged_bytes = 0;
  bool is_charged = false;
};

std::shared_ptr<void> ConstructStrings(std::shared_ptr<std::byte> buffer, int64_t count) {
  auto* strings = reinterpret_cast<std::string*>(buffer.get());
  std::uninitialized_default_construct_n(strings, count);
  return {strings, StringStorage{std::move(buffer), absl::MakeSpan(strings, count)}};
}

std::shared_ptr<void> ConstructHandles(std::shared_ptr<std::byte> buffer, int64_t count) {
  auto* handles = reinterpret_cast<ObjectRef*>(buffer.get());
  std::uninitialized_default_construct_n(handles, count);
  return {handles, [buffer = std::move(buffer), count](ObjectRef* first) {
            for (ObjectRef& handle : absl::MakeSpan(first, count)) ReleaseObject(std::move(handle));
            std::destroy_n(first, count);
          }};
}

}  // namespace

int64_t TensorType::byte_size() const {
  return Product({shape.num_elements(), static_cast<int64_t>(ElementSize(dtype))});
}

std::string TensorType::ToString() const { return DTypeName(dtype) + shape.ToString(); }

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Shape shape) {
  TensorType type{dtype, std::move(shape)};
  if (!type.shape.is_static()) return InvalidArgument("can't make a tensor ", type.ToString());
  if (ElementSize(dtype) == 0) {
    return Unimplemented("tensors of type ", DTypeName(dtype), " are not supported");
  }
  RETURN_IF_ERROR(CheckStridesIfEmpty(type.shape.dims()));
  auto buffer = AllocateBuffer(type.byte_size());
  if (!buffer.ok()) return WithContext(buffer.status(), "tensor ", type.ToString());
  void* data = buffer->get();
  std::shared_ptr<void> owner;
  if (dtype == DType::kString) {
    owner = ConstructStrings(*std::move(buffer), type.shape.num_elements());
  } else if (IsHandle(dtype)) {
    owner = ConstructHandles(*std::move(buffer), type.shape.num_elements());
  } else {
    owner = *std::move(buffer);
  }
  return Wrap(dtype, std::move(type.shape), data, std::move(owner));
}

Tensor Tensor::Wrap(DType dtype, Shape shape, void* data, std::shared_ptr<void> owner) {
  Tensor tensor;
  tensor.size_ = shape.num_elements();
  tensor.type_ = {dtype, std::move(shape)};
  tensor.data_ = static_cast<std::byte*>(data);
  tensor.owner_ = std::move(owner);
  return tensor;
}

int64_t Tensor::footprint() const {
  int64_t total = byte_size();
  if (dtype() == DType::kString) {
    for (const std::string& text : values<std::string>()) total += std::ssize(text);
  }
  return total;
}

absl::Status Tensor::ChargeCharacters() const {
  auto* storage = std::get_deleter<StringStorage>(owner_);
  if (storage == nullptr || std::atomic_ref(storage->is_charged).exchange(true)) {
    return absl::OkStatus();
  }
  // A short string lies within its element.
  const size_t inline_capacity = std::string().capacity();
  int64_t bytes = 0;
  for (const std::string& text : storage->strings) {
    if (text.capacity() > inline_capacity) bytes += static_cast<int64_t>(text.capacity());
  }
  RETURN_IF_ERROR(ReserveBytes(bytes));
  storage->charged_bytes = bytes;
  return absl::OkStatus();
}

int64_t Tensor::IntAt(int64_t index) const {
  int64_t value = 0;
  VisitType(NativeTypes{}, dtype(), [&]<typename T>(T) { value = +data<T>()[index]; });
  return value;
}

Dims Tensor::ToInts() const {
  Dims ints(size_);
  VisitType(NativeTypes{}, dtype(), [&]<typename T>(T) {
    std::ranges::transform(values<T>(), ints.data(), [](T x) { return static_cast<int64_t>(x); });
  });
  return ints;
}

Tensor Tensor::Reshaped(Shape shape) const {
  return Wrap(dtype(), std::move(shape), data_, owner_);
}

absl::StatusOr<Tensor> Tensor::Clone() const {
  ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype(), shape()));
  copy.CopyFrom(*this);
  return copy;
}

absl::StatusOr<Tensor> Tensor::Retained() const {
  if (owner_ != nullptr) return *this;
  return Clone();
}

void Tensor::CopyFrom(const Tensor& source, int64_t from, int64_t to, int64_t count) {
  // An update that works in place copies its input onto itself.
  if (count == 0 || (data_ == source.data_ && from == to)) return;
  if (dtype() == DType::kString) {
    std::copy_n(source.data<MeteredString>() + from, count, mutable_data<MeteredString>() + to);
  } else if (IsHandle(dtype())) {
    std::copy_n(source.data<ObjectRef>() + from, count, mutable_data<ObjectRef>() + to);
  } else {
    const size_t size = ElementSize(dtype());
    std::memcpy(data_ + to * size, source.data_ + from * size, count * size);
  }
}

bool Tensor::operator==(const Tensor& other) const {
  if (type_ != other.type_) return false;
  if (data_ == other.data_) return true;
  if (dtype() == DType::kString) return values<std::string>() == other.values<std::string>();
  return bytes() == other.bytes();
}

size_t Tensor::SampledHash() const {
  if (dtype() == DType::kString) return absl::HashOf(values<std::string>());
  const std::optional<size_t> known = HashOfWeightFile(*this);
  return known ? *known : HashOfSamples(bytes());
}

}  // namespace planish
