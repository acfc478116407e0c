#include "graph/copy_budget.h"

#include <algorithm>

namespace planish {
namespace {

constexpr int64_t kNodesPerFunction = 8;
constexpr int64_t kCopiesPerNode = 16;

}  // namespace

int64_t WeightInNodes(const Module& module) {
  return module.CountNodes() + kNodesPerFunction * std::ssize(module.functions);
}

CopyBudget::CopyBudget(const Module& module, int64_t base)
    : left_(base + kCopiesPerNode * module.CountNodes()) {}

void CopyBudget::LimitTo(int64_t nodes) { left_ = std::min(left_, nodes); }

Function CopyBudget::Copy(const Function& function) {
  Spend(kNodesPerFunction + function.body.num_operations());
  return {function.attrs, function.body.Clone()};
}

}  // namespace planish
