#include "ops/tensor_sizes.h"

#include "core/limits.h"
#include "core/status.h"

namespace planish {
namespace {

absl::Status CheckSize(const TensorType& type) {
  if (!type.is_static()) return absl::OkStatus();
  const absl::Status fits = limits::tensor_bytes.Check(type.byte_size(), "the size in bytes");
  return fits.ok() ? fits : WithContext(fits, "tensor ", type.ToString());
}

}  // namespace

absl::Status CheckTensorSizes(absl::Span<const Operand> operands,
                              absl::Span<const TensorType> outputs) {
  for (const Operand& operand : operands) RETURN_IF_ERROR(CheckSize(operand.type));
  for (const TensorType& type : outputs) RETURN_IF_ERROR(CheckSize(type));
  return absl::OkStatus();
}

}  // namespace planish
