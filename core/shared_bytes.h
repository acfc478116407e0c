// Bytes that nobody changes, with what keeps them alive.
#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/tensor.h"

namespace planish {

struct SharedBytes {
  // All three are aligned to kBufferAlignment. `visit` sees each piece of the file in turn, while
  // that is still in the cache.
  static absl::StatusOr<SharedBytes> Read(const std::string& path,
                                          absl::FunctionRef<void(absl::string_view)> visit);
  // The file must not change while it is in use.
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
