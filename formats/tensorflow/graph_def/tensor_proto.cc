#include "formats/tensorflow/graph_def/tensor_proto.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/status.h"
#include "google/protobuf/io/coded_stream.h"

namespace planish {
namespace {

// Calls `visit(T{}, list)` with the list that holds a plain type's values, and the type that each
// has in a tensor. A complex element takes two.
template <typename Visitor>
auto VisitValueList(DType dtype, proto::TensorProto& message, Visitor visit) {
  switch (dtype) {
    case DType::kFloat32:
      return visit(float{}, *message.mutable_float_val());
    case DType::kFloat64:
      return visit(double{}, *message.mutable_double_val());
    case DType::kComplex64:
      return visit(float{}, *message.mutable_scomplex_val());
    case DType::kComplex128:
      return visit(double{}, *message.mutable_dcomplex_val());
    case DType::kFloat16:
    case DType::kBFloat16:
      return visit(uint16_t{}, *message.mutable_half_val());
    case DType::kBool:
      return visit(bool{}, *message.mutable_bool_val());
    case DType::kInt64:
      return visit(int64_t{}, *message.mutable_int64_val());
    case DType::kUInt64:
      return visit(uint64_t{}, *message.mutable_uint64_val());
    case DType::kUInt32:
      return visit(uint32_t{}, *message.mutable_uint32_val());
    case DType::kInt8:
    case DType::kQInt8:
      return visit(int8_t{}, *message.mutable_int_val());
    case DType::kUInt8:
    case DType::kQUInt8:
      return visit(uint8_t{}, *message.mutable_int_val());
    case DType::kInt16:
    case DType::kQInt16:
      return visit(int16_t{}, *message.mutable_int_val());
    case DType::kUInt16:
    case DType::kQUInt16:
      return visit(uint16_t{}, *message.mutable_int_val());
    default:
      return visit(int32_t{}, *message.mutable_int_val());
  }
}

absl::StatusOr<Tensor> FromContent(std::string content, const TensorType& type) {
  if (std::ssize(content) != type.byte_size()) {
    return InvalidArgument("has ", content.size(), " bytes of content, but needs ",
                           type.byte_size());
  }
  if (type.dtype == DType::kBool) {
    for (char& byte : content) byte = static_cast<char>(byte != 0);
  }
  auto owner = std::make_shared<std::string>(std::move(content));
  Tensor tensor = Tensor::Wrap(type.dtype, type.shape, owner->data(), owner);
  const bool is_aligned = reinterpret_cast<uintptr_t>(tensor.raw()) % ElementSize(type.dtype) == 0;
  return is_aligned ? tensor : tensor.Clone();
}

// All the lengths come first, then all the characters.
absl::StatusOr<Tensor> FromStringContent(absl::string_view content, const TensorType& type) {
  const auto mismatch = [] { return InvalidArgument("its content disagrees with its shape"); };
  if (type.shape.num_elements() > std::ssize(content)) return mismatch();
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(content.data()),
                                                static_cast<int>(content.size()));
  std::vector<uint64_t> lengths(type.shape.num_elements());
  for (uint64_t& length : lengths) {
    if (!stream.ReadVarint64(&length)) return mismatch();
  }
  content.remove_prefix(stream.CurrentPosition());
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, type.shape));
  auto* element = tensor.mutable_data<std::string>();
  for (const uint64_t length : lengths) {
    if (length > content.size()) return mismatch();
    *element++ = std::string(content.substr(0, length));
    content.remove_prefix(length);
  }
  if (!content.empty()) return mismatch();
  return tensor;
}

bool IsSplat(const Tensor& tensor) {
  if (tensor.size() == 0) return false;
  if (tensor.dtype() == DType::kString) {
    const absl::Span<const std::string> values = tensor.values<std::string>();
    return values.subspan(1) == values.first(values.size() - 1);
  }
  const absl::string_view bytes = tensor.bytes();
  const size_t step = ElementSize(tensor.dtype());
  return bytes.substr(step) == bytes.substr(0, bytes.size() - step);
}

// Declines a NaN, whose bits a text file would lose.
bool TryEncodeFirstValue(const Tensor& tensor, proto::TensorProto& message) {
  return VisitValueList(tensor.dtype(), message, [&]<typename T>(T, auto& list) {
    const absl::Span<const T> parts(tensor.data<T>(), ElementSize(tensor.dtype()) / sizeof(T));
    if (std::ranges::any_of(parts, [](T part) { return std::isnan(part); })) return false;
    for (const T part : parts) list.Add(part);
    return true;
  });
}

}  // namespace

absl::StatusOr<Shape> DecodeShape(const proto::TensorShapeProto& message) {
  if (message.unknown_rank()) return Shape::Unranked();
  Dims dims;
  for (const auto& dim : message.dim()) dims.push_back(dim.size());
  return CheckedShape(dims);
}

