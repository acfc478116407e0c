#include "jit/transforms/reduction_split.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "jit/ir/nest_part.h"

namespace planish::jit {
namespace {

// With fewer rows, each panel is used once and has no need to stay in cache.
constexpr int64_t kMinRows = 24;
// With a shorter K, storing and loading the partial sums would show.
constexpr int64_t kMinK = 512;
// The width of a typical panel.
constexpr int64_t kVectorsInPanel = 3;
// So that every part's innermost loop can be unrolled.
constexpr int64_t kMultipleOfK = 4;
// Terms times expressions. A tile then takes some tenths of a second at worst.
constexpr int64_t kMaxWorkOfReduction = int64_t{1} << 26;
// With more parts than this, their sums are added up in float64.
constexpr int64_t kMaxPartsOfFloatSum = 16;

int64_t PartsToFitCache(const LoopNest& nest, const Target& target) {
  if (!nest.is_matmul) return 1;
  const Dims& rhs = nest.exprs[MatMulOperands(nest).rhs].access.index.strides;
  int64_t rows = 1;
  for (int loop = 0; loop < nest.parallel_loops; ++loop)
    rows *= rhs[loop] == 0 ? nest.extents[loop] : 1;
  if (rows < kMinRows) return 1;
  const int64_t k = Product(DimSpan(nest.extents).subspan(nest.parallel_loops));
  const auto element_bytes = static_cast<int64_t>(ElementSize(nest.reduction()->dtype));
  // The cache holds the panel in use, the next one, and as much of the LHS as it can.
  const int64_t panel_row_bytes = 2 * kVectorsInPanel * target.resources.vector_bytes;
  const int64_t room = target.resources.l2_bytes * 3 / 4 - Product({k, panel_row_bytes});
  if (Product({rows, k, element_bytes}) <= room) return 1;
  int64_t best_k = std::max(kMinK, target.resources.l2_bytes / 4 / panel_row_bytes);
  // Partial sums cost more once they leave the cache too.
  const int64_t sums = Product(DimSpan(nest.extents).first(nest.parallel_loops));
  if (sums > target.resources.l2_bytes / element_bytes) best_k *= 2;
  return std::max<int64_t>((k + best_k / 2) / best_k, 1);
}

// The reduction loop to cut, and into how many parts.
std::pair<int, int64_t> ChooseSplit(const LoopNest& nest, const Target& target) {
  const DimSpan extents = DimSpan(nest.extents).subspan(nest.parallel_loops);
  const int64_t for_cache = PartsToFitCache(nest, target);
  const int64_t for_time = CeilDiv(Product(extents), kMaxWorkOfReduction / std::ssize(nest.exprs));
  if (for_time == 1) return {nest.parallel_loops, for_cache};
  const auto longest = static_cast<int>(std::ranges::max_element(extents) - extents.begin());
  return {nest.parallel_loops + longest, std::max(for_cache, for_time)};
}

// Adds an argument for the totals, which are dense over the parallel loops.
Access AddPartialTotals(LoopNest& nest, int buffer) {
  Access access{static_cast<int>(nest.arguments.size()),
                {0, DenseStrides(DimSpan(nest.extents).first(nest.parallel_loops))}};
  access.index.strides.resize(nest.loop_count());
  nest.arguments.push_back({buffer, 0});
  return access;
}

// Drops the epilogue, and the arguments that only it used.
void KeepOnlyReduction(LoopNest& nest) {
  const std::vector<bool> is_kept = nest.Needs(nest.reduction_id());
  const std::vector<Expr> exprs = std::exchange(nest.exprs, {});
  const std::vector<Argument> arguments = std::exchange(nest.arguments, {});
  std::vector<int> new_ids(exprs.size());
  std::vector<std::optional<int>> new_arguments(arguments.size());
  for (size_t id = 0; id < exprs.size(); ++id) {
    if (!is_kept[id]) continue;
    new_ids[id] = static_cast<int>(nest.exprs.size());
    Expr& expr = nest.exprs.emplace_back(exprs[id]);
    for (int& operand : expr.operands) operand = new_ids[operand];
    if (expr.kind != Expr::Kind::kLoad) continue;
    std::optional<int>& argument = new_arguments[expr.access.argument];
    if (!argument) {
      argument = static_cast<int>(nest.arguments.size());
      nest.arguments.push_back(arguments[expr.access.argument]);
    }
    expr.access.argument = *argument;
  }
}

// What read the reduction now reads a `result`: its total with the `earlier` ones, if there are
// any. Totals are kept as `carried`.
void CarryTotals(LoopNest& nest, std::optional<int> earlier, DType carried, DType result) {
  const Expr reduction = *nest.reduction();
  const int first = nest.reduction_id();
  std::vector<Expr> epilogue(nest.exprs.begin() + first + 1, nest.exprs.end());
  nest.exprs.resize(first + 1);
  const auto last = [&] { return static_cast<int>(nest.exprs.size()) - 1; };
  const auto convert = [&](DType dtype) {
    if (nest.exprs.back().dtype == dtype) return;
    nest.exprs.push_back({Expr::Kind::kApply, dtype, prim::Opcode::kConvert, {last()}});
  };
  convert(carried);
  if (earlier) {
    nest.exprs.push_back(
        {.kind = Expr::Kind::kLoad, .dtype = carried, .access = AddPartialTotals(nest, *earlier)});
    nest.exprs.push_back({Expr::Kind::kApply, carried, reduction.opcode, {last(), last() - 1}});
  }
  convert(result);
  const int added = last() - first;
  for (Expr& expr : epilogue) {
    for (int& operand : expr.operands) operand += operand >= first ? added : 0;
    nest.exprs.push_back(std::move(expr));
  }
}

// Lowers the reduction's limit by the terms of earlier parts. Their count is loaded, so that the
// parts still share code.
void LowerLimit(LoopNest& part, int64_t earlier_terms, NestProgram& program) {
  const Tensor count =
      Tensor::Scalar(static_cast<int32_t>(std::min<int64_t>(earlier_terms, INT32_MAX)));
  const Access access{static_cast<int>(part.arguments.size()), {0, Dims(part.loop_count())}};
  part.arguments.push_back({static_cast<int>(program.buffers.size()), 0});
  program.buffers.push_back(
      {.kind = Buffer::Kind::kConstant, .bytes = count.byte_size(), .constant = count});

  const int at = part.reduction_id();
  for (Expr& expr : part.exprs) {
    for (int& operand : expr.operands) operand += operand >= at ? 2 : 0;
  }
  const int limit = std::exchange(part.exprs[at].operands[1], at + 1);
  part.exprs.insert(part.exprs.begin() + at,
                    {{.kind = Expr::Kind::kLoad, .dtype = DType::kInt32, .access = access},
                     {Expr::Kind::kApply, DType::kInt32, prim::Opcode::kSub, {limit, at}}});
}

void AddParts(const LoopNest& nest, int loop, int64_t count, NestProgram& program) {
  const int64_t extent = nest.extents[loop];
  const int64_t size =
      RoundUp(CeilDiv(extent, count), loop == nest.loop_count() - 1 ? kMultipleOfK : 1);
  const Expr& reduction = *nest.reduction();
  const bool would_drift = reduction.opcode == prim::Opcode::kAdd && IsFloat(reduction.dtype) &&
                           CeilDiv(extent, size) > kMaxPartsOfFloatSum;
  const TensorType totals{would_drift ? DType::kFloat64 : reduction.dtype,
                          Shape(DimSpan(nest.extents).first(nest.parallel_loops))};

  std::optional<int> earlier;
  for (int64_t start = 0; start < extent; start += size) {
    NestPart range(nest);
    range.Narrow(loop, start, std::min(size, extent - start));
    LoopNest& part = program.nests.emplace_back(range.Extract());
    if (reduction.has_limit())
      LowerLimit(part, start * Product(DimSpan(nest.extents).subspan(loop + 1)), program);
    if (start + size >= extent) return CarryTotals(part, earlier, totals.dtype, reduction.dtype);
    KeepOnlyReduction(part);
    CarryTotals(part, earlier, totals.dtype, totals.dtype);
    // Each part has a buffer of its own, since tiles that overlap would add twice.
    earlier = static_cast<int>(program.buffers.size());
    program.buffers.push_back({.kind = nest.strip ? Buffer::Kind::kLocal : Buffer::Kind::kTemporary,
                               .bytes = totals.byte_size()});
    part.store = AddPartialTotals(part, *earlier);
  }
}

}  // namespace

void SplitLongReductions(NestProgram& program, const Target& target) {
  for (LoopNest& nest : std::exchange(program.nests, {})) {
    if (const auto [loop, count] = ChooseSplit(nest, target); count > 1) {
      AddParts(nest, loop, count, program);
    } else {
      program.nests.push_back(std::move(nest));
    }
  }
}

}  // namespace planish::jit
