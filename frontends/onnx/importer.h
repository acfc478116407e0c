// Walks an ONNX model's graphs and functions, and translates each node.
#pragma once

#include "absl/status/statusor.h"
#include "formats/onnx/model.h"
#include "graph/model.h"

namespace planish::onnx {

// Its signature has the ONNX names as keys. An error lists all that can't be translated, unless
// `keeps_refused` leaves those nodes as opaque ones.
absl::StatusOr<planish::Model> Import(const Model& source, const OpRegistry& ops,
                                      bool keeps_refused);

}  // namespace planish::onnx
