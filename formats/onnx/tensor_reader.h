// Decodes the tensors of one model, wherever their elements lie.
#pragma once

#include <set>
#include <string>

#include "core/shared_bytes.h"
#include "formats/onnx/model.h"
#include "formats/proto/onnx.pb.h"

namespace planish::onnx {

class TensorReader {
 public:
  explicit TensorReader(const ModelFiles& files) : files_(files) {}

  // These take the elements out of the message, to spare a copy.
  absl::StatusOr<Constant> Read(proto::onnx::Tensor& message);
  absl::StatusOr<Constant> Read(proto::onnx::SparseTensor& message);

 private:
  absl::StatusOr<Tensor> ReadElements(proto::onnx::Tensor& message, const TensorType& type);
  absl::StatusOr<SharedBytes> ReadExternal(const proto::onnx::Tensor& message, int64_t size);
  absl::Status CountImpliedBytes(int64_t bytes);

  const ModelFiles& files_;
  std::set<std::string> opened_;
  // What tensors take beyond the size of their files: they may overlap, or be sparse.
  int64_t implied_bytes_ = 0;
};

}  // namespace planish::onnx
