// Ops that combine the rows which share a segment id.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/status.h"
#include "ops/array/indices.h"
#include "ops/array/shape_rules.h"
#include "ops/math/register.h"
#include "ops/support/allocating.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/row_update.h"

namespace planish {
namespace {

using array::Indices;

// What a segment's total is divided by.
enum class Divisor { kOne, kCount, kRootOfCount };

struct Combiner {
  Update update;
  Divisor divisor = Divisor::kOne;
};

absl::StatusOr<int64_t> ReadSegmentCount(const OpContext& op, int input) {
  RETURN_IF_ERROR(array::CheckRank(op, input, "num_segments", 0));
  ASSIGN_OR_RETURN(const std::optional<int64_t> count, array::ReadInt(op, input, "num_segments"));
  if (count && *count < 0) return InvalidArgument("num_segments must not be negative: ", *count);
  return count.value_or(kUnknownDim);
}

// Sorted segments: the ids never fall, and the last one says how many segments there are.

absl::Status SetSortedShape(OpContext& op, int ids, int64_t rows, int64_t segments) {
  RETURN_IF_ERROR(array::CheckIndexType(op.input_dtype(ids), "segment_ids"));
  RETURN_IF_ERROR(array::CheckShape(op, ids, "segment_ids", {rows}));
  Dims dims = op.input_shape(0).dims();
  dims[0] = segments;
  return array::SetOutputDims(op, dims);
}

absl::Status SortedShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckMinRank(op, 0, "data", 1));
  return SetSortedShape(op, 1, op.input_shape(0)[0], kUnknownDim);
}

absl::Status SparseShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckMinRank(op, 0, "data", 1));
  RETURN_IF_ERROR(array::CheckRank(op, 1, "indices", 1));
  RETURN_IF_ERROR(array::CheckIndexType(op.input_dtype(1), "indices"));
  ASSIGN_OR_RETURN(const int64_t segments,
                   op.num_inputs() == 4 ? ReadSegmentCount(op, 3) : kUnknownDim);
  return SetSortedShape(op, 2, op.input_shape(1)[0], segments);
}

// Where each run of equal ids starts, and where the last one ends.
absl::StatusOr<std::vector<int64_t>> FindRuns(DimSpan ids) {
  std::vector<int64_t> starts;
  for (int64_t i = 0; i < std::ssize(ids); ++i) {
    if (i > 0 && ids[i] == ids[i - 1]) continue;
    if (i > 0 && ids[i] < ids[i - 1]) {
      return InvalidArgument("segment_ids must be sorted, but ", ids[i], " follows ", ids[i - 1]);
    }
    starts.push_back(i);
  }
  starts.push_back(std::ssize(ids));
  return starts;
}

void DivideRow(Tensor& totals, int64_t row, int64_t width, double divisor) {
  VisitType(kNumbers, totals.dtype(), [&]<typename T>(T) {
    using Real = std::conditional_t<kIsComplex<T>, decltype(std::real(T{})), T>;
    // A count need not fit in a narrow integer.
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    const auto by = static_cast<std::conditional_t<std::is_integral_v<T>, Wide, Real>>(divisor);
    for (T& total : absl::MakeSpan(totals.mutable_data<T>() + row * width, width)) total /= by;
  });
}

