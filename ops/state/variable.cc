#include "ops/state/variable.h"

#include <utility>

#include "core/cancellation.h"
#include "core/reusable_buffer.h"
#include "core/status.h"
#include "ops/resource_table.h"

namespace planish {

std::optional<std::string> VariableKey(const AttrMap& attrs, const Origin& origin) {
  if (attrs.String("shared_name") == kAnonymousName) return std::nullopt;
  return ResourceKey(Variable::kKind, attrs, origin);
}

bool Variable::is_initialized() const {
  const std::lock_guard lock(mutex_);
  return value_.has_value();
}

absl::StatusOr<Tensor> Variable::Read() const {
  const std::lock_guard lock(mutex_);
  if (!value_.has_value()) return Uninitialized();
  return value_;
}

absl::Status Variable::CheckDType(DType dtype) const {
  if (dtype == declared_.dtype) return absl::OkStatus();
  return InvalidArgument("variable '", name_, "' holds ", DTypeName(declared_.dtype), ", not ",
                         DTypeName(dtype));
}

absl::Status Variable::Assign(const Tensor& value, bool keeps_shape) {
  RETURN_IF_ERROR(CheckDType(value.dtype()));
  ASSIGN_OR_RETURN(Tensor retained, value.Retained());
  const std::lock_guard lock(mutex_);
  const Shape& shape = value_.has_value() ? value_.shape() : declared_.shape;
  if (keeps_shape && !shape.IsCompatibleWith(value.shape())) {
    return InvalidArgument("variable '", name_, "' has shape ", shape.ToString(),
                           " and can't be assigned a value of shape ", value.shape().ToString());
  }
  Thaw();
  value_ = std::move(retained);
  is_own_copy_ = value.owner() == nullptr || IsReusable(value);
  return absl::OkStatus();
}

absl::Status Variable::Update(absl::FunctionRef<absl::Status(Tensor&)> change) {
  const std::lock_guard lock(mutex_);
  if (!value_.has_value()) return Uninitialized();
  if (!is_own_copy_ || !HasAtMostOwners(value_, 1)) {
    ASSIGN_OR_RETURN(value_, value_.Clone());
    is_own_copy_ = true;
  }
  Thaw();
  const CancellationScope never_half_done(nullptr);
  return change(value_);
}

bool Variable::TryUpdate(const Tensor& read, absl::FunctionRef<void()> change) {
  const std::lock_guard lock(mutex_);
  const bool is_current =
      value_.owner() == read.owner() && value_.raw() == read.raw() && value_.type() == read.type();
  if (!is_current || !is_own_copy_ || !HasAtMostOwners(value_, 2)) return false;
  Thaw();
  const CancellationScope never_half_done(nullptr);
  change();
  return true;
}

bool Variable::Clear() {
  const std::lock_guard lock(mutex_);
  Thaw();
  return std::exchange(value_, Tensor()).has_value();
}

std::optional<Tensor> Variable::Freeze(const std::shared_ptr<StaleFlag>& stale) {
  const std::lock_guard lock(mutex_);
  if (!value_.has_value() || thaws_ >= kMaxThaws) return std::nullopt;
  std::erase_if(stale_flags_, [](const auto& flag) { return flag.expired(); });
  stale_flags_.push_back(stale);
  return value_;
}

absl::Status Variable::Uninitialized() const {
  return FailedPrecondition("variable '", name_,
                            "' is not initialized: restore a checkpoint or run its initializer");
}

void Variable::Thaw() {
  if (stale_flags_.empty()) return;
  for (const std::weak_ptr<StaleFlag>& flag : std::exchange(stale_flags_, {})) {
    if (const std::shared_ptr<StaleFlag> stale = flag.lock()) *stale = true;
  }
  ++thaws_;
}

}  // namespace planish
