#include "jit/transforms/nest_draft.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace planish::jit {

NestDraft::NestDraft(int buffer, const StridedView& placement, int source)
    : extents_(placement.dims), exprs_(1), store_buffer_(buffer), source_(source) {
  Affine store{placement.offset, placement.strides};
  if (extents_.empty()) {
    extents_ = {1};
    store.strides = {1};
  }
  AddIndex({0, DenseStrides(extents_)});
  store_index_ = AddIndex(std::move(store));
}

NestDraft::IndexId NestDraft::AddIndex(Affine affine) {
  indices_.push_back(std::move(affine));
  return static_cast<IndexId>(indices_.size()) - 1;
}

void NestDraft::AddLoop(int64_t extent) {
  extents_.push_back(extent);
  for (Affine& affine : indices_) affine.strides.push_back(0);
}

void NestDraft::Split(LoopSplit split) {
  extents_[split.loop] /= split.inner_extent;
  AddLoop(split.inner_extent);
  for (Affine& affine : indices_) {
    affine.strides.back() = affine.strides[split.loop];
    affine.strides[split.loop] *= split.inner_extent;
  }
}

std::optional<NestDraft::IndexId> NestDraft::Through(IndexId id, const StridedView& view) {
  const StridedView simplest = view.Coalesced();
  while (true) {
    if (std::optional<Affine> composed = Compose(indices_[id], simplest, extents_)) {
      return AddIndex(*std::move(composed));
    }
    const std::optional<LoopSplit> split = FindSplit(indices_[id], simplest, extents_);
    if (!split) return std::nullopt;
    Split(*split);
  }
}

NestDraft::IndexId NestDraft::Scaled(IndexId id, int64_t factor, int64_t offset) {
  Affine affine = indices_[id];
  affine.offset = affine.offset * factor + offset;
  for (int64_t& stride : affine.strides) stride *= factor;
  return AddIndex(std::move(affine));
}

NestDraft::IndexId NestDraft::AlongReduction(IndexId id, int64_t stride) {
  Affine affine = indices_[id];
  for (size_t loop = 0; loop < extents_.size(); ++loop) {
    affine.strides[loop] += stride * indices_[*reduction_index_].strides[loop];
  }
  return AddIndex(std::move(affine));
}

void NestDraft::AddReduction(int64_t extent, bool is_matmul, int source) {
  AddLoop(extent);
  Affine counter{0, Dims(extents_.size())};
  counter.strides.back() = 1;
  reduction_index_ = AddIndex(std::move(counter));
  is_matmul_ = is_matmul;
  source_ = source;
}

bool NestDraft::IsReductionLoop(int loop) const { return indices_[kRootIndex].strides[loop] == 0; }

int NestDraft::InnermostLoop() const {
  const Dims& strides = indices_[kRootIndex].strides;
  return static_cast<int>(std::ranges::find(strides, 1) - strides.begin());
}

int64_t NestDraft::Evaluations(bool in_body) const {
  int64_t count = 1;
  for (int loop = 0; loop < std::ssize(extents_); ++loop) {
    if (in_body || !IsReductionLoop(loop)) count = Product({count, extents_[loop]});
  }
  return count;
}

int64_t NestDraft::Positions(IndexId id) const {
  int64_t count = 1;
  for (size_t loop = 0; loop < extents_.size(); ++loop) {
    if (indices_[id].strides[loop] != 0) count = Product({count, extents_[loop]});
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
  ArrangeLoops(nest);
  return nest;
}

// Fusion bounds the number of expressions, and so the depth of this recursion.
int NestDraft::CopyExpr(ExprId id, std::vector<int>& copies, LoopNest& nest) const {
  while (exprs_[id].alias) id = *exprs_[id].alias;
  if (copies[id] >= 0) return copies[id];
  const Entry& entry = exprs_[id];
  Expr expr = entry.expr;
  for (int& operand : expr.operands) operand = CopyExpr(operand, copies, nest);
  if (expr.kind == Expr::Kind::kLoad)
    expr.access = MakeAccess(entry.buffer, entry.index, expr.dtype, nest);
  if (expr.kind == Expr::Kind::kTransform) expr.access.index = indices_[entry.index];
  nest.exprs.push_back(std::move(expr));
  return copies[id] = static_cast<int>(nest.exprs.size()) - 1;
}

Access NestDraft::MakeAccess(int buffer, IndexId index, DType dtype, LoopNest& nest) const {
  const auto element_bytes = static_cast<int64_t>(ElementSize(dtype));
  Access access{.index = indices_[index]};
  // The first access's offset goes into the pointer, so nests that differ only there share code.
  auto argument = std::ranges::find(nest.arguments, buffer, &Argument::buffer);
  if (argument == nest.arguments.end()) {
    argument = nest.arguments.insert(argument, {buffer, access.index.offset * element_bytes});
  }
  access.argument = static_cast<int>(argument - nest.arguments.begin());
  access.index.offset -= argument->byte_offset / element_bytes;
  return access;
}

void NestDraft::ArrangeLoops(LoopNest& nest) const {
  std::vector<int> order(extents_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int loop) {
    const IndexId counter = IsReductionLoop(loop) ? *reduction_index_ : kRootIndex;
    return std::pair(IsReductionLoop(loop), -indices_[counter].strides[loop]);
  });

  std::vector<Dims*> all_strides = {&nest.store.index.strides};
  for (Expr& expr : nest.exprs) {
    if (expr.has_index()) all_strides.push_back(&expr.access.index.strides);
  }
  // For each loop of the nest, the innermost of the draft's loops that it covers.
  std::vector<int> kept;
  for (const int loop : order) {
    const auto continues = [&](const Dims* strides) {
      return (*strides)[kept.back()] == (*strides)[loop] * extents_[loop];
    };
    if (!kept.empty() && IsReductionLoop(kept.back()) == IsReductionLoop(loop) &&
        std::ranges::all_of(all_strides, continues)) {
      kept.back() = loop;
      nest.extents.back() *= extents_[loop];
    } else {
      kept.push_back(loop);
      nest.extents.push_back(extents_[loop]);
      nest.parallel_loops += IsReductionLoop(loop) ? 0 : 1;
    }
  }
  for (Dims* strides : all_strides) {
    Dims arranged;
    for (const int loop : kept) arranged.push_back((*strides)[loop]);
    *strides = std::move(arranged);
  }
}

}  // namespace planish::jit
