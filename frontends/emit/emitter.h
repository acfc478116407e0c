// Adds our ops to a graph for a front end. It folds small constants at once and follows sizes, so
// that a translation is written once, for operands that may or may not be known.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "frontends/emit/failure.h"
#include "graph/module.h"
#include "graph/names.h"
#include "passes/symbolic/symbolic_shapes.h"
#include "runtime/exec/kernel_evaluator.h"

namespace planish::emit {

class Emitter;

// What a variant holds.
struct Contents {
  TensorType element;
  bool is_list = false;
  bool is_optional = false;
  // Then only the dtype of `element` counts.
  bool is_empty = false;
};

// A tensor that the graph computes, or none.
struct Expr {
  explicit operator bool() const { return value != nullptr; }

  DType dtype() const { return value->dtype(); }
  const Shape& shape() const { return value->shape(); }
  // Refuses if it is unknown.
  int rank() const;
  // Counted from the front. It fails if it is out of range, after `added` more axes.
  int Axis(int64_t axis, int added = 0) const;
  // kUnknownDim if it is unknown.
  int64_t dim(int64_t axis) const { return shape()[Axis(axis)]; }
  // Refuses if it is unknown.
  int64_t known_dim(int64_t axis) const;
  const Tensor* constant() const { return value->constant(); }
  // The elements of a constant of integers.
  std::optional<Dims> ints() const;
  // Fails unless it is a list or an optional.
  const Contents& contents() const;

  Emitter* emitter = nullptr;
  Value* value = nullptr;
  // How many functions lie around its graph.
  int depth = 0;
};
using Exprs = std::vector<Expr>;

// One for each output of a foreign op.
struct Results : Exprs {
  using Exprs::Exprs;
  // NOLINTBEGIN(google-explicit-constructor): most ops have one.
  Results(Expr only) : Exprs{only} {}
  Results(Exprs all) : Exprs(std::move(all)) {}
  // NOLINTEND(google-explicit-constructor)
};

// A function that is being put together.
struct Body {
  Graph graph;
  // What it reads of the graphs around it. These are its last parameters.
  Exprs captures;
  std::vector<TensorType> result_types;
  std::vector<std::optional<Contents>> result_contents;
};

class Emitter {
 public:
  // It adds to `graph`, which is one of the module's or will be.
  Emitter(Module& module, Graph& graph);

  // The foreign node that the next ones stand for.
  const std::string& source() const { return source_; }
  void set_source(std::string name) { source_ = std::move(name); }

  // A node without outputs is run for its effect.
  Exprs Apply(absl::string_view op, const Exprs& inputs, AttrMap attrs = {});
  Expr Constant(Tensor value);
  // As Constant, for a model's own. Moving its elements is folded, however many they are.
  Expr Weights(Tensor value);
  Expr Int(int64_t value) { return Constant(Tensor::Scalar(value)); }
  Expr Ints(DimSpan values) { return Constant(Tensor::Vector(values)); }
  Expr Scalar(DType dtype, double value);
  Expr Parameter(const TensorType& type);
  // A node of its own, even for a constant.
  Expr Identity(Expr x);
  // Stands for what can't be translated.
  Exprs Opaque(const std::string& op, const Exprs& inputs, std::vector<TensorType> types);

  // Gives the node of `x` a name like this one, which is unique and which TensorFlow accepts.
  void Rename(Expr x, absl::string_view name);
  // `x` as a value of the current graph. A function captures it.
  Expr Local(Expr x);

  // Element `index` of a vector of integers, if that is known.
  std::optional<int64_t> KnownElement(Expr vector, int64_t index);
  // Whether that element is certainly the size of `x` along `axis`.
  bool IsSizeOf(Expr vector, int64_t index, Expr x, int axis);
  const Contents* FindContents(Expr x) const;
  void SetContents(Expr x, Contents contents);

  // Makes a function of what `build` adds and returns.
  Body Build(absl::FunctionRef<Exprs()> build);
  FunctionRef Define(Graph body, absl::string_view kind);
  // Takes back all that it has defined.
  void EraseFunctions();
  // Drops what `results` don't need, and leaves the shapes as the shape rules have them.
  void Finish(const Exprs& results);

 private:
  struct Frame {
    Graph& graph;
    SymbolicShapes shapes;
    Exprs captures;
    absl::flat_hash_map<const Value*, Expr> local_of;
    absl::flat_hash_map<const Value*, Contents> contents;
  };

  Frame& Open(Graph& graph);
  Node* Insert(NodeSpec spec, const ValueList& inputs);
  Expr Wrap(Value* value) { return {this, value, static_cast<int>(frames_.size()) - 1}; }
  std::optional<Exprs> Fold(const Node& node);
  Expr Refine(Value* value);

  Module& module_;
  const KernelEvaluator evaluator_;
  std::deque<Frame> frames_;
  NameUniquer names_;
  std::vector<std::string> defined_;
  std::string source_;
  int64_t nodes_ = 0;
  int64_t foldable_bytes_;
};

}  // namespace planish::emit
