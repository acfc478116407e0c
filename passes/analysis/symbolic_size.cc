#include "passes/analysis/symbolic_size.h"

#include <algorithm>
#include <iterator>

namespace planish {
namespace {

// Repeated squaring would otherwise fill the memory.
constexpr size_t kMaxSymbols = 8;

std::optional<SymbolicSize> ExactQuotient(const SymbolicSize& total, const SymbolicSize& part) {
  if (part.factor <= 0 || total.factor % part.factor != 0) return std::nullopt;
  if (!std::ranges::includes(total.symbols, part.symbols)) return std::nullopt;
  SymbolicSize quotient{total.factor / part.factor};
  std::ranges::set_difference(total.symbols, part.symbols, std::back_inserter(quotient.symbols));
  return quotient;
}

SymbolicDims WithoutConstants(const SymbolicDims& dims) {
  SymbolicDims rest;
  std::ranges::remove_copy_if(dims, std::back_inserter(rest), &SymbolicSize::is_constant);
  return rest;
}

}  // namespace

std::optional<SymbolicSize> ProductOf(absl::Span<const SymbolicSize> sizes) {
  SymbolicSize product;
  for (const SymbolicSize& size : sizes) {
    if (__builtin_mul_overflow(product.factor, size.factor, &product.factor)) return std::nullopt;
    product.symbols.insert(product.symbols.end(), size.symbols.begin(), size.symbols.end());
  }
  if (product.factor == 0) return SymbolicSize{0};
  if (product.factor < 0 && !product.is_constant()) return std::nullopt;
  if (product.symbols.size() > kMaxSymbols) return std::nullopt;
  std::ranges::sort(product.symbols);
  return product;
}

std::optional<SymbolicDims> Complete(const PartialSizes& sizes) {
  SymbolicDims complete;
  for (const std::optional<SymbolicSize>& size : sizes) {
    if (!size) return std::nullopt;
    complete.push_back(*size);
  }
  return complete;
}

Shape KnownShape(const SymbolicDims& dims) {
  Dims known;
  for (const SymbolicSize& dim : dims)
    known.push_back(dim.is_constant() ? dim.factor : kUnknownDim);
  return Shape(known);
}

std::optional<SymbolicDims> Reshaped(const SymbolicDims& input, SymbolicDims target) {
  const auto wildcard = std::ranges::find(target, SymbolicSize{-1});
  if (wildcard != target.end()) *wildcard = {1};
  if (std::ranges::any_of(target, [](const SymbolicSize& size) { return size.factor < 0; })) {
    return std::nullopt;
  }
  const std::optional<SymbolicSize> total = ProductOf(input);
  const std::optional<SymbolicSize> given = ProductOf(target);
  if (!total || !given) return std::nullopt;
  if (wildcard == target.end()) return total == given ? std::optional(target) : std::nullopt;

  // Beside a 0, TensorFlow divides the dimensions that are not 0. That gives the same quotient only
  // if both sides leave out the same ones.
  const bool may_divide_by_zero =
      !given->is_constant() &&
      !std::ranges::is_permutation(WithoutConstants(input), WithoutConstants(target));
  const std::optional<SymbolicSize> rest = ExactQuotient(*total, *given);
  if (may_divide_by_zero || !rest) return std::nullopt;
  *wildcard = *rest;
  return target;
}

std::optional<Dims> ConstantTarget(const SymbolicDims& dims) {
  static_assert(kUnknownDim == -1);
  const Dims target = KnownShape(dims).dims();
  const auto unknown = std::ranges::count(target, kUnknownDim);
  const bool is_settled = unknown == 0 || (unknown == 1 && std::ranges::count(target, 0) == 0);
  return is_settled ? std::optional(target) : std::nullopt;
}

}  // namespace planish
