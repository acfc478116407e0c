#include "primitives/builder.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "core/status.h"
#include "primitives/attention.h"
#include "primitives/encoding.h"
#include "primitives/integer_products.h"
#include "primitives/narrow_floats.h"
#include "primitives/narrowing.h"
#include "primitives/opcode_rules.h"
#include "primitives/widening.h"
#include "primitives/winograd.h"

namespace planish::prim {
namespace {

// A matmul with fewer columns than this would leave most of a vector idle, so it is better
// computed as a sum whose vectors may run along any axis.
constexpr int64_t kMinMatMulColumns = 3;

}  // namespace

Builder::Builder(FastAlgorithms fast_algorithms)
    : fast_algorithms_(fast_algorithms),
      narrower_(std::make_unique<Narrower>(*this)),
      attention_(std::make_unique<Attention>(*this)) {}

Builder::~Builder() = default;

void Builder::Refuse(absl::string_view reason) { status_.Update(Unimplemented(reason)); }

Program Builder::Finish(absl::Span<const Array> results) && {
  for (const Array& result : results) program_.results.push_back(result.id);
  return std::move(program_);
}

Array Builder::Emit(Instruction::Operation operation, absl::Span<const Array> operands, DType dtype,
                    const SymDims& dims) {
  if (!IsCompilable(dtype)) Refuse(DTypeName(dtype) + " is not compiled");
  if (dims.product() == 0) Refuse("an empty tensor is not compiled");
  for (const SymInt& dim : dims) {
    // Loops are ordered by their typical strides.
    if (!dim.is_constant() && !(AssumeAtMost(1, dim) && dim.typical() > 1))
      Refuse("a free size is too small");
  }
  Instruction instruction{std::move(operation), {}, dtype, dims.product(), source_};
  for (const Array& operand : operands) instruction.operands.push_back(operand.id);
  program_.instructions.push_back(std::move(instruction));
  return {static_cast<Id>(program_.instructions.size()) - 1, dtype, dims};
}

Array Builder::Parameter(DType dtype, const SymDims& dims) {
  return Emit(prim::Parameter{parameter_count_++}, {}, dtype, dims);
}

Array Builder::Constant(const Tensor& value) {
  return Emit(prim::Constant{value}, {}, value.dtype(), value.shape().dims());
}

Array Builder::Scalar(DType dtype, double value) {
  Tensor scalar;
  const bool is_native = VisitType(NativeTypes{}, dtype, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    const bool saturates = std::is_integral_v<T> && std::isinf(value);
    scalar = Tensor::Scalar<T>(saturates ? (value > 0 ? Limits::max() : Limits::min())
                                         : static_cast<T>(value));
  });
  const bool is_narrow = VisitType(kNarrowFloats, dtype, [&]<typename T>(T) {
    scalar = Tensor::Scalar(T(static_cast<float>(value)));
  });
  if (is_native || is_narrow) return Constant(scalar);
  Refuse("a number of type " + DTypeName(dtype) + " is not compiled");
  return Emit(prim::Constant{}, {}, dtype, {});
}

Array Builder::SizeValue(DType dtype, const SymInt& size) {
  if (size.is_constant()) return Scalar(dtype, static_cast<double>(size.typical()));
  return Convert(Reshape(Iota(size, 1), {}), dtype);
}

Array Builder::Iota(const SymInt& start, const SymInt& count) {
  return Emit(prim::Iota{start}, {}, DType::kInt64, {count});
}

Array Builder::Counting(int32_t start, int64_t count) {
  if (count > kMaxCount) Refuse("so long an axis is not compiled");
  std::vector<int32_t> numbers(std::min(count, kMaxCount));
  std::iota(numbers.begin(), numbers.end(), start);
  return Reshape(Constant(Tensor::Vector<int32_t>(numbers)), {count});
}

std::optional<SymDims> Builder::KnownSizes(const Array& x) {
  if (!status_.ok() || !IsIndexType(x.dtype) || x.size() == 0) return std::nullopt;
  if (const auto* constant = program_[x.id].As<prim::Constant>()) return constant->value.ToInts();
  return sizes_.Evaluate(program_, x.id);
}

