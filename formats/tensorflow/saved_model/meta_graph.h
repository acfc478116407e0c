// What a MetaGraphDef says around its graph.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "formats/proto/saved_model.pb.h"
#include "graph/model.h"

namespace planish {

// The collection that names the node which initializes a model.
inline constexpr char kMainOpCollection[] = "saved_model_main_op";

// Visits each dense tensor of a signature's input or output, with its name inside the message. The
// parts of a sparse or composite tensor get the keys that tf.saved_model.load gives them.
using PartVisitor = absl::FunctionRef<void(std::string key, std::string& tensor, TensorType type)>;
absl::Status ForEachPart(const std::string& key, proto::TensorInfo& info, PartVisitor visit);

// Whether the signature only names the node that initializes or trains the model.
bool IsReservedSignature(const proto::MetaGraphDef::SignatureEntry& entry);

// TensorFlow spells a node that is to run as an output with neither a port nor a dtype.
void AddTargetOutput(const std::string& node, proto::SignatureDef& signature);

// Fills in the tags, signatures, assets and initializers of a model that has its module.
absl::Status ImportMetadata(const proto::MetaGraphDef& graph, Model& model);

// Strips the message of all that mentions nodes, apart from signatures, whose names export keeps.
std::string SerializeUnmodelled(proto::MetaGraphDef& graph);

}  // namespace planish
