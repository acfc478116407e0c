// Weights that lie in an unnamed temporary file, mapped read-only. They take memory only while they
// are read. Unlike the model's own file, nobody else can change it. See docs/plans.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/shared_bytes.h"
#include "core/tensor.h"

namespace planish {

// A model with fewer bytes of weights stays in memory.
inline constexpr int64_t kMinModelBytesForFiles = int64_t{8} << 20;
// So does a smaller tensor.
inline constexpr int64_t kMinWeightFileBytes = 32 << 10;

// Fills `piece` with the next bytes of its source.
using PieceReader = absl::FunctionRef<absl::Status(absl::Span<char> piece)>;

// A file with the next `size` bytes, which are never all in the process's memory. Nothing, and
// nothing is read, if they are few or no file can be had.
absl::StatusOr<std::optional<SharedBytes>> ReadIntoWeightFile(int64_t size, PieceReader read);

// An equal tensor in a file of its own. It is `weights` itself if that is small, in a file already
// or no plain data, or if no file can be had.
Tensor InWeightFile(Tensor weights);

bool IsInWeightFile(const Tensor& tensor);

// Frees the memory of the tensor's file, if it has one, until it is next read. Other threads may be
// reading it meanwhile.
void DropPages(const Tensor& tensor);

// HashOfSamples of a tensor that fills a file, without reading any of that.
std::optional<size_t> HashOfWeightFile(const Tensor& tensor);

}  // namespace planish
