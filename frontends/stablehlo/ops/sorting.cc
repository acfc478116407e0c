// Sorting by a comparator that compares keys, each made alike of either element.

#include <algorithm>

#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

// Reads a comparator of the form `a < b or (a == b and ...)`. Its arguments come in pairs.
class Comparator {
 public:
  struct Key {
    int64_t id;
    bool is_descending;
    bool is_total;
  };

  explicit Comparator(const mlir::Region& region) : region_(region) {
    for (const mlir::Operation& operation : region.operations) {
      if (operation.results.size() == 1) producers_[operation.results[0].id] = &operation;
    }
    Require(!region.operations.empty() && region.operations.back().operands.size() == 1,
            "its comparator needs one result");
  }

  // The first decides.
  std::vector<Key> Keys() {
    std::vector<Key> keys;
    int64_t verdict = region_.operations.back().operands[0];
    while (const mlir::Operation* either = Binary(verdict, "or")) {
      keys.push_back(KeyOf(either->operands[0]));
      const mlir::Operation* both = Binary(either->operands[1], "and");
      const mlir::Operation* tie = both != nullptr ? Binary(both->operands[0], "compare") : nullptr;
      if (tie == nullptr || Setting(*tie, "comparison_direction") != kEqual ||
          tie->operands != Binary(either->operands[0], "compare")->operands) {
        Refuse("its comparator");
      }
      verdict = both->operands[1];
    }
    keys.push_back(KeyOf(verdict));
    return keys;
  }

 private:
  enum { kEqual = 0, kTotalOrder = 2, kGreater = 3, kLess = 5 };

  static int64_t Setting(const mlir::Operation& compare, const char* name) {
    return compare.attributes.contains(name) ? compare.attributes.at(name)->number : -1;
  }

  const mlir::Operation* Binary(int64_t id, absl::string_view op) const {
    const auto found = producers_.find(id);
    return found != producers_.end() && found->second->name == op &&
                   found->second->operands.size() == 2
               ? found->second
               : nullptr;
  }

  Key KeyOf(int64_t id) {
    const mlir::Operation* compare = Binary(id, "compare");
    const int64_t direction =
        compare != nullptr ? Setting(*compare, "comparison_direction") : kEqual;
    if ((direction != kLess && direction != kGreater) ||
        !AreMirrored(compare->operands[0], compare->operands[1]))
      Refuse("its comparator");
    return {compare->operands[0], direction == kGreater,
            Setting(*compare, "compare_type") == kTotalOrder};
  }

  // Whether `b` is made of the second arguments of the pairs as `a` is of the first.
  bool AreMirrored(int64_t a, int64_t b) {
    if (--budget_ < 0) return false;
    const std::vector<mlir::Definition>& arguments = region_.arguments;
    for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
      if (a == arguments[i].id || a == arguments[i + 1].id)
        return a == arguments[i].id && b == arguments[i + 1].id;
    }
    if (!producers_.contains(a) || !producers_.contains(b)) return a == b;
    const mlir::Operation& x = *producers_.at(a);
    const mlir::Operation& y = *producers_.at(b);
    return x.name == y.name && x.attributes == y.attributes &&
           x.results[0].type == y.results[0].type &&
           std::ranges::equal(x.operands, y.operands,
                              std::bind_front(&Comparator::AreMirrored, this));
  }

  const mlir::Region& region_;
  absl::flat_hash_map<int64_t, const mlir::Operation*> producers_;
  int budget_ = 1000;
};

// It is always stable.
Exprs Sort(const Call& call) {
  const int64_t axis = call.Int("dimension");
  std::vector<Comparator::Key> keys = Comparator(call.region()).Keys();
  Exprs operands = call.inputs();
  Exprs pairs;
  for (Expr& x : operands) pairs.insert(pairs.end(), 2, x = MoveAxis(x, axis, -1));
  call.walker().Run(call.region(), pairs, /*maps=*/true);
  const Sizes sizes = SizesOf(MoveAxis(call.input(), axis, -1));
  const auto pick = [&](Expr x, Expr order) {
    return order ? Gather(x, order, -1, x.rank() - 1) : x;
  };
  Expr order;
  std::ranges::reverse(keys);
  for (const Comparator::Key& key : keys) {
    const Expr value = BroadcastTo(call.walker().ValueOf(key.id), sizes);
    const Expr ranks = Ranking(pick(key.is_total ? InTotalOrder(value) : value, order),
                               sizes.back(), key.is_descending);
    order = order ? pick(order, ranks) : ranks;
  }
  for (Expr& x : operands) x = MoveAxis(pick(x, order), -1, axis);
  return operands;
}

}  // namespace

Translations SortingOps() {
  return {
      {"sort", Sort},
  };
}

}  // namespace planish::stablehlo
