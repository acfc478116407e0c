// What a code section of a compiled file holds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/options.h"
#include "jit/aot/blob_index.h"
#include "jit/aot/image.h"
#include "jit/exec/free_launch_list.h"
#include "jit/transforms/derived_constants.h"

namespace planish::jit {

// What a section must have been written by. Between releases, a change to these bytes or to how
// nests are called changes it too.
std::string CodeRelease();

struct AotCluster {
  LaunchList list;
  // For each launch, the position of its function in the image.
  std::vector<int> functions;
  // For each launch too, if the cluster's sizes are free.
  std::vector<FreeLaunch> free;
  // Some buffers hold their weights as the model does. The code reads these forms of them.
  BufferForms forms;
};

struct AotCode {
  // Constants that lie in no blob become new ones.
  std::string Serialize(BlobIndex& blobs) const;
  // Like the code itself, the numbers in it are trusted.
  static absl::StatusOr<AotCode> Parse(absl::string_view bytes,
                                       absl::Span<const SharedBytes> blobs);

  // Only these options lead to the same clusters again.
  OptimizerOptions options;
  // By FeedsKey.
  std::vector<std::string> declared_feeds;
  // As ClusterCompiler::stored_patterns.
  std::vector<ShapePattern> patterns;
  Image image;
  // By ProgramKey.
  std::map<std::string, AotCluster> clusters;
};

// The key is the same for any order of the feeds.
std::string FeedsKey(absl::Span<const TensorType> feeds);

}  // namespace planish::jit
