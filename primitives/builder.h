// Array operations for lowerings to be written in.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "primitives/array.h"
#include "primitives/program.h"
#include "primitives/size_evaluator.h"

namespace planish::prim {

class Attention;
class Narrower;

// Those that take more memory and round worse, such as Winograd's. Without their guards an infinite
// or huge input may spoil more of its own image than it should.
enum class FastAlgorithms { kNone, kGuarded, kUnguarded };

// Shapes must be valid, as the op's shape rule has checked. What can't be compiled, such as an
// empty array or an unsupported dtype, needs no check: it is recorded in status(), and building
// goes on.
class Builder {
 public:
  explicit Builder(FastAlgorithms fast_algorithms = FastAlgorithms::kNone);
  // Its helpers point back to it.
  Builder(const Builder&) = delete;
  ~Builder();

  const absl::Status& status() const { return status_; }
  // What has been built so far.
  const Program& program() const { return program_; }
  // Records that the op can't be compiled as it is used here.
  void Refuse(absl::string_view reason);
  // Whether the program so far gives the very bits that the ops' kernels do. Vector math functions
  // and float reductions end that by themselves; any other lowering that differs must say so.
  bool is_exact() const { return is_exact_; }
  void RoundDifferently() { is_exact_ = false; }
  // The node that the following instructions come from.
  void set_source(int node_id) { source_ = node_id; }
  // The arithmetic of the matmuls and convolutions that follow.
  void set_arithmetic(Arithmetic arithmetic) { arithmetic_ = std::move(arithmetic); }
  Program Finish(absl::Span<const Array> results) &&;

  Array Parameter(DType dtype, const SymDims& dims);
  Array Constant(const Tensor& value);
  // Infinity stands for an integer type's extreme value.
  Array Scalar(DType dtype, double value);

  // A size as a scalar.
  Array SizeValue(DType dtype, const SymInt& size);
  // `count` int64 numbers from `start` on.
  Array Iota(const SymInt& start, const SymInt& count);

  // `count` int32 numbers from `start` on. They are a constant, hence the limit.
  static constexpr int64_t kMaxCount = 1 << 20;
  Array Counting(int32_t start, int64_t count);

  // The elements of an array of integers, if they follow from constants and sizes alone.
  std::optional<SymDims> KnownSizes(const Array& x);
  // The size's value. If it is free, the op is refused.
  int64_t Fixed(const SymInt& size);
  Dims Fixed(const SymDims& sizes);
  // Whether a <= b at typical sizes. The program is then only for sizes with the same answer.
  bool AssumeAtMost(const SymInt& a, const SymInt& b);

  // Operands have the same dtype and broadcast by NumPy's rule.
  Array Unary(Opcode opcode, const Array& x);
  Array Binary(Opcode opcode, const Array& a, const Array& b);
  Array Binary(Opcode opcode, const Array& a, double b) {
    return Binary(opcode, a, Scalar(a.dtype, b));
  }
  Array Binary(Opcode opcode, double a, const Array& b) {
    return Binary(opcode, Scalar(b.dtype, a), b);
  }
  // Guards that a quotient of floats has room for its units, and that the rest is no denormal.
  Array Remainder(const Array& a, const Array& b);
  Array Select(const Array& condition, const Array& if_true, const Array& if_false);
  Array Convert(const Array& x, DType dtype);
  Array Bitcast(const Array& x, DType dtype) { return Map(Opcode::kBitcast, dtype, {x}); }
  // The float32 weights that a uint8 constant stands for, given the value of each code.
  Array Decoded(const Array& codes, absl::Span<const float> values);

