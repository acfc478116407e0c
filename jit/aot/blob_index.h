// Finds the blob of a container in which a tensor lies.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/shared_bytes.h"

namespace planish::jit {

class BlobIndex {
 public:
  struct Place {
    auto operator<=>(const Place& other) const = default;

    int64_t blob;
    int64_t offset;
  };

  explicit BlobIndex(absl::Span<const SharedBytes> blobs) {
    for (const SharedBytes& blob : blobs) Add(blob);
  }

  const std::vector<SharedBytes>& blobs() const { return blobs_; }

  Place Add(SharedBytes blob) {
    const int64_t position = std::ssize(blobs_);
    if (!blob.bytes.empty()) starts_[blob.bytes.data()] = position;
    blobs_.push_back(std::move(blob));
    return {position, 0};
  }

  std::optional<Place> Find(const Tensor& tensor) const {
    const absl::string_view bytes = tensor.bytes();
    const auto after = starts_.upper_bound(bytes.data());
    if (after == starts_.begin() || bytes.empty()) return std::nullopt;
    const auto& [start, position] = *std::prev(after);
    if (std::greater()(bytes.end(), blobs_[position].bytes.end())) return std::nullopt;
    return Place{position, bytes.data() - start};
  }

 private:
  std::vector<SharedBytes> blobs_;
  std::map<const char*, int64_t> starts_;
};

}  // namespace planish::jit
