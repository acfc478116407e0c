#include "formats/tensorflow/checkpoint/v1.h"

#include "core/status.h"
#include "formats/tensorflow/checkpoint/table.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {
namespace {

absl::Status Declare(const proto::SavedTensorSlices::Meta::Tensor& meta, StoredTensors& tensors) {
  ASSIGN_OR_RETURN(const TensorType type, DecodeStoredType(meta.type(), meta.shape()));
  const auto entry = tensors.by_name.try_emplace(meta.name(), StoredTensor{type}).first;
  return entry->second.type == type ? absl::OkStatus() : DataLoss("it has two different types");
}

absl::Status AddSlice(proto::SavedTensorSlices::Slice& slice, StoredTensors& tensors) {
  const auto entry = tensors.by_name.find(slice.name());
  if (entry == tensors.by_name.end()) return DataLoss("it is not declared");
  StoredTensor& stored = entry->second;
  ASSIGN_OR_RETURN(const Region region, Region::Decode(slice.slice(), stored.type.shape));

  // The message has only values. Each takes a byte at least, and none is left out.
  proto::TensorProto& data = *slice.mutable_data();
  if (Product(region.size) > static_cast<int64_t>(data.ByteSizeLong())) {
    return DataLoss("it has too few values");
  }
  data.set_dtype(static_cast<proto::DataType>(stored.type.dtype));
  data.clear_tensor_shape();
  EncodeShape(Shape(region.size), *data.mutable_tensor_shape());
  if (!TensorDecoder::CanDecode(data)) return absl::OkStatus();  // An error only if it is wanted.
  ASSIGN_OR_RETURN(const Tensor tensor, TensorDecoder().Decode(data));
  stored.pieces.push_back(
      {region, [tensor](Residence) -> absl::StatusOr<Tensor> { return tensor; }});
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadV1Checkpoint(const std::string& path, StoredTensors& tensors) {
  return ReadTable(path, [&](const std::string& key, absl::string_view value) -> absl::Status {
    proto::SavedTensorSlices message;
    if (value.size() > INT32_MAX ||
        !message.ParseFromArray(value.data(), static_cast<int>(value.size())) ||
        !(key.empty() ? message.has_meta() : message.has_data())) {
      return DataLoss("not a checkpoint");
    }
    for (const auto& meta : message.meta().tensor()) {
      RETURN_IF_ERROR(WithContext(Declare(meta, tensors), "tensor '", meta.name(), "'"));
    }
    if (key.empty()) return absl::OkStatus();
    return WithContext(AddSlice(*message.mutable_data(), tensors), "tensor '",
                       message.data().name(), "'");
  });
}

}  // namespace planish
