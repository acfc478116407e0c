#include "formats/tensorflow/graph_def/graph_def.h"

#include <utility>

#include "absl/strings/match.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/io/message_io.h"
#include "formats/io/text_encoding.h"
#include "formats/tensorflow/graph_def/export.h"
#include "formats/tensorflow/graph_def/import.h"
#include "formats/tensorflow/graph_def/unmodelled.h"
#include "google/protobuf/arena.h"

namespace planish {

using google::protobuf::Arena;

Encoding EncodingForPath(const std::string& path) {
  return absl::EndsWithIgnoreCase(path, ".pbtxt") ? Encoding::kText : Encoding::kBinary;
}

absl::StatusOr<Module> ParseGraphDef(std::string bytes, const OpRegistry& ops,
                                     OutputShapes* output_shapes) {
  if (bytes.empty()) return InvalidArgument("the file is empty");
  Arena arena;
  auto& graph_def = *Arena::CreateMessage<proto::GraphDef>(&arena);
  {  // The file's bytes are freed before the import allocates.
    ASSIGN_OR_RETURN(const std::string decoded, DecodeText(std::move(bytes)));
    RETURN_IF_ERROR(ParseMessage(decoded, graph_def));
  }
  if (output_shapes != nullptr) *output_shapes = ReadOutputShapes(graph_def);
  return ImportModule(graph_def, ops, Functions::kAll);
}

absl::StatusOr<Module> ReadGraphDef(const std::string& path, const OpRegistry& ops) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  absl::StatusOr<Module> module = ParseGraphDef(std::move(bytes), ops);
  RETURN_IF_ERROR(WithContext(module.status(), path));
  return module;
}

absl::StatusOr<std::string> SerializeGraphDef(const Module& module, Encoding encoding,
                                              const std::string& unmodelled_fields) {
  Arena arena;
  auto& graph_def = *Arena::CreateMessage<proto::GraphDef>(&arena);
  AddUnmodelledFields(unmodelled_fields, graph_def);
  if (encoding == Encoding::kText) {
    RETURN_IF_ERROR(ExportModule(module, graph_def));
    return SerializeAsText(graph_def);
  }
  // Messages that follow one another read as one, so only one node's need exist at a time.
  std::string bytes;
  proto::GraphDef piece;
  absl::Status status;
  RETURN_IF_ERROR(ExportModule(module, graph_def, [&]() -> auto& {
    status.Update(AppendAsBinary(piece, bytes));
    piece.Clear();
    return *piece.add_node();
  }));
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(AppendAsBinary(piece, bytes));
  RETURN_IF_ERROR(AppendAsBinary(graph_def, bytes));
  return bytes;
}

absl::Status WriteGraphDef(const Module& module, const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes,
                   WithContext(SerializeGraphDef(module, EncodingForPath(path)), path));
  return WriteFile(path, bytes);
}

}  // namespace planish
