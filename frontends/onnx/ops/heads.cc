#include "frontends/onnx/ops/heads.h"

namespace planish::onnx {

Expr SplitHeads(Expr x, const Size& heads) {
  return Transpose(SplitAxis(x, 2, {heads, SizeOf(x, 2) / heads}), {0, 2, 1, 3});
}

Expr JoinHeads(Expr x) { return MergeAxes(Transpose(x, {0, 2, 1, 3}), 2, 4); }

Expr MultiplyByHead(Expr a, Expr b, bool transposes_b) {
  const Size heads = SizeOf(b, 1);
  const Size sharing = SizeOf(a, 1) / heads;
  if (sharing.Is(1)) return MatMul(a, b, false, transposes_b);
  const Expr product =
      MatMul(MergeAxes(SplitAxis(a, 1, {heads, sharing}), 2, 4), b, false, transposes_b);
  return Reshape(product, Joined(Part(SizesOf(a), 0, 3), {SizeOf(product, 3)}));
}

Expr ScaleOf(const Call& call, Expr queries) {
  const Expr given = Like(Widened(queries), call.Float("scale", 0));
  return call.Float("scale", 0) != 0 ? given : Op("Rsqrt", {SizeOf(queries, 3).Like(given)});
}

Expr SoftCapped(const Call& call, Expr scores) {
  const double cap = call.Float("softcap", 0);
  return cap > 0 ? Op("Tanh", {scores / cap}) * cap : scores;
}

Expr Rotate(Expr x, Expr cosines, Expr sines, bool is_interleaved) {
  const Size pairs = SizeOf(cosines, -1);
  const Expr wide = Widened(x);
  const Expr a = Slice(wide, 3, is_interleaved ? Span{0, pairs * 2, 2} : Span{0, pairs});
  const Expr b = Slice(wide, 3, is_interleaved ? Span{1, pairs * 2, 2} : Span{pairs, pairs * 2});
  cosines = ExpandDims(Widened(cosines), 1);
  sines = ExpandDims(Widened(sines), 1);
  Exprs parts = {cosines * a - sines * b, sines * a + cosines * b};
  if (is_interleaved) parts = {MergeAxes(Stack(parts, 4), 3, 5)};
  if (!(SizeOf(x, 3) - pairs * 2).Is(0)) parts.push_back(Slice(wide, 3, {pairs * 2}));
  return Cast(Concat(parts, 3), x.dtype());
}

}  // namespace planish::onnx
