// How the ops of a session reach the files that its model may read.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "graph/model_files.h"
#include "ops/resource_table.h"

namespace planish {

// The kind of the resource that says which files a model may read.
inline constexpr absl::string_view kModelFilesKind = "model files";

// Once for a session, before its first run. Without this call no file can be read.
void AllowModelFiles(const ModelFiles& files, ResourceTable& resources);

absl::StatusOr<std::string> ReadModelFile(const ResourceTable* resources, const std::string& path);

}  // namespace planish
