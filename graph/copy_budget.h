// Bounds how much may be copied out of a module's functions. A few functions that each call the
// next twice would otherwise fill the memory.
#pragma once

#include <cstdint>

#include "graph/module.h"

namespace planish {

// The module's nodes, and a few more for each function: even an empty one costs every pass time.
int64_t WeightInNodes(const Module& module);

// Counts nodes. It is overdrawn by the copy that exhausts it.
class CopyBudget {
 public:
  static constexpr int64_t kBase = int64_t{1} << 18;

  explicit CopyBudget(int64_t nodes) : left_(nodes) {}
  // `base` nodes, and more in proportion to the module.
  explicit CopyBudget(const Module& module, int64_t base = kBase);

  int64_t left() const { return left_; }
  bool is_spent() const { return left_ <= 0; }

  void LimitTo(int64_t nodes);
  void Spend(int64_t nodes) { left_ -= nodes; }
  // Pays for a copy that is to become another function of the module.
  Function Copy(const Function& function);

 private:
  int64_t left_;
};

}  // namespace planish