// Entry i adds row `rows[i]` of the data. An empty segment is 0,
// or 1 in a product.
absl::StatusOr<Tensor> CombineSorted(Combiner combiner, const Tensor& data, DimSpan rows,
                                     const Tensor& segment_ids, std::optional<int64_t> segments,
                                     ThreadPool& pool) {
  const Dims ids = segment_ids.ToInts();
  ASSIGN_OR_RETURN(const std::vector<int64_t> starts, FindRuns(ids));
  const int64_t last_id = ids.empty() ? -1 : ids.back();
  Dims dims = data.shape().dims();
  dims[0] = segments.value_or(last_id < 0 ? 0 : array::AddDims(last_id, 1));
  RETURN_IF_ERROR(Indices(segment_ids).CheckBelow(dims[0], "segment_ids"));
  ASSIGN_OR_RETURN(Tensor totals, Tensor::Allocate(data.dtype(), Shape(dims)));
  ASSIGN_OR_RETURN(const Tensor empty,
                   FromInts(data.dtype(), {}, {combiner.update == Update::kMul ? 1 : 0}));
  FillWith(totals, empty);

  const int64_t width = Product(DimSpan(dims).subspan(1));
  ASSIGN_OR_RETURN(const RowUpdate start, RowUpdate::Of(Update::kAssign, data.dtype(), width));
  ASSIGN_OR_RETURN(const RowUpdate merge, RowUpdate::Of(combiner.update, data.dtype(), width));
  const int64_t runs = std::ssize(starts) - 1;
  const int64_t mean_length = std::ssize(ids) / std::max<int64_t>(runs, 1);
  pool.ParallelFor(runs, merge.cost() * static_cast<double>(mean_length),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t run = begin; run < end; ++run) {
                       const int64_t id = ids[starts[run]];
                       const DimSpan own = rows.subspan(starts[run], starts[run + 1] - starts[run]);
                       start(totals, id, data, own.front());
                       merge.Merge(totals, id, data, own.subspan(1));
                       const auto count = static_cast<double>(own.size());
                       if (combiner.divisor == Divisor::kOne || count == 1) continue;
                       DivideRow(totals, id, width,
                                 combiner.divisor == Divisor::kCount ? count : std::sqrt(count));
                     }
                   });
  return totals;
}

// As CombineSorted, with 16-bit floats rounded only once. Only the rows that count are widened.
TensorsOr CombineWidened(Combiner combiner, Tensor data, const Tensor* picks, const Tensor& ids,
                         std::optional<int64_t> segments, ThreadPool& pool) {
  const DType dtype = data.dtype();
  if (picks != nullptr) RETURN_IF_ERROR(Indices(*picks).CheckBelow(data.shape()[0], "indices"));
  Dims rows = picks != nullptr ? picks->ToInts() : Dims(ids.size());
  const bool takes_first = picks != nullptr && WidenedFloat(dtype) != dtype;
  if (takes_first) {
    ASSIGN_OR_RETURN(data, Take(data, rows));
  }
  if (takes_first || picks == nullptr) std::iota(rows.begin(), rows.end(), 0);
  ASSIGN_OR_RETURN(data, Converted(data, WidenedFloat(dtype)));
  ASSIGN_OR_RETURN(Tensor totals, CombineSorted(combiner, data, rows, ids, segments, pool));
  ASSIGN_OR_RETURN(totals, Converted(totals, dtype));
  return std::vector{totals};
}

OpSpec SortedOp(const char* name, Combiner combiner) {
  return {.signature = absl::StrCat(name, "(data: T, segment_ids: Tindices) -> (output: T)"),
          .shape = SortedShape,
          .kernel = AllocatingKernel([combiner](const AttrMap&, const KernelArgs& args) {
            return CombineWidened(combiner, args.input(0), nullptr, args.input(1), std::nullopt,
                                  args.pool());
          })};
}

void AddSparseOps(OpTable& ops, const char* name, Divisor divisor) {
  const KernelFactory kernel = AllocatingKernel([divisor](const AttrMap&, const KernelArgs& args) {
    std::optional<int64_t> segments;
    if (args.inputs().size() == 4) segments = args.input(3).IntAt(0);
    return CombineWidened({Update::kAdd, divisor}, args.input(0), &args.input(1), args.input(2),
                          segments, args.pool());
  });
  constexpr char kInputs[] = "(data: T, indices: Tidx, segment_ids: Tsegmentids";
  constexpr char kRest[] = R"() -> (output: T) {Tidx: type = int32, Tsegmentids: type = int32,
      sparse_gradient: bool = false)";
  for (const std::string& signature :
       {absl::StrCat(name, kInputs, kRest, "}"),
        absl::StrCat(name, "WithNumSegments", kInputs, ", static num_segments: Tnumsegments", kRest,
                     ", Tnumsegments: type = int32}")}) {
    ops.Add({.signature = signature, .shape = SparseShape, .kernel = kernel});
  }
}

