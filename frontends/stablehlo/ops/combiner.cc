#include "frontends/stablehlo/ops/combiner.h"

#include <algorithm>
#include <array>

namespace planish::stablehlo {

Combiner CombinerOf(const mlir::Region& region) {
  using enum Combiner;
  if (region.arguments.size() != 2 || region.operations.empty()) return kOther;
  const std::vector<int64_t> arguments = {region.arguments[0].id, region.arguments[1].id};
  const std::vector<int64_t>& returned = region.operations.back().operands;
  if (returned == std::vector{arguments[1]}) return kReplace;
  const mlir::Operation& only = region.operations[0];
  if (only.results.size() != 1 || returned != std::vector{only.results[0].id} ||
      !std::ranges::is_permutation(only.operands, arguments))
    return kOther;
  const bool is_logic = only.results[0].type.dtype == DType::kBool;
  if (only.name == "maximum" || (is_logic && (only.name == "or" || only.name == "add")))
    return kMax;
  if (only.name == "minimum" || (is_logic && (only.name == "and" || only.name == "multiply")))
    return kMin;
  return only.name == "add" ? kSum : only.name == "multiply" ? kProd : kOther;
}

const char* NameOf(Combiner combiner) {
  static constexpr std::array kNames = {"Sum", "Prod", "Max", "Min"};
  return kNames.at(static_cast<size_t>(combiner));
}

}  // namespace planish::stablehlo
