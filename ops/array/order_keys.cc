#include "ops/array/order_keys.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/cancellation.h"
#include "core/status.h"
#include "ops/array/float_bits.h"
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

// Up to this length, comparing all pairs in vectors beats moving anything.
constexpr size_t kMaxLengthToCount = 160;

template <typename Key, typename T>
void WriteIntegerKeys(const Tensor& input, int64_t first, absl::Span<Key> keys) {
  constexpr bool kIsBiased = std::is_unsigned_v<T> && sizeof(T) == sizeof(Key);
  constexpr Key kBias = kIsBiased ? std::numeric_limits<Key>::min() : 0;
  std::ranges::transform(input.values<T>().subspan(first, keys.size()), keys.begin(),
                         [](T x) { return static_cast<Key>(x) ^ kBias; });
}

template <typename Key, typename Format>
void WriteFloatKeys(const Tensor& input, int64_t first, absl::Span<Key> keys) {
  Key* __restrict written = keys.data();
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    const auto magnitude = static_cast<Key>(Format::Magnitude(input, first + i));
    const Key key = Format::IsNegative(input, first + i) ? -magnitude : magnitude;
    written[i] =
        magnitude > static_cast<Key>(Format::kInfinity) ? std::numeric_limits<Key>::max() : key;
  }
}

template <typename Key>
void SortByCounting(absl::Span<const Key> keys, absl::Span<int64_t> positions) {
  // Whole vectors. What pads them is below no key.
  std::array<Key, kMaxLengthToCount> padded;
  const auto length = static_cast<size_t>(RoundUp(std::ssize(keys), 32));
  std::fill(std::ranges::copy(keys, padded.begin()).out, padded.begin() + length,
            std::numeric_limits<Key>::max());
  // By the number of lower keys, how many have been placed.
  std::array<uint8_t, kMaxLengthToCount> ties = {};
  for (int64_t i = 0; i < std::ssize(keys); ++i) {
    Key lower = 0;
    for (size_t j = 0; j < length; ++j) lower += padded[j] < keys[i] ? 1 : 0;
    positions[lower + ties[lower]++] = i;
  }
}

// From the lowest byte on, and only as far as the keys differ.
template <typename Key>
void SortByRadix(absl::Span<const Key> keys, absl::Span<int64_t> positions) {
  using Bits = std::make_unsigned_t<Key>;
  Key lowest = keys.front();
  Key highest = lowest;
  for (const Key key : keys) {
    lowest = std::min(lowest, key);
    highest = std::max(highest, key);
  }
  const auto excess = [lowest](Key key) {
    return static_cast<Bits>(key) - static_cast<Bits>(lowest);
  };
  std::vector<int64_t> spare(keys.size());
  absl::Span<int64_t> from = positions;
  absl::Span<int64_t> to = absl::MakeSpan(spare);
  std::iota(from.begin(), from.end(), 0);
  Poller poller;
  for (int shift = 0; std::cmp_less(shift, std::bit_width(excess(highest)));
       shift += 8, std::swap(from, to)) {
    const auto digit = [&](Key key) { return excess(key) >> shift & 0xff; };
    std::array<int64_t, 256> next = {};
    for (const Key key : keys) ++next[digit(key)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
    for (const int64_t position : from) {
      poller.Advance();
      to[next[digit(keys[position])]++] = position;
    }
  }
  if (from.data() != positions.data()) std::ranges::copy(from, positions.begin());
}

}  // namespace

template <typename Key>
KeyWriter<Key> KeyWriterFor(DType dtype) {
  KeyWriter<Key> writer = nullptr;
  VisitType(kIntegers | kBools, dtype, [&]<typename T>(T) { writer = WriteIntegerKeys<Key, T>; });
  if (IsFloat(dtype))
    VisitFloatFormat(dtype, [&]<typename Format>(Format) { writer = WriteFloatKeys<Key, Format>; });
  return writer;
}

template <typename Key>
void SortPositions(absl::Span<const Key> keys, absl::Span<int64_t> positions) {
  keys.size() <= kMaxLengthToCount ? SortByCounting(keys, positions) : SortByRadix(keys, positions);
}

template KeyWriter<int32_t> KeyWriterFor(DType);
template KeyWriter<int64_t> KeyWriterFor(DType);
template void SortPositions(absl::Span<const int32_t>, absl::Span<int64_t>);
template void SortPositions(absl::Span<const int64_t>, absl::Span<int64_t>);

absl::StatusOr<std::vector<int64_t>> OrderKeys(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) return StringOrderKeys(tensor);
  const KeyWriter<int64_t> write = KeyWriterFor<int64_t>(tensor.dtype());
  if (write == nullptr) return NoKernelFor(tensor.dtype());
  std::vector<int64_t> keys(tensor.size());
  ForEachSlice(0, tensor.size(), 1, [&](int64_t begin, int64_t end) {
    write(tensor, begin, absl::MakeSpan(keys).subspan(begin, end - begin));
  });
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
    if (keys[i] == std::numeric_limits<int64_t>::max()) keys[i] -= i;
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
  if (std::ranges::is_sorted(order, precedes)) return order;
  // By each column in turn, from the last.
  std::vector<int64_t> column(rows);
  std::vector<int64_t> moves(rows);
  for (int64_t axis = width - 1; axis >= 0; --axis, std::swap(order, moves)) {
    for (int64_t i = 0; i < rows; ++i) column[i] = keys[order[i] * width + axis];
    SortPositions<int64_t>(column, absl::MakeSpan(moves));
    for (int64_t& move : moves) move = order[move];
  }
  return order;
}

}  // namespace planish::array
