// A tensor in a checkpoint of either kind. A partitioned variable is stored in several pieces.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/tensor.h"
#include "formats/proto/checkpoint.pb.h"

namespace planish {

// A box within a tensor.
struct Region {
  static Region Whole(const Shape& shape) { return {Dims(shape.rank(), 0), shape.dims()}; }
  static absl::StatusOr<Region> Decode(const proto::TensorSliceProto& slice, const Shape& shape);

  bool operator==(const Region& other) const = default;

  Dims start;
  Dims size;
};

// Where a reader puts a tensor that it could put in either.
enum class Residence { kMemory, kWeightFile };

struct StoredTensor {
  struct Piece {
    Region region;
    // Gives a tensor of the region's size.
    std::function<absl::StatusOr<Tensor>(Residence)> read;
  };

  // See Checkpoint::Read.
  absl::StatusOr<Tensor> Read(const std::string& shape_and_slice, Residence residence) const;

  TensorType type;
  std::vector<Piece> pieces;
};

struct StoredTensors {
  absl::flat_hash_map<std::string, StoredTensor> by_name;
  // Weight files, if together they are large enough.
  Residence residence = Residence::kMemory;
};

absl::StatusOr<TensorType> DecodeStoredType(proto::DataType dtype,
                                            const proto::TensorShapeProto& shape);

// "-00001-of-00003"
std::string ShardSuffix(int shard, int num_shards);

}  // namespace planish
