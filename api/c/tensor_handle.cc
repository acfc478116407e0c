#include "api/c/tensor_handle.h"

#include <utility>

#include "api/c/devices.h"
#include "api/c/status.h"
#include "api/c/tensor.h"
#include "planish/c_api_eager.h"

namespace {

// `ask` takes the handle's tensor.
template <typename T, typename Ask>
T Query(const TFE_TensorHandle* handle, TF_Status* status, Ask ask, T failed = {}) {
  const auto work = [&]() -> absl::StatusOr<T> {
    if (handle == nullptr) return planish::InvalidArgument("the handle is null");
    return ask(handle->tensor);
  };
  return planish::c::Reported(status, work, std::move(failed));
}

}  // namespace

using planish::Tensor;

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) {
  return planish::c::Reported(status, [&]() -> absl::StatusOr<TFE_TensorHandle*> {
    ASSIGN_OR_RETURN(Tensor value, planish::c::FromC(tensor));
    if (value.owner() == nullptr)
      value = Tensor::Wrap(value.dtype(), value.shape(), tensor->data.get(), tensor->data);
    return new TFE_TensorHandle{std::move(value)};
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) { delete handle; }

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) {
  return static_cast<TF_DataType>(handle->tensor.dtype());
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) {
  return Query<int>(handle, status, [](const Tensor& tensor) { return tensor.shape().rank(); }, -1);
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) {
  return Query<int64_t>(handle, status, [](const Tensor& tensor) { return tensor.size(); }, -1);
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int index, TF_Status* status) {
  const auto dim = [&](const Tensor& tensor) -> absl::StatusOr<int64_t> {
    if (index >= 0 && index < tensor.shape().rank()) return tensor.shape()[index];
    return planish::InvalidArgument("shape ", tensor.shape().ToString(), " has no axis ", index);
  };
  return Query<int64_t>(handle, status, dim, -1);
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return Query<const char*>(handle, status, [](const Tensor&) { return planish::c::kDeviceName; });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) {
  return TFE_TensorHandleDeviceName(handle, status);
}

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) {
  return Query<std::unique_ptr<TF_Tensor>>(handle, status, planish::c::ShareWithC).release();
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) {
  return Query<TFE_TensorHandle*>(
      handle, status, [](const Tensor& tensor) { return new TFE_TensorHandle{tensor}; });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context* /*context*/,
                                               const char* device, TF_Status* status) {
  return Query<TFE_TensorHandle*>(handle, status,
                                  [&](const Tensor& tensor) -> absl::StatusOr<TFE_TensorHandle*> {
                                    RETURN_IF_ERROR(planish::c::CheckDevice(device));
                                    return new TFE_TensorHandle{tensor};
                                  });
}
