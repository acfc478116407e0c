// TensorFlow's GraphDef, to and from the IR. docs/formats.md says what is kept.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "formats/model/source.h"
#include "graph/module.h"

namespace planish {

enum class Encoding { kBinary, kText };

// Text if the path ends in ".pbtxt".
Encoding EncodingForPath(const std::string& path);

// The encoding is recognised by content. The main graph has neither parameters nor results, its
// shapes are inferred, and the module is verified.
absl::StatusOr<Module> ParseGraphDef(std::string bytes, const OpRegistry& ops,
                                     OutputShapes* output_shapes = nullptr);
absl::StatusOr<Module> ReadGraphDef(const std::string& path, const OpRegistry& ops);

// Writes every node and function. Of nodes that share a name, the first keeps it.
// `unmodelled_fields` are those of a ModelSource; text has no way to spell them.
absl::StatusOr<std::string> SerializeGraphDef(const Module& module, Encoding encoding,
                                              const std::string& unmodelled_fields = "");
// The file appears whole or not at all.
absl::Status WriteGraphDef(const Module& module, const std::string& path);

}  // namespace planish
