// Builds a random graph, move by move, and knows the value of each node as it goes.
#pragma once

#include <deque>
#include <optional>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "tests/random/random_graph.h"

namespace planish::random_graphs {

// A value of the graph, with what it will be on the generated feeds; behind a branch or a loop,
// with something of that shape and size. Empty if its op refused.
struct Term {
  Value* value = nullptr;
  Tensor tensor;
  bool is_exact = true;

  const Dims& dims() const { return tensor.shape().dims(); }
  int rank() const { return tensor.shape().rank(); }
};

inline Term Inexact(Term term) {
  term.is_exact = false;
  return term;
}

class Generator {
 public:
  Generator(uint32_t seed, bool is_open);
  RandomGraph Run(int steps) &&;

  // Not the standard distributions, which differ between libraries.
  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random_() % (high - low + 1));
  }
  bool OneIn(int64_t n) { return Between(1, n) == 1; }
  template <typename Items>
  Items::value_type Pick(const Items& items) {
    return items[Between(0, std::ssize(items) - 1)];
  }
  const char* PickOf(const std::vector<const char*>& words) { return Pick(words); }
  int64_t Size() { return Pick(Dims{1, 2, 3, 4, 6, 7, 8, 12, 16, 17, 24, 33}); }
  int Axis(const Term& x) { return static_cast<int>(Between(0, std::max(x.rank() - 1, 0))); }
  Tensor WholeNumbers(const Dims& dims, int64_t low, int64_t high, float scale = 1);

  // Inside a scope, where nothing can be fed, a constant.
  Term Feed(const Dims& dims);
  Term Constant(Tensor tensor);
  Term Float(float value) { return Constant(Tensor::Scalar(value)); }
  Term Int(int64_t value) { return Constant(Tensor::Scalar(static_cast<int32_t>(value))); }
  Term Ints(const Dims& values, std::optional<Shape> shape = std::nullopt);
  // Whole numbers for an exact term; otherwise scaled so that a sum of `depth` products stays
  // small.
  Term Weights(const Dims& dims, const Term& x, int64_t depth);
  // Something that broadcasts with x.
  Term Partner(const Term& x);

  // Every output. None if the op refuses, or they are empty or too large.
  std::vector<Term> Outputs(const char* op, const std::vector<Term>& inputs, AttrMap attrs = {});
  Term Op(const char* op, const std::vector<Term>& inputs, AttrMap attrs = {});
  // Without running it.
  Node* Add(const char* op, absl::Span<Value* const> inputs, AttrMap attrs = {});

  // A few moves inside a function, or one side of TensorFlow 1's control flow.
  struct Scope {
    Graph* graph;
    // What may be read there. The moves start from the first.
    std::vector<Term> pool;
    // What constants wait for, to be in a branch or frame.
    Node* pivot = nullptr;
  };
  // Makes the scope current until the result goes.
  auto Enter(Scope scope) {
    scopes_.push_back(std::move(scope));
    return absl::MakeCleanup([this] { scopes_.pop_back(); });
  }
  // In the current scope. The result is within [-4, 4], and has the shape of the first term.
  Term Body();
  int depth() const { return static_cast<int>(scopes_.size()) - 1; }

  Graph& graph() { return *scopes_.back().graph; }
  Model& model() { return result_.model; }
  std::string NextName() { return absl::StrCat("n", names_++); }

 private:
  void Step();
  Term Tame(const Term& x);
  Tensor WithSpecialValues(const Tensor& tensor);

  const bool is_open_;
  std::mt19937 random_;
  RandomGraph result_;
  std::deque<Scope> scopes_;
  int names_ = 0;
};

// Makes a float32 term out of x, or nothing.
using Move = Term (*)(Generator&, const Term& x);
std::vector<Move> TensorMoves();
std::vector<Move> NetworkMoves();
std::vector<Move> RedundantMoves();
std::vector<Move> FlowMoves();
// They take their sizes from `Shape`, as models with free dimensions do.
std::vector<Move> ShapeMoves();

}  // namespace planish::random_graphs
