#include "jit/transforms/tied_tables.h"

#include <algorithm>
#include <vector>

namespace planish::jit {
namespace {

// A second copy of a smaller table does no harm.
constexpr int64_t kMinTableBytes = 1 << 20;
// In the panels, each element of a row has a cache line to itself. A gather of this part of the
// table therefore fetches as much as the matmul does.
constexpr int64_t kMaxGatheredPart = 16;

// Whether the panels' columns are all the rows of the table.
bool HasRowsAsColumns(const WeightForm& form, const Tensor& table) {
  if (!form.derivation.empty() || !form.panels || form.panels->batch_axes != 0) return false;
  const StridedView& source = form.panels->source;
  return source.rank() == 2 && source.offset == 0 && source.strides == Dims{1, source.dims[0]} &&
         source.size() == table.size();
}

// Whether the load picks a row of that length, and stays within it.
bool GathersRow(const LoopNest& nest, const Expr& load, int64_t row_size) {
  if (load.operands.empty() || load.gather_stride != row_size || load.access.free_index)
    return false;
  int64_t last = load.access.index.offset;
  for (int loop = 0; loop < nest.loop_count(); ++loop) {
    const int64_t stride = load.access.index.strides[loop];
    if (stride < 0 || (stride > 0 && nest.HasFreeExtent(loop))) return false;
    last += stride * (nest.extents[loop] - 1);
  }
  return load.access.index.offset >= 0 && last < row_size;
}

// Appends what computes where the column of that number starts, and returns the last of it.
int AppendStartOfColumn(int column, const PanelLayout& layout, std::vector<Expr>& exprs) {
  const auto append = [&](Expr expr) {
    exprs.push_back(std::move(expr));
    return static_cast<int>(exprs.size()) - 1;
  };
  const auto apply = [&](prim::Opcode opcode, int a, int b) {
    return append({Expr::Kind::kApply, DType::kInt64, opcode, {a, b}});
  };
  const auto literal = [&](int64_t value) {
    return append({.dtype = DType::kInt64, .literal_bits = static_cast<uint64_t>(value)});
  };
  using enum prim::Opcode;
  const int width = literal(layout.width);
  const int panel = apply(kDiv, column, width);
  const int unmoved = apply(kMul, panel, width);
  const int first_column = apply(kMin, unmoved, literal(layout.columns() - layout.width));
  const int panel_start = apply(kMul, panel, literal(layout.panel_size()));
  return apply(kAdd, panel_start, apply(kSub, column, first_column));
}

// Unless the nest reads that argument in some other way too.
void TryRedirect(LoopNest& nest, int argument, int panels, const PanelLayout& layout) {
  const auto reads_table = [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kLoad && expr.access.argument == argument;
  };
  const bool only_gathers_rows = std::ranges::all_of(nest.exprs, [&](const Expr& expr) {
    return !reads_table(expr) || GathersRow(nest, expr, layout.source.dims[0]);
  });
  const bool gathers_few =
      nest.has_free_sizes() || Product(nest.extents) <= layout.source.size() / kMaxGatheredPart;
  if (nest.arguments[argument].byte_offset != 0 || !only_gathers_rows || !gathers_few) return;

  std::vector<Expr> exprs;
  std::vector<int> new_ids;
  for (Expr& expr : nest.exprs) {
    for (int& operand : expr.operands) operand = new_ids[operand];
    if (reads_table(expr)) {
      expr.operands[0] = AppendStartOfColumn(expr.operands[0], layout, exprs);
      expr.gather_stride = 1;
      expr.access.index.offset *= layout.padded_width;
      for (int64_t& stride : expr.access.index.strides) stride *= layout.padded_width;
    }
    new_ids.push_back(static_cast<int>(exprs.size()));
    exprs.push_back(std::move(expr));
  }
  nest.exprs = std::move(exprs);
  nest.arguments[argument].buffer = panels;
}

}  // namespace

void GatherFromPanels(const BufferForms& forms, ScheduledProgram& program) {
  for (const auto& [panels, form] : forms) {
    const Tensor& table = program.buffers[panels].constant;
    if (table.byte_size() < kMinTableBytes || !HasRowsAsColumns(form, table)) continue;
    const auto is_table = [&](int buffer) {
      const Tensor& other = program.buffers[buffer].constant;
      return other.raw() == table.raw() && other.dtype() == table.dtype() &&
             other.size() == table.size() && !forms.contains(buffer);
    };
    for (ScheduledNest& code : program.nests) {
      for (int argument = 0; argument < std::ssize(code.nest.arguments); ++argument) {
        if (is_table(code.nest.arguments[argument].buffer))
          TryRedirect(code.nest, argument, panels, *form.panels);
      }
    }
  }
}

}  // namespace planish::jit
