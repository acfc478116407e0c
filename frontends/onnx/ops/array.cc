// Ops that make tensors, and that reshape, join and pad them.

#include <algorithm>

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// A constant that holds a tensor is bound as an initializer is.
Expr ListedConstant(const Call& call) {
  Emitter& emitter = call.emitter();
  if (const auto* x = call.Find<int64_t>("value_int")) return emitter.Int(*x);
  if (const auto* x = call.Find<Dims>("value_ints")) return emitter.Ints(*x);
  if (const auto* x = call.Find<float>("value_float")) return emitter.Constant(Tensor::Scalar(*x));
  if (const auto* x = call.Find<std::vector<float>>("value_floats"))
    return emitter.Constant(Tensor::Vector<float>(*x));
  if (const auto* x = call.Find<std::string>("value_string"))
    return emitter.Constant(Tensor::Scalar(*x));
  return emitter.Constant(
      Tensor::Vector<std::string>(call.Get<std::vector<std::string>>("value_strings")));
}

Expr ConstantOfShape(const Call& call) {
  const auto* value = call.Find<Constant>("value");
  if (value != nullptr) RequireDType(value->type);
  const Expr filler =
      call.emitter().Constant(value != nullptr ? value->value : Tensor::Scalar(0.0F));
  return Op("Fill", {call.input(), Reshape(filler, {})});
}

Expr Range(const Call& call) {
  const auto scalar = [&](int index) { return Reshape(Widened(call.input(index)), {}); };
  const Expr start = scalar(0);
  const Expr step = scalar(2);
  const DType dtype = call.input().dtype();
  if (IsIndexType(dtype) && step.ints() == Dims{1})
    return Op("Range", {start, Max(scalar(1), start), step});
  const Expr steps = Cast(scalar(1) - start, DType::kFloat64) / Cast(step, DType::kFloat64);
  return Cast(start + Iota(call.emitter(), Max(Size(Op("Ceil", {steps})), 0), start.dtype()) * step,
              dtype);
}

// For each element of the last two axes, how far it lies above the diagonal.
Expr DiagonalsOf(Expr x) {
  return Iota(*x.emitter, SizeOf(x, -1)) - ExpandDims(Iota(*x.emitter, SizeOf(x, -2)), 1);
}

Expr EyeLike(const Call& call) {
  const Expr is_one = Equal(DiagonalsOf(call.input()), call.emitter().Int(call.Int("k", 0)));
  return Cast(is_one, call.Type("dtype", call.input().dtype()));
}

Expr Trilu(const Call& call) {
  const Expr x = call.input();
  const Expr k = call.optional(1) ? Reshape(call.input(1), {}) : call.emitter().Int(0);
  return Select(call.Flag("upper", true) ? k <= DiagonalsOf(x) : DiagonalsOf(x) <= k, x,
                Like(x, 0));
}

Expr ShapePart(const Call& call) {
  const auto* start = call.Find<int64_t>("start");
  const auto* end = call.Find<int64_t>("end");
  Span span;
  if (start != nullptr) span.start = *start;
  if (end != nullptr) span.stop = *end;
  return Slice(ShapeOf(call.input()), 0, span);
}

Expr Count(const Call& call) {
  const Expr x = call.input();
  if (x.shape().is_static()) return call.emitter().Int(x.shape().num_elements());
  return Op("Size", {x}, {{"out_type", DType::kInt64}});
}

// A 0 stands for the input's size on that axis.
Expr ReshapeCopyingZeros(const Call& call) {
  const Expr x = call.input(0);
  const Expr target = call.input(1);
  if (call.Flag("allowzero")) return Op("Reshape", {x, target});
  if (!target.shape().is_static()) {
    const Size length = SizeOf(target, 0);
    const Expr own = Slice(Pad(ShapeOf(x), 0, {0, length}), 0, {0, length});
    return Op("Reshape", {x, Select(Equal(target, 0), own, target)});
  }
  Sizes sizes = ElementsOf(target);
  const int copied = x.shape().has_rank() ? x.rank() : static_cast<int>(sizes.size());
  for (int axis = 0; axis < std::min<int64_t>(copied, std::ssize(sizes)); ++axis) {
    Size& size = sizes[axis];
    if (size.Is(0)) {
      size = SizeOf(x, axis);
    } else if (!size.known() && !call.emitter().IsSizeOf(target, axis, x, axis)) {
      const Expr given = size.In(call.emitter());
      const Expr own = Gather(Pad(ShapeOf(x), 0, {0, x.shape().has_rank() ? 0 : copied}),
                              call.emitter().Int(axis), 0);
      size = Select(Equal(given, 0), own, given);
    }
  }
  return Reshape(x, sizes);
}

Expr Flatten(const Call& call) {
  const Expr x = call.input();
  const int64_t given = call.Int("axis", 1);
  const int axis = given == x.rank() ? x.rank() : x.Axis(given);
  const Sizes sizes = SizesOf(x);
  return Reshape(x, {ProductOf(Part(sizes, 0, axis)), ProductOf(Part(sizes, axis))});
}

