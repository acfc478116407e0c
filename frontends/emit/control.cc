#include "frontends/emit/control.h"

#include <algorithm>
#include <utility>

#include "frontends/emit/arrays.h"

namespace planish::emit {
namespace {

// What is known of a value that passes into or out of a function.
struct Known {
  static Known Of(Expr x) {
    const Contents* contents = x.emitter->FindContents(x);
    return {x.value->type(), contents != nullptr ? std::optional(*contents) : std::nullopt};
  }
  static Known OfResult(const Body& body, size_t index) {
    return {body.result_types[index], body.result_contents[index]};
  }

  // Forgets what does not hold of `other`, and says whether there was any such thing.
  bool Widen(const Known& other) {
    Require(type.dtype == other.type.dtype && contents.has_value() == other.contents.has_value(),
            "a value is both ", type.ToString(), " and ", other.type.ToString());
    if (!contents || !other.contents) return Widen(type.shape, other.type.shape);
    if (other.contents->is_empty) return false;
    if (!contents->is_empty) return Widen(contents->element.shape, other.contents->element.shape);
    contents = other.contents;
    return true;
  }

  Expr Describe(Expr x) const {
    if (!contents) return Ensure(x, type.shape);
    x.emitter->SetContents(x, *contents);
    return x;
  }

  TensorType type;
  std::optional<Contents> contents;

 private:
  // Inference may lose a rank, but hardly any model changes one.
  static bool Widen(Shape& shape, const Shape& other) {
    if (!shape.has_rank()) return false;
    const Shape common = shape.CommonWith(other.has_rank() ? other : Shape::OfRank(shape.rank()));
    return std::exchange(shape, common) != common;
  }
};

Exprs Parameters(Emitter& emitter, const std::vector<Known>& state) {
  Exprs parameters;
  for (const Known& each : state) parameters.push_back(each.Describe(emitter.Parameter(each.type)));
  return parameters;
}

// Functions of one node take the same arguments. Each that is built first takes the captures of
// those before it, and is given the later ones afterwards.
class Siblings {
 public:
  explicit Siblings(Emitter& emitter) : emitter_(emitter) {}

  const Body& Add(const std::vector<Known>& state, Step build) {
    Body& body = bodies_.emplace_back(emitter_.Build([&] {
      const Exprs parameters = Parameters(emitter_, state);
      for (const Expr& capture : captures_) emitter_.Local(capture);
      return build(parameters);
    }));
    captures_ = body.captures;
    return body;
  }

  const Exprs& captures() const { return captures_; }

  Graph Take(size_t index) {
    Graph& graph = bodies_[index].graph;
    for (size_t i = bodies_[index].captures.size(); i < captures_.size(); ++i)
      graph.AddParameter(absl::StrCat("arg", graph.parameters().size()), {captures_[i].dtype()});
    return std::move(graph);
  }

