// Lets a GraphDef, which has no signatures, answer to the keys that the user chose.
#pragma once

#include "absl/status/status.h"
#include "api/model/choice.h"
#include "graph/model.h"

namespace planish {

// Adds to an exported model a node for each feed and fetch that is a key of its signature. The
// tensor's own name keeps working. A key that is no legal name, or that another input or output has
// for its name, gets no node.
absl::Status NameTensorsAfterKeys(const Choice& choice, Model& model);

}  // namespace planish
