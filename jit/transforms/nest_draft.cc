#include "jit/transforms/nest_draft.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace planish::jit {
namespace {

// Schedules have special cases for small strides, which a free one must not be taken for.
constexpr int64_t kLeastTypicalStride = 17;

// Returns whether the index is free.
bool SetIndex(const SymAffine& index, absl::Span<const int> loops, Access& access) {
  SymAffine arranged{index.offset};
  access.index.offset = index.offset.typical();
  for (const int loop : loops) {
    const SymInt& stride = arranged.strides.emplace_back(index.strides[loop]);
    const bool seems_small =
        !stride.is_constant() && std::abs(stride.typical()) < kLeastTypicalStride;
    access.index.strides.push_back(seems_small ? kLeastTypicalStride : stride.typical());
  }
  if (arranged.offset.is_constant() && arranged.strides.is_constant()) return false;
  access.free_index = std::make_shared<const SymAffine>(std::move(arranged));
  return true;
}

}  // namespace

NestDraft::NestDraft(int buffer, const SymView& placement, int source)
    : extents_(placement.dims), exprs_(1), store_buffer_(buffer), source_(source) {
  SymAffine store{placement.offset, placement.strides};
  if (extents_.empty()) {
    extents_ = {1};
    store.strides = {1};
  }
  AddIndex({0, extents_.strides()});
  store_index_ = AddIndex(std::move(store));
}

NestDraft::IndexId NestDraft::AddIndex(SymAffine affine) {
  indices_.push_back(std::move(affine));
  return static_cast<IndexId>(indices_.size()) - 1;
}

void NestDraft::AddLoop(const SymInt& extent) {
  extents_.push_back(extent);
  for (SymAffine& affine : indices_) affine.strides.push_back(0);
}

void NestDraft::Split(const LoopSplit& split) {
  extents_[split.loop] = split.outer_extent;
  AddLoop(split.inner_extent);
  for (SymAffine& affine : indices_) {
    affine.strides.back() = affine.strides[split.loop];
    affine.strides[split.loop] *= split.inner_extent;
  }
}

std::optional<NestDraft::IndexId> NestDraft::Through(IndexId id, const SymView& view) {
  const SymView simplest = view.Coalesced();
  while (true) {
    if (std::optional<SymAffine> composed = Compose(indices_[id], simplest, extents_)) {
      return AddIndex(*std::move(composed));
    }
    const std::optional<LoopSplit> split = FindSplit(indices_[id], simplest, extents_);
    if (!split) return std::nullopt;
    Split(*split);
  }
}

NestDraft::IndexId NestDraft::Scaled(IndexId id, const SymInt& factor, const SymInt& offset) {
  SymAffine affine = indices_[id];
  affine.offset = affine.offset * factor + offset;
  for (SymInt& stride : affine.strides) stride *= factor;
  return AddIndex(std::move(affine));
}

NestDraft::IndexId NestDraft::AlongReduction(IndexId id, const SymInt& stride) {
  SymAffine affine = indices_[id];
  for (size_t loop = 0; loop < extents_.size(); ++loop) {
    affine.strides[loop] += stride * indices_[*reduction_index_].strides[loop];
  }
  return AddIndex(std::move(affine));
}

void NestDraft::AddReduction(const SymInt& extent, bool is_matmul, int source) {
  AddLoop(extent);
  SymAffine counter{0, SymDims(extents_.size())};
  counter.strides.back() = 1;
  reduction_index_ = AddIndex(std::move(counter));
  is_matmul_ = is_matmul;
  source_ = source;
}

bool NestDraft::IsReductionLoop(int loop) const { return indices_[kRootIndex].strides[loop] == 0; }

int NestDraft::InnermostLoop() const {
  const SymDims& strides = indices_[kRootIndex].strides;
  return static_cast<int>(std::ranges::find(strides, SymInt(1)) - strides.begin());
}

SymInt NestDraft::Evaluations(bool in_body) const {
  SymInt count = 1;
  for (int loop = 0; loop < std::ssize(extents_); ++loop) {
    if (in_body || !IsReductionLoop(loop)) count *= extents_[loop];
  }
  return count;
}

