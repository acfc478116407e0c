// A module as bytes, with all that a GraphDef would lose: origins, inferred shapes, the boundary.
// Reading one infers and verifies nothing, so only the build that wrote it may trust it.
#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "formats/io/bytes.h"
#include "graph/module.h"

namespace planish {

// The large tensors, to which a snapshot only refers.
class WeightList {
 public:
  // Its position. A tensor that shares its elements with an earlier one gets that one's.
  int64_t Add(const Tensor& tensor);
  const std::vector<Tensor>& tensors() const { return tensors_; }

 private:
  std::vector<Tensor> tensors_;
  absl::flat_hash_map<std::tuple<const void*, DType, int64_t>, int64_t> positions_;
};

// Adds to `weights` those that it lacks. Fails on a constant that holds a handle.
absl::Status WriteSnapshot(const Module& module, WeightList& weights, ByteWriter& out);
absl::StatusOr<Module> ReadSnapshot(ByteReader& in, const OpRegistry& ops,
                                    absl::Span<const Tensor> weights);

// With its elements.
absl::Status WriteTensor(const Tensor& tensor, ByteWriter& out);
Tensor ReadTensor(ByteReader& in);

void WriteType(const TensorType& type, ByteWriter& out);

}  // namespace planish
