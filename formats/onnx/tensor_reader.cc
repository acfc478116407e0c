#include "formats/onnx/tensor_reader.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/file.h"
#include "core/limits.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "formats/io/binary_file.h"

namespace planish::onnx {
namespace {

absl::StatusOr<Shape> StaticShape(DimSpan dims) {
  if (std::ranges::count(dims, kUnknownDim) > 0) return InvalidArgument("a size is negative");
  return CheckedShape(dims);
}

SharedBytes Shared(std::string bytes) {
  auto owner = std::make_shared<std::string>(std::move(bytes));
  return {*owner, owner};
}

// The lowest `width` bytes of each value.
template <typename List>
std::string BytesOf(const List& values, size_t width = sizeof(typename List::value_type)) {
  std::string bytes;
  for (const auto& value : values) bytes.append(reinterpret_cast<const char*>(&value), width);
  return bytes;
}

std::string TakeBytes(proto::onnx::Tensor& message, DType dtype) {
  if (!message.raw().empty()) return std::move(*message.mutable_raw());
  switch (dtype) {
    case DType::kFloat32:
    case DType::kComplex64:
      return BytesOf(message.floats());
    case DType::kFloat64:
    case DType::kComplex128:
      return BytesOf(message.doubles());
    case DType::kInt64:
      return BytesOf(message.int64s());
    case DType::kUInt32:
    case DType::kUInt64:
      return BytesOf(message.unsigned_values(), ElementSize(dtype));
    default:
      return BytesOf(message.narrow_values(), ElementSize(dtype));
  }
}

// Two to a byte, the first in its lower half.
absl::StatusOr<Tensor> WidenNibbles(const Tensor& packed, const Shape& shape, bool is_signed) {
  ASSIGN_OR_RETURN(Tensor wide, Tensor::Allocate(is_signed ? DType::kInt8 : DType::kUInt8, shape));
  for (int64_t i = 0; i < wide.size(); ++i) {
    const int nibble = packed.data<uint8_t>()[i / 2] >> (i % 2 * 4) & 15;
    wide.mutable_data<int8_t>()[i] = static_cast<int8_t>(is_signed ? (nibble ^ 8) - 8 : nibble);
  }
  return wide;
}

}  // namespace

absl::StatusOr<Constant> TensorReader::Read(proto::onnx::Tensor& message) {
  Constant constant{.type = static_cast<ElementType>(message.element_type())};
  ASSIGN_OR_RETURN(const Shape shape, StaticShape(message.dims()));
  if (constant.type == ElementType::kInt4 || constant.type == ElementType::kUInt4) {
    const int64_t count = shape.num_elements();
    ASSIGN_OR_RETURN(const Tensor packed,
                     ReadElements(message, {DType::kUInt8, {count / 2 + count % 2}}));
    ASSIGN_OR_RETURN(constant.value,
                     WidenNibbles(packed, shape, constant.type == ElementType::kInt4));
  } else if (const DType dtype = DTypeOf(constant.type); dtype != DType::kUnknown) {
    ASSIGN_OR_RETURN(constant.value, ReadElements(message, {dtype, shape}));
  }
  return constant;
}

absl::StatusOr<Constant> TensorReader::Read(proto::onnx::SparseTensor& message) {
  ASSIGN_OR_RETURN(Constant constant, Read(*message.mutable_values()));
  ASSIGN_OR_RETURN(const Constant indices, Read(*message.mutable_indices()));
  ASSIGN_OR_RETURN(const Shape shape, StaticShape(message.dims()));
  const Tensor values = constant.value;
  if (!values.has_value()) return constant;
  // An index is either flat, or has a coordinate for each axis.
  const Dims limits = indices.value.shape().rank() == 1 ? Dims{shape.num_elements()} : shape.dims();
  if (indices.value.dtype() != DType::kInt64 ||
      indices.value.size() != values.size() * std::ssize(limits)) {
    return InvalidArgument("its indices don't go with its values");
  }
  RETURN_IF_ERROR(CountImpliedBytes(TensorType{values.dtype(), shape}.byte_size()));
  ASSIGN_OR_RETURN(constant.value, Tensor::Allocate(values.dtype(), shape));
  Tensor& dense = constant.value;
  if (IsPlainData(dense.dtype())) std::fill_n(dense.mutable_raw(), dense.byte_size(), std::byte{0});
  const int64_t* coordinate = indices.value.data<int64_t>();
  for (int64_t i = 0; i < values.size(); ++i) {
    int64_t position = 0;
    for (const int64_t limit : limits) {
      if (*coordinate < 0 || *coordinate >= limit)
        return InvalidArgument("index ", *coordinate, " is not below ", limit);
      position = position * limit + *coordinate++;
    }
    dense.CopyFrom(values, i, position, 1);
  }
  return constant;
}

absl::StatusOr<Tensor> TensorReader::ReadElements(proto::onnx::Tensor& message,
                                                  const TensorType& type) {
  RETURN_IF_ERROR(limits::tensor_bytes.Check(type.byte_size(), "its size in bytes"));
  if (type.dtype == DType::kString) {
    if (message.strings_size() != type.shape.num_elements())
      return InvalidArgument(message.strings_size(), " strings don't fill ", type.ToString());
    ASSIGN_OR_RETURN(Tensor strings, Tensor::Allocate(type.dtype, type.shape));
    std::ranges::move(*message.mutable_strings(), strings.mutable_data<std::string>());
    return strings;
  }
  ASSIGN_OR_RETURN(const SharedBytes bytes, message.is_external()
                                                ? ReadExternal(message, type.byte_size())
                                                : Shared(TakeBytes(message, type.dtype)));
  if (std::ssize(bytes.bytes) != type.byte_size())
    return InvalidArgument(bytes.bytes.size(), " bytes don't fill ", type.ToString());
  if (type.dtype != DType::kBool) return bytes.AsTensor(type);
  ASSIGN_OR_RETURN(Tensor flags, Tensor::Allocate(type.dtype, type.shape));
  std::ranges::transform(bytes.bytes, flags.mutable_data<bool>(), [](char x) { return x != 0; });
  return flags;
}

absl::StatusOr<SharedBytes> TensorReader::ReadExternal(const proto::onnx::Tensor& message,
                                                       int64_t size) {
  std::string location;
  uint64_t offset = 0;
  int64_t length = size;
  for (const proto::onnx::Tensor::Entry& entry : message.external()) {
    if (entry.key() == "location") location = entry.value();
    if ((entry.key() == "offset" && !absl::SimpleAtoi(entry.value(), &offset)) ||
        (entry.key() == "length" && !absl::SimpleAtoi(entry.value(), &length))) {
      return InvalidArgument("its ", entry.key(), " '", entry.value(), "' is no number");
    }
  }
  if (length != size) return InvalidArgument("its length is ", length, " bytes, not ", size);
  if (files_.graph.empty())
    return InvalidArgument("it lies in the file '", location, "', so load the model by its path");
  const std::string path = std::filesystem::path(files_.graph).parent_path() / location;
  RETURN_IF_ERROR(files_.CheckAllowed(path));
  ASSIGN_OR_RETURN(const BinaryFile file, BinaryFile::Open(path));
  RETURN_IF_ERROR(file.CheckHolds(offset, size));
  if (opened_.insert(ResolvePath(path)).second) implied_bytes_ -= static_cast<int64_t>(file.size());
  RETURN_IF_ERROR(CountImpliedBytes(size));
  if (static_cast<int64_t>(file.size()) >= kMinModelBytesForFiles) {
    const auto read = [&](absl::Span<char> piece) {
      return file.ReadInto(std::exchange(offset, offset + piece.size()), piece.size(),
                           piece.data());
    };
    ASSIGN_OR_RETURN(std::optional<SharedBytes> bytes, ReadIntoWeightFile(size, read));
    if (bytes) return *std::move(bytes);
  }
  ASSIGN_OR_RETURN(std::string bytes, file.Read(offset, size));
  return Shared(std::move(bytes));
}

absl::Status TensorReader::CountImpliedBytes(int64_t bytes) {
  implied_bytes_ += std::min(bytes, kMaxTensorBytes);
  return limits::implied_bytes.Check(implied_bytes_, "what its tensors take beyond their files");
}

}  // namespace planish::onnx