int64_t Builder::Fixed(const SymInt& size) {
  if (!size.is_constant()) Refuse("one of its sizes must be a constant");
  return size.typical();
}

Dims Builder::Fixed(const SymDims& sizes) {
  for (const SymInt& size : sizes) Fixed(size);
  return sizes.typical();
}

bool Builder::AssumeAtMost(const SymInt& a, const SymInt& b) {
  const bool holds = a.typical() <= b.typical();
  const SymInt slack = holds ? b - a : a - b - 1;
  if (!AtMost(0, slack) && std::ranges::count(program_.assumptions, slack) == 0)
    program_.assumptions.push_back(slack);
  return holds;
}

void Builder::RequireEqual(const SymInt& a, const SymInt& b) {
  if (a != b)
    Refuse(absl::StrCat("the sizes ", a.ToString(), " and ", b.ToString(), " may differ"));
}

Array Builder::Map(Opcode opcode, DType dtype, absl::Span<const Array> operands) {
  if (!Supports(opcode, operands.back().dtype)) {
    Refuse("this operation on " + DTypeName(operands.back().dtype) + " is not compiled");
  }
  // A denormal may come out of a maximum flushed or not, as the instruction has it.
  const bool may_flush = (opcode == Opcode::kMax || opcode == Opcode::kMin) && IsFloat(dtype);
  if (may_flush || IsMathFunction(opcode)) RoundDifferently();
  SymDims dims;
  for (const Array& operand : operands) dims = BroadcastDims(dims, operand.dims);
  std::vector<Array> expanded;
  for (const Array& operand : operands) expanded.push_back(Broadcast(operand, dims));
  const Array result = Emit(Elementwise{opcode}, expanded, dtype, dims);
  if (status_.ok()) attention_->NoteMap(result, opcode, operands);
  return result;
}

Array Builder::Unary(Opcode opcode, const Array& x) {
  const std::optional<Array> coarse =
      status_.ok() ? narrower_->ErrorFunction(opcode, x) : std::nullopt;
  return coarse ? *coarse : Map(opcode, ResultType(opcode, x.dtype), {x});
}

Array Builder::Binary(Opcode opcode, const Array& a, const Array& b) {
  return Map(opcode, ResultType(opcode, a.dtype), {a, b});
}

Array Builder::Remainder(const Array& a, const Array& b) {
  using enum Opcode;
  if (IsFloat(a.dtype)) {
    const bool is_wide = a.dtype == DType::kFloat64;
    const Array dividend = Unary(kAbs, a);
    const Array divisor = Unary(kAbs, b);
    // A divisor of 0 gives NaN, however large the dividend is.
    const Array limit =
        Select(Binary(kEqual, divisor, 0), Scalar(b.dtype, NAN),
               Select(Binary(kLess, divisor, is_wide ? 0x1p-960 : 0x1p-100), Scalar(b.dtype, 0),
                      Binary(kMul, divisor, is_wide ? 0x1p52 : 0x1p23)));
    Guard(Unary(kNot,
                Binary(kAnd, Binary(kLess, limit, dividend), Binary(kLess, dividend, INFINITY))));
  }
  return Binary(kRem, a, b);
}

Array Builder::Select(const Array& condition, const Array& if_true, const Array& if_false) {
  return Map(Opcode::kSelect, if_true.dtype, {condition, if_true, if_false});
}

Array Builder::Convert(const Array& x, DType dtype) {
  if (x.dtype == dtype) return x;
  if (IsQuantized(dtype)) Refuse("a conversion to " + DTypeName(dtype) + " is not compiled");
  if (Is16BitFloat(x.dtype) && status_.ok()) return Convert(Reshape(Widened(x.id), x.dims), dtype);
  if (Is16BitFloat(dtype)) return Map(Opcode::kConvert, dtype, {Convert(x, DType::kFloat32)});
  if (IsFloat(x.dtype) && dtype == DType::kUInt64) Refuse("float to uint64 is not compiled");
  // LLVM cancels it against a widening, which would have flushed a denormal.
  if (x.dtype == DType::kFloat64 && dtype == DType::kFloat32) RoundDifferently();
  return Map(Opcode::kConvert, dtype, {x});
}