 private:
  Emitter& emitter_;
  std::deque<Body> bodies_;
  Exprs captures_;
};

Exprs Choose(Expr selector, const std::vector<Branch>& branches) {
  Emitter& emitter = *selector.emitter;
  Siblings bodies(emitter);
  std::vector<Known> results;
  for (const Branch& branch : branches) {
    const Body& body = bodies.Add({}, [&](const Exprs&) { return branch(); });
    const bool is_first = &branch == branches.data();
    Require(is_first || results.size() == body.result_types.size(),
            "its branches differ in their number of results");
    for (size_t i = 0; i < body.result_types.size(); ++i) {
      if (is_first) results.push_back(Known::OfResult(body, i));
      results[i].Widen(Known::OfResult(body, i));
    }
  }
  Attr::List functions;
  for (size_t i = 0; i < branches.size(); ++i)
    functions.emplace_back(emitter.Define(bodies.Take(i), "branch"));
  Attr::List dtypes;
  for (const Known& result : results) dtypes.emplace_back(result.type.dtype);
  Exprs inputs = bodies.captures();
  inputs.insert(inputs.begin(), selector);
  Exprs outputs =
      selector.dtype() == DType::kBool
          ? emitter.Apply(
                "If", inputs,
                {{"then_branch", functions[0]}, {"else_branch", functions[1]}, {"Tout", dtypes}})
          : emitter.Apply("Case", inputs, {{"branches", functions}, {"Tout", dtypes}});
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = results[i].Describe(outputs[i]);
  return outputs;
}

// As a list's ops take a shape.
Expr ShapeOperand(Emitter& emitter, const Shape& shape) {
  return Cast(shape.has_rank() ? emitter.Ints(shape.dims()) : emitter.Int(-1), DType::kInt32);
}

Expr AsList(Expr list, TensorType item) {
  list.emitter->SetContents(list, {.element = std::move(item), .is_list = true});
  return list;
}

const TensorType& ItemType(Expr list) {
  Require(list.contents().is_list && !list.contents().is_optional, "an operand is no sequence");
  return list.contents().element;
}

Shape RowShape(Expr x) {
  Require(x.rank() > 0, "a scalar has no rows");
  return Shape(DimSpan(x.shape().dims()).subspan(1));
}

}  // namespace

Exprs Case(Expr index, const std::vector<Branch>& branches) {
  Require(!branches.empty(), "it has no branches");
  const Size chosen = index;
  if (const std::optional<int64_t> known = chosen.known())
    return branches[std::min<uint64_t>(*known, branches.size() - 1)]();
  return Choose(chosen.In(*index.emitter, DType::kInt32), branches);
}

Exprs If(Expr condition, const Branch& then, const Branch& otherwise) {
  condition = Cast(Reshape(condition, {}), DType::kBool);
  if (const Tensor* known = condition.constant())
    return *known->data<bool>() ? then() : otherwise();
  return Choose(condition, {then, otherwise});
}

Exprs While(const Exprs& state, absl::FunctionRef<Expr(const Exprs&)> goes_on, Step step) {
  Require(!state.empty() && std::ranges::all_of(state, &Expr::operator bool),
          "its state is missing");
  Emitter& emitter = *state[0].emitter;
  std::vector<Known> known(state.size());
  std::ranges::transform(state, known.begin(), Known::Of);
  std::optional<Siblings> bodies;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const Body& body = bodies.emplace(emitter).Add(known, step);
    Require(body.result_types.size() == state.size(), "its body has ", body.result_types.size(),
            " results for ", state.size(), " variables");
    for (size_t i = 0; i < state.size(); ++i)
      has_changed |= known[i].Widen(Known::OfResult(body, i));
  }
  bodies->Add(known,
              [&](const Exprs& variables) { return Exprs{Reshape(goes_on(variables), {})}; });
  Graph body = bodies->Take(0);
  for (const Node* capture : body.parameters().subspan(state.size()))
    body.AddResult(absl::StrCat("result", body.results().size()), capture->output());
  Exprs inputs = state;
  inputs.insert(inputs.end(), bodies->captures().begin(), bodies->captures().end());
  Exprs outputs = emitter.Apply("While", inputs,
                                {{"body", emitter.Define(std::move(body), "body")},
                                 {"cond", emitter.Define(bodies->Take(1), "condition")}});
  outputs.resize(state.size());
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = known[i].Describe(outputs[i]);
  return outputs;
}

Exprs For(const Size& count, const Exprs& state,
          absl::FunctionRef<Exprs(Expr trip, const Exprs&)> step, Emitter& emitter) {
  const Expr limit = count.In(emitter, DType::kInt32);
  Exprs counted = state;
  counted.insert(counted.begin(), Like(limit, 0));
  counted = While(
      counted, [&](const Exprs& variables) { return variables[0] < limit; },
      [&](const Exprs& variables) {
        Exprs next = step(variables[0], {variables.begin() + 1, variables.end()});
        next.insert(next.begin(), variables[0] + 1);
        return next;
      });
  return {counted.begin() + 1, counted.end()};
}

