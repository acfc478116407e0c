#include "ops/support/piecewise_polynomial.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numbers>

#pragma clang fp contract(on)

namespace planish {
namespace {

constexpr int kTerms = 8;
constexpr double kMaxRelativeError = 0x1p-26;

// Chebyshev's points in [0, 1]: the roots for odd steps, and the extremes for even ones.
double ChebyshevPoint(int step) {
  return (1 - std::cos(std::numbers::pi * step / (2 * kTerms))) / 2;
}

}  // namespace

struct PiecewisePolynomial::Piece {
  static constexpr int kPositionBits = 32 - kPieceBits;
  static constexpr uint32_t kLastPosition = (1 << kPositionBits) - 1;
  // Stands for each piece that no polynomial fits.
  static const Piece kRough;

  double At(uint32_t bits) const {
    const double t = bits & kLastPosition;
    const double square = t * t;
    const auto pair = [&](int i) { return coefficients[i] + coefficients[i + 1] * t; };
    return pair(0) + pair(2) * square + (pair(4) + pair(6) * square) * (square * square);
  }

  // In the position, lowest power first.
  std::array<double, kTerms> coefficients;
};

const PiecewisePolynomial::Piece PiecewisePolynomial::Piece::kRough = {};

auto PiecewisePolynomial::Fit(uint32_t index) -> const Piece* {
  const uint32_t first = index << Piece::kPositionBits;
  const auto position_at = [](int step) {
    return static_cast<uint32_t>(std::lround(ChebyshevPoint(step) * Piece::kLastPosition));
  };
  const auto value_at = [&](int step) {
    return wide_(std::bit_cast<float>(first + position_at(step)));
  };
  const auto node = [&](int i) { return static_cast<double>(position_at(2 * i + 1)); };

  // Newton's divided differences, and then his form multiplied out.
  auto piece = std::make_unique<Piece>();
  std::array<double, kTerms>& c = piece->coefficients;
  for (int i = 0; i < kTerms; ++i) c[i] = value_at(2 * i + 1);
  for (int order = 1; order < kTerms; ++order) {
    for (int i = kTerms - 1; i >= order; --i)
      c[i] = (c[i] - c[i - 1]) / (node(i) - node(i - order));
  }
  for (int i = kTerms - 2; i >= 0; --i) {
    for (int j = i; j < kTerms - 1; ++j) c[j] -= node(i) * c[j + 1];
  }

  // The error peaks between the nodes and at the ends. Those are whole numbers in wide pieces, so
  // the poles of the gamma functions show too.
  bool fits = std::isnormal(std::bit_cast<float>(first));
  double worst = 0;
  double least = INFINITY;
  for (int step = 0; fits && step <= 2 * kTerms; step += 2) {
    const double value = value_at(step);
    const double error = std::abs(piece->At(position_at(step)) - value);
    fits = value * c[0] > 0 && std::isfinite(error);
    worst = std::max(worst, error);
    least = std::min(least, std::abs(value));
  }
  const Piece* own = fits && worst <= kMaxRelativeError * least ? piece.get() : &Piece::kRough;
  const Piece* others = nullptr;
  if (!pieces_[index].compare_exchange_strong(others, own)) return others;
  return own == piece.get() ? piece.release() : own;
}

void PiecewisePolynomial::Map(const float* x, float* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const auto bits = std::bit_cast<uint32_t>(x[i]);
    const uint32_t index = bits >> Piece::kPositionBits;
    const Piece* piece = pieces_[index].load(std::memory_order_acquire);
    if (piece == nullptr) piece = Fit(index);
    y[i] = piece != &Piece::kRough ? static_cast<float>(piece->At(bits)) : narrow_(x[i]);
  }
}

}  // namespace planish
