#include "ops/parse/features.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/status.h"
#include "ops/support/irregular/element_runs.h"
#include "ops/support/irregular/row_splits.h"

namespace planish::parse {
namespace {

// The lists of values that a feature has in a batch: one a record, or one a step.
struct Rows {
  absl::Status Add(const FeatureValues& row, DType dtype) {
    if (!row.is_missing() && row.dtype() != dtype) {
      return InvalidArgument("it holds ", DTypeName(row.dtype()), ", not ", DTypeName(dtype));
    }
    values.push_back(row);
    splits.AddRow(row.size());
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Concatenate(DType dtype) const {
    ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, {splits.total()}));
    for (int64_t row = 0; row < splits.rows(); ++row) values[row].CopyTo(result, splits.start(row));
    return result;
  }

  std::vector<FeatureValues> values;
  RowSplits splits;
};

Dims BatchDims(const Batch& batch) {
  return batch.is_single ? Dims{} : Dims{std::ssize(batch.records)};
}

// `steps` divides the rows among the records, if each has several.
TensorsOr AsSparse(const Batch& batch, const RowSplits* steps, const Rows& rows, DType dtype) {
  Dims dense_shape = BatchDims(batch);
  if (steps != nullptr) dense_shape.push_back(steps->LongestRow());
  dense_shape.push_back(rows.splits.LongestRow());
  ASSIGN_OR_RETURN(Tensor indices,
                   Tensor::Allocate(DType::kInt64, {rows.splits.total(), std::ssize(dense_shape)}));
  int64_t* next = indices.mutable_data<int64_t>();
  for (int64_t record = 0, row = 0; record < std::ssize(batch.records); ++record) {
    for (int64_t step = 0; step < (steps != nullptr ? steps->length(record) : 1); ++step, ++row) {
      for (int64_t column = 0; column < rows.splits.length(row); ++column) {
        if (!batch.is_single) *next++ = record;
        if (steps != nullptr) *next++ = step;
        *next++ = column;
      }
    }
  }
  ASSIGN_OR_RETURN(const Tensor values, rows.Concatenate(dtype));
  return std::vector{indices, values, Tensor::Vector<int64_t>(dense_shape)};
}

TensorsOr AsRagged(const Rows& rows, const FeatureSpec& spec,
                   absl::Span<const RowSplits* const> levels) {
  std::vector<Tensor> parts;
  ASSIGN_OR_RETURN(parts.emplace_back(), rows.Concatenate(spec.dtype));
  for (const RowSplits* level : levels) {
    ASSIGN_OR_RETURN(parts.emplace_back(), level->ToTensor(spec.splits_dtype));
  }
  return parts;
}

absl::Status WrongCount(int64_t record, int64_t count, const FeatureSpec& spec) {
  return InvalidArgument("record ", record, ": ", count, " values don't fit the shape ",
                         spec.shape.ToString());
}

TensorsOr AsFixed(const Batch& batch, const Rows& rows, const FeatureSpec& spec,
                  const Tensor& fallback) {
  const int64_t width = spec.shape.num_elements();
  ASSIGN_OR_RETURN(
      Tensor result,
      Tensor::Allocate(spec.dtype, Shape(Concatenated(BatchDims(batch), spec.shape.dims()))));
  for (int64_t record = 0; record < rows.splits.rows(); ++record) {
    const FeatureValues& row = rows.values[record];
    if (!row.is_missing()) {
      if (row.size() != width) return WrongCount(record, row.size(), spec);
      row.CopyTo(result, record * width);
    } else if (fallback.size() > 0) {
      result.CopyFrom(fallback, 0, record * width, width);
    } else {
      return InvalidArgument("record ", record, ": it is required but missing");
    }
  }
  return std::vector{result};
}

TensorsOr AsPadded(const Batch& batch, const Rows& rows, const FeatureSpec& spec,
                   const Tensor& padding) {
  Dims dims = spec.shape.dims();
  const int64_t stride = Product(DimSpan(dims).subspan(1));
  for (int64_t record = 0; record < rows.splits.rows(); ++record) {
    const int64_t count = rows.splits.length(record);
    if (stride == 0 ? count > 0 : count % stride != 0) return WrongCount(record, count, spec);
  }
  const int64_t width = rows.splits.LongestRow();
  dims[0] = width / std::max<int64_t>(stride, 1);
  ASSIGN_OR_RETURN(Tensor result, Repeated(padding, Shape(Concatenated(BatchDims(batch), dims))));
  for (int64_t record = 0; record < rows.splits.rows(); ++record) {
    rows.values[record].CopyTo(result, record * width);
  }
  return std::vector{result};
}

// Records with fewer steps are padded with zeros.
TensorsOr AsDenseSteps(const Batch& batch, const RowSplits& steps, const Rows& rows,
                       const FeatureSpec& spec) {
  const int64_t width = spec.shape.num_elements();
  const int64_t longest = steps.LongestRow();
  Dims outer = BatchDims(batch);
  outer.push_back(longest);
  ASSIGN_OR_RETURN(Tensor result, Zeros(spec.dtype, Concatenated(outer, spec.shape.dims())));
  Dims lengths;
  for (int64_t record = 0; record < steps.rows(); ++record) {
    lengths.push_back(steps.length(record));
    for (int64_t step = 0; step < steps.length(record); ++step) {
      const FeatureValues& row = rows.values[steps.start(record) + step];
      if (row.size() != width) return WrongCount(record, row.size(), spec);
      row.CopyTo(result, (record * longest + step) * width);
    }
  }
  return std::vector{result, Tensor::Of<int64_t>(Shape(BatchDims(batch)), lengths)};
}

std::vector<Shape> SparseShapes(const Shape& batch, int own_rank) {
  const int64_t rank = batch.has_rank() ? batch.rank() + own_rank : kUnknownDim;
  return {{kUnknownDim, rank}, {kUnknownDim}, {rank}};
}

Shape DenseShape(const Shape& batch, const Shape& own) {
  return batch.has_rank() ? Shape(Concatenated(batch.dims(), own.dims())) : Shape::Unranked();
}

}  // namespace