Array Builder::Decoded(const Array& codes, absl::Span<const float> values) {
  if (!IsConstant(codes)) Refuse("only constant codes are decoded");
  return Emit(Decode{{values.begin(), values.end()}}, {codes}, DType::kFloat32, codes.dims);
}

Array Builder::Widened(Id id) {
  if (const auto found = widened_.find(id); found != widened_.end()) return found->second;
  // A nest that ends in the widening does the work of the node that computed the value.
  const int reader = source_;
  if (program_[id].As<Elementwise>() != nullptr) source_ = program_[id].source;
  const Array wide = EmitWidened(id);
  source_ = reader;
  return widened_[id] = wide;
}

// Widening comes before views and assemblies, so that it joins the code that computes a value, and
// what passes between two matmuls goes to memory once, as float32.
Array Builder::EmitWidened(Id id) {
  const Instruction narrow = program_[id];
  if (const auto* constant = narrow.As<prim::Constant>(); constant != nullptr && narrow.size == 1) {
    if (const absl::StatusOr<Tensor> scalar = WidenToFloat32(constant->value); scalar.ok())
      return Constant(*scalar);
  }
  const auto takes_part_of_input = [&] {
    const Instruction& whole = program_[narrow.operands[0]];
    return whole.operands.empty() && narrow.size.typical() < whole.size.typical();
  };
  if (narrow.As<Assemble>() != nullptr ||
      (narrow.As<prim::View>() != nullptr && !takes_part_of_input())) {
    std::vector<Array> operands;
    for (const Id operand : narrow.operands) operands.push_back(Widened(operand));
    return Emit(narrow.operation, operands, DType::kFloat32, {narrow.size});
  }
  return Map(Opcode::kConvert, DType::kFloat32, {{id, narrow.dtype, {narrow.size}}});
}

Array Builder::View(const Array& x, const SymView& view) {
  if (view.size() == x.size() && view.IsContiguous()) return Reshape(x, view.dims);
  return Emit(prim::View{view.Coalesced()}, {x}, x.dtype, view.dims);
}

Array Builder::Transpose(const Array& x, DimSpan permutation) {
  return View(x, SymView::Dense(x.dims).Transposed(permutation));
}

Array Builder::Broadcast(const Array& x, const SymDims& dims) {
  for (int back = 1; back <= x.rank(); ++back) {
    if (x.dims[x.rank() - back] != 1)
      RequireEqual(x.dims[x.rank() - back], dims[dims.size() - back]);
  }
  return View(x, SymView::Dense(x.dims).BroadcastTo(dims));
}

Array Builder::Concat(absl::Span<const Array> parts, int axis) {
  if (parts.size() == 1) return parts[0];
  SymDims dims = parts[0].dims;
  dims[axis] = 0;
  for (const Array& part : parts) dims[axis] += part.dims[axis];
  Assemble assemble;
  SymInt start = 0;
  for (const Array& part : parts) {
    assemble.placements.push_back(
        SymView::Dense(dims).Sliced(axis, start, part.dims[axis]).Coalesced());
    RequireEqual(assemble.placements.back().size(), part.size());
    start += part.dims[axis];
  }
  return Emit(std::move(assemble), parts, parts[0].dtype, dims);
}

Array Builder::Assembled(DimSpan dims, absl::Span<const Array> parts,
                         absl::Span<const StridedView> placements) {
  if (parts.size() == 1) return parts[0];
  Assemble assemble;
  for (const StridedView& placement : placements)
    assemble.placements.push_back(AsSymView(placement).Coalesced());
  return Emit(std::move(assemble), parts, parts[0].dtype, dims);
}

