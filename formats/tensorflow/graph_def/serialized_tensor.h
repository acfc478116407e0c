// One tensor as the bytes of a TensorProto.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor.h"

namespace planish {

absl::StatusOr<Tensor> DeserializeTensor(absl::string_view bytes);

// Gives the bytes that TensorFlow writes.
absl::StatusOr<std::string> SerializeTensor(const Tensor& tensor);

}  // namespace planish
