#include "ops/flow/tensor_array.h"

#include "core/status.h"
#include "ops/flow/items.h"
#include "ops/support/variant.h"

namespace planish::flow {
namespace {

// TensorFlow looks the two strings up in a table that lasts for the run. Here they carry the array
// along as their deleter, so it lasts as long as they do and can't be forged.
struct ArrayKeeper {
  void operator()(const std::string* names) const { delete[] names; }

  Tensor resource;
};

Shape Prepend(DimSpan leading_dims, const Shape& shape) {
  if (!shape.has_rank()) return shape;
  Dims dims = shape.dims();
  dims.insert(dims.begin(), leading_dims.begin(), leading_dims.end());
  return Shape(dims);
}

}  // namespace

absl::StatusOr<std::shared_ptr<TensorArray>> TensorArray::Make(Options options, int64_t size) {
  RETURN_IF_ERROR(CheckLength(size));
  auto array = std::make_shared<TensorArray>(std::move(options));
  array->items_.resize(size);
  return array;
}

absl::Status TensorArray::NarrowElementShape(const Shape& shape) {
  return MergeInto(options_.element_shape, shape);
}

absl::Status TensorArray::GrowToHold(int64_t index) {
  if (index < size()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckLength(index + 1));
  items_.resize(index + 1);
  return absl::OkStatus();
}

absl::Status TensorArray::Write(int64_t index, const Tensor& value) {
  if (options_.may_grow) RETURN_IF_ERROR(GrowToHold(index));
  RETURN_IF_ERROR(CheckIndex(index, size()));
  RETURN_IF_ERROR(CheckItemDType(value.dtype(), dtype()));
  Item& item = items_[index];
  RETURN_IF_ERROR(CheckItemFits(value.shape(), options_.element_shape));
  if (item.was_read) return InvalidArgument("item ", index, " has already been read");
  if (item.value.has_value() && !options_.is_gradient) {
    return InvalidArgument("item ", index, " has already been written");
  }
  RETURN_IF_ERROR(CheckItemFits(value.shape(), item.shape));
  if (options_.has_identical_shapes) options_.element_shape = value.shape();
  item.shape = value.shape();
  ASSIGN_OR_RETURN(item.value,
                   item.value.has_value() ? SumOf(item.value, value) : value.Retained());
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TensorArray::Read(int64_t index) {
  // The array that this is the gradient of may have grown since.
  if (options_.is_gradient) RETURN_IF_ERROR(GrowToHold(index));
  RETURN_IF_ERROR(CheckIndex(index, size()));
  Item& item = items_[index];
  if (!item.value.has_value()) {
    if (item.was_read) {
      return InvalidArgument("item ", index, " was cleared when it was first read");
    }
    if (!item.shape.has_rank()) item.shape = options_.element_shape;
    ASSIGN_OR_RETURN(item.value, ZerosFor(dtype(), item.shape, {}));
  }
  item.was_read = true;
  return options_.clears_after_read ? std::exchange(item.value, Tensor()) : item.value;
}

void TensorArray::Close() {
  is_closed_ = true;
  items_.clear();
}

absl::StatusOr<std::shared_ptr<TensorArray>> TensorArray::Gradient(const std::string& source,
                                                                   DimSpan leading_dims) {
  if (const auto found = gradients_.find(source); found != gradients_.end()) return found->second;
  options_.may_grow = false;
  ASSIGN_OR_RETURN(const std::shared_ptr<TensorArray> gradient,
                   Make({.dtype = dtype(),
                         .element_shape = Prepend(leading_dims, element_shape()),
                         .has_identical_shapes = options_.has_identical_shapes,
                         .is_gradient = true},
                        size()));
  for (int64_t i = 0; i < size(); ++i) {
    gradient->items_[i].shape = Prepend(leading_dims, items_[i].shape);
  }
  return gradients_[source] = gradient;
}

Tensor ArrayHandle(DType dtype, std::shared_ptr<TensorArray> array) {
  Tensor resource = HandleTo(DType::kResource, std::move(array));
  if (dtype == DType::kResource) return resource;
  auto* names = new std::string[2]{"_tensor_arrays", "TensorArray"};
  return Tensor::Wrap(dtype, {2}, names, {names, ArrayKeeper{std::move(resource)}});
}

absl::StatusOr<TensorArray*> ArrayOf(const Tensor& handle) {
  const auto* keeper = std::get_deleter<ArrayKeeper>(handle.owner());
  ASSIGN_OR_RETURN(TensorArray * array,
                   ObjectOf<TensorArray>(keeper != nullptr ? keeper->resource : handle));
  if (array->is_closed()) return InvalidArgument("the array has been closed");
  return array;
}

}  // namespace planish::flow