TensorsOr ReadFeature(const Batch& batch, Form form, const FeatureSpec& spec,
                      absl::Span<const Tensor* const> inputs) {
  Rows rows;
  rows.values.reserve(batch.records.size());
  for (const ExampleRecord& record : batch.records) {
    const absl::Status status = rows.Add(record.Feature(spec.key), spec.dtype);
    RETURN_IF_ERROR(WithContext(status, "record ", rows.splits.rows()));
  }
  if (form == kSparse) return AsSparse(batch, nullptr, rows, spec.dtype);
  if (form == kDense) {
    return (spec.is_padded() ? AsPadded : AsFixed)(batch, rows, spec, *inputs[spec.default_input]);
  }
  ASSIGN_OR_RETURN(std::vector<Tensor> parts, AsRagged(rows, spec, {&rows.splits}));
  // TensorFlow leaves a single Example's splits empty, and a single SequenceExample's unwritten.
  if (batch.is_single && batch.kind == ExampleRecord::Kind::kExample) {
    ASSIGN_OR_RETURN(parts.back(), Zeros(spec.splits_dtype, {0}));
  }
  return parts;
}

TensorsOr ReadFeatureList(const Batch& batch, Form form, const FeatureSpec& spec) {
  Rows rows;
  RowSplits steps;
  for (const ExampleRecord& record : batch.records) {
    if (const auto list = record.FeatureList(spec.key)) {
      for (const FeatureValues& step : *list) {
        RETURN_IF_ERROR(WithContext(rows.Add(step, spec.dtype), "record ", steps.rows()));
      }
    } else if (form == kDense && !spec.may_be_missing) {
      return InvalidArgument("record ", steps.rows(), ": it is required but missing");
    }
    steps.AddRow(rows.splits.rows() - steps.total());
  }
  if (form == kSparse) return AsSparse(batch, &steps, rows, spec.dtype);
  if (form == kDense) return AsDenseSteps(batch, steps, rows, spec);
  return AsRagged(rows, spec, {&steps, &rows.splits});
}

std::vector<Shape> FeatureShapes(const Shape& batch, Form form, const FeatureSpec& spec) {
  if (form == kSparse) return SparseShapes(batch, 1);
  if (form == kDense) return {DenseShape(batch, spec.shape)};
  return {{kUnknownDim}, SplitsShape(batch.rank() == 1 ? batch[0] : kUnknownDim)};
}

std::vector<Shape> FeatureListShapes(const Shape& batch, Form form, const FeatureSpec& spec) {
  if (form == kSparse) return SparseShapes(batch, 2);
  if (form == kDense)
    return {DenseShape(batch, Shape(Concatenated({kUnknownDim}, spec.shape.dims()))), batch};
  return {{kUnknownDim}, SplitsShape(batch.num_elements()), {kUnknownDim}};
}

}  // namespace planish::parse
