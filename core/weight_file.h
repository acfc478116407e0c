// Weights that lie in an unnamed temporary file, mapped read-only. They take memory only while they
// are read. Unlike the model's own file, nobody else can change it. See docs/plans.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/tensor.h"

namespace planish {

// A model with fewer bytes of weights stays in memory.
inline constexpr int64_t kMinModelBytesForFiles = int64_t{8} << 20;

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
