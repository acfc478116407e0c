// The ModelReader of ONNX files.
#pragma once

#include "formats/model/reader.h"

namespace planish {

absl::StatusOr<LoadedModel> ReadOnnxModel(ModelInput input, const OpRegistry& ops,
                                          const LoadOptions& options);

}  // namespace planish
