#include "ops/ragged/crossing.h"

#include <limits>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/character_meter.h"
#include "core/status.h"
#include "ops/string/hashes.h"

namespace planish::ragged {
namespace {

absl::Status CheckValues(const Tensor& values, int rank) {
  const bool is_feature = values.dtype() == DType::kString || values.dtype() == DType::kInt64;
  if (is_feature && values.shape().rank() == rank) return absl::OkStatus();
  return InvalidArgument("a column's values must be a ", rank == 1 ? "vector" : "matrix",
                         " of string or int64, not ", values.type().ToString());
}

absl::StatusOr<Column> AllocateCrosses(const std::vector<Column>& columns, DType dtype) {
  if (columns.empty()) return InvalidArgument("there is nothing to cross");
  const int64_t rows = columns[0].rows.rows();
  for (const Column& column : columns) {
    if (column.rows.rows() == rows) continue;
    return InvalidArgument("the columns must have the same batch size, not ", rows, " and ",
                           column.rows.rows());
  }
  Column crosses;
  for (int64_t row = 0; row < rows; ++row) {
    int64_t count = 1;
    for (const Column& column : columns) count = Product({count, column.rows.length(row)});
    crosses.rows.AddRow(count);
  }
  ASSIGN_OR_RETURN(crosses.values, Tensor::Allocate(dtype, {crosses.rows.total()}));
  return crosses;
}

// Calls `visit` with each cross's place in the result, and the index of each column's value.
void ForEachCross(const std::vector<Column>& columns, const RowSplits& crosses,
                  absl::FunctionRef<void(int64_t, DimSpan)> visit) {
  Dims picks(columns.size());
  for (int64_t row = 0; row < crosses.rows(); ++row) {
    for (size_t c = 0; c < columns.size(); ++c) picks[c] = columns[c].rows.start(row);
    for (int64_t place = crosses.start(row); place < crosses.start(row + 1); ++place) {
      visit(place, picks);
      for (int64_t c = std::ssize(columns) - 1; c >= 0; --c) {
        if (++picks[c] < columns[c].rows.start(row + 1)) break;
        picks[c] = columns[c].rows.start(row);
      }
    }
  }
}

}  // namespace

absl::StatusOr<Column> Column::FromDense(const Tensor& matrix) {
  RETURN_IF_ERROR(CheckValues(matrix, 2));
  ASSIGN_OR_RETURN(RowSplits rows, RowSplits::Uniform(matrix.shape()[0], matrix.shape()[1]));
  return Column{std::move(rows), matrix};
}

absl::StatusOr<Column> Column::FromRagged(const Tensor& values, const Tensor& splits) {
  RETURN_IF_ERROR(CheckValues(values, 1));
  ASSIGN_OR_RETURN(RowSplits rows, RowSplits::Read(splits, values.size(), "the row splits"));
  return Column{std::move(rows), values};
}

absl::StatusOr<Column> Column::FromSparse(const Tensor& indices, const Tensor& values,
                                          const Tensor& dense_shape) {
  RETURN_IF_ERROR(CheckValues(values, 1));
  if (indices.shape() != Shape{values.size(), 2} || dense_shape.shape() != Shape{2}) {
    return InvalidArgument("indices ", indices.shape().ToString(), ", values ",
                           values.shape().ToString(), " and shape ", dense_shape.shape().ToString(),
                           " are not a sparse matrix");
  }
  ASSIGN_OR_RETURN(RowSplits rows,
                   RowSplits::FromRowIds(indices, 2, dense_shape.IntAt(0), "a sparse column"));
  return Column{std::move(rows), values, true};
}

absl::StatusOr<Column> JoinCrosses(const std::vector<Column>& columns,
                                   absl::string_view separator) {
  ASSIGN_OR_RETURN(Column crosses, AllocateCrosses(columns, DType::kString));
  ForEachCross(columns, crosses.rows, [&](int64_t place, DimSpan picks) {
    std::string& text = crosses.values.mutable_data<std::string>()[place];
    for (size_t c = 0; c < columns.size(); ++c) {
      const Tensor& values = columns[c].values;
      if (c > 0) AppendMetered(text, separator);
      if (values.dtype() == DType::kString) {
        AppendMetered(text, values.data<std::string>()[picks[c]]);
      } else {
        AppendMetered(text, absl::AlphaNum(values.data<int64_t>()[picks[c]]).Piece());
      }
    }
  });
  return crosses;
}

absl::StatusOr<Column> HashCrosses(const std::vector<Column>& columns,
                                   const CrossHashing& hashing) {
  ASSIGN_OR_RETURN(Column crosses, AllocateCrosses(columns, DType::kInt64));
  std::vector<std::vector<uint64_t>> hashes(columns.size());
  for (size_t c = 0; c < columns.size(); ++c) {
    hashes[c].resize(columns[c].values.size());
    for (int64_t i = 0; i < std::ssize(hashes[c]); ++i) hashes[c][i] = hashing.hash(columns[c], i);
  }
  const uint64_t buckets =
      hashing.buckets > 0 ? hashing.buckets : std::numeric_limits<int64_t>::max();
  ForEachCross(columns, crosses.rows, [&](int64_t place, DimSpan picks) {
    std::optional<uint64_t> chain = hashing.seed;
    for (size_t c = 0; c < columns.size(); ++c) {
      const uint64_t hash = hashes[c][picks[c]];
      chain = chain ? strings::ChainFingerprints(*chain, hash) : hash;
    }
    crosses.values.mutable_data<int64_t>()[place] = static_cast<int64_t>(*chain % buckets);
  });
  return crosses;
}

}  // namespace planish::ragged
