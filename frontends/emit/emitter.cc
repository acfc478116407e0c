#include "frontends/emit/emitter.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "core/cancellation.h"
#include "core/limits.h"
#include "graph/builder.h"
#include "graph/inference.h"
#include "passes/rewrite/matching.h"

namespace planish::emit {
namespace {

// Sizes and the like. Anything larger is left to fold-constants, which has the user's options.
constexpr int64_t kMaxSmallElements = 256;
// What folding may allocate beyond the model's weights, and how often it may move each of those.
constexpr int64_t kBaseFoldableBytes = int64_t{64} << 20;
constexpr int kMovesOfWeights = 2;

bool IsSmall(const Value* value) {
  return value->type().is_static() && value->shape().num_elements() <= kMaxSmallElements;
}

std::string AsNodeName(absl::string_view wanted) {
  constexpr size_t kMaxLength = 200;
  std::string name(
      wanted.substr(std::min(wanted.find_first_not_of('/'), wanted.size()), kMaxLength));
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '.' && c != '/' && c != '-'; },
      '_');
  return !name.empty() && absl::ascii_isalnum(name[0]) ? name : "n" + name;
}

}  // namespace

int Expr::rank() const {
  if (!shape().has_rank()) Refuse("an operand of unknown rank");
  return shape().rank();
}

