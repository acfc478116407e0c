// Fields that graph.proto does not declare. They pass from import to export as bytes, apart from
// those that are known to describe what rewrites change.
#pragma once

#include <string>

#include "formats/proto/graph.pb.h"
#include "graph/attr.h"

namespace planish {

// The string attribute that carries a node's or a function's.
inline constexpr char kUnmodelledAttr[] = "_unmodelled_fields";

std::string UnmodelledFields(const proto::GraphDef& message);
// No pass changes an opaque node, so it keeps its type annotation and debug information too.
void KeepUnmodelledFields(const proto::NodeDef& message, bool is_opaque, AttrMap& attrs);
void KeepUnmodelledFields(const proto::FunctionDef& message, AttrMap& attrs);

void AddUnmodelledFields(const std::string& fields, google::protobuf::Message& message);
void AddUnmodelledFields(const AttrMap& attrs, google::protobuf::Message& message);

}  // namespace planish
