// The VALUE of --pin NAME=VALUE. docs/deployment.md has its forms.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish::cli {

// `type` is that of the tensor to pin.
absl::StatusOr<Tensor> ParsePinValue(const std::string& text, const TensorType& type);
// Reads the one array of the file that @FILE names.
absl::StatusOr<Tensor> ReadPinValue(const std::string& path);

}  // namespace planish::cli