// Unsorted segments: rows with a negative id are dropped.

absl::Status UnsortedShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckIndexType(op.input_dtype(1), "segment_ids"));
  ASSIGN_OR_RETURN(const Shape slice,
                   array::SliceShapeUnder(op.input_shape(0), op.input_shape(1), "segment_ids"));
  ASSIGN_OR_RETURN(const int64_t segments, ReadSegmentCount(op, 2));
  return array::SetOutputDims(op, array::RowsOf(segments, slice.dims()));
}

// What every segment starts as. The extremes are finite.
absl::StatusOr<Tensor> InitialValue(Update update, DType dtype) {
  if (update == Update::kAdd || update == Update::kMul) {
    return FromInts(dtype, {}, {update == Update::kMul ? 1 : 0});
  }
  const bool is_lowest = update == Update::kMax;
  Tensor extreme;
  VisitType(kReals, dtype, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    extreme = Tensor::Scalar<T>(is_lowest ? Limits::lowest() : Limits::max());
  });
  if (extreme.has_value()) return extreme;
  if (!IsFloat(dtype)) return NoKernelFor(dtype);
  const float largest = dtype == DType::kFloat16 ? 0x1.ffcp15F : 0x1.fep127F;
  return Converted(Tensor::Scalar(is_lowest ? -largest : largest), dtype);
}

absl::StatusOr<Kernel> UnsortedKernel(const OpContext& op, Update update) {
  const DimSpan dims = op.output_shape().dims();
  ASSIGN_OR_RETURN(const Tensor initial, InitialValue(update, op.output_dtype()));
  ASSIGN_OR_RETURN(const RowUpdate merge,
                   RowUpdate::Of(update, op.output_dtype(), Product(dims.subspan(1))));
  return Kernel{[initial, merge, segments = dims[0]](const KernelArgs& args) {
    const Dims ids = args.input(1).ToInts();
    const auto beyond = std::ranges::find_if(ids, [&](int64_t id) { return id >= segments; });
    if (args.input(0).size() > 0 && beyond != ids.end())
      return Indices(args.input(1)).OutOfRange(beyond - ids.begin(), segments, "segment_ids");
    FillWith(args.output(), initial);
    merge.Scatter(args.output(), args.input(0), ids, args.pool());
    return absl::OkStatus();
  }};
}

OpSpec UnsortedOp(const char* name, Update update) {
  return {.signature = absl::StrCat(name, R"((data: T, segment_ids: Tindices,
              static num_segments: Tnumsegments) -> (output: T) {Tnumsegments: type = int32})"),
          .shape = UnsortedShape,
          .kernel = [update](const OpContext& op) { return UnsortedKernel(op, update); }};
}

}  // namespace

void RegisterSegmentOps(OpTable& ops) {
  ops.Add(SortedOp("SegmentSum", {Update::kAdd}));
  ops.Add(SortedOp("SegmentMean", {Update::kAdd, Divisor::kCount}));
  ops.Add(SortedOp("SegmentProd", {Update::kMul}));
  ops.Add(SortedOp("SegmentMin", {Update::kMin}));
  ops.Add(SortedOp("SegmentMax", {Update::kMax}));
  AddSparseOps(ops, "SparseSegmentSum", Divisor::kOne);
  AddSparseOps(ops, "SparseSegmentMean", Divisor::kCount);
  AddSparseOps(ops, "SparseSegmentSqrtN", Divisor::kRootOfCount);
  ops.Add(UnsortedOp("UnsortedSegmentSum", Update::kAdd));
  ops.Add(UnsortedOp("UnsortedSegmentProd", Update::kMul));
  ops.Add(UnsortedOp("UnsortedSegmentMin", Update::kMin));
  ops.Add(UnsortedOp("UnsortedSegmentMax", Update::kMax));
}

}  // namespace planish
