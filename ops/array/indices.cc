#include "ops/array/indices.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/support/row_update.h"
#include "ops/support/visit_count.h"

namespace planish::array {

absl::Status CheckIndexType(DType dtype, absl::string_view name) {
  if (dtype == DType::kUnknown || VisitType(kIndexTypes, dtype, [](auto) {})) {
    return absl::OkStatus();
  }
  return InvalidArgument(name, " must be int16, int32 or int64, not ", DTypeName(dtype));
}

absl::StatusOr<Shape> SliceShapeUnder(const Shape& data, const Shape& indices,
                                      absl::string_view name) {
  const DimSpan dims = data.dims();
  if (data.rank() >= indices.rank() &&
      indices.IsCompatibleWith(Shape(dims.first(indices.rank())))) {
    return Shape(dims.subspan(indices.rank()));
  }
  return InvalidArgument("the shape of data, ", data.ToString(), ", must start with that of ", name,
                         ", ", indices.ToString());
}

absl::Status CheckWeights(const Shape& weights, const Shape& values) {
  if (weights.num_elements() <= 0 || weights.IsCompatibleWith(values)) return absl::OkStatus();
  return InvalidArgument("weights must be empty or have the shape ", values.ToString(), ", not ",
                         weights.ToString());
}

Dims RowsOf(int64_t rows, DimSpan slice) {
  Dims dims = {rows};
  dims.insert(dims.end(), slice.begin(), slice.end());
  return dims;
}

std::string NameElement(absl::string_view name, DimSpan dims, int64_t position) {
  if (dims.empty()) return std::string(name);
  Dims coordinates = DenseStrides(dims);
  for (size_t i = 0; i < dims.size(); ++i) coordinates[i] = position / coordinates[i] % dims[i];
  return absl::StrCat(name, "[", absl::StrJoin(coordinates, ","), "]");
}

absl::StatusOr<bool> IgnoresBadIndices(const AttrMap& attrs) {
  const std::string& policy = attrs.String("bad_indices_policy");
  if (policy == "IGNORE") return true;
  if (policy.empty() || policy == "DEFAULT" || policy == "ERROR") return false;
  return InvalidArgument("bad_indices_policy must be DEFAULT, ERROR or IGNORE, not '", policy, "'");
}

absl::Status Indices::CheckBelow(int64_t limit, absl::string_view name) const {
  int64_t position = size();
  VisitType(kIndexTypes, tensor_.dtype(), [&]<typename T>(T) {
    const absl::Span<const T> all = tensor_.values<T>();
    const auto is_outside = [limit](T index) { return index < 0 || index >= limit; };
    // The extremes are found without a branch for each index.
    T lowest = 0;
    T highest = 0;
    for (const T index : all) {
      lowest = std::min(lowest, index);
      highest = std::max(highest, index);
    }
    if (is_outside(lowest) || is_outside(highest))
      position = std::ranges::find_if(all, is_outside) - all.begin();
  });
  return position == size() ? absl::OkStatus() : OutOfRange(position, limit, name);
}

absl::Status Indices::OutOfRange(int64_t position, int64_t limit, absl::string_view name) const {
  return InvalidArgument(NameElement(name, tensor_.shape().dims(), position), " = ",
                         (*this)[position], " is not in [0, ", limit, ")");
}

bool Indices::Flatten(DimSpan dims, absl::Span<int64_t> positions) const {
  int64_t signs = 0;
  // The dims of a sparse tensor may overflow; then only whether the tuple lies inside matters.
  const auto flatten = [&](const auto* coordinates, auto depth) {
    const uint64_t limits[2] = {depth > 0 ? static_cast<uint64_t>(dims[0]) : 0,
                                depth > 1 ? static_cast<uint64_t>(dims[1]) : 0};
    int64_t seen = 0;
    for (int64_t& position : positions) {
      uint64_t flat = 0;
      int64_t outside = 0;
      for (int64_t axis = 0; axis < depth; ++axis) {
        const auto coordinate = static_cast<uint64_t>(int64_t{*coordinates++});
        const uint64_t limit = axis < 2 ? limits[axis] : dims[axis];
        outside |= coordinate < limit ? 0 : kNoRow;
        flat = flat * limit + coordinate;
      }
      position = static_cast<int64_t>(flat & INT64_MAX) | outside;
      seen |= outside;
    }
    signs = seen;
  };
  VisitType(kIndexTypes, tensor_.dtype(), [&]<typename T>(T) {
    VisitCount<1, 2>(std::ssize(dims), [&](auto depth) { flatten(tensor_.data<T>(), depth); });
  });
  return signs == 0;
}

absl::StatusOr<Dims> Indices::PositionsWithin(DimSpan tuple_dims, DimSpan dims) const {
  Dims positions(Product(tuple_dims));
  if (Flatten(dims, absl::MakeSpan(positions))) return positions;
  const int64_t tuple = std::ranges::find(positions, kNoRow) - positions.begin();
  const int64_t depth = std::ssize(dims);
  Dims coordinates(depth);
  for (int64_t i = 0; i < depth; ++i) coordinates[i] = (*this)[tuple * depth + i];
  return InvalidArgument(NameElement("indices", tuple_dims, tuple), " = [",
                         absl::StrJoin(coordinates, ","), "] is not within ",
                         Shape(dims).ToString());
}

}  // namespace planish::array
