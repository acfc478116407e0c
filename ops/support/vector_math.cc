#include "ops/support/vector_math.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace planish::vector_math {
namespace {

// Eigen's array expressions finish with scalar code that rounds differently, hence its packets.
namespace simd = Eigen::internal;

template <typename T>
using Packet = typename simd::packet_traits<T>::type;
using Floats = Packet<float>;

Floats Splat(float x) { return simd::pset1<Floats>(x); }

template <typename T, typename Function>
[[gnu::flatten]] void MapPackets(const T* x, T* y, int64_t count, Function function) {
  constexpr int64_t kWidth = simd::packet_traits<T>::size;
  int64_t done = 0;
  for (; done + kWidth <= count; done += kWidth) {
    simd::pstoreu(y + done, function(simd::ploadu<Packet<T>>(x + done)));
  }
  if (done == count) return;
  T tail[kWidth] = {};
  std::copy(x + done, x + count, tail);
  simd::pstoreu(tail, function(simd::ploadu<Packet<T>>(tail)));
  std::copy_n(tail, count - done, y + done);
}

// The highest power comes first.
Floats Polynomial(Floats x, std::initializer_list<float> coefficients) {
  Floats sum = Splat(0);
  for (const float coefficient : coefficients) sum = simd::pmadd(sum, x, Splat(coefficient));
  return sum;
}

// The exponential is of -|x|, so it never overflows and a tiny result keeps its precision.
template <typename T>
Packet<T> LogisticOf(Packet<T> x) {
  const auto one = simd::pset1<Packet<T>>(1);
  const Packet<T> decay = simd::pexp(simd::pnegate(simd::pabs(x)));
  const Packet<T> numerator = simd::pselect(simd::pcmp_lt(x, simd::pzero(x)), decay, one);
  return simd::pdiv(numerator, simd::padd(one, decay));
}

// For x >= 0: exp(-x^2) times a least-squares fit in t = 2 / (2 + x).
Floats ErfcOfMagnitude(Floats x) {
  constexpr float kUnderflow = 10.25F;
  x = simd::pselect(simd::pcmp_lt(Splat(kUnderflow), x), Splat(kUnderflow), x);
  const Floats t = simd::pdiv(Splat(2), simd::padd(Splat(2), x));
  const Floats fit =
      Polynomial(simd::psub(t, Splat(0.5F)),
                 {-0.0601648498F, 0.0490535916F, 0.0954751615F, -0.10315025F, -0.171870678F,
                  0.145749831F, 0.558939121F, 0.687160837F, 0.510791372F});
  // The exponential would magnify the rounding of x^2. The square of x's leading bits is exact.
  const Floats head = simd::pmul(simd::pfloor(simd::pmul(x, Splat(256))), Splat(1.0F / 256));
  const Floats rest = simd::pexp(simd::pmul(simd::psub(head, x), simd::padd(head, x)));
  return simd::pmul(simd::pexp(simd::pnegate(simd::pmul(head, head))),
                    simd::pmul(rest, simd::pmul(t, fit)));
}

// For |x| <= 1: x times a least-squares fit in x^2.
Floats ErfNearZero(Floats x) {
  return simd::pmul(
      x, Polynomial(simd::pmul(x, x), {7.84725912e-05F, -0.000800818932F, 0.00518809889F,
                                       -0.0268536911F, 0.112835822F, -0.376126256F, 1.12837917F}));
}

// Each of the two comes from the other wherever the subtraction does not cancel.
Floats ErfcOf(Floats x) {
  const Floats tail = ErfcOfMagnitude(simd::pabs(x));
  const Floats far = simd::pselect(simd::pcmp_lt(x, Splat(0)), simd::psub(Splat(2), tail), tail);
  return simd::pselect(simd::pcmp_lt(simd::pabs(x), Splat(0.5F)),
                       simd::psub(Splat(1), ErfNearZero(x)), far);
}

Floats ErfOf(Floats x) {
  const Floats magnitude = simd::psub(Splat(1), ErfcOfMagnitude(simd::pabs(x)));
  return simd::pselect(simd::pcmp_lt(simd::pabs(x), Splat(1)), ErfNearZero(x),
                       simd::por(magnitude, simd::pand(x, Splat(-0.0F))));
}

// Eigen's gives +0 for -0.
Floats Expm1Of(Floats x) {
  return simd::pselect(simd::pcmp_eq(x, Splat(0)), x, simd::generic_expm1(x));
}

}  // namespace

void Exp(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::pexp(packet); });
}

void Expm1(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return Expm1Of(packet); });
}

void Log(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::plog(packet); });
}

void Log1p(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::generic_plog1p(packet); });
}

void Sin(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::psin(packet); });
}

void Cos(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::pcos(packet); });
}

void Tanh(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::ptanh(packet); });
}

void Logistic(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return LogisticOf<float>(packet); });
}

void Erf(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return ErfOf(packet); });
}

void Erfc(const float* x, float* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return ErfcOf(packet); });
}

void Exp(const double* x, double* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::pexp(packet); });
}

void Expm1(const double* x, double* y, int64_t count) {
  std::transform(x, x + count, y, [](double element) { return std::expm1(element); });
}

void Log(const double* x, double* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return simd::plog(packet); });
}

void Log1p(const double* x, double* y, int64_t count) {
  std::transform(x, x + count, y, [](double element) { return std::log1p(element); });
}

void Logistic(const double* x, double* y, int64_t count) {
  MapPackets(x, y, count, [](auto packet) { return LogisticOf<double>(packet); });
}

}  // namespace planish::vector_math
