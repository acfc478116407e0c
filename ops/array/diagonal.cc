// Ops that read, write and keep the diagonals of matrices.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/status.h"
#include "ops/array/copy_plan.h"
#include "ops/array/op_forms.h"
#include "ops/array/register.h"
#include "ops/array/shape_rules.h"

namespace planish::array {
namespace {

// The diagonals from `low` to `high`. 0 is the main one, and those above it are positive.
struct Band {
  int64_t count() const { return high - low + 1; }
  // The length of the longest diagonal. The sizes may be unknown.
  int64_t Length(int64_t rows, int64_t columns) const {
    if (rows == kUnknownDim || columns == kUnknownDim) return kUnknownDim;
    return std::min(rows + std::min<int64_t>(high, 0), columns - std::max<int64_t>(low, 0));
  }
  // The axes that the diagonals of one matrix take when packed.
  int packed_rank() const { return count() == 1 ? 1 : 2; }

  int64_t low = 0;
  int64_t high = 0;
};

// Nothing if it is not known yet. The oldest ops lack the input, and take the main diagonal.
absl::StatusOr<std::optional<Band>> ReadBand(const OpContext& op, int input) {
  if (input >= op.num_inputs()) return Band{};
  const Shape& shape = op.input_shape(input);
  if (shape.rank() > 1 || shape.num_elements() == 0 || shape.num_elements() > 2) {
    return InvalidArgument("k must be one or two numbers, but has shape ", shape.ToString());
  }
  const Tensor* k = op.input_value(input);
  if (k == nullptr) return std::nullopt;
  const Band band{k->IntAt(0), k->IntAt(k->size() - 1)};
  if (band.count() > 0) return band;
  return InvalidArgument("the diagonals from ", band.low, " to ", band.high, " are out of order");
}

// Only the newest ops have the attribute.
absl::StatusOr<std::string> ReadAlignment(const OpContext& op) {
  const Attr* attr = op.attrs().Find("align");
  if (attr == nullptr || attr->kind() != AttrKind::kString) return "LEFT_LEFT";
  for (const char* known : {"LEFT_LEFT", "LEFT_RIGHT", "RIGHT_LEFT", "RIGHT_RIGHT"}) {
    if (attr->as<std::string>() == known) return known;
  }
  return InvalidArgument("align must be LEFT_LEFT, LEFT_RIGHT, RIGHT_LEFT or RIGHT_RIGHT, not '",
                         attr->as<std::string>(), "'");
}

// The shape that a band of these matrices has when packed, the highest diagonal first.
absl::StatusOr<Dims> PackedDims(const OpContext& op, DimSpan matrices, Band band) {
  RETURN_IF_ERROR(ReadAlignment(op).status());
  const int64_t rows = matrices[matrices.size() - 2];
  const int64_t columns = matrices.back();
  for (const int64_t k : {band.low, band.high}) {
    const int64_t limit = k < 0 ? rows : columns;
    if (k == 0 || limit == kUnknownDim || std::abs(k) < limit) continue;
    return InvalidArgument(Shape(matrices).ToString(), " has no diagonal ", k);
  }
  Dims dims(matrices.begin(), matrices.end() - 2);
  if (band.count() > 1) dims.push_back(band.count());
  dims.push_back(band.Length(rows, columns));
  return dims;
}

absl::Status CheckPacked(const OpContext& op, DimSpan matrices, Band band, const Shape& packed) {
  ASSIGN_OR_RETURN(const Dims expected, PackedDims(op, matrices, band));
  if (packed.IsCompatibleWith(Shape(expected))) return absl::OkStatus();
  return InvalidArgument("the diagonals of ", Shape(matrices).ToString(), " must have shape ",
                         Shape(expected).ToString(), ", not ", packed.ToString());
}

// Where one diagonal of every matrix lies.
struct Diagonal {
  StridedView in_matrices;
  StridedView in_packed;
};

std::vector<Diagonal> Diagonals(const OpContext& op, DimSpan matrices, int k_input) {
  if (Product(matrices) == 0) return {};
  const Band band = **ReadBand(op, k_input);
  const std::string alignment = *ReadAlignment(op);
  const int64_t rows = matrices[matrices.size() - 2];
  const int64_t columns = matrices.back();
  const int64_t longest = band.Length(rows, columns);
  std::vector<Diagonal> diagonals;
  for (int64_t k = band.low; k <= band.high; ++k) {
    const Dims dims = {Product(matrices) / (rows * columns), Band{k, k}.Length(rows, columns)};
    const bool is_left = (k >= 0 ? absl::StartsWith : absl::EndsWith)(alignment, "LEFT");
    const int64_t packed_start = (band.high - k) * longest + (is_left ? 0 : longest - dims[1]);
    diagonals.push_back({{dims, {rows * columns, columns + 1}, k >= 0 ? k : -k * columns},
                         {dims, {band.count() * longest, 1}, packed_start}});
  }
  return diagonals;
}

// Starts a plan by filling the output with an input, or with zeros if the op lacks it.
absl::StatusOr<CopyPlan> PaddedPlan(const OpContext& op, int padding_input) {
  const StridedView whole = StridedView::Dense(op.output_shape().dims());
  CopyPlan plan;
  if (padding_input < op.num_inputs()) {
    plan.FillFromInput(padding_input, whole);
  } else {
    ASSIGN_OR_RETURN(Tensor zero, ZeroOf(op.output_dtype()));
    plan.Fill(std::move(zero), whole);
  }
  return plan;
}

absl::Status MatrixDiagPartShape(OpContext& op) {
  RETURN_IF_ERROR(CheckMinRank(op, 0, "the input", 2));
  if (op.num_inputs() > 1) RETURN_IF_ERROR(CheckOneElement(op, 2, "padding_value"));
  ASSIGN_OR_RETURN(const std::optional<Band> band, ReadBand(op, 1));
  if (!band) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Dims dims, PackedDims(op, op.input_shape(0).dims(), *band));
  return SetOutputDims(op, dims);
}

absl::StatusOr<Kernel> MatrixDiagPartKernel(const KernelSetup& op) {
  ASSIGN_OR_RETURN(CopyPlan plan, PaddedPlan(op, 2));
  for (const Diagonal& diagonal : Diagonals(op, op.input_shape(0).dims(), 1)) {
    plan.CopyInput(0, diagonal.in_matrices, diagonal.in_packed);
  }
  return std::move(plan).Finish();
}

absl::Status MatrixSetDiagShape(OpContext& op) {
  RETURN_IF_ERROR(CheckMinRank(op, 0, "the input", 2));
  ASSIGN_OR_RETURN(const std::optional<Band> band, ReadBand(op, 2));
  if (band) RETURN_IF_ERROR(CheckPacked(op, op.input_shape(0).dims(), *band, op.input_shape(1)));
  return UnchangedShape(op);
}

absl::StatusOr<Kernel> MatrixSetDiagKernel(const KernelSetup& op) {
  const StridedView whole = StridedView::Dense(op.output_shape().dims());
  CopyPlan plan;
  plan.CopyInput(0, whole, whole);
  for (const Diagonal& diagonal : Diagonals(op, whole.dims, 2)) {
    plan.CopyInput(1, diagonal.in_packed, diagonal.in_matrices);
  }
  return std::move(plan).Finish();
}

absl::Status MatrixDiagShape(OpContext& op) {
  constexpr int64_t kSmallest = -1;
  std::optional<int64_t> rows = kSmallest;
  std::optional<int64_t> columns = kSmallest;
  if (op.num_inputs() > 1) {
    ASSIGN_OR_RETURN(rows, ReadInt(op, 2, "num_rows"));
    ASSIGN_OR_RETURN(columns, ReadInt(op, 3, "num_cols"));
    RETURN_IF_ERROR(CheckOneElement(op, 4, "padding_value"));
  }
  ASSIGN_OR_RETURN(const std::optional<Band> band, ReadBand(op, 1));
  if (!band) return absl::OkStatus();
  RETURN_IF_ERROR(CheckMinRank(op, 0, "diagonal", band->packed_rank()));
  const Dims& packed = op.input_shape(0).dims();
  Dims dims(packed.begin(), packed.end() - band->packed_rank());
  if (!rows || !columns || packed.back() == kUnknownDim) {
    dims.insert(dims.end(), {kUnknownDim, kUnknownDim});
    return SetOutputDims(op, dims);
  }
  if (std::min(*rows, *columns) < kSmallest) {
    return InvalidArgument("a matrix can't have ", *rows, " rows and ", *columns, " columns");
  }
  const int64_t min_rows = AddDims(packed.back(), std::max<int64_t>(-band->high, 0));
  const int64_t min_columns = AddDims(packed.back(), std::max<int64_t>(band->low, 0));
  if (rows == kSmallest && columns == kSmallest) rows = columns = std::max(min_rows, min_columns);
  dims.push_back(rows == kSmallest ? min_rows : *rows);
  dims.push_back(columns == kSmallest ? min_columns : *columns);
  RETURN_IF_ERROR(CheckPacked(op, dims, *band, op.input_shape(0)));
  return SetOutputDims(op, dims);
}

absl::StatusOr<Kernel> UnpackingKernel(const KernelSetup& op, DimSpan matrices) {
  ASSIGN_OR_RETURN(CopyPlan plan, PaddedPlan(op, 4));
  for (const Diagonal& diagonal : Diagonals(op, matrices, 1)) {
    plan.CopyInput(0, diagonal.in_packed, diagonal.in_matrices);
  }
  return std::move(plan).Finish();
}

absl::StatusOr<Kernel> MatrixDiagKernel(const KernelSetup& op) {
  return UnpackingKernel(op, op.output_shape().dims());
}

// Diag and DiagPart see a tensor of shape [S..., S...] as one square matrix.
absl::Status DiagShape(OpContext& op) {
  RETURN_IF_ERROR(CheckMinRank(op, 0, "diagonal", 1));
  const Dims& half = op.input_shape(0).dims();
  Dims dims = half;
  dims.insert(dims.end(), half.begin(), half.end());
  return SetOutputDims(op, dims);
}

absl::StatusOr<Kernel> DiagKernel(const KernelSetup& op) {
  const int64_t side = op.input_shape(0).num_elements();
  return UnpackingKernel(op, {side, side});
}

absl::Status DiagPartShape(OpContext& op) {
  const DimSpan dims = op.input_shape(0).dims();
  const size_t half = dims.size() / 2;
  const std::optional<Shape> shape = Shape(dims.first(half)).MergedWith(Shape(dims.subspan(half)));
  if (shape) return SetOutputDims(op, shape->dims());
  return InvalidArgument("the shape must have two equal halves, but is ", Shape(dims).ToString());
}

std::vector<StridedView> DiagPartViews(const OpContext& op, const StridedView& /*input*/) {
  const int64_t side = op.output_shape().num_elements();
  return {{{side}, {side + 1}}};
}

absl::Status BandPartShape(OpContext& op) {
  RETURN_IF_ERROR(CheckMinRank(op, 0, "the input", 2));
  const Shape& input = op.input_shape(0);
  for (const auto& [index, name] : {std::pair{1, "num_lower"}, std::pair{2, "num_upper"}}) {
    RETURN_IF_ERROR(CheckRank(op, index, name, 0));
    ASSIGN_OR_RETURN(const std::optional<int64_t> count, ReadInt(op, index, name));
    const int64_t limit = input[input.rank() - 3 + index];
    if (!count || limit == kUnknownDim || *count <= limit) continue;
    return InvalidArgument(name, " is ", *count, ", which is too many for ", input.ToString());
  }
  return UnchangedShape(op);
}

// A negative count keeps the whole triangle.
Band KeptBand(const OpContext& op) {
  const DimSpan matrix = DimSpan(op.input_shape(0).dims()).last(2);
  const int64_t lower = op.input_value(1)->IntAt(0);
  const int64_t upper = op.input_value(2)->IntAt(0);
  return {-(lower < 0 ? matrix[0] : lower), upper < 0 ? matrix[1] : upper};
}

absl::StatusOr<Kernel> BandPartKernel(const KernelSetup& op) {
  const StridedView whole = StridedView::Dense(op.output_shape().dims());
  const int row_axis = whole.rank() - 2;
  const Band band = KeptBand(op);
  ASSIGN_OR_RETURN(CopyPlan plan, PaddedPlan(op, op.num_inputs()));
  for (int64_t row = 0; whole.size() > 0 && row < whole.dims[row_axis]; ++row) {
    const int64_t begin = std::max<int64_t>(row + band.low, 0);
    const int64_t end = std::min(row + band.high + 1, whole.dims.back());
    if (begin >= end) break;
    const StridedView kept =
        whole.Sliced(row_axis, row, 1).Sliced(row_axis + 1, begin, end - begin);
    plan.CopyInput(0, kept, kept);
  }
  return std::move(plan).Finish();
}

// Whether an element is kept depends on its diagonal alone, so the mask is a view of a vector.
std::vector<prim::Array> LowerBandPart(const LoweringContext& op) {
  prim::Builder& builder = op.builder();
  const prim::Array& input = op.input(0);
  if (input.size() == 0) return {input};
  const int64_t rows = input.shape()[input.rank() - 2];
  const int64_t columns = input.shape().back();
  const Band band = KeptBand(op);
  absl::StatusOr<Tensor> is_kept = Tensor::Allocate(DType::kBool, {rows + columns - 1});
  if (!is_kept.ok()) {
    builder.Refuse(is_kept.status().message());
    return {};
  }
  for (int64_t k = 1 - rows; k < columns; ++k) {
    is_kept->mutable_data<bool>()[k + rows - 1] = k >= band.low && k <= band.high;
  }
  const prim::Array mask =
      builder.View(builder.Constant(*is_kept), StridedView{{rows, columns}, {-1, 1}, rows - 1});
  return {builder.Select(mask, input, builder.Scalar(input.dtype, 0))};
}

// The versions differ in the inputs that follow the first ones, and in the alignment.
void AddVersions(OpTable& ops, const char* name, const char* first_inputs, const char* later_inputs,
                 const char* output, const ShapeRule& shape, const KernelFactory& kernel) {
  const std::string oldest = absl::StrCat("(", first_inputs, ") -> (", output, ": T)");
  const std::string newer =
      absl::StrCat("(", first_inputs, ", static k: int32", later_inputs, ") -> (", output, ": T)");
  for (const std::string& signature :
       {absl::StrCat("Batch", name, oldest), absl::StrCat(name, oldest),
        absl::StrCat(name, "V2", newer),
        absl::StrCat(name, "V3", newer, R"( {align: string = "RIGHT_LEFT"})")}) {
    ops.Add({.signature = signature, .shape = shape, .kernel = kernel});
  }
}

}  // namespace