Array Builder::Pad(const Array& x, DimSpan before, DimSpan after, const Array& padding) {
  SymDims dims = x.dims;
  for (int axis = 0; axis < x.rank(); ++axis) dims[axis] += before[axis] + after[axis];
  if (dims == x.dims) return x;

  // Peels the border off axis by axis; what remains is x's place.
  Assemble assemble;
  std::vector<Array> parts;
  const auto fill = [&](const SymView& border) {
    if (border.size() == 0) return;
    parts.push_back(Broadcast(padding, border.dims));
    assemble.placements.push_back(border.Coalesced());
  };
  SymView rest = SymView::Dense(dims);
  for (int axis = 0; axis < x.rank(); ++axis) {
    fill(rest.Sliced(axis, 0, before[axis]));
    fill(rest.Sliced(axis, dims[axis] - after[axis], after[axis]));
    rest = rest.Sliced(axis, before[axis], x.dims[axis]);
  }
  parts.push_back(x);
  assemble.placements.push_back(rest.Coalesced());
  return Emit(std::move(assemble), parts, x.dtype, dims);
}

Array Builder::Gather(const Array& x, const Array& indices, int axis) {
  const SymInt choices = x.dims[axis];
  const auto in_range = [&](int64_t index) { return index >= 0 && AtMost(index + 1, choices); };
  const auto* known = program_[indices.id].As<prim::Constant>();
  const bool is_safe = known != nullptr && std::ranges::all_of(known->value.ToInts(), in_range);

  Array safe = Convert(indices, DType::kInt64);
  if (!is_safe) {
    const Array clamped =
        Binary(Opcode::kMin, Binary(Opcode::kMax, safe, 0), SizeValue(DType::kInt64, choices - 1));
    Guard(Binary(Opcode::kEqual, clamped, safe));
    safe = clamped;
  }
  const std::optional<Array> narrow =
      axis == 0 && status_.ok() ? narrower_->Rows(x, safe, arithmetic_.precision) : std::nullopt;
  return narrow ? *narrow : DirectGather(x, safe, axis);
}

Array Builder::DirectGather(const Array& x, const Array& indices, int axis) {
  const SymDims outer = x.dims.first(axis);
  const SymDims inner = x.dims.from(axis + 1);
  return Emit(prim::Gather{outer.product(), x.dims[axis], Fixed(inner.product())}, {x, indices},
              x.dtype, Joined(Joined(outer, indices.dims), inner));
}

Array Builder::Reduce(Opcode combiner, const Array& x, DimSpan axes) {
  if (!Supports(combiner, x.dtype))
    Refuse("this reduction of " + DTypeName(x.dtype) + " is not compiled");
  // Even a maximum depends on the order, where 0 meets -0.
  if (IsFloat(x.dtype)) RoundDifferently();
  Dims order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order,
                                [&](int64_t axis) { return std::ranges::count(axes, axis) == 0; });
  SymDims dims = x.dims;
  SymInt extent = 1;
  for (const int64_t axis : axes) extent *= std::exchange(dims[axis], 1);
  if (extent == 1) return Reshape(x, dims);
  return Emit(prim::Reduce{combiner, extent}, {Transpose(x, order)}, x.dtype, dims);
}

Array Builder::Softmax(const Array& logits) { return attention_->Softmax(logits); }

Array Builder::MatMul(const Array& a, const Array& b) {
  return status_.ok() ? attention_->MatMul(a, b) : DirectMatMul(a, b);
}

Array Builder::Multiply(const Array& a, const Array& b, const TermLimits& limits) {
  std::optional<Array> narrow = MultiplyBeforeConverting(*this, a, b);
  if (!narrow) narrow = narrower_->MatMul(a, b, arithmetic_, limits);
  return narrow ? *narrow : DirectProduct(Opcode::kMul, a, b, limits);
}

Array Builder::DirectMatMul(const Array& a, const Array& b) {
  return DirectProduct(Opcode::kMul, a, b);
}