int Expr::Axis(int64_t axis, int added) const {
  const int count = rank() + added;
  Require(axis >= -count && axis < count, "there is no axis ", axis, " in ", shape().ToString());
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

int64_t Expr::known_dim(int64_t axis) const {
  if (dim(axis) == kUnknownDim) Refuse("an operand whose size on axis ", axis, " is unknown");
  return dim(axis);
}

std::optional<Dims> Expr::ints() const {
  if (constant() == nullptr || !IsInteger(dtype())) return std::nullopt;
  return constant()->ToInts();
}

const Contents& Expr::contents() const {
  const Contents* contents = emitter->FindContents(*this);
  Require(contents != nullptr, "an operand is ", value->type().ToString(), ", not a container");
  return *contents;
}

Emitter::Emitter(Module& module, Graph& graph)
    : module_(module), foldable_bytes_(kBaseFoldableBytes) {
  Open(graph);
}

Emitter::Frame& Emitter::Open(Graph& graph) {
  return frames_.emplace_back(Frame{graph, SymbolicShapes(module_, graph, evaluator_)});
}

Exprs Emitter::Apply(absl::string_view op, const Exprs& inputs, AttrMap attrs) {
  const OpDef* definition = module_.ops->Find(op);
  if (definition == nullptr) Refuse("the op ", op, ", which this build lacks");
  ValueList values;
  for (const Expr& input : inputs) values.push_back(Local(input).value);
  const std::string name = absl::StrCat(source_, "/", op);
  Node& node = *Insert(
      Check(WithContext(MakeNodeSpec(*definition, name, std::move(attrs), DTypesOf(values)), op)),
      values);
  const TypeVector types = Check(InferTypes(node, OperandsOf(node)));
  for (int i = 0; i < node.num_outputs(); ++i) node.output(i)->set_type(types[i]);
  if (node.num_outputs() == 0) frames_.back().graph.AddControlResult(&node);
  if (std::optional<Exprs> folded = Fold(node)) return *std::move(folded);
  Exprs outputs;
  for (Value* output : node.outputs()) outputs.push_back(Refine(output));
  return outputs;
}

Node* Emitter::Insert(NodeSpec spec, const ValueList& inputs) {
  Poll();
  Check(limits::nodes.Check(++nodes_, "the number of nodes"));
  spec.name = names_.Claim(AsNodeName(spec.name));
  spec.origins = {Origin(source_)};
  return frames_.back().graph.Insert(std::move(spec), inputs);
}

std::optional<Exprs> Emitter::Fold(const Node& node) {
  if (node.num_inputs() == 0 || node.Has(kStateful | kControlFlow | kCall | kContainer))
    return std::nullopt;
  std::vector<const Tensor*> operands;
  for (const Value* input : node.inputs()) {
    if (operands.emplace_back(input->constant()) == nullptr) return std::nullopt;
  }
  const bool only_moves = node.Has(kView) || node.Is("Transpose");
  int64_t bytes = 0;
  for (const Value* output : node.outputs()) {
    if (!output->type().is_static() || IsHandle(output->dtype())) return std::nullopt;
    if (!only_moves && (!IsSmall(output) || !std::ranges::all_of(node.inputs(), IsSmall)))
      return std::nullopt;
    // Strings may grow without bound.
    if (!only_moves && output->dtype() == DType::kString) return std::nullopt;
    if (!node.Has(kView)) bytes += output->type().byte_size();
  }
  if (bytes > foldable_bytes_ || (node.Has(kSuperlinear) && !only_moves)) return std::nullopt;
  // An error waits for a run that needs the node.
  absl::StatusOr<std::vector<Tensor>> results = evaluator_.Evaluate(module_, node, operands);
  if (!results.ok()) return std::nullopt;
  foldable_bytes_ -= bytes;
  Exprs outputs;
  for (Tensor& result : *results) outputs.push_back(Constant(std::move(result)));
  return outputs;
}

Expr Emitter::Refine(Value* value) {
  SymbolicShapes& shapes = frames_.back().shapes;
  const std::optional<SymbolicDims>& dims = shapes.DimsOf(value);
  if (!dims || value->constant() != nullptr) return Wrap(value);
  value->set_type({value->dtype(), KnownShape(*dims)});
  const std::optional<SymbolicDims> sizes = shapes.SizesIn(value);
  if (!sizes || !std::ranges::all_of(*sizes, &SymbolicSize::is_constant)) return Wrap(value);
  return Constant(IndexTensor(value->dtype(), KnownShape(*sizes).dims()).Reshaped(value->shape()));
}

Expr Emitter::Constant(Tensor value) {
  return Apply("Const", {}, {{"value", std::move(value)}})[0];
}

Expr Emitter::Weights(Tensor value) {
  foldable_bytes_ += kMovesOfWeights * value.byte_size();
  return Constant(std::move(value));
}

Expr Emitter::Scalar(DType dtype, double value) {
  if (dtype == DType::kFloat32) return Constant(Tensor::Scalar(static_cast<float>(value)));
  if (dtype == DType::kString) return Constant(Tensor::Scalar(std::string()));
  return Apply("Cast", {Constant(Tensor::Scalar(value))}, {{"DstT", dtype}})[0];
}

// A function's parameters have no shapes once it is exported, so a node states each.
Expr Emitter::Parameter(const TensorType& type) {
  Graph& graph = frames_.back().graph;
  const Expr parameter =
      Wrap(graph.AddParameter(absl::StrCat("arg", graph.parameters().size()), {type.dtype}));
  if (!type.shape.has_rank() || IsHandle(type.dtype)) return parameter;
  return Apply("EnsureShape", {parameter}, {{"shape", type.shape}})[0];
}

Expr Emitter::Identity(Expr x) {
  const OpDef& identity = *module_.ops->Find("Identity");
  Value* output = Insert(Check(MakeNodeSpec(identity, source_ + "/Identity", {}, {x.dtype()})),
                         {Local(x).value})
                      ->output();
  output->set_type(x.value->type());
  return Wrap(output);
}

Exprs Emitter::Opaque(const std::string& op, const Exprs& inputs, std::vector<TensorType> types) {
  ValueList values;
  for (const Expr& input : inputs) {
    if (input) values.push_back(Local(input).value);
  }
  const Node& node = *Insert(
      {.op = std::make_shared<OpaqueOpDef>(op), .name = source_, .output_types = std::move(types)},
      values);
  Exprs outputs;
  for (Value* output : node.outputs()) outputs.push_back(Wrap(output));
  return outputs;
}

void Emitter::Rename(Expr x, absl::string_view name) {
  x.value->node()->set_name(names_.Claim(AsNodeName(name)));
}

Expr Emitter::Local(Expr x) {
  Require(static_cast<bool>(x), "an operand is missing");
  if (x.depth + 1 == std::ssize(frames_)) return x;
  if (const auto known = frames_.back().local_of.find(x.value);
      known != frames_.back().local_of.end()) {
    return known->second;
  }
  // An export would hold a large constant once for each function.
  const bool is_copied = x.constant() != nullptr && IsSmall(x.value);
  const Expr local = is_copied ? Constant(*x.constant()) : Parameter(x.value->type());
  if (!is_copied) frames_.back().captures.push_back(x);
  if (const Contents* contents = FindContents(x)) SetContents(local, *contents);
  return frames_.back().local_of[x.value] = local;
}

std::optional<int64_t> Emitter::KnownElement(Expr vector, int64_t index) {
  const std::optional<PartialSizes>& sizes = frames_[vector.depth].shapes.ElementsOf(vector.value);
  if (!sizes || index >= std::ssize(*sizes)) return std::nullopt;
  const std::optional<SymbolicSize>& size = (*sizes)[index];
  return size && size->is_constant() ? std::optional(size->factor) : std::nullopt;
}

bool Emitter::IsSizeOf(Expr vector, int64_t index, Expr x, int axis) {
  SymbolicShapes& shapes = frames_.back().shapes;
  const std::optional<PartialSizes> sizes = shapes.ElementsOf(Local(vector).value);
  const std::optional<SymbolicDims>& dims = shapes.DimsOf(Local(x).value);
  return sizes && dims && index < std::ssize(*sizes) && axis < std::ssize(*dims) &&
         (*sizes)[index] == (*dims)[axis];
}

const Contents* Emitter::FindContents(Expr x) const {
  const auto& contents = frames_[x.depth].contents;
  const auto found = contents.find(x.value);
  return found != contents.end() ? &found->second : nullptr;
}

void Emitter::SetContents(Expr x, Contents contents) {
  frames_[x.depth].contents[x.value] = std::move(contents);
}

Body Emitter::Build(absl::FunctionRef<Exprs()> build) {
  Check(limits::nesting.Check(std::ssize(frames_), "the nesting"));
  Body body;
  Frame& frame = Open(body.graph);
  const absl::Cleanup close = [&] { frames_.pop_back(); };
  Exprs results = build();
  for (Expr& result : results) {
    result = Local(result);
    const Contents* contents = FindContents(result);
    body.result_types.push_back(result.value->type());
    body.result_contents.push_back(contents != nullptr ? std::optional(*contents) : std::nullopt);
    // Passes know a loop's invariants by their being returned as they came.
    const Node& source = *result.value->node();
    if (source.Is("EnsureShape") && body.graph.IsBoundary(*source.input(0)->node()))
      result.value = source.input(0);
  }
  Finish(results);
  body.captures = std::move(frame.captures);
  return body;
}

FunctionRef Emitter::Define(Graph body, absl::string_view kind) {
  for (size_t number = module_.functions.size();; ++number) {
    const auto [entry, is_new] = module_.functions.try_emplace(absl::StrCat(kind, "_", number));
    if (!is_new) continue;
    entry->second.body = std::move(body);
    return {defined_.emplace_back(entry->first)};
  }
}

void Emitter::EraseFunctions() {
  for (const std::string& name : std::exchange(defined_, {})) module_.functions.erase(name);
}

void Emitter::Finish(const Exprs& results) {
  Graph& graph = frames_.back().graph;
  for (const Expr& result : results)
    graph.AddResult(absl::StrCat("result", graph.results().size()), Local(result).value);
  graph.EraseUnreachable();
  UpdateShapes(graph);
}

}  // namespace planish::emit
