#include "tests/random/generator.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/builder.h"
#include "ops/builtin_ops.h"
#include "runtime/exec/kernel_evaluator.h"

namespace planish::random_graphs {
namespace {

constexpr int64_t kMaxElements = 20000;
constexpr float kMaxMagnitude = 8;

std::vector<Move> AllMoves(bool is_open) {
  std::vector<Move> moves;
  for (const auto& kind : {TensorMoves(), NetworkMoves(), is_open ? ShapeMoves() : RedundantMoves(),
                           is_open ? ShapeMoves() : FlowMoves()}) {
    moves.insert(moves.end(), kind.begin(), kind.end());
  }
  return moves;
}

}  // namespace

Generator::Generator(uint32_t seed, bool is_open)
    : is_open_(is_open), random_(seed), result_{Model{Module(BuiltinOps())}} {
  scopes_.push_back({&result_.model.module.main});
  result_.has_special_constants = !is_open && OneIn(5);
}

RandomGraph Generator::Run(int steps) && {
  Dims dims(Between(1, 3));
  for (int64_t& dim : dims) dim = Size();
  if (Product(dims) > kMaxElements) dims.pop_back();
  std::vector<Term>& pool = scopes_.back().pool;
  pool = {Feed(dims), Feed({Between(1, 2), Between(3, 12), Between(3, 12), Size()})};
  for (int step = 0; step < steps; ++step) Step();
  for (const Term& term : pool) {
    if (!term.value->uses().empty() && !OneIn(8) && &term != &pool.back()) continue;
    result_.fetches.push_back(
        {absl::StrCat(term.value->node()->name(), ":", term.value->index()), term.is_exact});
  }
  return std::move(result_);
}

void Generator::Step() {
  std::vector<Term>& pool = scopes_.back().pool;
  const Term x = OneIn(2) ? pool.back() : Pick(pool);
  const Term y = Tame(Pick(AllMoves(is_open_))(*this, x));
  if (y.value != nullptr) pool.push_back(y);
}

Term Generator::Body() {
  const std::vector<Term>& pool = scopes_.back().pool;
  const size_t given = pool.size();
  for (int64_t steps = Between(1, 4); steps > 0; --steps) Step();
  Term sum = pool[0];
  for (const Term& term : absl::MakeConstSpan(pool).subspan(given)) {
    if (!term.value->uses().empty()) continue;
    Dims axes(term.rank());
    std::iota(axes.begin(), axes.end(), 0);
    sum = Op("Sub", {term.dims() == sum.dims() ? term : Op("Max", {term, Ints(axes)}), sum});
  }
  return Op("Minimum", {Op("Maximum", {sum, Float(-4)}), Float(4)});
}

Term Generator::Tame(const Term& x) {
  float largest = 0;
  for (const float value : x.tensor.values<float>()) largest = std::max(largest, std::abs(value));
  if (largest <= kMaxMagnitude) return x;
  if (!x.is_exact) return Op("Mul", {x, Float(2 / largest)});
  const Term whole = Op("Cast", {x}, {{"DstT", DType::kInt32}});
  return Op("Cast", {Op(PickOf({"FloorMod", "TruncateMod"}), {whole, Int(5)})},
            {{"DstT", DType::kFloat32}});
}

Tensor Generator::WholeNumbers(const Dims& dims, int64_t low, int64_t high, float scale) {
  std::vector<float> values(Product(dims));
  for (float& value : values) value = static_cast<float>(Between(low, high)) * scale;
  return Tensor::Of<float>(Shape(dims), values);
}

Tensor Generator::WithSpecialValues(const Tensor& tensor) {
  using Limits = std::numeric_limits<float>;
  static constexpr std::array kSpecial = {Limits::quiet_NaN(),
                                          Limits::infinity(),
                                          -Limits::infinity(),
                                          -0.0F,
                                          1e-40F,
                                          -1e-40F,
                                          Limits::min(),
                                          Limits::max(),
                                          3e9F,
                                          0.1F,
                                          1.0F / 3};
  std::vector<float> values(tensor.values<float>().begin(), tensor.values<float>().end());
  const int64_t rarity = Pick(Dims{2, 10, 100});
  for (float& value : values) value = OneIn(rarity) ? Pick(kSpecial) : value;
  return Tensor::Of<float>(tensor.shape(), values);
}

Term Generator::Feed(const Dims& dims) {
  const Tensor value = WholeNumbers(dims, -3, 3);
  if (depth() > 0) return Constant(value);
  Dims declared = dims;
  Dims resized = dims;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!is_open_ && !OneIn(axis == 0 ? 2 : 6)) continue;
    declared[axis] = kUnknownDim;
    resized[axis] = Pick(Dims{0, 1, dims[axis], dims[axis], dims[axis] + 1});
  }
  const Shape shape = OneIn(12) ? Shape::Unranked() : Shape(declared);
  const Node* node = Add("Placeholder", {}, {{"dtype", DType::kFloat32}, {"shape", shape}});
  result_.feeds.emplace_back(node->name(), value);
  result_.special_feeds.emplace_back(node->name(), WithSpecialValues(value));
  result_.resized_feeds.emplace_back(node->name(), WholeNumbers(resized, -30, 30, 0.1F));
  return {node->output(), value};
}