SymInt NestDraft::Positions(IndexId id) const {
  SymInt count = 1;
  for (size_t loop = 0; loop < extents_.size(); ++loop) {
    if (indices_[id].strides[loop] != 0) count *= extents_[loop];
  }
  return count;
}

NestDraft::ExprId NestDraft::Declare() {
  exprs_.emplace_back();
  return expr_count() - 1;
}

void NestDraft::DefineLoad(ExprId id, Expr load, int buffer, IndexId index) {
  load.kind = Expr::Kind::kLoad;
  exprs_[id] = {.expr = std::move(load), .buffer = buffer, .index = index};
}

void NestDraft::DefineTransform(ExprId id, Expr transform, IndexId element) {
  transform.kind = Expr::Kind::kTransform;
  exprs_[id] = {.expr = std::move(transform), .index = element};
  has_transform_ = true;
}

LoopNest NestDraft::Finish() && {
  LoopNest nest{.is_matmul = is_matmul_, .source = source_};
  std::vector<int> copies(exprs_.size(), -1);
  CopyExpr(kRoot, copies, nest);
  nest.store = MakeAccess(store_buffer_, store_index_, nest.exprs.back().dtype, nest);
  const std::vector<int> loops = ArrangeLoops(nest);
  bool is_free = !nest.free_extents.is_constant();
  auto index = used_.begin();
  for (Expr& expr : nest.exprs) {
    if (expr.has_index()) is_free |= SetIndex(*index++, loops, expr.access);
  }
  is_free |= SetIndex(*index, loops, nest.store);
  nest.extents = nest.free_extents.typical();
  if (!is_free) nest.free_extents.clear();
  return nest;
}

// Fusion bounds the number of expressions, and so the depth of this recursion.
int NestDraft::CopyExpr(ExprId id, std::vector<int>& copies, LoopNest& nest) {
  while (exprs_[id].alias) id = *exprs_[id].alias;
  if (copies[id] >= 0) return copies[id];
  const Entry& entry = exprs_[id];
  Expr expr = entry.expr;
  for (int& operand : expr.operands) operand = CopyExpr(operand, copies, nest);
  if (expr.kind == Expr::Kind::kLoad)
    expr.access = MakeAccess(entry.buffer, entry.index, expr.dtype, nest);
  if (expr.kind == Expr::Kind::kTransform) used_.push_back(indices_[entry.index]);
  nest.exprs.push_back(std::move(expr));
  return copies[id] = static_cast<int>(nest.exprs.size()) - 1;
}

Access NestDraft::MakeAccess(int buffer, IndexId index, DType dtype, LoopNest& nest) {
  const auto element_bytes = static_cast<int64_t>(ElementSize(dtype));
  SymInt& offset = used_.emplace_back(indices_[index]).offset;
  // The first access's offset goes into the pointer, so nests that differ only there share code.
  auto argument = std::ranges::find(nest.arguments, buffer, &Argument::buffer);
  if (argument == nest.arguments.end()) {
    argument = nest.arguments.insert(
        argument, {buffer, offset.is_constant() ? offset.typical() * element_bytes : 0});
  }
  offset = offset - argument->byte_offset / element_bytes;
  return {.argument = static_cast<int>(argument - nest.arguments.begin())};
}

std::vector<int> NestDraft::ArrangeLoops(LoopNest& nest) const {
  std::vector<int> order(extents_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int loop) {
    const IndexId counter = IsReductionLoop(loop) ? *reduction_index_ : kRootIndex;
    return std::pair(IsReductionLoop(loop), -indices_[counter].strides[loop].typical());
  });

  std::vector<int> kept;
  for (const int loop : order) {
    const auto continues = [&](const SymAffine& index) {
      return index.strides[kept.back()] == index.strides[loop] * extents_[loop];
    };
    if (!kept.empty() && IsReductionLoop(kept.back()) == IsReductionLoop(loop) &&
        std::ranges::all_of(used_, continues)) {
      kept.back() = loop;
      nest.free_extents.back() *= extents_[loop];
    } else {
      kept.push_back(loop);
      nest.free_extents.push_back(extents_[loop]);
      nest.parallel_loops += IsReductionLoop(loop) ? 0 : 1;
    }
  }
  return kept;
}

}  // namespace planish::jit
