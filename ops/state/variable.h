// A tensor that a session keeps between runs.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/object.h"
#include "graph/attr.h"
#include "graph/origin.h"

namespace planish {

// The shared name by which TensorFlow asks for a new resource each time that the node runs.
inline constexpr char kAnonymousName[] = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

// Where a ResourceTable keeps the variable that a node declares. An anonymous one is in none.
std::optional<std::string> VariableKey(const AttrMap& attrs, const Origin& origin);

// Each method is atomic, and no write changes a tensor that was read before it.
class Variable : public Object {
 public:
  static constexpr absl::string_view kKind = "variable";
  // A variable that has outdated plans this often is likely to go on changing.
  static constexpr int kMaxThaws = 2;

  using StaleFlag = std::atomic<bool>;

  Variable(std::string name, TensorType declared)
      : name_(std::move(name)), declared_(std::move(declared)) {}

  absl::string_view kind() const override { return kKind; }
  const std::string& name() const { return name_; }

  bool is_initialized() const;
  // The result shares its elements with the variable.
  absl::StatusOr<Tensor> Read() const;
  absl::Status CheckDType(DType dtype) const;

  // Shares the elements, if `value` owns them.
  absl::Status Assign(const Tensor& value, bool keeps_shape);
  // `change` may overwrite the elements, which are copied first if anything else refers to them.
  absl::Status Update(absl::FunctionRef<absl::Status(Tensor&)> change);
  // As Update, for a caller that holds the value as `read`, and has no further use for it. Does
  // nothing and returns false if the value is another by now, or would have to be copied.
  bool TryUpdate(const Tensor& read, absl::FunctionRef<void()> change);
  // Makes it uninitialized. Returns whether it had a value.
  bool Clear();

  // The value, for a plan to take as a constant; the next write raises `stale`. Nothing if there is
  // no value yet, or it changes too often.
  std::optional<Tensor> Freeze(const std::shared_ptr<StaleFlag>& stale);

 private:
  absl::Status Uninitialized() const;
  void Thaw();

  const std::string name_;
  const TensorType declared_;
  mutable std::mutex mutex_;
  Tensor value_;
  // An assigned tensor may lie in memory that can't be written, such as a mapped file.
  bool is_own_copy_ = false;
  std::vector<std::weak_ptr<StaleFlag>> stale_flags_;
  int thaws_ = 0;
};

}  // namespace planish
