// Defines an op in terms of other ops. Its shape rule, kernel and lowering all follow from that.
#pragma once

#include <deque>
#include <functional>
#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "ops/op.h"

namespace planish {

class Decomposer;

// A tensor that a decomposition computes.
struct Term {
  Decomposer* decomposer;
  int id;
};
using Terms = std::vector<Term>;

// Gives one term for each of the op's outputs.
using Definition = std::function<Terms(Decomposer&)>;

// What a definition comes to for given inputs.
struct Expansion {
  struct Application {
    // Kernels and lowerings count on knowing the values of static inputs.
    bool KnowsStaticInputs(absl::Span<const Operand> inputs) const;

    const Op* op;
    AttrMap attrs;
  };
  // Consecutive elements of the step's input, which are not copied.
  struct Part {
    int64_t first_element;
  };
  struct Step {
    // A Tensor is a constant.
    std::variant<Tensor, Part, Application, Kernel> action;
    std::vector<int> inputs;
    std::vector<int> outputs;
  };

  static absl::StatusOr<Expansion> Of(const Definition& definition, const OpRegistry& ops,
                                      const OpContext& op);

  std::vector<Operand> OperandsAt(absl::Span<const int> ids) const;
  std::vector<TensorType> TypesAt(absl::Span<const int> ids) const;

  // By the id of their term. The op's inputs come first.
  std::vector<Operand> values;
  // Values point to the constants in here.
  std::deque<Step> steps;
  std::vector<int> results;
};

// Records the steps of a definition. After an error it records no more, and its terms mean nothing.
class Decomposer {
 public:
  const OpRegistry& ops() const { return ops_; }
  // The op that is being defined.
  const OpContext& op() const { return op_; }
  // Those of the op's attributes that it has and that are named.
  AttrMap Attrs(std::initializer_list<absl::string_view> names) const;

  bool ok() const { return status_.ok(); }
  void Fail(const absl::Status& status) { status_.Update(status); }
  const TensorType& type(Term term) const { return expansion_.values[term.id].type; }

  Term input(int index) { return {this, index}; }
  Term Constant(Tensor value);
  Term Int(int32_t value) { return Constant(Tensor::Scalar(value)); }
  Term Ints(DimSpan values) { return Constant(Tensor::Vector(values)); }
  Term Scalar(DType dtype, double value);

  // The first output of a stateless op, whose shapes must not depend on data.
  Term Apply(absl::string_view op, absl::Span<const Term> inputs, AttrMap attrs = {});
  // The first output of a kernel that is already set up. It can't be compiled.
  Term Compute(Kernel kernel, absl::Span<const Term> inputs, absl::Span<const TensorType> outputs);
  // Another output of the step whose first is given.
  Term Output(Term first, int index) const {
    return {first.decomposer, ok() ? first.id + index : 0};
  }

  // The elements from `first_element` on, which must suffice for `dims`.
  Term Part(Term x, int64_t first_element, DimSpan dims);
  Term Reshape(Term x, DimSpan dims) { return Part(x, 0, dims); }

 private:
  friend Expansion;

  Decomposer(const OpRegistry& ops, const OpContext& op);

  absl::StatusOr<Term> TryApply(absl::string_view name, absl::Span<const Term> inputs,
                                AttrMap attrs);
  Term AddStep(Expansion::Step step, absl::Span<const TensorType> outputs);

  const OpRegistry& ops_;
  const OpContext& op_;
  Expansion expansion_;
  absl::Status status_;
};

// Arithmetic on terms, which broadcasts.
Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator+(Term a, double b);
Term operator*(Term a, double b);
Term operator-(double a, Term b);

// An op of one input and no attributes: Map("Tanh", x).
inline Term Map(absl::string_view op, Term x) { return x.decomposer->Apply(op, {x}); }

// The definition may use any op that `ops` holds by the time it runs, and `ops` must not move. With
// a `shape` rule the definition sees only static shapes. Without, its steps' rules serve as one,
// and it may meet unknown dimensions. 16-bit floats are computed as float32 throughout.
OpSpec DecomposedOp(const OpTable& ops, std::string signature, Definition definition,
                    ShapeRule shape = nullptr, Traits traits = 0);

}  // namespace planish
