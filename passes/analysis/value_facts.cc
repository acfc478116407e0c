#include "passes/analysis/value_facts.h"

#include <algorithm>

#include "core/limits.h"

namespace planish {
namespace {

std::optional<Shape> Either(const std::optional<Shape>& a, const std::optional<Shape>& b) {
  if (a && b) return a->CommonWith(*b);
  return a ? a : b;
}

int64_t SpelledLength(const ValueFacts& spelled) {
  const bool is_known = spelled.value.has_value() && spelled.value.size() == 1;
  return is_known ? std::max(spelled.value.IntAt(0), kUnknownDim) : kUnknownDim;
}

int64_t RowCount(const ValueFacts& tensor) {
  return tensor.type.shape.rank() > 0 ? tensor.type.shape[0] : kUnknownDim;
}

Shape RowOf(const ValueFacts& tensor) {
  const Shape& shape = tensor.type.shape;
  return shape.rank() > 0 ? Shape(DimSpan(shape.dims()).subspan(1)) : Shape::Unranked();
}

Shape Stacked(int64_t count, const Shape& item) {
  if (!item.has_rank() || item.rank() == kMaxRank) return Shape::Unranked();
  Dims dims = item.dims();
  dims.insert(dims.begin(), count);
  return Shape(dims);
}

ItemFacts AfterWrite(ItemFacts items, const Shape& item, bool keeps_length) {
  // An item that does not fit fails the write.
  items.stored =
      Either(items.stored, item.MergedWith(items.declared.value_or(item)).value_or(item));
  if (!keeps_length) items.length = kUnknownDim;
  return items;
}

// An item that is not set reads as zeros: of the element shape if the container and the op together
// fix that, or else like the other items.
Shape ShapeOfRead(const ItemFacts& items, const std::optional<Shape>& asked) {
  const std::optional<Shape> element =
      items.declared && asked ? items.declared->MergedWith(*asked) : std::nullopt;
  if (!element) return Shape::Unranked();
  return element->is_static() ? *Either(element, items.stored) : items.stored.value_or(*element);
}

void SetLength(const ItemFacts& items, ValueFacts& output) {
  if (items.length != kUnknownDim)
    output.value = Tensor::Scalar(static_cast<int32_t>(items.length));
}

void InferList(const Node& node, const FactList& in, FactList& out) {
  if (node.Is("EmptyTensorList")) {
    out[0].items = {.declared = SpelledShape(in[0].value), .length = 0};
  } else if (node.Is("TensorListReserve")) {
    out[0].items = {.declared = SpelledShape(in[0].value), .length = SpelledLength(in[1])};
  } else if (node.Is("TensorListFromTensor")) {
    out[0].items = {SpelledShape(in[1].value), RowOf(in[0]), RowCount(in[0])};
  } else if (node.Is("TensorListScatter") || node.Is("TensorListScatterV2")) {
    out[0].items = {SpelledShape(in[2].value), RowOf(in[0]),
                    in.size() > 3 ? SpelledLength(in[3]) : kUnknownDim};
  }
  if (!in[0].items || in[0].type.dtype != DType::kVariant) return;
  const ItemFacts& list = *in[0].items;
  if (node.Is("TensorListSetItem")) {
    out[0].items =
        AfterWrite(list, in[2].type.shape, !node.attrs().Bool("resize_if_index_out_of_bounds"));
  } else if (node.Is("TensorListPushBack")) {
    out[0].items = AfterWrite(list, in[1].type.shape, false);
  } else if (node.Is("TensorListScatterIntoExistingList")) {
    out[0].items = AfterWrite(list, RowOf(in[1]), false);
  } else if (node.Is("TensorListPopBack")) {
    out[0].items = {list.declared, list.stored};
    out[1].type.shape = ShapeOfRead(list, SpelledShape(in[1].value));
  } else if (node.Is("TensorListGetItem")) {
    out[0].type.shape = ShapeOfRead(list, SpelledShape(in[2].value));
  } else if (node.Is("TensorListStack")) {
    const int64_t length = std::max(list.length, node.attrs().Int("num_elements"));
    out[0].type.shape = Stacked(length, ShapeOfRead(list, SpelledShape(in[1].value)));
  } else if (node.Is("TensorListGather")) {
    out[0].type.shape = Stacked(RowCount(in[1]), ShapeOfRead(list, SpelledShape(in[2].value)));
  } else if (node.Is("TensorListLength")) {
    SetLength(list, out[0]);
  }
}

void InferArray(const Node& node, const FactList& in, FactList& out) {
  if (node.Is("TensorArrayV3")) {
    out[0].items = out[1].items = {.declared = node.attrs().Get<Shape>("element_shape"),
                                   .length = SpelledLength(in[0]),
                                   .grows_on_write = node.attrs().Bool("dynamic_size"),
                                   .array = &node};
    return;
  }
  const std::optional<ItemFacts>& flow = in.back().items;
  if (!flow || !in[0].items || flow->array == nullptr || flow->array != in[0].items->array) return;
  if (node.Is("TensorArrayWriteV3")) {
    out[0].items = AfterWrite(*flow, in[2].type.shape, !flow->grows_on_write);
  } else if (node.Is("TensorArrayScatterV3")) {
    out[0].items = AfterWrite(*flow, RowOf(in[2]), !flow->grows_on_write);
  } else if (node.Is("TensorArrayReadV3")) {
    out[0].type.shape = ShapeOfRead(*flow, Shape::Unranked());
  } else if (node.Is("TensorArrayGatherV3")) {
    const Shape item = ShapeOfRead(*flow, node.attrs().Get<Shape>("element_shape"));
    out[0].type.shape = Stacked(RowCount(in[1]), item);
  } else if (node.Is("TensorArraySizeV3") && !flow->grows_on_write) {
    SetLength(*flow, out[0]);
  }
}

}  // namespace

ValueFacts ValueFacts::CommonWith(const ValueFacts& other) const {
  ValueFacts common{{type.dtype, type.shape.CommonWith(other.type.shape)}};
  if (value == other.value) common.value = value;
  if (items && other.items && items->array == other.items->array) {
    common.items = items;
    common.items->stored = Either(items->stored, other.items->stored);
    if (items->declared != other.items->declared) common.items->declared.reset();
    if (items->length != other.items->length) common.items->length = kUnknownDim;
  }
  return common;
}

std::optional<Shape> SpelledShape(const Tensor& tensor) {
  if (!IsInteger(tensor.dtype()) || tensor.size() > kMaxRank) return std::nullopt;
  if (tensor.shape().is_scalar()) return Shape::Unranked();
  const Dims dims = tensor.ToInts();
  if (std::ranges::any_of(dims, [](int64_t dim) { return dim < kUnknownDim; })) return std::nullopt;
  return Shape(dims);
}

void InferItemFacts(const Node& node, const FactList& inputs, FactList& outputs) {
  if (!node.Has(kContainer)) return;
  InferList(node, inputs, outputs);
  InferArray(node, inputs, outputs);
}

}  // namespace planish
