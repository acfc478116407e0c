#include "ops/op.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "core/status.h"

namespace planish {
namespace {

absl::Status CheckElementwise(const Signature& signature) {
  const auto is_plain = [](const ArgSpec& arg) { return !arg.is_list() && !arg.is_static; };
  if (!signature.inputs.empty() && std::ranges::all_of(signature.inputs, is_plain) &&
      signature.outputs.size() == 1 && is_plain(signature.outputs[0])) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "an elementwise op needs at least one input and exactly one output, none a list or static");
}

absl::StatusOr<std::unique_ptr<Op>> MakeOp(OpSpec& spec) {
  auto op = std::make_unique<Op>();
  ASSIGN_OR_RETURN(op->signature, Signature::Parse(spec.signature));
  op->traits = spec.traits;
  if (op->Has(kElementwise)) RETURN_IF_ERROR(CheckElementwise(op->signature));
  op->trait_rule = std::move(spec.trait_rule);
  op->shape_rule = std::move(spec.shape);
  op->neutral_operand = spec.neutral_operand;
  op->make_kernel = std::move(spec.kernel);
  op->lower = std::move(spec.lower);
  return op;
}

}  // namespace

void OpTable::Add(OpSpec spec) {
  absl::StatusOr<std::unique_ptr<Op>> op = MakeOp(spec);
  status_.Update(op.ok() ? registry_.Add(*std::move(op), spec.alias_of)
                         : WithContext(op.status(), spec.signature));
}

}  // namespace planish