void EncodeShape(const Shape& shape, proto::TensorShapeProto& message) {
  message.set_unknown_rank(!shape.has_rank());
  for (const int64_t size : shape.dims()) message.add_dim()->set_size(size);
}

bool TensorDecoder::CanDecode(const proto::TensorProto& message) {
  const auto dtype = static_cast<DType>(message.dtype());
  return IsPlainData(dtype) || dtype == DType::kString;
}

bool TensorDecoder::MayLieInBlob(const proto::TensorProto& message) {
  const auto dtype = static_cast<DType>(message.dtype());
  return IsPlainData(dtype) && dtype != DType::kBool;
}

absl::StatusOr<Tensor> TensorDecoder::Decode(proto::TensorProto& message) {
  if (const auto entry = decoded_.find(&message); entry != decoded_.end()) return entry->second;
  TensorType type{static_cast<DType>(message.dtype())};
  ASSIGN_OR_RETURN(type.shape, DecodeShape(message.tensor_shape()));

  const bool is_string = type.dtype == DType::kString;
  absl::StatusOr<Tensor> tensor;
  if (!type.shape.is_static()) {
    tensor = InvalidArgument("its shape must be fully known");
  } else if (!CanDecode(message)) {
    tensor = Unimplemented("its type is not supported");
  } else if (message.has_blob()) {
    tensor = FromBlob(message, type);
  } else if (message.tensor_content().empty()) {
    tensor = is_string ? FromStringList(message, type) : FromValueList(message, type);
  } else if (is_string) {
    tensor = FromStringContent(message.tensor_content(), type);
  } else {
    tensor = FromContent(std::move(*message.mutable_tensor_content()), type);
  }
  if (!tensor.ok()) return WithContext(tensor.status(), "tensor ", type.ToString());
  if (message.GetArena() != nullptr) decoded_[&message] = *tensor;
  return tensor;
}

absl::StatusOr<Tensor> TensorDecoder::FromBlob(const proto::TensorProto& message,
                                               const TensorType& type) const {
  if (!MayLieInBlob(message) || message.blob() >= blobs_.size() ||
      std::ssize(blobs_[message.blob()].bytes) != type.byte_size()) {
    return DataLoss("the file has no blob that fits it");
  }
  return blobs_[message.blob()].AsTensor(type);
}

// A short list repeats its last element, an empty one gives zeros, and extra values are ignored.
absl::StatusOr<Tensor> TensorDecoder::FromValueList(proto::TensorProto& message,
                                                    const TensorType& type) {
  const auto expand = [&]<typename T>(T, auto& list) -> absl::StatusOr<Tensor> {
    const int64_t parts = ElementSize(type.dtype) / sizeof(T);
    const int64_t size = type.shape.num_elements();
    const int64_t given = std::min(size, list.size() / parts);
    RETURN_IF_ERROR(CountImpliedBytes(size - given, ElementSize(type.dtype)));
    ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, type.shape));
    T* values = tensor.mutable_data<T>();
    std::copy_n(list.begin(), given * parts, values);
    for (int64_t part = 0; part < parts; ++part) {
      const T last = given > 0 ? values[(given - 1) * parts + part] : T{};
      for (int64_t i = given; i < size; ++i) values[i * parts + part] = last;
    }
    return tensor;
  };
  return VisitValueList(type.dtype, message, expand);
}

absl::StatusOr<Tensor> TensorDecoder::FromStringList(proto::TensorProto& message,
                                                     const TensorType& type) {
  auto& list = *message.mutable_string_val();
  const int64_t size = type.shape.num_elements();
  const int64_t given = std::min<int64_t>(size, list.size());
  const std::string last = given > 0 && given < size ? list[given - 1] : "";
  RETURN_IF_ERROR(CountImpliedBytes(size - given, sizeof(std::string) + last.size()));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, type.shape));
  auto* rest = std::move(list.begin(), list.begin() + given, tensor.mutable_data<std::string>());
  std::fill_n(rest, size - given, last);
  return tensor;
}

absl::Status TensorDecoder::CountImpliedBytes(int64_t count, int64_t bytes_each) {
  const int64_t bytes = Product({count, bytes_each});
  if (bytes > limits::implied_bytes.value() - implied_bytes_)
    return limits::implied_bytes.Exceeded("what repeated values would expand to");
  implied_bytes_ += bytes;
  return absl::OkStatus();
}

void EncodeTensor(const Tensor& tensor, proto::TensorProto& message) {
  message.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  EncodeShape(tensor.shape(), *message.mutable_tensor_shape());
  const bool is_splat = IsSplat(tensor);
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text :
         tensor.values<std::string>().first(is_splat ? 1 : tensor.size())) {
      message.add_string_val(text);
    }
  } else if (!is_splat || !TryEncodeFirstValue(tensor, message)) {
    message.set_tensor_content(std::string(tensor.bytes()));
  }
}

}  // namespace planish
