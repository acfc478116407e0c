#include "api/c/tensor.h"

#include <cstring>
#include <string>
#include <utility>

#include "api/c/status.h"
#include "api/cpu/check.h"
#include "api/session/session.h"

namespace planish::c {
namespace {

absl::StatusOr<TensorType> TypeOf(TF_DataType dtype, const int64_t* dims, int num_dims) {
  if (const char* reason = WhyCpuIsTooOld()) return absl::FailedPreconditionError(reason);
  if (num_dims < 0) return InvalidArgument("the rank is ", num_dims);
  ASSIGN_OR_RETURN(Shape shape, CheckedShape(DimSpan(dims, num_dims)));
  if (!shape.is_static()) return InvalidArgument("a dimension is -1");
  return TensorType{static_cast<DType>(dtype), std::move(shape)};
}

size_t BytesNeeded(const TensorType& type) {
  if (type.dtype != DType::kString) return IsPlainData(type.dtype) ? type.byte_size() : 0;
  return Product({type.shape.num_elements(), sizeof(TF_TString)});
}

absl::StatusOr<std::shared_ptr<void>> CopyStrings(absl::Span<const std::string> texts) {
  const size_t count = texts.size();
  std::shared_ptr<TF_TString> strings(new TF_TString[count](), [count](TF_TString* first) {
    for (size_t i = 0; i < count; ++i) TF_StringDealloc(first + i);
    delete[] first;
  });
  for (size_t i = 0; i < count; ++i) {
    TF_StringCopy(strings.get() + i, texts[i].data(), texts[i].size());
    if (TF_StringGetSize(strings.get() + i) != texts[i].size())
      return ResourceExhausted("out of memory");
  }
  return strings;
}

}  // namespace

absl::StatusOr<Shape> ShapeFromC(const int64_t* dims, int num_dims) {
  return num_dims < 0 ? Shape::Unranked() : CheckedShape(DimSpan(dims, num_dims));
}

absl::StatusOr<Tensor> FromC(const TF_Tensor* tensor) {
  if (tensor == nullptr) return InvalidArgument("the tensor is null");
  const auto& [dtype, shape] = tensor->type;
  if (!shape.is_static() || tensor->bytes < BytesNeeded(tensor->type))
    return InvalidArgument(tensor->bytes, " bytes don't hold a ", tensor->type.ToString());
  if (IsPlainData(dtype)) {
    const Tensor borrowed = Tensor::Wrap(dtype, shape, tensor->data.get());
    const bool is_aligned = reinterpret_cast<uintptr_t>(borrowed.raw()) % ElementSize(dtype) == 0;
    return is_aligned ? borrowed : borrowed.Clone();
  }
  if (dtype != DType::kString) return Unimplemented(DTypeName(dtype), " can't be fed");
  ASSIGN_OR_RETURN(Tensor texts, Tensor::Allocate(dtype, shape));
  const auto* strings = static_cast<const TF_TString*>(tensor->data.get());
  for (int64_t i = 0; i < texts.size(); ++i) {
    texts.mutable_data<std::string>()[i].assign(TF_StringGetDataPointer(strings + i),
                                                TF_StringGetSize(strings + i));
  }
  return texts;
}

absl::StatusOr<std::unique_ptr<TF_Tensor>> ShareWithC(Tensor tensor) {
  RETURN_IF_ERROR(CheckFetchable(tensor));
  auto result =
      std::make_unique<TF_Tensor>(TF_Tensor{tensor.type(), {}, BytesNeeded(tensor.type())});
  if (tensor.dtype() == DType::kString) {
    ASSIGN_OR_RETURN(result->data, CopyStrings(tensor.values<std::string>()));
  } else {
    result->data = {tensor.owner(), tensor.mutable_raw()};
  }
  return result;
}

absl::StatusOr<std::unique_ptr<TF_Tensor>> ToC(Tensor tensor) {
  if (tensor.dtype() != DType::kString) {
    ASSIGN_OR_RETURN(tensor, Unshared(std::move(tensor)));
  }
  return ShareWithC(std::move(tensor));
}

}  // namespace planish::c

size_t TF_DataTypeSize(TF_DataType dtype) {
  return planish::IsPlainData(static_cast<planish::DType>(dtype))
             ? planish::ElementSize(static_cast<planish::DType>(dtype))
             : 0;
}

TF_Tensor* TF_NewTensor(TF_DataType dtype, const int64_t* dims, int num_dims, void* data,
                        size_t length, void (*deallocator)(void*, size_t, void*), void* argument) {
  std::shared_ptr<void> owner(data, [=](void* memory) {
    if (deallocator != nullptr) deallocator(memory, length, argument);
  });
  const absl::StatusOr<planish::TensorType> type = planish::c::TypeOf(dtype, dims, num_dims);
  if (!type.ok() || length < planish::c::BytesNeeded(*type)) return nullptr;
  return new TF_Tensor{*type, std::move(owner), length};
}

TF_Tensor* TF_AllocateTensor(TF_DataType dtype, const int64_t* dims, int num_dims, size_t length) {
  const absl::StatusOr<planish::TensorType> type = planish::c::TypeOf(dtype, dims, num_dims);
  if (!type.ok() || length < planish::c::BytesNeeded(*type) || length > INT64_MAX) return nullptr;
  const auto buffer = planish::AllocateBuffer(static_cast<int64_t>(length));
  if (!buffer.ok()) return nullptr;
  if (dtype == TF_STRING) std::memset(buffer->get(), 0, length);
  return new TF_Tensor{*type, *buffer, length};
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) {
  return tensor->data.use_count() == 1 ? tensor : nullptr;
}

void TF_DeleteTensor(TF_Tensor* tensor) { delete tensor; }

TF_DataType TF_TensorType(const TF_Tensor* tensor) {
  return static_cast<TF_DataType>(tensor->type.dtype);
}

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int num_dims) {
  const auto type = planish::c::TypeOf(TF_TensorType(tensor), dims, num_dims);
  tensor->type.shape = type.ok() ? type->shape : planish::Shape::Unranked();
}

int TF_NumDims(const TF_Tensor* tensor) { return tensor->type.shape.rank(); }

int64_t TF_Dim(const TF_Tensor* tensor, int index) {
  return index >= 0 && index < TF_NumDims(tensor) ? tensor->type.shape[index] : -1;
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) { return tensor->bytes; }
void* TF_TensorData(const TF_Tensor* tensor) { return tensor->data.get(); }
int64_t TF_TensorElementCount(const TF_Tensor* tensor) { return tensor->type.shape.num_elements(); }

bool TF_TensorIsAligned(const TF_Tensor* tensor) {
  return reinterpret_cast<uintptr_t>(tensor->data.get()) % planish::kBufferAlignment == 0;
}

void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType dtype, TF_Tensor* to,
                          const int64_t* dims, int num_dims, TF_Status* status) {
  planish::c::Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const planish::TensorType type, planish::c::TypeOf(dtype, dims, num_dims));
    if (!IsPlainData(type.dtype) || !IsPlainData(from->type.dtype) ||
        type.byte_size() != from->type.byte_size()) {
      return planish::InvalidArgument("can't bitcast ", from->type.ToString(), " to ",
                                      type.ToString());
    }
    *to = {type, from->data, from->bytes};
    return absl::OkStatus();
  });
}
