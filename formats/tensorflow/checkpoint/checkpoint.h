// TensorFlow's checkpoints: tensor bundles, and the V1 files that came before them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/tensor.h"

namespace planish {

struct StoredTensors;

inline constexpr absl::string_view kCheckpointIsNoModel =
    "this is a checkpoint, which holds weights but no graph; "
    "name the .meta file, GraphDef or SavedModel that goes with it";

// The prefix of the checkpoint that `path` stands for, if there is one. It may be the prefix, any
// of the checkpoint's files, a "checkpoint" state file or the folder that holds one.
std::optional<std::string> FindCheckpoint(const std::string& path);
// Fails if the folder has a state file that can't be read, which FindCheckpoint passes over.
absl::Status CheckStateFileIn(const std::string& folder);

// The prefix of the checkpoint that goes with a MetaGraphDef's file; empty if none. A graph that
// was written once takes the latest in its folder; one that was written for a step takes only its
// own.
absl::StatusOr<std::string> FindCheckpointOfGraph(const std::string& file);

class Checkpoint {
 public:
  // Reads the index. A bundle's data is read, and its checksum checked, only on request.
  static absl::StatusOr<Checkpoint> Open(const std::string& prefix);

  const std::string& prefix() const { return prefix_; }
  bool Contains(const std::string& name) const;

  // `shape_and_slice` is empty for the whole tensor. Otherwise it is spelled as for RestoreV2:
  // "6 4 2,3:-" is three rows, from row 2, of a 6 by 4 matrix.
  absl::StatusOr<Tensor> Read(const std::string& name,
                              const std::string& shape_and_slice = "") const;

 private:
  std::string prefix_;
  std::shared_ptr<const StoredTensors> tensors_;
};

// Writes a bundle of one shard, as two new files.
absl::Status WriteCheckpoint(const std::map<std::string, Tensor>& tensors,
                             const std::string& prefix);

}  // namespace planish
