// A loop nest that fusion is still growing, from its stored value back towards its loads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/ir/loop_nest.h"

namespace planish::jit {

// Starts as one loop over the stored elements, and splits loops as the views that it absorbs
// require. A split changes every index, so the draft keeps them and hands out handles.
class NestDraft {
 public:
  using IndexId = int;
  using ExprId = int;

  // Fills the elements of `buffer` that `placement` selects with the value of expression kRoot.
  NestDraft(int buffer, const SymView& placement, int source);

  static constexpr ExprId kRoot = 0;
  // Counts the stored elements in order.
  static constexpr IndexId kRootIndex = 0;

  const SymAffine& index(IndexId id) const { return indices_[id]; }
  // Where element `id` of `view` lies in the view's source. Nothing if no split makes that linear.
  std::optional<IndexId> Through(IndexId id, const SymView& view);
  // id * factor + offset
  IndexId Scaled(IndexId id, const SymInt& factor, const SymInt& offset = 0);
  // id + stride * (the reduction's counter)
  IndexId AlongReduction(IndexId id, const SymInt& stride);

  bool has_reduction() const { return reduction_index_.has_value(); }
  bool has_transform() const { return has_transform_; }
  void AddReduction(const SymInt& extent, bool is_matmul, int source);
  // How often an expression of the body, or else of the epilogue, is evaluated.
  SymInt Evaluations(bool in_body) const;
  // The loop along which stored elements are consecutive: its extent, and an index's stride in it.
  const SymInt& InnermostExtent() const { return extents_[InnermostLoop()]; }
  const SymInt& InnermostStride(IndexId id) const { return indices_[id].strides[InnermostLoop()]; }

  // How many points differ in the loops along which an index varies.
  SymInt Positions(IndexId id) const;

  int expr_count() const { return static_cast<int>(exprs_.size()); }
  // An expression to be defined later, by one of the four that follow.
  ExprId Declare();
  void Define(ExprId id, Expr expr) { exprs_[id].expr = std::move(expr); }
  void DefineLoad(ExprId id, Expr load, int buffer, IndexId index);
  void DefineTransform(ExprId id, Expr transform, IndexId element);
  void DefineAsAlias(ExprId id, ExprId other) { exprs_[id].alias = other; }

  // Orders the loops, and merges those that no access tells apart.
  LoopNest Finish() &&;

 private:
  struct Entry {
    Expr expr;
    std::optional<ExprId> alias;
    int buffer = 0;
    IndexId index = 0;
  };

  IndexId AddIndex(SymAffine affine);
  void AddLoop(const SymInt& extent);
  void Split(const LoopSplit& split);
  int InnermostLoop() const;
  bool IsReductionLoop(int loop) const;
  int CopyExpr(ExprId id, std::vector<int>& copies, LoopNest& nest);
  Access MakeAccess(int buffer, IndexId index, DType dtype, LoopNest& nest);
  // The draft's loops that the nest keeps, in its order. Each takes in those outside it that it
  // continues.
  std::vector<int> ArrangeLoops(LoopNest& nest) const;

  SymDims extents_;
  std::vector<SymAffine> indices_;
  std::vector<Entry> exprs_;
  // While finishing: the indices of the nest's loads and transforms in order, then of its store.
  std::vector<SymAffine> used_;
  int store_buffer_;
  IndexId store_index_;
  std::optional<IndexId> reduction_index_;
  bool is_matmul_ = false;
  bool has_transform_ = false;
  int source_;
};

}  // namespace planish::jit
