// Einsum: each operand is arranged as a batch of matrices, and the product is put in order.

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "core/strided_copy.h"
#include "ops/math/einsum_equation.h"
#include "ops/math/register.h"
#include "ops/support/compute_as.h"
#include "ops/support/element_types.h"
#include "ops/support/gemm.h"
#include "ops/support/reduction.h"

namespace planish {
namespace {

using prim::Array;
using prim::Builder;

absl::StatusOr<EinsumEquation> EquationOf(const OpContext& op) {
  std::vector<Shape> shapes;
  shapes.reserve(op.num_inputs());
  for (int i = 0; i < op.num_inputs(); ++i) shapes.push_back(op.input_shape(i));
  const std::string& text = op.attrs().String("equation");
  absl::StatusOr<EinsumEquation> equation = EinsumEquation::Bind(text, shapes);
  if (!equation.ok()) return WithContext(equation.status(), "equation '", text, "'");
  return equation;
}

absl::Status EinsumShape(OpContext& op) {
  ASSIGN_OR_RETURN(const EinsumEquation equation, EquationOf(op));
  op.set_output_shape(0, Shape(equation.output().dims.typical()));
  return absl::OkStatus();
}

Labels Chained(std::initializer_list<Labels> groups) {
  Labels labels;
  for (const Labels& group : groups) labels.insert(labels.end(), group.begin(), group.end());
  return labels;
}

// The equation as [batch..., rows, K] x [batch..., K, columns]. A lone input is the
// LHS, without K. Labels of size 1 play no part.
class Contraction {
 public:
  explicit Contraction(EinsumEquation bound) : equation_(std::move(bound)) {
    const std::vector<LabelledArray>& inputs = equation_.inputs();
    Labels seen;
    for (const int64_t label :
         Chained({equation_.output().labels, inputs.front().labels, inputs.back().labels})) {
      if (std::ranges::count(seen, label) > 0) continue;
      seen.push_back(label);
      const bool in_a = inputs[0].Varies(label);
      const bool in_b = inputs.size() == 2 && inputs[1].Varies(label);
      if (!in_a && !in_b) continue;
      if (equation_.output().Varies(label)) {
        (in_a && in_b ? batch_ : in_a ? rows_ : columns_).push_back(label);
      } else {
        (in_a && in_b ? contracted_ : summed_[in_a ? 0 : 1]).push_back(label);
      }
    }
    product_.labels = Chained({batch_, rows_, columns_});
    product_.dims = equation_.DimsOf(product_.labels);
  }

  // An input's elements in the order of OperandDims, with SummedSize terms for each.
  SymView TermView(int input) const {
    return View(input, Chained({batch_, Down(input), Across(input), summed_[input]}));
  }
  SymInt SummedSize(int input) const { return SizeOf(summed_[input]); }
  SymDims OperandDims(int input) const { return MatrixDims(Down(input), Across(input)); }
  SymDims ProductDims() const { return MatrixDims(rows_, columns_); }

  // The operand where it lies, if Gemm can read it there.
  std::optional<StridedView> OperandInPlace(int input) const {
    if (!summed_[input].empty()) return std::nullopt;
    StridedView operand = Typical(View(input, batch_));
    for (const Labels& side : {Down(input), Across(input)}) {
      const StridedView axis = Typical(View(input, side)).Coalesced();
      if (axis.rank() > 1) return std::nullopt;
      operand.dims.push_back(axis.size());
      operand.strides.push_back(axis.rank() == 0 ? 1 : axis.strides[0]);
    }
    return Gemm::CanRead(operand) ? std::optional(operand) : std::nullopt;
  }

  // Where the product's elements go in the output. They fill it unless it repeats a label.
  SymView Placement() const { return equation_.View(equation_.output(), product_.labels); }
  // The product in the order of an output that it fills.
  SymView OutputView() const { return equation_.View(product_, equation_.output().labels); }

 private:
  SymView View(int input, const Labels& labels) const {
    return equation_.View(equation_.inputs()[input], labels);
  }
  const Labels& Down(int input) const { return input == 0 ? rows_ : contracted_; }
  const Labels& Across(int input) const { return input == 0 ? contracted_ : columns_; }
  SymInt SizeOf(const Labels& labels) const { return equation_.DimsOf(labels).product(); }
  SymDims MatrixDims(const Labels& down, const Labels& across) const {
    return Joined(equation_.DimsOf(batch_), {SizeOf(down), SizeOf(across)});
  }

  EinsumEquation equation_;
  Labels batch_, rows_, contracted_, columns_;
  // The labels that only one input has, and the output lacks.
  Labels summed_[2];
  LabelledArray product_;
};

// Makes a dense operand from an input, by whichever of its two steps are needed.
class OperandMaker {
 public:
  absl::Status Plan(const Contraction& contraction, int input, DType dtype,
                    ScratchLayout& scratch) {
    const StridedView view = Typical(contraction.TermView(input));
    const Dims dims = {contraction.OperandDims(input).product().typical(),
                       contraction.SummedSize(input).typical()};
    if (!view.IsContiguous()) {
      arrange_.emplace(view);
      terms_ = scratch.Add(dtype, dims);
    }
    if (dims[1] == 1) return absl::OkStatus();
    ASSIGN_OR_RETURN(sum_, Reduction::Plan(prim::Opcode::kAdd, dtype, dims, {1}, scratch));
    sums_ = scratch.Add(dtype, {dims[0]});
    return absl::OkStatus();
  }