Term Generator::Constant(Tensor tensor) {
  const bool is_special =
      result_.has_special_constants && tensor.dtype() == DType::kFloat32 && OneIn(4);
  Node* node = Add("Const", {}, {{"value", is_special ? WithSpecialValues(tensor) : tensor}});
  if (Node* pivot = scopes_.back().pivot) node->AddControlInput(pivot);
  return {node->output(), std::move(tensor)};
}

Term Generator::Ints(const Dims& values, std::optional<Shape> shape) {
  const Tensor vector = Tensor::Vector<int32_t>(std::vector<int32_t>(values.begin(), values.end()));
  return Constant(shape ? vector.Reshaped(*shape) : vector);
}

Term Generator::Weights(const Dims& dims, const Term& x, int64_t depth) {
  if (x.is_exact && OneIn(4)) return Feed(dims);
  return Constant(
      WholeNumbers(dims, -2, 2, x.is_exact ? 1 : 0.5F / std::sqrt(static_cast<float>(depth))));
}

Term Generator::Partner(const Term& x) {
  Term other = Pick(scopes_.back().pool);
  if (other.dims() == x.dims()) return other;
  Dims dims(x.dims().begin() + Between(0, x.rank()), x.dims().end());
  for (int64_t& dim : dims) dim = OneIn(4) ? (dim == 1 ? 3 : 1) : dim;
  if (Product(dims) > kMaxElements) return x;
  if (OneIn(3)) return Feed(dims);
  const Term constant = Constant(WholeNumbers(dims, -2, 2));
  return OneIn(2) ? constant : Op("Sub", {constant, Float(1)});
}

Node* Generator::Add(const char* op, absl::Span<Value* const> inputs, AttrMap attrs) {
  return GraphBuilder(BuiltinOps(), graph()).Add(op, NextName(), inputs, std::move(attrs)).value();
}

std::vector<Term> Generator::Outputs(const char* op, const std::vector<Term>& inputs,
                                     AttrMap attrs) {
  ValueList values;
  std::vector<const Tensor*> tensors;
  for (const Term& input : inputs) {
    if (input.value == nullptr) return {};
    values.push_back(input.value);
    tensors.push_back(&input.tensor);
  }
  Node* node = Add(op, values, std::move(attrs));
  const auto outputs = KernelEvaluator().Evaluate(result_.model.module, *node, tensors);
  if (!outputs.ok() || (*outputs)[0].size() > kMaxElements || (*outputs)[0].size() == 0) {
    graph().Erase(node);
    return {};
  }
  std::vector<Term> terms;
  for (Value* output : node->outputs()) {
    terms.push_back(
        {output, (*outputs)[output->index()], std::ranges::all_of(inputs, &Term::is_exact)});
  }
  return terms;
}

Term Generator::Op(const char* op, const std::vector<Term>& inputs, AttrMap attrs) {
  const std::vector<Term> outputs = Outputs(op, inputs, std::move(attrs));
  return outputs.empty() ? Term() : outputs[0];
}

RandomGraph MakeRandomGraph(uint32_t seed, int steps) {
  return Generator(seed, /*is_open=*/false).Run(steps);
}

RandomGraph MakeOpenGraph(uint32_t seed, int steps) {
  return Generator(seed, /*is_open=*/true).Run(steps);
}

}  // namespace planish::random_graphs
