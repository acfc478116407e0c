// Ops that keep elements by whether they occur elsewhere. NaN equals nothing.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/order_keys.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"
#include "ops/support/allocating.h"

namespace planish::array {
namespace {

// Nothing if it is not known yet. Without an axis, the input must be a vector.
absl::StatusOr<std::optional<int>> UniqueAxis(const OpContext& op) {
  IntVector axes{0};
  if (op.num_inputs() == 2) {
    ASSIGN_OR_RETURN(axes, ReadInts(op, 1, "axis"));
  }
  if (axes.size > 1) return InvalidArgument("there may be one axis at most, not ", axes.size);
  if (axes.size == 0) {
    RETURN_IF_ERROR(CheckRank(op, 0, "x", 1));
    return 0;
  }
  if (!axes.values) return std::nullopt;
  return CheckAxis(axes.values->front(), op.input_shape(0).rank());
}

absl::Status UniqueShape(OpContext& op) {
  RETURN_IF_ERROR(CheckIndexType(op.output_dtype(1), "out_idx"));
  ASSIGN_OR_RETURN(const std::optional<int> axis, UniqueAxis(op));
  const Shape& input = op.input_shape(0);
  Dims dims = axis ? input.dims() : Dims(input.rank(), kUnknownDim);
  op.set_output_shape(1, {axis ? std::exchange(dims[*axis], kUnknownDim) : kUnknownDim});
  if (op.num_outputs() == 3) op.set_output_shape(2, {kUnknownDim});
  return SetOutputDims(op, dims);
}

// Moves `axis` to the front, so that the keys of each slice along it are consecutive.
std::vector<int64_t> KeysBySlice(std::vector<int64_t> keys, DimSpan dims, int axis) {
  if (axis == 0 || keys.empty()) return keys;
  const int64_t inner = Product(dims.subspan(axis + 1));
  std::vector<int64_t> moved;
  moved.reserve(keys.size());
  for (int64_t slice = 0; slice < dims[axis]; ++slice) {
    for (int64_t first = slice * inner; first < std::ssize(keys); first += dims[axis] * inner) {
      moved.insert(moved.end(), keys.begin() + first, keys.begin() + first + inner);
    }
  }
  return moved;
}

// `number_of(i)` refers to one more than the id of slice i and its equals, or to 0 if it is new.
template <typename NumberOf>
Dims NumberWith(absl::Span<int64_t> ids, NumberOf number_of) {
  Dims firsts(ids.size() + 1);
  int64_t* const first = firsts.data();
  int64_t count = 0;
  Poller poller;
  for (int64_t i = 0; i < std::ssize(ids); ++i, poller.Advance()) {
    auto& number = number_of(i);
    first[count] = i;
    count += number == 0 ? 1 : 0;
    number = number == 0 ? count : number;
    ids[i] = number - 1;
  }
  firsts.resize(count);
  return firsts;
}

// Gives equal slices one id, in the order of their first positions, which it returns.
Dims NumberSlices(DimSpan keys, absl::Span<int64_t> ids) {
  if (ids.empty()) return {};
  if (const size_t width = keys.size() / ids.size(); width != 1) {
    absl::flat_hash_map<DimSpan, int64_t> numbers;
    return NumberWith(ids,
                      [&](int64_t i) -> auto& { return numbers[keys.subspan(i * width, width)]; });
  }
  int64_t lowest = keys.front();
  int64_t highest = lowest;
  for (const int64_t key : keys) {
    lowest = std::min(lowest, key);
    highest = std::max(highest, key);
  }
  // Keys that lie close together, as ids often do, need no hashing.
  if (const uint64_t span = static_cast<uint64_t>(highest) - lowest; span < 2 * keys.size()) {
    std::vector<int64_t> numbers(span + 1);
    return NumberWith(ids, [&](int64_t i) -> auto& { return numbers[keys[i] - lowest]; });
  }
  absl::flat_hash_map<int64_t, int64_t> numbers;
  return NumberWith(ids, [&](int64_t i) -> auto& { return numbers[keys[i]]; });
}

TensorsOr Unique(const AttrMap& attrs, const KernelArgs& args) {
  const Tensor& input = args.input(0);
  const bool has_axis = args.inputs().size() == 2 && args.input(1).size() == 1;
  const int axis = has_axis ? WrapAxis(args.input(1).IntAt(0), input.shape().rank()) : 0;
  const int64_t extent = input.shape()[axis];
  ASSIGN_OR_RETURN(std::vector<int64_t> keys, EqualityKeys(input));
  keys = KeysBySlice(std::move(keys), input.shape().dims(), axis);

  ASSIGN_OR_RETURN(Tensor ids, Tensor::Allocate(DType::kInt64, {extent}));
  const Dims firsts = NumberSlices(keys, absl::MakeSpan(ids.mutable_data<int64_t>(), extent));
  std::vector<Tensor> results(args.outputs().size());
  ASSIGN_OR_RETURN(results[0], Take(input, firsts, axis));
  ASSIGN_OR_RETURN(results[1], Converted(ids, attrs.Type("out_idx")));
  if (results.size() == 3) {
    Dims counts(firsts.size());
    for (const int64_t id : ids.values<int64_t>()) ++counts[id];
    ASSIGN_OR_RETURN(results[2], FromInts(attrs.Type("out_idx"), {std::ssize(counts)}, counts));
  }
  return results;
}

absl::Status ListDiffShape(OpContext& op) {
  RETURN_IF_ERROR(CheckIndexType(op.output_dtype(1), "out_idx"));
  RETURN_IF_ERROR(CheckRank(op, 0, "x", 1));
  RETURN_IF_ERROR(CheckRank(op, 1, "y", 1));
  op.set_output_shape(0, {kUnknownDim});
  op.set_output_shape(1, {kUnknownDim});
  return absl::OkStatus();
}

TensorsOr ListDiff(const AttrMap& attrs, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const Tensor both, Joined(args.inputs()));
  ASSIGN_OR_RETURN(const std::vector<int64_t> keys, EqualityKeys(both));
  const int64_t count = args.input(0).size();
  absl::flat_hash_set<int64_t> removed(keys.size() - count);
  Poller poller;
  for (size_t i = count; i < keys.size(); ++i, poller.Advance()) removed.insert(keys[i]);
  Dims kept;
  kept.reserve(count);
  for (int64_t i = 0; i < count; ++i, poller.Advance()) {
    if (!removed.contains(keys[i])) kept.push_back(i);
  }
  ASSIGN_OR_RETURN(const Tensor values, Take(args.input(0), kept));
  ASSIGN_OR_RETURN(const Tensor positions,
                   FromInts(attrs.Type("out_idx"), {std::ssize(kept)}, kept));
  return std::vector{values, positions};
}

}  // namespace

void RegisterUniqueOps(OpTable& ops) {
  for (const char* signature : {
           "Unique(x: T) -> (y: T, idx: out_idx) {out_idx: type = int32}",
           "UniqueWithCounts(x: T) -> (y: T, idx: out_idx, count: out_idx) {out_idx: type = int32}",
           R"(UniqueV2(x: T, static axis: Taxis) -> (y: T, idx: out_idx)
               {Taxis: type = int64, out_idx: type = int32})",
           R"(UniqueWithCountsV2(x: T, static axis: Taxis) -> (y: T, idx: out_idx, count: out_idx)
               {Taxis: type = int64, out_idx: type = int32})",
       }) {
    ops.Add({.signature = signature, .shape = UniqueShape, .kernel = AllocatingKernel(Unique)});
  }
  ops.Add({.signature = "ListDiff(x: T, y: T) -> (out: T, idx: out_idx) {out_idx: type = int32}",
           .shape = ListDiffShape,
           .kernel = AllocatingKernel(ListDiff)});
}

}  // namespace planish::array
