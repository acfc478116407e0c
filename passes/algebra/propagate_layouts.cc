#include "passes/algebra/propagate_layouts.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "passes/rewrite/matching.h"

namespace planish {
namespace {

// A list with `each` entries for each axis, with those of the second axis last.
Dims WithChannelsLast(Dims list, int each = 1) {
  std::ranges::rotate(list.begin() + each, list.begin() + int64_t{2} * each, list.end());
  return list;
}

// The permutation that moves the second axis to the end, and its inverse.
Dims ToChannelsLast(int rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  return WithChannelsLast(std::move(order));
}

Dims ToChannelsSecond(int rank) {
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

bool SlidesWindow(const OpDef& op) {
  return std::ranges::any_of(op.signature.attrs,
                             [](const AttrSpec& attr) { return attr.name == "strides"; });
}

// With three axes, one permutation goes both ways. This marks those that we have moved down.
constexpr char kRestoresLayout[] = "_restores_layout";

bool FollowsWindow(const Node* node) {
  for (const char* op : {"BiasAdd", "Squeeze", "StridedSlice", "Pad", "EnsureShape"}) {
    if (node->Is(op) && !node->Has(kOpaque)) node = node->input(0)->node();
  }
  return SlidesWindow(node->op());
}

bool PutsChannelsSecond(const Value* value) {
  const Node& node = *value->node();
  const int rank = value->shape().rank();
  return rank >= 3 && PermutationOf(node) == ToChannelsSecond(rank) &&
         (rank > 3 || node.attrs().HasFlag(kRestoresLayout) ||
          FollowsWindow(node.input(0)->node()));
}

// Builds one node anew, for operands whose channels are last.
class Relayout {
 public:
  Relayout(Node& root, Rewrite& rewrite, int rank) : root_(root), rewrite_(rewrite), rank_(rank) {}

  Value* Operand(Value* value) {
    const int rank = value->shape().rank();
    if (rank == 0) return value;
    if (rank == rank_ && PutsChannelsSecond(value)) return rewrite_.LookThrough(value)->input(0);
    for (int added = rank; added < rank_; ++added)
      value = rewrite_.Add("ExpandDims", {value, Scalar(0)});
    return rewrite_.Add("Transpose", {value, AddIndices(rewrite_, ToChannelsLast(rank_))});
  }

  // Null unless the axes are constant.
  Value* Axes(const Value* axes) {
    std::optional<Dims> moved = ConstantAxes(axes, rank_);
    if (!moved) return nullptr;
    for (int64_t& axis : *moved) axis = ToChannelsSecond(rank_)[axis];
    return rewrite_.Constant(IndexTensor(axes->dtype(), *moved).Reshaped(axes->shape()));
  }

  // Of a list with as many entries for each axis.
  Value* PerAxis(Value* list) {
    return rewrite_.Add("GatherV2", {list, AddIndices(rewrite_, ToChannelsLast(rank_)), Scalar(0)});
  }

  // Leaves the root if an input is null.
  ValueList Build(const ValueList& inputs, const AttrMap& attrs, bool keeps_rank = true) {
    if (std::ranges::count(inputs, nullptr) > 0) return {};
    ValueList outputs = rewrite_.Add(root_.op().name(), inputs, attrs)->node()->outputs();
    for (Value*& output : outputs) {
      if (keeps_rank && root_.output(output->index())->shape().rank() == rank_)
        output = rewrite_.Add("Transpose", {output, AddIndices(rewrite_, ToChannelsSecond(rank_))},
                              rank_ == 3 ? AttrMap{{kRestoresLayout, true}} : AttrMap());
    }
    return outputs;
  }

 private:
  Value* Scalar(int32_t value) { return rewrite_.Constant(Tensor::Scalar(value)); }

  Node& root_;
  Rewrite& rewrite_;
  int rank_;
};

ValueList InputsOf(const Node& node) { return {node.inputs().begin(), node.inputs().end()}; }

ValueList ChangeDataFormat(Node& root, Rewrite& rewrite) {
  const std::string& format = root.attrs().String("data_format");
  if ((format != "NCHW" && format != "NCDHW") || !HasValidOperands(root)) return {};
  const int image = root.Is("Conv2DBackpropInput") ? 2 : 0;
  const int rank = root.input(image)->shape().rank();
  if (rank < 3 || root.output()->shape().rank() != rank ||
      (image > 0 && root.input(0)->shape() != Shape{rank}))
    return {};
  AttrMap attrs = root.attrs();
  attrs.Set("data_format", format == "NCHW" ? "NHWC" : "NDHWC");
  for (const char* name : {"strides", "dilations", "ksize", "explicit_paddings"}) {
    if (attrs.Find(name) == nullptr || attrs.Ints(name).empty()) continue;
    const Dims list = attrs.Ints(name);
    if (list.size() % rank != 0) return {};
    attrs.Set(name, Attr::ListOf(WithChannelsLast(list, static_cast<int>(list.size()) / rank)));
  }
  Relayout relayout(root, rewrite, rank);
  ValueList inputs = InputsOf(root);
  inputs[image] = relayout.Operand(inputs[image]);
  if (image > 0) inputs[0] = relayout.PerAxis(inputs[0]);
  return relayout.Build(inputs, attrs);
}

// Whether a transpose can move from one of these operands to below the root.
bool MaySink(const Node& root, absl::Span<Value* const> operands) {
  const int rank = root.output()->shape().rank();
  return std::ranges::any_of(
             operands,
             [&](const Value* x) { return x->shape().rank() == rank && PutsChannelsSecond(x); }) &&
         HasValidOperands(root);
}

ValueList SinkThroughElementwise(Node& root, Rewrite& rewrite) {
  if (!root.Has(kElementwise) || !MaySink(root, root.inputs())) return {};
  Relayout relayout(root, rewrite, root.output()->shape().rank());
  ValueList inputs = InputsOf(root);
  for (Value*& input : inputs) input = relayout.Operand(input);
  return relayout.Build(inputs, root.attrs());
}

// For an op with some operands side by side, and one that names axes.
ValueList SinkAlongAxes(Node& root, Rewrite& rewrite, int first, int count, int axes) {
  if (!MaySink(root, root.inputs().subspan(first, count))) return {};
  Relayout relayout(root, rewrite, root.output()->shape().rank());
  ValueList inputs = InputsOf(root);
  inputs[axes] = relayout.Axes(inputs[axes]);
  for (int i = first; i < first + count; ++i) inputs[i] = relayout.Operand(inputs[i]);
  return relayout.Build(inputs, root.attrs());
}

ValueList SinkThroughReduction(Node& root, Rewrite& rewrite) {
  if (root.attrs().Bool("keep_dims")) return SinkAlongAxes(root, rewrite, 0, 1, 1);
  if (!PutsChannelsSecond(root.input(0)) || !HasValidOperands(root)) return {};
  const int rank = root.input(0)->shape().rank();
  const std::optional<Dims> axes = ConstantAxes(root.input(1), rank);
  if (!axes) return {};
  // What remains is in order if it lacks the channels, or all that follows them.
  const auto is_reduced = [&](int64_t axis) { return std::ranges::count(*axes, axis) > 0; };
  const Dims order = ToChannelsLast(rank);
  if (!is_reduced(1) && !std::all_of(order.begin() + 1, order.end() - 1, is_reduced)) return {};
  Relayout relayout(root, rewrite, rank);
  return relayout.Build({relayout.Operand(root.input(0)), relayout.Axes(root.input(1))},
                        root.attrs(), /*keeps_rank=*/false);
}

ValueList SinkThroughGather(Node& root, Rewrite& rewrite) {
  return root.num_inputs() == 3 && root.attrs().Int("batch_dims") == 0
             ? SinkAlongAxes(root, rewrite, 0, 1, 2)
             : ValueList();
}

// For an op whose other inputs are scalars, or have an entry for each axis.
ValueList SinkByAxis(Node& root, Rewrite& rewrite) {
  if (!MaySink(root, {root.input(0)})) return {};
  const int rank = root.output()->shape().rank();
  AttrMap attrs = root.attrs();
  const bool is_strided = root.Is("StridedSlice");
  if (is_strided && (rank > 31 || (attrs.Int("ellipsis_mask") | attrs.Int("new_axis_mask") |
                                   attrs.Int("shrink_axis_mask")) != 0))
    return {};
  const int64_t listed = root.input(1)->shape().is_scalar() ? 0 : root.input(1)->shape()[0];
  if (listed <= 0 || listed > rank || (listed < rank && !is_strided)) return {};
  Relayout relayout(root, rewrite, rank);
  ValueList inputs = InputsOf(root);
  inputs[0] = relayout.Operand(inputs[0]);
  for (Value*& list : absl::MakeSpan(inputs).subspan(1)) {
    if (list->shape().is_scalar()) continue;
    if (listed < rank) {
      // The masks hide these starts and stops, and a step of 1 is right.
      Value* rest = rewrite.Constant(IndexTensor(list->dtype(), Dims(rank - listed, 1)));
      list = rewrite.Add("ConcatV2", {list, rest, rewrite.Constant(Tensor::Scalar(0))});
    }
    list = relayout.PerAxis(list);
  }
  for (const char* name : {"begin_mask", "end_mask"}) {
    if (!is_strided) break;
    const int64_t mask = attrs.Int(name) | (int64_t{-1} << listed);
    int64_t moved = 0;
    for (int axis = 0; axis < rank; ++axis)
      moved |= (mask >> ToChannelsLast(rank)[axis] & 1) << axis;
    attrs.Set(name, moved);
  }
  return relayout.Build(inputs, attrs);
}

// So that measuring a tensor does not keep its transpose.
ValueList MeasureBeforeTranspose(Node& root, Rewrite& rewrite) {
  if (!PutsChannelsSecond(root.input(0))) return {};
  const Node& transpose = *rewrite.LookThrough(root.input(0));
  return {rewrite.Add("GatherV2", {rewrite.AddLike(root, {transpose.input(0)}), transpose.input(1),
                                   rewrite.Constant(Tensor::Scalar(0))})};
}

}  // namespace

absl::StatusOr<bool> PropagateLayouts(Module& module, PassContext& context) {
  if (!module.HasOp(SlidesWindow)) return false;
  constexpr absl::string_view kSunk = "transposes moved down";
  const auto along = [](int first, int count, int axes) {
    return [=](Node& root, Rewrite& rewrite) {
      return SinkAlongAxes(root, rewrite, first, count, axes);
    };
  };
  const auto concat = [](Node& root, Rewrite& rewrite) {
    return SinkAlongAxes(root, rewrite, 0, root.num_inputs() - 1, root.num_inputs() - 1);
  };
  const Rule rules[] = {
      {"data formats changed",
       {"AvgPool", "AvgPool3D", "BiasAdd", "Conv2D", "Conv2DBackpropInput", "Conv3D",
        "DepthwiseConv2dNative", "FusedBatchNorm", "MaxPool", "MaxPool3D"},
       ChangeDataFormat},
      {kSunk, kElementwise, SinkThroughElementwise},
      {kSunk, kReduction, SinkThroughReduction},
      {kSunk, {"ConcatV2"}, concat},
      {kSunk, {"Split"}, along(1, 1, 0)},
      {kSunk, {"SplitV"}, along(0, 1, 2)},
      {kSunk, {"ReverseV2"}, along(0, 1, 1)},
      {kSunk, {"GatherV2"}, SinkThroughGather},
      {kSunk, {"MirrorPad", "Pad", "PadV2", "Slice", "StridedSlice", "Tile"}, SinkByAxis},
      {"shapes read before a transpose", {"Shape"}, MeasureBeforeTranspose},
  };
  return ApplyRules(module, context, rules);
}

}  // namespace planish
