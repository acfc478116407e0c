#include "frontends/stablehlo/ops/call.h"

#include <algorithm>

#include "core/limits.h"

namespace planish::stablehlo {

Expr Call::input(size_t index) const { return inputs(index, index + 1)[0]; }

Exprs Call::inputs(size_t first, std::optional<size_t> end) const {
  const size_t stop = end.value_or(operands_.size());
  Require(first <= stop && stop <= operands_.size(), "it has too few operands");
  return {operands_.data() + first, operands_.data() + stop};
}

const TensorType& Call::result_type() const {
  Require(!operation_.results.empty(), "it has no result");
  return operation_.results[0].type;
}

const mlir::Region& Call::region(size_t index) const {
  Require(index < operation_.regions.size(), "it has too few regions");
  return operation_.regions[index];
}

const mlir::Attribute& Call::Get(absl::string_view name) const {
  const auto found = operation_.attributes.find(name);
  // A later version of the op may have other attributes.
  if (found == operation_.attributes.end()) Refuse("a version without '", name, "'");
  return *found->second;
}

Dims Call::Ints(absl::string_view name) const {
  if (operation_.attributes.empty()) Refuse("this version");
  if (!operation_.attributes.contains(name)) return {};
  const mlir::Attribute& list = Get(name);
  const int64_t count = list.type.shape.num_elements();
  Require(list.elements.has_value() && count <= 2 * kMaxRank, "'", name, "' is no short list");
  const std::optional<Dims> values = Cast(emitter_.Constant(list.elements), DType::kInt64).ints();
  Require(values.has_value(), "'", name, "' is no short list");
  return std::ssize(*values) == count ? *values : Dims(count, values->front());
}

Dims Call::Ints(absl::string_view name, size_t count, int64_t usual) const {
  const Dims values = Ints(name);
  Require(values.empty() || values.size() == count, "'", name, "' needs ", count, " entries");
  return values.empty() ? Dims(count, usual) : values;
}

Dims Call::AxesIn(absl::string_view name, int rank) const {
  Dims axes = Ints(name);
  Require(std::ssize(axes) + std::ssize(OtherAxes(rank, axes)) == rank, "'", name,
          "' are not different axes among ", rank);
  return axes;
}

Sizes Call::result_sizes() const {
  Require(result_type().is_static(), "its result has no static shape");
  return AsSizes(result_type().shape.dims());
}

Sizes Call::result_sizes(size_t index) const {
  Sizes sizes = ElementsOf(input(index));
  const Shape& declared = result_type().shape;
  for (int axis = 0; axis < std::min<int64_t>(declared.rank(), std::ssize(sizes)); ++axis) {
    if (declared[axis] != kUnknownDim) sizes[axis] = declared[axis];
  }
  return sizes;
}

Dims OtherAxes(int rank, DimSpan listed) {
  Dims others;
  std::ranges::copy_if(Axes(0, rank), std::back_inserter(others),
                       [&](int64_t axis) { return std::ranges::count(listed, axis) == 0; });
  return others;
}

Dims PositionsIn(DimSpan labels, DimSpan wanted) {
  Dims positions;
  for (const int64_t label : wanted) {
    positions.push_back(std::ranges::find(labels, label) - labels.begin());
    Require(positions.back() < std::ssize(labels), "its dimension numbers don't fit together");
  }
  return positions;
}

Expr InTotalOrder(Expr x) {
  if (!IsFloat(x.dtype())) return x;
  x = Widened(x);
  const Expr bits =
      Op("Bitcast", {x}, {{"type", x.dtype() == DType::kFloat64 ? DType::kInt64 : DType::kInt32}});
  return Select(bits < 0, Op("BitwiseXor", {bits, Highest(bits)}), bits);
}

}  // namespace planish::stablehlo