// A flag for each of `rank` axes: whether it is not among `axes`.
Expr OtherAxes(Expr axes, int64_t rank) {
  const Sizes zeros(ElementsOf(axes).size(), 0);
  return Vector(*axes.emitter, WithSizesAt(Sizes(rank, 1), axes, zeros));
}

Expr SqueezeAxes(const Call& call) {
  const Expr x = call.input();
  const Expr axes = call.IntsOrInput("axes", 13, 1);
  if (!axes || axes.shape().num_elements() == 0) return Op("Squeeze", {x});
  if (const std::optional<Dims> known = axes.ints()) return Squeeze(x, *known);
  const Expr kept =
      Reshape(Op("Where", {OtherAxes(axes, x.rank())}), {x.rank() - axes.known_dim(0)});
  return Op("Reshape", {x, Gather(ShapeOf(x), kept, 0)});
}

Expr Unsqueeze(const Call& call) {
  Expr x = call.input();
  const Expr axes = call.IntsOrInput("axes", 13, 1);
  Require(static_cast<bool>(axes), "the axes are missing");
  std::optional<Dims> known = axes.ints();
  if (known && known->size() == 1) return Op("ExpandDims", {x, call.emitter().Int(known->front())});
  if (!known) {
    const Expr is_old = OtherAxes(axes, x.rank() + std::ssize(ElementsOf(axes)));
    const Expr sources = Op("Cumsum", {is_old, call.emitter().Int(0)}) * is_old;
    return Op("Reshape",
              {x, Gather(Concat({call.emitter().Ints({1}), ShapeOf(x)}, 0), sources, 0)});
  }
  for (int64_t& axis : *known) axis = x.Axis(axis, static_cast<int>(known->size()));
  std::ranges::sort(*known);
  Require(std::ranges::adjacent_find(*known) == known->end(), "an axis is given twice");
  for (const int64_t axis : *known) x = ExpandDims(x, axis);
  return x;
}

Expr TransposeAxes(const Call& call) {
  const Expr x = call.input();
  if (const Dims* order = call.Find<Dims>("perm")) return Transpose(x, *order);
  Dims reversed = Axes(0, x.rank());
  std::ranges::reverse(reversed);
  return Transpose(x, reversed);
}

// The shape broadcasts too.
Expr Expand(const Call& call) {
  const Expr x = call.input(0);
  const Expr target = call.input(1);
  if (!x.shape().has_rank() || !target.shape().is_static())
    return Op("BroadcastTo", {x, Op("BroadcastArgs", {ShapeOf(x), target})});
  Sizes sizes = ElementsOf(target);
  if (std::ssize(sizes) < x.rank()) sizes.insert(sizes.begin(), x.rank() - sizes.size(), 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    Size& size = sizes[sizes.size() - x.rank() + axis];
    if (x.dim(axis) == 1) continue;
    const Size own = SizeOf(x, axis);
    if (size.Is(1)) {
      size = own;
    } else if (!size.known()) {
      const Expr given = size.In(call.emitter());
      size = Select(Equal(given, 1), own.In(call.emitter()), given);
    }
  }
  return BroadcastTo(x, sizes);
}

Exprs SplitParts(const Call& call) {
  const Expr x = call.input();
  const int64_t axis = call.Int("axis", 0);
  const int64_t count = call.num_outputs();
  Require(count > 0 && call.Int("num_outputs", count) == count,
          "num_outputs is not the number of outputs");
  if (const Expr sizes = call.IntsOrInput("split", 13, 1);
      sizes && sizes.shape().num_elements() != 0)
    return Split(x, axis, ElementsOf(Ensure(sizes, {count})));
  const Size whole = SizeOf(x, axis);
  if (call.opset() < 18 || (x.dim(axis) != kUnknownDim && x.dim(axis) % count == 0))
    return Split(x, axis, count);
  Sizes sizes(count, (whole + (count - 1)) / count);
  sizes.back() = whole - sizes[0] * (count - 1);
  return Split(x, axis, sizes);
}

Expr DepthToSpace(const Call& call) {
  const Expr x = Ensure(call.input(), Shape::OfRank(4));
  const Size block = call.Int("blocksize");
  const Sizes in = SizesOf(x);
  const Size depth = in[1] / (block * block);
  const Expr blocks = call.Choice("mode", {"DCR", "CRD"}) == "DCR"
                          ? Transpose(SplitAxis(x, 1, {block, block, depth}), {0, 4, 1, 5, 2, 3})
                          : Transpose(SplitAxis(x, 1, {depth, block, block}), {0, 4, 2, 5, 3, 1});
  return MoveAxis(Reshape(blocks, {in[0], in[2] * block, in[3] * block, depth}), 3, 1);
}

