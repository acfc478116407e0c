#include "primitives/size_evaluator.h"

#include <algorithm>
#include <utility>

namespace planish::prim {
namespace {

using Elements = std::optional<SymDims>;
using Operands = absl::Span<const SymDims* const>;

// Enough for the paddings of a tensor of rank 16.
constexpr int64_t kMaxElements = 32;
// Repeated products would make a polynomial grow without bound.
constexpr size_t kMaxTerms = 8;
constexpr size_t kMaxDegree = 6;

bool Fits(const SymInt& value, DType dtype) {
  const int64_t limit = dtype == DType::kBool    ? 1
                        : dtype == DType::kInt32 ? INT32_MAX
                                                 : INT64_MAX - 1;
  const std::vector<SymInt::Term> terms = value.terms();
  return terms.size() <= kMaxTerms && std::ranges::all_of(terms, [&](const SymInt::Term& term) {
           return term.symbols.size() <= kMaxDegree &&
                  term.coefficient >= (dtype == DType::kBool ? 0 : -limit) &&
                  term.coefficient <= limit;
         });
}

std::optional<SymInt> IsAtMost(const SymInt& a, const SymInt& b) {
  if (AtMost(a, b)) return 1;
  return AtMost(b + 1, a) ? std::optional<SymInt>(0) : std::nullopt;
}

std::optional<SymInt> Apply(Opcode opcode, absl::Span<const SymInt> operands, DType dtype) {
  using enum Opcode;
  const SymInt& a = operands.front();
  const SymInt& b = operands.back();
  const bool is_logic = dtype == DType::kBool;
  switch (opcode) {
    case kConvert:
      return a;
    case kNeg:
      return a * -1;
    case kAdd:
      return a + b;
    case kSub:
      return a - b;
    case kMul:
      return a * b;
    case kDiv:
      return ExactQuotient(a, b);
    case kRem:
      return ExactQuotient(a, b) ? std::optional<SymInt>(0) : std::nullopt;
    case kMax:
    case kMin:
      if (!AtMost(a, b) && !AtMost(b, a)) return std::nullopt;
      return AtMost(a, b) == (opcode == kMin) ? a : b;
    case kLess:
      return IsAtMost(a + 1, b);
    case kLessEqual:
      return IsAtMost(a, b);
    case kEqual:
    case kNotEqual:
      if (a != b && !AtMost(a + 1, b) && !AtMost(b + 1, a)) return std::nullopt;
      return (a == b) == (opcode == kEqual) ? 1 : 0;
    case kSelect:
      return a == 1 ? operands[1] : b;
    case kNot:
      return is_logic ? std::optional(1 - a) : std::nullopt;
    case kAnd:
      return is_logic ? std::optional(a * b) : std::nullopt;
    case kOr:
      return is_logic ? std::optional(a + b - a * b) : std::nullopt;
    default:
      return std::nullopt;
  }
}

// Where each element of a view of constant sizes lies.
Dims PositionsOf(const StridedView& view) {
  Dims positions = {view.offset};
  for (int axis = 0; axis < view.rank(); ++axis) {
    for (const int64_t start : std::exchange(positions, {})) {
      for (int64_t i = 0; i < view.dims[axis]; ++i)
        positions.push_back(start + i * view.strides[axis]);
    }
  }
  return positions;
}

struct OperationEvaluator {
  Elements operator()(const auto& /*other*/) const { return std::nullopt; }

  Elements operator()(const Constant& constant) const { return constant.value.ToInts(); }

  Elements operator()(const Iota& iota) const {
    SymDims elements;
    for (int64_t i = 0; i < size; ++i) elements.push_back(iota.start + i);
    return elements;
  }

  Elements operator()(const Elementwise& map) const {
    SymDims elements;
    for (int64_t i = 0; i < size; ++i) {
      SymDims arguments;
      for (const SymDims* operand : operands) arguments.push_back((*operand)[i]);
      const std::optional<SymInt> element = Apply(map.opcode, arguments, dtype);
      if (!element) return std::nullopt;
      elements.push_back(*element);
    }
    return elements;
  }

  Elements operator()(const View& view) const {
    if (!IsConstant(view.view)) return std::nullopt;
    SymDims elements;
    for (const int64_t position : PositionsOf(Typical(view.view)))
      elements.push_back((*operands[0])[position]);
    return elements;
  }

  Elements operator()(const Assemble& assemble) const {
    SymDims elements(size);
    for (size_t i = 0; i < operands.size(); ++i) {
      const SymInt* element = operands[i]->data();
      for (const int64_t position : PositionsOf(Typical(assemble.placements[i])))
        elements[position] = *element++;
    }
    return elements;
  }

  Elements operator()(const Reduce& reduce) const {
    const int64_t extent = reduce.extent.typical();
    SymDims totals;
    for (int64_t i = 0; i < size * extent; ++i) {
      const SymInt& term = (*operands[0])[i];
      if (i % extent == 0) {
        totals.push_back(term);
        continue;
      }
      const std::optional<SymInt> total = Apply(reduce.combiner, {totals.back(), term}, dtype);
      if (!total || !Fits(*total, dtype)) return std::nullopt;
      totals.back() = *total;
    }
    return totals;
  }

  Elements operator()(const Gather& gather) const {
    if (!operands[1]->is_constant()) return std::nullopt;
    SymDims elements;
    for (int64_t outer = 0; outer < gather.outer.typical(); ++outer) {
      for (const int64_t pick : operands[1]->typical()) {
        const SymInt* row =
            operands[0]->data() + (outer * gather.choices.typical() + pick) * gather.inner;
        elements.insert(elements.end(), row, row + gather.inner);
      }
    }
    return elements;
  }

  DType dtype;
  int64_t size;
  Operands operands;
};

Elements EvaluateOne(const Instruction& instruction, absl::Span<const Elements> known) {
  const DType dtype = instruction.dtype;
  const bool is_small =
      instruction.size.is_constant() && instruction.size.typical() <= kMaxElements;
  if (!is_small || !(IsIndexType(dtype) || dtype == DType::kBool)) return std::nullopt;
  absl::InlinedVector<const SymDims*, 4> operands;
  for (const Id operand : instruction.operands) {
    if (!known[operand]) return std::nullopt;
    operands.push_back(&*known[operand]);
  }
  Elements elements = std::visit(OperationEvaluator{dtype, instruction.size.typical(), operands},
                                 instruction.operation);
  const auto fits = [&](const SymInt& element) { return Fits(element, dtype); };
  return elements && std::ranges::all_of(*elements, fits) ? elements : std::nullopt;
}

}  // namespace

const std::optional<SymDims>& SizeEvaluator::Evaluate(const Program& program, Id id) {
  while (std::ssize(known_) <= id)
    known_.push_back(EvaluateOne(program[static_cast<Id>(known_.size())], known_));
  return known_[id];
}

}  // namespace planish::prim
