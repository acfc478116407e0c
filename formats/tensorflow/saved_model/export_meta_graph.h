// A model to a MetaGraphDef message.
#pragma once

#include <map>
#include <string>

#include "absl/status/status.h"
#include "formats/model/source.h"
#include "formats/proto/saved_model.pb.h"
#include "graph/model.h"

namespace planish {

// See WriteSavedModel.
absl::Status ExportMetaGraph(const Model& model, const std::map<std::string, Tensor>& variables,
                             const ModelSource& source, proto::MetaGraphDef& graph);

}  // namespace planish
