#include "passes/constants/stored_weights.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "passes/constants/evaluate_ahead.h"
#include "passes/rewrite/matching.h"
#include "primitives/encoding.h"

namespace planish {

const Value* MappedBy(const Node& node) {
  if (node.Is("Dequantize"))
    return node.attrs().Int("axis") == -1 && HasValidOperands(node) ? node.input(0) : nullptr;
  if (!node.Has(kElementwise) || node.Has(kStateful) || !HasValidOperands(node)) return nullptr;
  const auto varies = [](const Value* input) {
    return input->constant() == nullptr || input->constant()->size() != 1;
  };
  const absl::Span<Value* const> inputs = node.inputs();
  return std::ranges::count_if(inputs, varies) == 1 ? *std::ranges::find_if(inputs, varies)
                                                    : nullptr;
}

const Value* BytesBehind(const Value* value) {
  for (int step = 0; step < kMaxDecodingSteps && value != nullptr && !value->constant(); ++step)
    value = MappedBy(*value->node());
  const bool is_bytes = value != nullptr && value->constant() != nullptr &&
                        ElementSize(value->dtype()) == 1 && value->dtype() != DType::kBool;
  return is_bytes ? value : nullptr;
}

// A node that would fail for some byte fails here.
std::optional<Tensor> Tabulate(const Value* value, const Value* bytes, Rewrite& rewrite) {
  std::vector<uint8_t> all(prim::kCodesOfByte);
  std::iota(all.begin(), all.end(), 0);
  return EvaluateAhead(value, rewrite,
                       {bytes, prim::Reinterpreted(Tensor::Vector<uint8_t>(all), bytes->dtype())});
}

}  // namespace planish
