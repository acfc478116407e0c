#include "ops/support/allocating.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/strided_copy.h"
#include "ops/support/convert.h"
#include "ops/support/row_update.h"
#include "ops/support/visit_count.h"

namespace planish {
namespace {

absl::Status Deliver(const Tensor& result, bool is_allocated, Tensor& output) {
  if (!is_allocated) {
    ASSIGN_OR_RETURN(output, result.Retained());
  } else if (result.type() == output.type()) {
    output.CopyFrom(result);
  } else {
    return Internal("a result is ", result.type().ToString(), ", not ", output.type().ToString());
  }
  return absl::OkStatus();
}

}  // namespace

KernelFactory AllocatingKernel(Computation compute) {
  return [compute = std::move(compute)](const KernelSetup& op) -> absl::StatusOr<Kernel> {
    std::vector<bool> is_allocated(op.num_outputs());
    for (int i = 0; i < op.num_outputs(); ++i) is_allocated[i] = op.output_shape(i).is_static();
    return Kernel{[compute, is_allocated, attrs = op.attrs()](const KernelArgs& args) {
      const TensorsOr results = compute(attrs, args);
      if (!results.ok()) return results.status();
      for (int i = 0; i < std::ssize(is_allocated); ++i) {
        RETURN_IF_ERROR(Deliver((*results)[i], is_allocated[i], args.output(i)));
      }
      return absl::OkStatus();
    }};
  };
}

void FillWith(Tensor& tensor, const Tensor& scalar) {
  VisitStorageType(tensor.dtype(), [&]<typename T>(const T&) {
    std::fill_n(tensor.mutable_data<T>(), tensor.size(), *scalar.data<T>());
  });
}

void FillWithZeros(Tensor& tensor) {
  VisitStorageType(tensor.dtype(), [&]<typename T>(const T& zero) {
    std::fill_n(tensor.mutable_data<T>(), tensor.size(), zero);
  });
}

absl::StatusOr<Tensor> Zeros(DType dtype, DimSpan dims) {
  ASSIGN_OR_RETURN(Tensor zeros, Tensor::Allocate(dtype, Shape(dims)));
  FillWithZeros(zeros);
  return zeros;
}

absl::StatusOr<Tensor> Converted(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  ASSIGN_OR_RETURN(const Loop convert, ConversionLoop(tensor.dtype(), dtype));
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, tensor.shape()));
  ForEachSlice(0, tensor.size(), convert.cost, [&](int64_t begin, int64_t end) {
    const void* operand = tensor.raw() + begin * ElementSize(tensor.dtype());
    convert.run(&operand, result.mutable_raw() + begin * ElementSize(dtype), end - begin);
  });
  return result;
}

absl::StatusOr<Tensor> FromInts(DType dtype, DimSpan dims, DimSpan values) {
  ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(DType::kInt64, Shape(dims)));
  std::ranges::copy(values, wide.mutable_data<int64_t>());
  return Converted(wide, dtype);
}

absl::StatusOr<Tensor> Take(const Tensor& tensor, DimSpan picks, int axis) {
  Dims dims = tensor.shape().dims();
  const int64_t extent = std::exchange(dims[axis], std::ssize(picks));
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(tensor.dtype(), Shape(dims)));
  if (result.size() == 0) return result;
  const int64_t outer = Product(DimSpan(dims).first(axis));
  const int64_t inner = Product(DimSpan(dims).subspan(axis + 1));
  VisitStorageType(tensor.dtype(), [&]<typename T>(const T& zero) {
    T* to = result.mutable_data<T>();
    Poller poller;
    VisitCount<1, 2>(inner, [&](auto width) {
      for (int64_t plane = 0; plane < outer; ++plane) {
        const T* from = tensor.data<T>() + plane * extent * width;
        for (const int64_t pick : picks) {
          poller.Advance(width);
          to = pick == kNoRow ? std::fill_n(to, int64_t{width}, zero)
                              : std::copy_n(from + pick * width, int64_t{width}, to);
        }
      }
    });
  });
  return result;
}

absl::StatusOr<Tensor> Joined(absl::Span<const Tensor* const> parts) {
  int64_t size = 0;
  for (const Tensor* part : parts) size += part->size();
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(parts.front()->dtype(), {size}));
  VisitStorageType(result.dtype(), [&]<typename T>(const T&) {
    T* to = result.mutable_data<T>();
    for (const Tensor* part : parts) to = std::copy_n(part->data<T>(), part->size(), to);
  });
  return result;
}

}  // namespace planish