Array Builder::DirectProduct(Opcode product, const Array& a, const Array& b,
                             const TermLimits& limits) {
  const SymInt k = a.dims.back();
  const SymInt columns = b.dims.back();
  const SymDims b_batch = b.dims.first(b.rank() - 2);
  RequireEqual(k, b.dims[b.rank() - 2]);
  if (IsFloat(a.dtype)) RoundDifferently();
  if (AtMost(columns, kMinMatMulColumns - 1) || k == 1) {
    const Array products = Binary(product, Reshape(a, Joined(a.dims, {1})),
                                  Reshape(b, Joined(b_batch, {1, k, columns})));
    SymDims dims = products.dims;
    dims.erase(dims.end() - 2);
    // A sum starts from 0, which turns a lone product of -0 into 0.
    if (k == 1) return Reshape(Binary(Opcode::kAdd, products, 0), dims);
    return Reshape(Reduce(Opcode::kAdd, products, {products.rank() - 2}), dims);
  }
  if (!IsDot(product) && (!IsFloat(a.dtype) || Is16BitFloat(a.dtype)))
    Refuse("a product of " + DTypeName(a.dtype) + " matrices is not compiled");
  return SumOfProducts(product, a, b, limits);
}

Array Builder::SumOfProducts(Opcode product, const Array& a, const Array& b,
                             const TermLimits& limits) {
  const SymInt rows = a.dims[a.rank() - 2];
  const SymInt k = a.dims.back();
  const SymInt columns = b.dims.back();
  const SymDims batch = BroadcastDims(a.dims.first(a.rank() - 2), b.dims.first(b.rank() - 2));
  if (IsFloat(ResultType(product, a.dtype))) RoundDifferently();
  const SymDims dims = Joined(batch, {rows, columns});
  std::vector<Array> operands = {Broadcast(a, Joined(batch, {rows, k})),
                                 Broadcast(b, Joined(batch, {k, columns}))};
  if (limits) operands.push_back(Broadcast(*limits, dims));
  return Emit(prim::MatMul{batch.product(), rows, k, columns, product}, operands,
              ResultType(product, a.dtype), dims);
}

Array Builder::Words(const Array& x) {
  SymDims dims = x.dims;
  dims.back() = Fixed(dims.back()) / static_cast<int64_t>(sizeof(int32_t) / ElementSize(x.dtype));
  return Emit(prim::Words{}, {x}, DType::kInt32, dims);
}

Array Builder::Encoded(const Array& weights, const Encode& encode) {
  const TensorType type = EncodedType(encode);
  return Emit(encode, {weights}, type.dtype, type.shape.dims());
}

bool Builder::IsConstant(const Array& x) const { return program_.ConstantUnder(x.id) != nullptr; }

std::optional<Tensor> Builder::Float32Weights(const Array& x) const {
  const auto* decode = program_[x.id].As<Decode>();
  const bool is_widened = decode != nullptr || program_.IsWidening(x.id);
  const auto* constant =
      program_[is_widened ? program_[x.id].operands[0] : x.id].As<prim::Constant>();
  if (constant == nullptr || x.dtype != DType::kFloat32) return std::nullopt;
  if (!is_widened) return constant->value;
  absl::StatusOr<Tensor> wide =
      decode != nullptr ? DecodeWeights(constant->value, *decode) : WidenToFloat32(constant->value);
  return wide.ok() ? std::optional(*std::move(wide)) : std::nullopt;
}

Array Builder::Transform(const Array& x, const Matrix& matrix, int axis) {
  SymDims dims = x.dims;
  dims[axis] = dims[axis + 1] = matrix.rows;
  const SymDims all = x.dims;
  return Emit(
      prim::Transform{matrix, all.first(axis).product(), Fixed(all.from(axis + 2).product())}, {x},
      x.dtype, dims);
}