// It has the form of a Keras layer's loop, which the passes unroll and batch.
Exprs Scan(const Exprs& state, const Exprs& sequences, Step step) {
  Require(!sequences.empty(), "there is nothing to scan");
  Emitter& emitter = *sequences[0].emitter;
  const Size count = SizeOf(sequences[0], 0);
  Exprs sources;
  for (const Expr& sequence : sequences) {
    sources.push_back(
        AsList(Op("TensorListFromTensor", {sequence, ShapeOperand(emitter, RowShape(sequence))}),
               {sequence.dtype(), RowShape(sequence)}));
  }
  const auto take_step = [&](Expr trip, Exprs arguments) {
    arguments.resize(state.size());
    for (const Expr& source : sources) arguments.push_back(ItemOf(source, trip));
    Exprs results = step(arguments);
    Require(results.size() >= state.size(), "its body has too few results");
    return results;
  };
  const std::vector<TensorType> types =
      TypesOf(emitter, [&] { return take_step(emitter.Int(0), state); });
  Exprs variables = state;
  for (size_t i = state.size(); i < types.size(); ++i) {
    const Expr list =
        Op("TensorListReserve",
           {ShapeOperand(emitter, Shape::Unranked()), count.In(emitter, DType::kInt32)},
           {{"element_dtype", types[i].dtype}});
    variables.push_back(AsList(list, types[i]));
  }
  variables = For(
      count, variables,
      [&](Expr trip, const Exprs& before) {
        Exprs next = take_step(trip, before);
        for (size_t i = state.size(); i < next.size(); ++i)
          next[i] =
              AsList(Op("TensorListSetItem", {before[i], trip, next[i]}), next[i].value->type());
        return next;
      },
      emitter);
  for (size_t i = state.size(); i < variables.size(); ++i)
    variables[i] = Stacked(variables[i], count);
  return variables;
}

std::vector<TensorType> TypesOf(Emitter& emitter, absl::FunctionRef<Exprs()> build) {
  return emitter.Build(build).result_types;
}

Expr EmptyList(Emitter& emitter, DType dtype) {
  const Expr unknown = ShapeOperand(emitter, Shape::Unranked());
  const Expr list = Op("EmptyTensorList", {unknown, unknown}, {{"element_dtype", dtype}});
  emitter.SetContents(list, {.element = {dtype}, .is_list = true, .is_empty = true});
  return list;
}

Expr Appended(Expr list, Expr item) {
  const TensorType& type = ItemType(list);
  Require(item.dtype() == type.dtype, "a sequence of ", DTypeName(type.dtype), " can't take ",
          DTypeName(item.dtype()));
  Shape shape = list.contents().is_empty ? item.shape() : type.shape.CommonWith(item.shape());
  return AsList(Op("TensorListPushBack", {list, item}), {item.dtype(), std::move(shape)});
}

Size LengthOf(Expr list) { return Op("TensorListLength", {list}); }

Expr ItemOf(Expr list, Expr index) {
  Emitter& emitter = *list.emitter;
  const TensorType type = ItemType(list);
  return Ensure(
      Op("TensorListGetItem", {list, Cast(index, DType::kInt32), ShapeOperand(emitter, type.shape)},
         {{"element_dtype", type.dtype}}),
      type.shape);
}

Expr Stacked(Expr list, const Size& count) {
  Emitter& emitter = *list.emitter;
  const Shape item_shape = ItemType(list).shape;
  Expr shape = ShapeOperand(emitter, item_shape);
  if (item_shape.has_rank() && !item_shape.is_static())
    shape = Select(Equal(count.In(emitter), 0), Max(shape, Like(shape, 0)), shape);
  const Expr rows = Op("TensorListStack", {list, shape}, {{"element_dtype", ItemType(list).dtype}});
  if (!item_shape.has_rank()) return rows;
  return Ensure(rows,
                Shape(Concatenated({count.known().value_or(kUnknownDim)}, item_shape.dims())));
}

}  // namespace planish::emit