  Tensor Run(const Tensor& input, const KernelArgs& args) const {
    Tensor terms = arrange_ ? terms_.tensor(args) : input;
    if (arrange_) arrange_->Run(input, terms, &args.pool());
    if (!sum_) return terms;
    sum_->Run(terms.raw(), sums_.data(args), args);
    return sums_.tensor(args);
  }

 private:
  std::optional<StridedCopy> arrange_;
  Temporary terms_;
  std::optional<Reduction> sum_;
  Temporary sums_;
};

absl::Status FillWithZeros(const KernelArgs& args) {
  std::fill_n(args.output().mutable_raw(), args.output().byte_size(), std::byte{0});
  return absl::OkStatus();
}

struct EinsumRun {
  absl::Status operator()(const KernelArgs& args) const {
    Tensor result = operands[0].Run(args.input(0), args);
    if (gemm) {
      Tensor destination = place ? product.tensor(args) : args.output();
      gemm->Run(result.raw(), operands[1].Run(args.input(1), args).raw(), destination.mutable_raw(),
                args.pool());
      result = std::move(destination);
    }
    if (result.size() != args.output().size()) RETURN_IF_ERROR(FillWithZeros(args));
    if (place) place->Run(result, args.output(), &args.pool());
    return absl::OkStatus();
  }

  OperandMaker operands[2];
  std::optional<Gemm> gemm;
  // Without these, the product is written straight to the output.
  Temporary product;
  std::optional<StridedCopy> place;
};

absl::StatusOr<Kernel> EinsumKernel(const OpContext& op) {
  const DType dtype = op.output_dtype();
  if (!VisitType(kNumbers, dtype, [](auto) {})) return NoKernelFor(dtype);
  for (int i = 0; i < op.num_inputs(); ++i) {
    if (op.input_shape(i).num_elements() == 0) return Kernel{FillWithZeros};
  }
  const Contraction contraction(*EquationOf(op));
  const bool multiplies = op.num_inputs() == 2;
  EinsumRun run;
  ScratchLayout scratch;
  StridedView operands[2];
  for (int i = 0; i < op.num_inputs(); ++i) {
    const std::optional<StridedView> in_place =
        multiplies ? contraction.OperandInPlace(i) : std::nullopt;
    operands[i] = in_place.value_or(StridedView::Dense(contraction.OperandDims(i).typical()));
    if (!in_place) RETURN_IF_ERROR(run.operands[i].Plan(contraction, i, dtype, scratch));
  }
  const StridedView placement = Typical(contraction.Placement());
  if (!multiplies || !placement.IsContiguous()) {
    run.place.emplace(StridedView::Dense(placement.dims), placement);
  }
  if (multiplies) {
    const Dims dims = contraction.ProductDims().typical();
    ASSIGN_OR_RETURN(run.gemm,
                     Gemm::Plan({dtype, operands[0], operands[1], StridedView::Dense(dims)}));
    if (run.place) run.product = scratch.Add(dtype, {Product(dims)});
  }
  return Kernel{std::move(run), scratch.bytes()};
}

// Whether the product would need transposing, as Keras's attention scores would.
bool LhsHasLastAxis(const EinsumEquation& equation) {
  const Labels& labels = equation.output().labels;
  return !labels.empty() && equation.inputs().front().Varies(labels.back()) &&
         !equation.inputs().back().Varies(labels.back());
}

std::vector<Array> LowerEinsum(const LoweringContext& op) {
  Builder& b = op.builder();
  EinsumEquation equation = *EquationOf(op);
  std::vector<SymDims> dims;
  for (const Array& input : op.inputs()) dims.push_back(input.dims);
  equation.SetFreeDims(dims);
  std::vector<Array> inputs(op.inputs().begin(), op.inputs().end());
  const auto is_weight = [&](const Array& x) { return b.program().ConstantUnder(x.id) != nullptr; };
  if (b.status().ok() && LhsHasLastAxis(equation) && std::ranges::none_of(inputs, is_weight) &&
      Contraction(equation).OperandDims(1).back() != 1) {
    equation.SwapInputs();
    std::ranges::reverse(inputs);
  }
  const Contraction contraction(std::move(equation));
  if (contraction.Placement().size().typical() != op.output_shape().num_elements()) {
    b.Refuse("an output that repeats a label is not compiled");
    return {};
  }
  const auto operand = [&](int input) {
    const SymDims matrices = contraction.OperandDims(input);
    const Array terms = Builder::Reshape(b.View(inputs[input], contraction.TermView(input)),
                                         {matrices.product(), contraction.SummedSize(input)});
    return Builder::Reshape(b.Reduce(prim::Opcode::kAdd, terms, {1}), matrices);
  };
  Array product = operand(0);
  if (op.num_inputs() == 2) product = b.MatMul(product, operand(1));
  return {b.View(product, contraction.OutputView())};
}

}  // namespace

void RegisterEinsumOps(OpTable& ops) {
  ops.Add({.signature = "Einsum(inputs: N * T) -> (output: T) {equation: string}",
           .traits = kLinearDims | kSuperlinear | kFreeSizes,
           .shape = EinsumShape,
           .kernel = ViaFloat32(EinsumKernel),
           .lower = LowerViaFloat32(LowerEinsum)});
}

}  // namespace planish