Array Builder::Patches(const Array& x, const Window& window, const Array& padding) {
  const auto on_all_axes = [](DimSpan spatial) {
    return Concatenated(Concatenated({0}, spatial), {0});
  };
  const Array padded =
      Pad(x, on_all_axes(window.padding_before), on_all_axes(window.padding_after), padding);
  const SymDims strides = padded.dims.strides();
  SymView view;
  const auto add_axis = [&](const SymInt& dim, const SymInt& stride) {
    view.dims.push_back(dim);
    view.strides.push_back(stride);
  };
  add_axis(x.dims[0], strides[0]);
  for (size_t i = 0; i < window.sizes.size(); ++i) {
    const int64_t slack =
        Fixed(padded.dims[i + 1]) - (window.sizes[i] - 1) * window.dilations[i] - 1;
    add_axis(slack < 0 ? 0 : slack / window.strides[i] + 1, strides[i + 1] * window.strides[i]);
  }
  for (size_t i = 0; i < window.sizes.size(); ++i)
    add_axis(window.sizes[i], strides[i + 1] * window.dilations[i]);
  add_axis(x.dims.back(), 1);
  return View(padded, view);
}

Array Builder::Conv(const Array& x, const Array& filter, const Window& window) {
  Fixed(Joined(x.dims.from(1), filter.dims));
  if (const std::optional<Tensor> weights =
          fast_algorithms_ != FastAlgorithms::kNone && status_.ok() ? Float32Weights(filter)
                                                                    : std::nullopt) {
    std::optional<Array> result =
        ConvolveByWinograd(*this, x, filter, *weights, window, arithmetic_.precision);
    if (!result) result = ConvolveWidened(*this, x, *weights, filter.shape(), window);
    if (result) return *result;
  }
  // Unless windows overlap, each is a row like any other.
  if (std::ranges::equal(window.sizes, window.strides, std::less_equal()))
    return DirectConv(x, filter, window, std::bind_front(&Builder::MatMul, this));
  const std::optional<Array> narrow =
      status_.ok() ? narrower_->Conv(x, filter, window, arithmetic_) : std::nullopt;
  return narrow ? *narrow
                : DirectConv(x, filter, window, std::bind_front(&Builder::DirectMatMul, this));
}

Array Builder::DirectConv(const Array& x, const Array& filter, const Window& window,
                          Multiplier multiply) {
  const Array patches = Patches(x, window, Scalar(x.dtype, 0));
  const SymDims positions = patches.dims.first(x.rank() - 1);
  const SymDims dims = Joined(positions, {filter.dims.back()});
  if (!status_.ok()) return {x.id, x.dtype, dims};

  const SymInt rows = positions.product();
  const int64_t taps = Product(window.sizes);
  const int64_t channels = Fixed(filter.dims[filter.rank() - 2]);
  const int64_t groups = Fixed(x.dims.back()) / channels;
  const int64_t columns = Fixed(filter.dims.back()) / groups;
  if (groups > 1 && channels == 1 && IsFloat(x.dtype)) {
    const Array products = Binary(Opcode::kMul, Reshape(patches, {rows, taps, groups, 1}),
                                  Reshape(filter, {taps, groups, columns}));
    return Reshape(Reduce(Opcode::kAdd, products, {1}), dims);
  }
  const Array lhs = Transpose(Reshape(patches, {rows, taps, groups, channels}), {2, 0, 1, 3});
  const Array rhs = Transpose(Reshape(filter, {taps * channels, groups, columns}), {1, 0, 2});
  return Reshape(Transpose(multiply(Reshape(lhs, {groups, rows, taps * channels}), rhs), {1, 0, 2}),
                 dims);
}

Array Builder::Pool(Opcode combiner, const Array& x, const Window& window, const Array& padding) {
  const Array patches = Patches(x, window, padding);
  const SymDims positions = patches.dims.first(x.rank() - 1);
  const Array rows = Reshape(patches, {positions.product(), Product(window.sizes), x.dims.back()});
  return Reshape(Reduce(combiner, rows, {1}), Joined(positions, {x.dims.back()}));
}

void Builder::Guard(const Array& condition) {
  program_.guards.push_back(Reduce(Opcode::kAnd, Reshape(condition, {condition.size()}), {0}).id);
}

void Builder::GuardFastAlgorithm(const Array& condition) {
  if (fast_algorithms_ == FastAlgorithms::kGuarded) Guard(condition);
}

}  // namespace planish::prim