void RegisterDiagonalOps(OpTable& ops) {
  AddVersions(ops, "MatrixDiag", "diagonal: T",
              ", static num_rows: int32, static num_cols: int32, padding_value: T", "output",
              MatrixDiagShape, MatrixDiagKernel);
  AddVersions(ops, "MatrixDiagPart", "input: T", ", padding_value: T", "diagonal",
              MatrixDiagPartShape, MatrixDiagPartKernel);
  AddVersions(ops, "MatrixSetDiag", "input: T, diagonal: T", "", "output", MatrixSetDiagShape,
              MatrixSetDiagKernel);
  ops.Add(
      {.signature = "Diag(diagonal: T) -> (output: T)", .shape = DiagShape, .kernel = DiagKernel});
  Add(ops, {.signature = "DiagPart(input: T) -> (diagonal: T)",
            .shape = DiagPartShape,
            .views = DiagPartViews});
  for (const char* signature : {
           R"(MatrixBandPart(input: T, static num_lower: Tindex, static num_upper: Tindex)
               -> (band: T) {Tindex: type = int64})",
           R"(BatchMatrixBandPart(input: T, static num_lower: int64, static num_upper: int64)
               -> (band: T))",
       }) {
    ops.Add({.signature = signature,
             .shape = BandPartShape,
             .kernel = BandPartKernel,
             .lower = LowerBandPart});
  }
}

}  // namespace planish::array
