#include "ops/array/order_keys.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/cancellation.h"
#include "core/status.h"
#include "ops/support/element_types.h"

namespace planish::array {
namespace {

// Each string's position among the distinct ones, in the order in which they first appear.
std::vector<int64_t> Intern(const Tensor& strings, std::vector<absl::string_view>& distinct) {
  absl::flat_hash_map<absl::string_view, int64_t> ids;
  std::vector<int64_t> keys;
  keys.reserve(strings.size());
  Poller poller;
  for (const std::string& text : strings.values<std::string>()) {
    poller.Advance();
    const auto [entry, is_new] = ids.try_emplace(text, std::ssize(distinct));
    if (is_new) distinct.push_back(text);
    keys.push_back(entry->second);
  }
  return keys;
}

std::vector<int64_t> StringOrderKeys(const Tensor& strings) {
  std::vector<absl::string_view> distinct;
  std::vector<int64_t> keys = Intern(strings, distinct);
  std::vector<absl::string_view> sorted = distinct;
  Poller poller;
  std::sort(sorted.begin(), sorted.end(), Polling(poller, std::less()));
  for (int64_t& key : keys) {
    poller.Advance();
    key = std::lower_bound(sorted.begin(), sorted.end(), distinct[key]) - sorted.begin();
  }
  return keys;
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> OrderKeys(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) return StringOrderKeys(tensor);
  int64_t (*key)(const Tensor&, int64_t) = nullptr;
  VisitType(kIntegers | kBools, tensor.dtype(), [&]<typename T>(T) { key = IntegerKey<T>; });
  if (IsFloat(tensor.dtype())) {
    VisitFloatFormat(tensor.dtype(), [&]<typename Format>(Format) { key = FloatKey<Format>; });
  }
  if (key == nullptr) return NoKernelFor(tensor.dtype());
  std::vector<int64_t> keys;
  keys.reserve(tensor.size());
  Poller poller;
  for (int64_t i = 0; i < tensor.size(); ++i, poller.Advance()) keys.push_back(key(tensor, i));
  return keys;
}

absl::StatusOr<std::vector<int64_t>> EqualityKeys(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) {
    std::vector<absl::string_view> distinct;
    return Intern(tensor, distinct);
  }
  ASSIGN_OR_RETURN(std::vector<int64_t> keys, OrderKeys(tensor));
  if (!IsFloat(tensor.dtype())) return keys;
  // Between infinity's key and NaN's there is room for more than a tensor can hold.
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (keys[i] == kNanKey) keys[i] -= i;
  }
  return keys;
}

std::vector<int64_t> SortedRows(DimSpan keys, int64_t rows, int64_t width) {
  std::vector<int64_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  const auto precedes = [&](int64_t a, int64_t b) {
    const int64_t* first = keys.data() + a * width;
    const auto [x, y] = std::mismatch(first, first + width, keys.data() + b * width);
    return x == first + width ? a < b : *x < *y;
  };
  if (!std::is_sorted(order.begin(), order.end(), precedes)) {
    Poller poller;
    std::sort(order.begin(), order.end(), Polling(poller, precedes));
  }
  return order;
}

}  // namespace planish::array
