// A whole model to and from a container, with its weights as blobs and its assets inside.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "formats/planish/container.h"
#include "graph/model.h"

namespace planish {

// The result has no code. Equal weights share a blob.
absl::StatusOr<Container> PackModel(const Model& model);

// Its weights share the blobs' bytes. `file` is where the container came from, if anywhere.
absl::StatusOr<Model> UnpackModel(const Container& container, const OpRegistry& ops,
                                  const std::string& file);

}  // namespace planish
