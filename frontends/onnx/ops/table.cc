#include "frontends/onnx/ops/table.h"

#include <map>
#include <utility>

namespace planish::onnx {

const Translation* FindTranslation(absl::string_view op, int64_t opset) {
  using Table = std::map<std::pair<absl::string_view, int64_t>, Translation, std::greater<>>;
  static const Table* const table = [] {
    auto* entries = new Table;
    for (const auto family : {ActivationOps,    ArrayOps,
                              AttentionOps,     BlockQuantizationOps,
                              ControlOps,       ConvolutionOps,
                              ElementwiseOps,   IndexingOps,
                              LossOps,          MicrosoftAttentionOps,
                              NormalizationOps, PoolingOps,
                              ProductOps,       QuantizationOps,
                              RandomOps,        RecurrentOps,
                              ReductionOps,     ResizeOps,
                              SamplingOps,      SequenceOps,
                              SignalOps,        StringOps}) {
      for (const Translation& each : family())
        entries->emplace(std::pair(each.op, each.since), each);
    }
    return entries;
  }();
  const auto found = table->lower_bound({op, opset});
  return found != table->end() && found->second.op == op ? &found->second : nullptr;
}

}  // namespace planish::onnx
