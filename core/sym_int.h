// Sizes that are known only when a graph runs: polynomials such as 384*s0*s1 + 384*s0.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/shape.h"

namespace planish {

// A symbol stands for a free dimension, and is at least 1. Arithmetic saturates.
//
// There is no operator<. A decision that must be right asks AtMost, and one that only concerns
// speed compares typical().
class SymInt {
 public:
  struct Term {
    // In ascending order.
    absl::InlinedVector<int, 4> symbols;
    int64_t coefficient = 0;

    bool operator==(const Term& other) const = default;
  };
  static constexpr int kMaxSymbols = 8;

  SymInt(int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  static SymInt Symbol(int index) { return Sum({{{index}, 1}}); }
  static SymInt Sum(std::vector<Term> terms);

  bool is_constant() const { return terms_ == nullptr; }
  // From the highest degree down. None is 0.
  std::vector<Term> terms() const;
  int64_t At(DimSpan symbols) const { return is_constant() ? constant_ : Evaluate(symbols); }
  // A constant's value, or else the value at TypicalSymbols().
  int64_t typical() const { return is_constant() ? constant_ : Evaluate(TypicalSymbols()); }
  static DimSpan TypicalSymbols();

  friend SymInt operator+(const SymInt& a, const SymInt& b) {
    int64_t sum = 0;
    const bool is_plain = a.is_constant() && b.is_constant() &&
                          !__builtin_add_overflow(a.constant_, b.constant_, &sum);
    return is_plain ? sum : Add(a, b);
  }
  friend SymInt operator*(const SymInt& a, const SymInt& b) {
    int64_t product = 0;
    const bool is_plain = a.is_constant() && b.is_constant() &&
                          !__builtin_mul_overflow(a.constant_, b.constant_, &product);
    return is_plain ? product : Multiply(a, b);
  }
  friend SymInt operator-(const SymInt& a, const SymInt& b) { return a + b * -1; }
  SymInt& operator+=(const SymInt& other) { return *this = *this + other; }
  SymInt& operator*=(const SymInt& other) { return *this = *this * other; }

  // Whether they are the same polynomial.
  friend bool operator==(const SymInt& a, const SymInt& b) {
    return a.is_constant() || b.is_constant() ? a.terms_ == b.terms_ && a.constant_ == b.constant_
                                              : *a.terms_ == *b.terms_;
  }

  std::string ToString() const;
  friend std::ostream& operator<<(std::ostream& out, const SymInt& size) {
    return out << size.ToString();
  }

 private:
  static SymInt Add(const SymInt& a, const SymInt& b);
  static SymInt Multiply(const SymInt& a, const SymInt& b);
  int64_t Evaluate(DimSpan symbols) const;

  // Without terms.
  int64_t constant_ = 0;
  std::shared_ptr<const std::vector<Term>> terms_;
};

// Whether a <= b for all values of the symbols. False may only mean that it is not evident.
bool AtMost(const SymInt& a, const SymInt& b);

// A quotient and a remainder with a = quotient * b + remainder. The remainder is 0 if b divides a
// as a polynomial, and otherwise need not be less than b.
std::pair<SymInt, SymInt> DivMod(const SymInt& a, const SymInt& b);
std::optional<SymInt> ExactQuotient(const SymInt& a, const SymInt& b);

class SymDims : public absl::InlinedVector<SymInt, 4> {
 public:
  using InlinedVector::InlinedVector;
  // NOLINTBEGIN(google-explicit-constructor)
  SymDims(DimSpan dims) : InlinedVector(dims.begin(), dims.end()) {}
  SymDims(const Dims& dims) : SymDims(DimSpan(dims)) {}
  // NOLINTEND(google-explicit-constructor)

  SymDims first(size_t count) const { return {begin(), begin() + count}; }
  SymDims last(size_t count) const { return {end() - count, end()}; }
  SymDims from(size_t start) const { return {begin() + start, end()}; }

  SymInt product() const;
  // Those of a dense row-major array.
  SymDims strides() const;
  bool is_constant() const;
  Dims At(DimSpan symbols) const;
  Dims typical() const { return At(SymInt::TypicalSymbols()); }
};

SymDims Joined(SymDims front, const SymDims& back);

}  // namespace planish