Expr SpaceToDepth(const Call& call) {
  const Expr x = Ensure(call.input(), Shape::OfRank(4));
  const Size block = call.Int("blocksize");
  const Sizes in = SizesOf(x);
  const Expr blocks = Reshape(x, {in[0], in[1], in[2] / block, block, in[3] / block, block});
  const bool is_by_block = call.Choice("mode", {"DCR", "CRD"}) == "DCR";
  const Dims order = is_by_block ? Dims{0, 2, 4, 3, 5, 1} : Dims{0, 2, 4, 1, 3, 5};
  return MoveAxis(MergeAxes(Transpose(blocks, order), 3, 6), 3, 1);
}

// Pads one axis with its own elements.
Expr Extend(Expr x, int axis, const Margin& margin, const std::string& mode) {
  const Margin added = {Max(margin.before, 0), Max(margin.after, 0)};
  x = Pad(x, axis, {Min(margin.before, 0), Min(margin.after, 0)});
  if (added.before.Is(0) && added.after.Is(0)) return x;
  const Size size = SizeOf(x, axis);
  const Expr at = Iota(*x.emitter, added.before + size + added.after) - added.before.In(*x.emitter);
  const Expr last = (size - 1).Like(at);
  if (mode == "edge") return Gather(x, Clamp(at, Like(at, 0), last), axis);
  if (mode == "wrap") return Gather(x, Op("FloorMod", {at, size.Like(at)}), axis);
  return Gather(x, last - Op("Abs", {Op("FloorMod", {at, Max(last * 2, Like(at, 1))}) - last}),
                axis);
}

Expr PadByMode(const Call& call) {
  Expr x = call.input();
  const std::string mode = call.Choice("mode", {"constant", "edge", "reflect", "wrap"});
  const Expr pads = call.IntsOrInput("pads", 11, 1);
  Require(static_cast<bool>(pads), "the pads are missing");
  const Expr axes = call.optional(3);
  const Sizes amounts = ElementsOf(axes ? pads : Ensure(pads, {int64_t{2} * x.rank()}));
  const Sizes before = WithSizesAt(Sizes(x.rank()), axes, Part(amounts, 0, amounts.size() / 2));
  const Sizes after = WithSizesAt(Sizes(x.rank()), axes, Part(amounts, amounts.size() / 2));
  Margins margins;
  for (int axis = 0; axis < x.rank(); ++axis) margins.push_back({before[axis], after[axis]});
  if (mode != "constant") {
    for (int axis = 0; axis < x.rank(); ++axis) x = Extend(x, axis, margins[axis], mode);
    return x;
  }
  if (call.Float("value", 0) != 0) return Pad(x, margins, Like(x, call.Float("value")));
  const Expr filler = call.optional(2);
  return Pad(x, margins,
             filler && filler.shape().num_elements() != 0 ? Reshape(filler, {}) : Expr());
}

Expr CenterCropPad(const Call& call) {
  const Expr x = call.input();
  const Dims* axes = call.Find<Dims>("axes");
  const Sizes own = SizesOf(x);
  const Sizes wanted = WithSizesAt(own, axes != nullptr ? call.emitter().Ints(*axes) : Expr(),
                                   ElementsOf(call.input(1)));
  Margins margins;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Size added = wanted[axis] - own[axis];
    margins.push_back({added / 2, added - added / 2});
  }
  return Pad(x, margins);
}

}  // namespace

Translations ArrayOps() {
  return {
      {"CenterCropPad", 18, "axes", CenterCropPad},
      {"Concat", 1, "axis",
       [](const Call& call) { return Concat(call.inputs(), call.Int("axis")); }},
      {"Constant", 1, "value_float value_floats value_int value_ints value_string value_strings",
       ListedConstant},
      {"ConstantOfShape", 9, "value", ConstantOfShape},
      {"DepthToSpace", 1, "blocksize mode", DepthToSpace},
      {"Expand", 8, "", Expand},
      {"EyeLike", 9, "dtype k", EyeLike},
      {"Flatten", 1, "axis", Flatten},
      {"Identity", 1, "", [](const Call& call) { return call.input(); }},
      {"Pad", 2, "mode pads value", PadByMode},
      // Its sums are at least float32.
      {"Range", 11, "stash_type", Range},
      {"Reshape", 5, "allowzero", ReshapeCopyingZeros},
      {"Shape", 1, "end start", ShapePart},
      {"Size", 1, "", Count},
      {"SpaceToDepth", 1, "blocksize mode", SpaceToDepth},
      {"Split", 2, "axis num_outputs split", SplitParts},
      {"Squeeze", 1, "axes", SqueezeAxes},
      {"Tile", 6, "", [](const Call& call) { return Op("Tile", {call.input(0), call.input(1)}); }},
      {"Transpose", 1, "perm", TransposeAxes},
      {"Trilu", 14, "upper", Trilu},
      {"Unsqueeze", 1, "axes", Unsqueeze},
  };
}

}  // namespace planish::onnx
