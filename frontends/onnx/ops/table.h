// From an op and an opset to its translation. Each family of ops has a file.
#pragma once

#include "frontends/onnx/ops/call.h"

namespace planish::onnx {

// Of ONNX's own domain.
inline constexpr int kNewestOpset = 29;

// Null if there is none.
const Translation* FindTranslation(absl::string_view op, int64_t opset);

Translations ActivationOps();
Translations ArrayOps();
Translations AttentionOps();
Translations BlockQuantizationOps();
Translations ControlOps();
Translations ConvolutionOps();
Translations ElementwiseOps();
Translations IndexingOps();
Translations LossOps();
Translations MicrosoftAttentionOps();
Translations NormalizationOps();
Translations PoolingOps();
Translations ProductOps();
Translations QuantizationOps();
Translations RandomOps();
Translations RecurrentOps();
Translations ReductionOps();
Translations ResizeOps();
Translations SamplingOps();
Translations SequenceOps();
Translations SignalOps();
Translations StringOps();

}  // namespace planish::onnx
