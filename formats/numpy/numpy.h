// NumPy's files: .npy for one array, and .npz, a zip archive of them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/tensor.h"

namespace planish {

using NamedTensor = std::pair<std::string, Tensor>;

// Either kind of file, recognised by content. The array of a .npy file has an empty name.
absl::StatusOr<std::vector<NamedTensor>> ParseNumpy(absl::string_view bytes);
absl::StatusOr<std::vector<NamedTensor>> ReadNumpy(const std::string& path);

// The names must differ. NumPy has no bfloat16, so that is widened to float32. It pads its
// strings with zero bytes, so one that ends in a zero byte is a DataLoss error.
absl::StatusOr<std::string> SerializeNpz(absl::Span<const NamedTensor> tensors);
// The file appears whole or not at all.
absl::Status WriteNpz(absl::Span<const NamedTensor> tensors, const std::string& path);

}  // namespace planish
