// Stands in for a slow function of float32, to within an ULP, wherever that is smooth.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "ops/support/loop.h"

namespace planish {

// Numbers that share their leading bits share a piece, which is fitted when the first one comes.
// Where no polynomial fits, as around a root or a pole, the function itself is called.
class PiecewisePolynomial {
 public:
  // One function in two precisions.
  PiecewisePolynomial(double (*wide)(double), float (*narrow)(float))
      : wide_(wide), narrow_(narrow) {}

  // Many threads may call it at once.
  void Map(const float* x, float* y, int64_t count);

 private:
  // The sign, the exponent, and four bits of the mantissa.
  static constexpr int kPieceBits = 13;
  struct Piece;

  const Piece* Fit(uint32_t index);

  double (*wide_)(double);
  float (*narrow_)(float);
  std::array<std::atomic<const Piece*>, 1 << kPieceBits> pieces_ = {};
};

// The loops of a stateless function for float32 and float64. `cost` is that of the latter.
template <typename Function>
LoopTable SmoothLoops(Function function, double cost) {
  constexpr double kPieceCost = 2;
  LoopTable table = UnaryLoops(TypeList<double>{}, function, cost);
  table.Add(
      DType::kFloat32,
      [](const void* const* inputs, void* output, int64_t count) {
        static auto& pieces = *new PiecewisePolynomial([](double x) { return Function{}(x); },
                                                       [](float x) { return Function{}(x); });
        pieces.Map(static_cast<const float*>(inputs[0]), static_cast<float*>(output), count);
      },
      kPieceCost);
  return table;
}

}  // namespace planish
