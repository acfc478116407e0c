#include "core/sym_int.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"

namespace planish {
namespace {

using Term = SymInt::Term;

// Primes, so that sizes that differ as polynomials differ as numbers too.
constexpr std::array<int64_t, SymInt::kMaxSymbols> kTypicalSymbols = {61, 47, 71, 53,
                                                                      83, 43, 97, 59};

int64_t Saturated(absl::int128 value) {
  return static_cast<int64_t>(std::clamp<absl::int128>(value, -INT64_MAX, INT64_MAX));
}

// Multiplying two terms by a third keeps this order, as long division needs.
bool Precedes(const Term& a, const Term& b) {
  return a.symbols.size() != b.symbols.size() ? a.symbols.size() > b.symbols.size()
                                              : a.symbols < b.symbols;
}

}  // namespace

DimSpan SymInt::TypicalSymbols() { return kTypicalSymbols; }

SymInt SymInt::Sum(std::vector<Term> terms) {
  std::ranges::sort(terms, Precedes);
  std::vector<Term> merged;
  for (Term& term : terms) {
    if (merged.empty() || merged.back().symbols != term.symbols) {
      merged.push_back(std::move(term));
    } else {
      merged.back().coefficient =
          Saturated(absl::int128(merged.back().coefficient) + term.coefficient);
    }
  }
  std::erase_if(merged, [](const Term& term) { return term.coefficient == 0; });
  if (merged.empty()) return 0;
  if (merged[0].symbols.empty()) return merged[0].coefficient;
  SymInt sum;
  sum.terms_ = std::make_shared<const std::vector<Term>>(std::move(merged));
  return sum;
}

std::vector<Term> SymInt::terms() const {
  if (!is_constant()) return *terms_;
  return constant_ == 0 ? std::vector<Term>{} : std::vector<Term>{{{}, constant_}};
}

SymInt SymInt::Add(const SymInt& a, const SymInt& b) {
  if (a == 0 || b == 0) return a == 0 ? b : a;
  std::vector<Term> terms = a.terms();
  std::ranges::move(b.terms(), std::back_inserter(terms));
  return Sum(std::move(terms));
}

SymInt SymInt::Multiply(const SymInt& a, const SymInt& b) {
  if (a == 0 || b == 0) return 0;
  if (a == 1 || b == 1) return a == 1 ? b : a;
  std::vector<Term> products;
  for (const Term& left : a.terms()) {
    for (const Term& right : b.terms()) {
      Term& product = products.emplace_back();
      std::ranges::merge(left.symbols, right.symbols, std::back_inserter(product.symbols));
      product.coefficient = Saturated(absl::int128(left.coefficient) * right.coefficient);
    }
  }
  return Sum(std::move(products));
}

int64_t SymInt::Evaluate(DimSpan symbols) const {
  absl::int128 sum = 0;
  for (const Term& term : *terms_) {
    int64_t product = term.coefficient;
    for (const int symbol : term.symbols)
      product = Saturated(absl::int128(product) * symbols[symbol]);
    sum += product;
  }
  return Saturated(sum);
}

std::string SymInt::ToString() const {
  if (is_constant()) return absl::StrCat(constant_);
  std::string text;
  for (const auto& [symbols, coefficient] : *terms_) {
    const bool is_first = text.empty();
    absl::StrAppend(&text,
                    is_first          ? ""
                    : coefficient < 0 ? " - "
                                      : " + ",
                    is_first ? coefficient : std::abs(coefficient));
    for (const int symbol : symbols) absl::StrAppend(&text, "*s", symbol);
  }
  return text;
}

// With s = 1 + t for each symbol, b - a is evidently not negative if none of its coefficients is.
bool AtMost(const SymInt& a, const SymInt& b) {
  if (a.is_constant() && b.is_constant()) return a.typical() <= b.typical();
  SymInt shifted;
  for (const auto& [symbols, coefficient] : (b - a).terms()) {
    SymInt product = coefficient;
    for (const int symbol : symbols) product *= SymInt::Symbol(symbol) + 1;
    shifted += product;
  }
  return std::ranges::all_of(shifted.terms(),
                             [](const Term& term) { return term.coefficient > 0; });
}

std::pair<SymInt, SymInt> DivMod(const SymInt& a, const SymInt& b) {
  if (b == 0) return {0, a};
  if (b == -1) return {a * -1, 0};
  if (a.is_constant() && b.is_constant())
    return {a.typical() / b.typical(), a.typical() % b.typical()};
  const Term divisor = b.terms().front();
  SymInt quotient;
  SymInt remainder;
  for (SymInt rest = a; rest != 0;) {
    const Term leading = rest.terms().front();
    Term step;
    if (std::ranges::includes(leading.symbols, divisor.symbols)) {
      std::ranges::set_difference(leading.symbols, divisor.symbols,
                                  std::back_inserter(step.symbols));
      step.coefficient = leading.coefficient / divisor.coefficient;
    }
    const SymInt part = SymInt::Sum({step.coefficient != 0 ? step : leading});
    (step.coefficient != 0 ? quotient : remainder) += part;
    rest = rest - (step.coefficient != 0 ? part * b : part);
  }
  return {quotient, remainder};
}

std::optional<SymInt> ExactQuotient(const SymInt& a, const SymInt& b) {
  auto [quotient, remainder] = DivMod(a, b);
  return b != 0 && remainder == 0 ? std::optional(std::move(quotient)) : std::nullopt;
}

SymDims Joined(SymDims front, const SymDims& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

SymInt SymDims::product() const {
  SymInt product = 1;
  for (const SymInt& dim : *this) product *= dim;
  return product;
}

SymDims SymDims::strides() const {
  SymDims strides(size());
  SymInt stride = 1;
  for (size_t axis = size(); axis-- > 0;)
    strides[axis] = std::exchange(stride, stride * (*this)[axis]);
  return strides;
}

bool SymDims::is_constant() const { return std::ranges::all_of(*this, &SymInt::is_constant); }

Dims SymDims::At(DimSpan symbols) const {
  Dims dims;
  for (const SymInt& dim : *this) dims.push_back(dim.At(symbols));
  return dims;
}

}  // namespace planish
