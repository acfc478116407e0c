// Quantized ops that are a plain op on recoded inputs. They share its shape rule and its float64
// kernel, in which sums and products of codes are exact.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ops/op.h"
#include "ops/quantized/codes.h"
#include "ops/quantized/symbol.h"

namespace planish::quantized {

// What one run does, given its ranges.
struct Recoding {
  // For each quantized input, what the plain op sees in place of a code.
  std::vector<std::function<int64_t(int32_t code)>> inputs;
  // The output's codes are the plain op's results, rounded down.
  Range output;
};

struct WidenedOp {
  // The plain op's inputs come first, then bounds. The outputs are its output and two bounds.
  std::string signature;
  // It must be in the table already.
  std::string plain_name;
  std::function<absl::StatusOr<Recoding>(const KernelArgs&)> recode;
  Lowering lower;
};

void Add(OpTable& ops, WidenedOp op);

// Lowers the plain op for input 0 as it is given, and rounds the results down as the kernel does.
Symbol LowerPlain(const LoweringContext& op, const Op& plain, const Symbol& input);
const Op* FindPlain(const OpTable& ops, absl::string_view name);

// Runs the plain op's shape rule on the first inputs, and checks that the rest are bounds.
ShapeRule PlainShape(const OpTable& ops, absl::string_view plain_name);

}  // namespace planish::quantized
