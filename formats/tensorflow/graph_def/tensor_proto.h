// Tensors and shapes, to and from their messages.
#pragma once

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/shared_bytes.h"
#include "core/tensor.h"
#include "formats/proto/graph.pb.h"

namespace planish {

absl::StatusOr<Shape> DecodeShape(const proto::TensorShapeProto& message);
void EncodeShape(const Shape& shape, proto::TensorShapeProto& message);

// Decodes the tensors of one file. A message in an arena must outlive it, and any other is decoded
// only once.
class TensorDecoder {
 public:
  // Only a container has blobs.
  explicit TensorDecoder(absl::Span<const SharedBytes> blobs = {}) : blobs_(blobs) {}

  static bool CanDecode(const proto::TensorProto& message);
  // Whether any bytes at all are elements of its type.
  static bool MayLieInBlob(const proto::TensorProto& message);

  // Takes the elements out of the message, to spare a copy. Asked again, it gives the same tensor.
  absl::StatusOr<Tensor> Decode(proto::TensorProto& message);

 private:
  absl::StatusOr<Tensor> FromBlob(const proto::TensorProto& message, const TensorType& type) const;
  absl::StatusOr<Tensor> FromValueList(proto::TensorProto& message, const TensorType& type);
  absl::StatusOr<Tensor> FromStringList(proto::TensorProto& message, const TensorType& type);
  absl::Status CountImpliedBytes(int64_t count, int64_t bytes_each);

  absl::Span<const SharedBytes> blobs_;
  absl::flat_hash_map<const proto::TensorProto*, Tensor> decoded_;
  int64_t implied_bytes_ = 0;
};

// Equal elements are written once.
void EncodeTensor(const Tensor& tensor, proto::TensorProto& message);

}  // namespace planish
