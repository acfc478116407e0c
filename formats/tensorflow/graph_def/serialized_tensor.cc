#include "formats/tensorflow/graph_def/serialized_tensor.h"

#include <limits>

#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {

absl::StatusOr<Tensor> DeserializeTensor(absl::string_view bytes) {
  proto::TensorProto message;
  if (bytes.size() > std::numeric_limits<int>::max() ||
      !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !TensorDecoder::CanDecode(message)) {
    return InvalidArgument("not a serialized tensor of numbers or strings");
  }
  return TensorDecoder().Decode(message);
}

absl::StatusOr<std::string> SerializeTensor(const Tensor& tensor) {
  proto::TensorProto message;
  message.set_dtype(static_cast<proto::DataType>(tensor.dtype()));
  EncodeShape(tensor.shape(), *message.mutable_tensor_shape());
  if (tensor.dtype() == DType::kString) {
    for (const std::string& text : tensor.values<std::string>()) message.add_string_val(text);
  } else if (IsPlainData(tensor.dtype())) {
    message.set_tensor_content(std::string(tensor.bytes()));
  } else {
    return Unimplemented("a ", DTypeName(tensor.dtype()), " tensor can't be serialized");
  }
  return SerializeAsBinary(message);
}

}  // namespace planish