  // What `view` selects from x's elements, with the view's dims.
  Array View(const Array& x, const SymView& view);
  Array View(const Array& x, const StridedView& view) { return View(x, AsSymView(view)); }
  static Array Reshape(const Array& x, const SymDims& dims) { return {x.id, x.dtype, dims}; }
  Array Transpose(const Array& x, DimSpan permutation);
  Array Broadcast(const Array& x, const SymDims& dims);
  Array Concat(absl::Span<const Array> parts, int axis);
  // Each part fills what its placement selects. Together they fill each element once.
  Array Assembled(DimSpan dims, absl::Span<const Array> parts,
                  absl::Span<const StridedView> placements);
  // `padding` is a scalar, or varies only along axes that are not padded.
  Array Pad(const Array& x, DimSpan before, DimSpan after, const Array& padding);
  // x with `axis` replaced by the axes of `indices`. An index out of range fails a guard.
  Array Gather(const Array& x, const Array& indices, int axis);

  // `combiner` is kAdd, kMul, kMax, kMin, kAnd or kOr. The axes, which are distinct, get size 1.
  Array Reduce(Opcode combiner, const Array& x, DimSpan axes);
  // Along the last axis.
  Array Softmax(const Array& logits);
  // [..., rows, k] x [..., k, columns]; the leading axes broadcast.
  Array MatMul(const Array& a, const Array& b);
  // Applies `matrix` along `axis` and the next one.
  Array Transform(const Array& x, const Matrix& matrix, int axis);
  // [batch, positions..., window..., channels] over x once padded.
  Array Patches(const Array& x, const Window& window, const Array& padding);
  // Channels last. The filter is [window..., channels of a group, outputs], which decides the
  // number of groups. In a depthwise convolution each group has one channel.
  Array Conv(const Array& x, const Array& filter, const Window& window);
  // Combines each channel over each window, reading `padding`, a scalar, outside x.
  Array Pool(Opcode combiner, const Array& x, const Window& window, const Array& padding);

  // Unless `condition` is true everywhere, the ops run on their kernels instead.
  void Guard(const Array& condition);
  // The same for what a fast algorithm assumes, if those are guarded.
  void GuardFastAlgorithm(const Array& condition);

 private:
  friend class Attention;
  friend class BlockProduct;
  friend class IntegerProduct;
  friend class Narrower;
  using Multiplier = absl::FunctionRef<Array(const Array& lhs, const Array& rhs)>;

  // A matmul in the chosen arithmetic.
  Array Multiply(const Array& a, const Array& b, const TermLimits& limits = {});
  // MatMul, Conv and Gather as they are defined, in the operands' own arithmetic.
  Array DirectMatMul(const Array& a, const Array& b);
  Array DirectProduct(Opcode product, const Array& a, const Array& b,
                      const TermLimits& limits = {});
  Array DirectConv(const Array& x, const Array& filter, const Window& window, Multiplier multiply);
  Array DirectGather(const Array& x, const Array& indices, int axis);
  Array SumOfProducts(Opcode product, const Array& a, const Array& b,
                      const TermLimits& limits = {});
  // Joins the elements of the last axis.
  Array Words(const Array& x);
  Array Encoded(const Array& weights, const Encode& encode);
  // Whether x is a constant, or derived from one.
  bool IsConstant(const Array& x) const;
  // The elements of a float32 constant, or of a widened or decoded one. Nothing for any other
  // array.
  std::optional<Tensor> Float32Weights(const Array& x) const;
  // An instruction's 16-bit floats as a flat array of float32, which all its readers share.
  Array Widened(Id id);
  Array EmitWidened(Id id);

  Array Emit(Instruction::Operation operation, absl::Span<const Array> operands, DType dtype,
             const SymDims& dims);
  // Sizes that are equal only at typical values refuse the op.
  void RequireEqual(const SymInt& a, const SymInt& b);
  Array Map(Opcode opcode, DType dtype, absl::Span<const Array> operands);

  const FastAlgorithms fast_algorithms_;
  Arithmetic arithmetic_;
  const std::unique_ptr<Narrower> narrower_;
  const std::unique_ptr<Attention> attention_;
  bool is_exact_ = true;
  Program program_;
  absl::flat_hash_map<Id, Array> widened_;
  SizeEvaluator sizes_;
  int parameter_count_ = 0;
  int source_ = 0;
  absl::Status status_;
};

}  // namespace planish::prim
