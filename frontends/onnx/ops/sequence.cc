// Sequences, which are lists, and optionals.

#include "frontends/onnx/ops/shared.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

// A list for each result of `make`, with an item from each of `count` calls.
Exprs Collect(Emitter& emitter, const Size& count, absl::FunctionRef<Exprs(Expr position)> make) {
  Exprs lists;
  for (const TensorType& type :
       TypesOf(emitter, [&] { return make(emitter.Parameter({DType::kInt64, {}})); }))
    lists.push_back(EmptyList(emitter, type.dtype));
  const auto add = [&](Expr trip, const Exprs& so_far) {
    Exprs next = make(Cast(trip, DType::kInt64));
    for (size_t i = 0; i < next.size(); ++i) next[i] = Appended(so_far[i], next[i]);
    return next;
  };
  return For(count, lists, add, emitter);
}

Expr PositionIn(Expr list, Expr given) {
  return Wrapped(Cast(Reshape(given, {}), DType::kInt64), LengthOf(list));
}

// Fails the run unless the position is from 0 to `last`.
Expr Checked(Expr position, const Size& last) {
  return Gather(Iota(*position.emitter, last + 1), position, 0);
}

Expr SequenceConstruct(const Call& call) {
  Expr list = EmptyList(call.emitter(), call.input().dtype());
  for (const Expr& item : call.inputs()) list = Appended(list, item);
  return list;
}

Results SequenceInsert(const Call& call) {
  const Expr list = call.input(0);
  const Expr longer = Appended(list, call.input(1));
  if (!call.optional(2)) return longer;
  const Expr end = LengthOf(list).In(call.emitter());
  const Expr position = Checked(PositionIn(list, call.input(2)), end);
  return Collect(call.emitter(), end + 1, [&](Expr at) -> Exprs {
    return {ItemOf(longer, Select(at < position, at, Select(position < at, at - 1, end)))};
  });
}

Results SequenceErase(const Call& call) {
  const Expr list = call.input();
  const Size last = LengthOf(list) - 1;
  const Expr position =
      Checked(call.optional(1) ? PositionIn(list, call.input(1)) : last.In(call.emitter()), last);
  return Collect(call.emitter(), last, [&](Expr at) -> Exprs {
    return {ItemOf(list, Select(at < position, at, at + 1))};
  });
}

Results SequenceMap(const Call& call) {
  return Collect(call.emitter(), LengthOf(call.input()), [&](Expr at) {
    Exprs arguments = call.inputs();
    for (Expr& argument : arguments)
      argument = IsHandle(argument.dtype()) ? ItemOf(argument, at) : argument;
    return call.Inline("body", arguments);
  });
}

Results SplitToSequence(const Call& call) {
  Emitter& emitter = call.emitter();
  const Expr x = call.input();
  const int64_t axis = call.Int("axis", 0);
  const Expr split = call.optional(1) ? Cast(call.input(1), DType::kInt64) : emitter.Int(1);
  const bool is_even = split.rank() == 0;
  const Size count = is_even ? (SizeOf(x, axis) + split - 1) / split : SizeOf(split, 0);
  const Expr ends = is_even ? Expr() : Op("Cumsum", {split, emitter.Int(0)});
  return Collect(emitter, count, [&](Expr at) -> Exprs {
    if (!call.optional(1) && !call.Flag("keepdims", true)) return {Gather(x, at, axis)};
    const Size stop = is_even ? (at + 1) * split : Gather(ends, at, 0);
    return {Slice(x, axis, {stop - (is_even ? split : Gather(split, at, 0)), stop})};
  });
}

Expr ConcatFromSequence(const Call& call) {
  const Expr list = call.input();
  const int64_t axis = call.Int("axis");
  if (call.Flag("new_axis")) return MoveAxis(Stacked(list, LengthOf(list)), 0, axis);
  const Expr moved = Collect(call.emitter(), LengthOf(list), [&](Expr at) -> Exprs {
    return {MoveAxis(ItemOf(list, at), axis, 0)};
  })[0];
  const TensorType item = moved.contents().element;
  Dims dims = item.shape.dims();
  dims[0] = kUnknownDim;
  return MoveAxis(
      Ensure(Op("TensorListConcat", {moved}, {{"element_dtype", item.dtype}}), Shape(dims)), 0,
      axis);
}

Expr Optional(const Call& call) {
  Contents contents;
  Expr optional;
  if (const Expr x = call.optional(0)) {
    contents = IsHandle(x.dtype()) ? x.contents() : Contents{x.value->type()};
    optional = Op("OptionalFromValue", {x});
  } else {
    const auto type = call.Get<Type>("type");
    contents = {
        .element = {RequireDType(type.element)}, .is_list = type.is_sequence, .is_empty = true};
    optional = call.emitter().Apply("OptionalNone", {})[0];
  }
  contents.is_optional = true;
  call.emitter().SetContents(optional, contents);
  return optional;
}

// An optional input of the model is a plain tensor, which must be fed.
bool IsOptional(Expr x) { return x && IsHandle(x.dtype()) && x.contents().is_optional; }

Expr OptionalHasElement(const Call& call) {
  const Expr x = call.optional(0);
  return IsOptional(x) ? Op("OptionalHasValue", {x})
                       : call.emitter().Scalar(DType::kBool, x ? 1 : 0);
}

Expr OptionalGetElement(const Call& call) {
  if (!IsOptional(call.input())) return call.input();
  Contents contents = call.input().contents();
  const Expr x =
      Op("OptionalGetValue", {call.input()},
         {{"output_types", Attr::List{contents.is_list ? DType::kVariant : contents.element.dtype}},
          {"output_shapes", Attr::List{Shape::Unranked()}}});
  if (!contents.is_list) return Ensure(x, contents.element.shape);
  contents.is_optional = false;
  call.emitter().SetContents(x, contents);
  return x;
}

}  // namespace

Translations SequenceOps() {
  return {
      {"ConcatFromSequence", 11, "axis new_axis", ConcatFromSequence},
      {"Optional", 15, "type", Optional},
      {"OptionalGetElement", 15, "", OptionalGetElement},
      {"OptionalHasElement", 15, "", OptionalHasElement},
      {"SequenceAt", 11, "",
       [](const Call& call) {
         return ItemOf(call.input(), PositionIn(call.input(), call.input(1)));
       }},
      {"SequenceConstruct", 11, "", SequenceConstruct},
      {"SequenceEmpty", 11, "dtype",
       [](const Call& call) {
         return EmptyList(call.emitter(), call.Type("dtype", DType::kFloat32));
       }},
      {"SequenceErase", 11, "", SequenceErase},
      {"SequenceInsert", 11, "", SequenceInsert},
      {"SequenceLength", 11, "",
       [](const Call& call) { return LengthOf(call.input()).In(call.emitter()); }},
      {"SequenceMap", 17, "body", SequenceMap},
      {"SplitToSequence", 11, "axis keepdims", SplitToSequence},
  };
}

}  // namespace planish::onnx
