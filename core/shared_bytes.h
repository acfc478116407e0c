// Bytes that nobody changes, with what keeps them alive.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor.h"

namespace planish {

struct SharedBytes {
  // Both are aligned to kBufferAlignment. A mapped file must not change while it is in use.
  static absl::StatusOr<SharedBytes> Map(const std::string& path);
  static absl::StatusOr<SharedBytes> Copy(absl::string_view bytes);

  SharedBytes Part(size_t offset, size_t size) const { return {bytes.substr(offset, size), owner}; }
  // The type must be as large as the bytes.
  Tensor AsTensor(const TensorType& type) const {
    return Tensor::Wrap(type.dtype, type.shape, const_cast<char*>(bytes.data()), owner);
  }

  absl::string_view bytes;
  std::shared_ptr<void> owner;
};

}  // namespace planish
