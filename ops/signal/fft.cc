#include "ops/signal/fft.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <numbers>
#include <utility>

#include "core/cancellation.h"
#include "core/status.h"

namespace planish::dsp {
namespace {

constexpr int64_t kMaxFftLength = int64_t{1} << 27;
constexpr double kButterflyCost = 1;

// Up to this prime, a pass of its own is cheaper than Bluestein's convolution.
constexpr int kMaxRadix = 73;

bool HasFactorsUpTo(int largest, int64_t length) {
  for (int factor = 2; factor <= largest; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// exp(-2 pi i numerator / denominator). Quarter turns are exact.
template <typename T>
std::complex<T> RootOfUnity(int64_t numerator, int64_t denominator) {
  const auto [quarters, rest] = std::div(4 * (numerator % denominator), denominator);
  std::complex<double> root = std::polar(
      1.0, -std::numbers::pi / 2 * static_cast<double>(rest) / static_cast<double>(denominator));
  for (int64_t i = 0; i < quarters; ++i) root = {root.imag(), -root.real()};
  return static_cast<std::complex<T>>(root);
}

// The first `count` powers of the root of unity.
template <typename T>
std::vector<std::complex<T>> RootsOfUnity(int64_t count, int64_t denominator) {
  std::vector<std::complex<T>> roots(count);
  Poller poller;
  for (int64_t i = 0; i < count; ++i, poller.Advance()) roots[i] = RootOfUnity<T>(i, denominator);
  return roots;
}

// The transform of a few elements. `roots` are those of its length.
template <size_t kRadix, typename Element, typename Root>
std::array<Element, kRadix> Butterfly(const std::array<Element, kRadix>& x,
                                      const std::array<Root, kRadix>& roots) {
  if constexpr (kRadix == 2) {
    return {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (kRadix == 4) {
    const Element even_sum = x[0] + x[2];
    const Element even_difference = x[0] - x[2];
    const Element odd_sum = x[1] + x[3];
    const Element odd_difference = (x[1] - x[3]).OverI();
    return {even_sum + odd_sum, even_difference + odd_difference, even_sum - odd_sum,
            even_difference - odd_difference};
  } else {
    // Mirrored elements have conjugate roots, and so have mirrored frequencies.
    std::array<Element, kRadix> y;
    y[0] = x[0];
#pragma unroll
    for (size_t k = 1; k <= kRadix / 2; ++k) {
      y[0] = y[0] + (x[k] + x[kRadix - k]);
      Element cosines = x[0];
      Element sines = {};
#pragma unroll
      for (size_t i = 1; i <= kRadix / 2; ++i) {
        const Root root = roots[i * k % kRadix];
        cosines = cosines + (x[i] + x[kRadix - i]) * root.real();
        sines = sines + (x[i] - x[kRadix - i]) * root.imag();
      }
      y[k] = cosines - sines.OverI();
      y[kRadix - k] = cosines + sines.OverI();
    }
    return y;
  }
}

// Stockham's: `count` interleaved transforms become kRadix times as many shorter ones.
template <size_t kRadix, typename Element, typename Root>
void RunPass(const std::vector<Root>& roots, int64_t count, const Element* __restrict from,
             Element* __restrict to) {
  const int64_t distance = std::ssize(roots) / kRadix;
  std::array<Root, kRadix> own_roots;
  for (size_t i = 0; i < kRadix; ++i) own_roots[i] = roots[i * distance];
  for (int64_t first = 0; first < distance; first += count) {
    for (int64_t which = 0; which < count; ++which) {
      std::array<Element, kRadix> x;
#pragma unroll
      for (size_t i = 0; i < kRadix; ++i) x[i] = from[first + which + i * distance];
      const std::array<Element, kRadix> y = Butterfly(x, own_roots);
#pragma unroll
      for (size_t i = 0; i < kRadix; ++i)
        to[kRadix * first + i * count + which] =
            i == 0 || first == 0 ? y[i] : y[i] * roots[i * first];
    }
  }
}

// The same for any odd radix.
template <typename Element, typename Root>
void RunOddPass(int64_t radix, const std::vector<Root>& roots, int64_t count,
                const Element* __restrict from, Element* __restrict to) {
  const int64_t distance = std::ssize(roots) / radix;
  const int64_t half = radix / 2;
  Root own_roots[kMaxRadix];
  for (int64_t i = 0; i < radix; ++i) own_roots[i] = roots[i * distance];
  for (int64_t first = 0; first < distance; first += count) {
    for (int64_t which = 0; which < count; ++which) {
      const Element* x = from + first + which;
      Element* y = to + radix * first + which;
      Element sums[kMaxRadix / 2 + 1];
      Element differences[kMaxRadix / 2 + 1];
      Element total = x[0];
      for (int64_t i = 1; i <= half; ++i) {
        sums[i] = x[i * distance] + x[(radix - i) * distance];
        differences[i] = x[i * distance] - x[(radix - i) * distance];
        total = total + sums[i];
      }
      y[0] = total;
      for (int64_t k = 1; k <= half; ++k) {
        Element cosines = x[0];
        Element sines = {};
        for (int64_t i = 1, turn = k; i <= half; ++i, turn += turn + k < radix ? k : k - radix) {
          cosines = cosines + sums[i] * own_roots[turn].real();
          sines = sines + differences[i] * own_roots[turn].imag();
        }
        const auto write = [&](int64_t i, const Element& value) {
          y[i * count] = first == 0 ? value : value * roots[i * first];
        };
        write(k, cosines - sines.OverI());
        write(radix - k, cosines + sines.OverI());
      }
    }
  }
}

}  // namespace

absl::Status CheckFftLength(int64_t length) {
  if (length <= kMaxFftLength) return absl::OkStatus();
  return ResourceExhausted("the transform's length, ", length, ", is over the limit of ",
                           kMaxFftLength);
}

double FftCost(int64_t length) {
  return kButterflyCost * static_cast<double>(length * std::bit_width<uint64_t>(length));
}

template <typename T, int kLanes>
Fft<T, kLanes>::Fft(int64_t length) : length_(length) {
  int64_t padded = length;
  if (!HasFactorsUpTo(kMaxRadix, length)) {
    for (padded = 2 * length - 1; !HasFactorsUpTo(5, padded);) ++padded;
  }
  roots_ = RootsOfUnity<T>(padded, padded);
  if (padded == length) return;

  const Fft<double, 1> exact(padded);
  std::vector<Complexes<double, 1>> filter(exact.buffer_size());
  Poller poller;
  for (int64_t i = 0; i < length; ++i, poller.Advance()) {
    const std::complex<double> chirp = RootOfUnity<double>(i * i, 2 * length);
    chirp_.push_back(static_cast<std::complex<T>>(chirp));
    filter[i].Set(0, std::conj(chirp) / static_cast<double>(padded));
    filter[(padded - i) % padded] = filter[i];
  }
  const Complexes<double, 1>* spectrum = exact.Run(filter.data());
  filter_spectrum_.reserve(padded);
  for (int64_t i = 0; i < padded; ++i)
    filter_spectrum_.push_back(static_cast<std::complex<T>>(spectrum[i].Get(0)));
}

template <typename T, int kLanes>
auto Fft<T, kLanes>::RunPasses(Element* data, Element* spare) const -> Element* {
  int64_t count = 1;
  Poller poller;
  const auto run_radix = [&]<size_t kRadix>(std::integral_constant<size_t, kRadix>) {
    for (; std::ssize(roots_) / count % kRadix == 0; count *= kRadix) {
      poller.Advance(std::ssize(roots_));
      RunPass<kRadix>(roots_, count, data, spare);
      std::swap(data, spare);
    }
  };
  [&]<size_t... kRadices>(std::index_sequence<kRadices...>) {
    (run_radix(std::integral_constant<size_t, kRadices>()), ...);
  }(std::index_sequence<4, 2, 3, 5, 7>());
  for (int64_t radix = 11; count < std::ssize(roots_); radix += 2) {
    for (; std::ssize(roots_) / count % radix == 0; count *= radix) {
      poller.Advance(std::ssize(roots_));
      RunOddPass(radix, roots_, count, data, spare);
      std::swap(data, spare);
    }
  }
  return data;
}

template <typename T, int kLanes>
auto Fft<T, kLanes>::Run(Element* buffer) const -> Element* {
  const int64_t padded = std::ssize(roots_);
  if (chirp_.empty()) return RunPasses(buffer, buffer + padded);
  for (int64_t i = 0; i < length_; ++i) buffer[i] = buffer[i] * chirp_[i];
  std::fill(buffer + length_, buffer + padded, Element{});
  Element* data = RunPasses(buffer, buffer + padded);
  // Between two conjugations, the forward transform is the inverse one.
  for (int64_t i = 0; i < padded; ++i) buffer[i] = (data[i] * filter_spectrum_[i]).Conjugate();
  data = RunPasses(buffer, buffer + padded);
  for (int64_t i = 0; i < length_; ++i) data[i] = data[i].Conjugate() * chirp_[i];
  return data;
}

template <typename T, int kLanes>
RealFft<T, kLanes>::RealFft(int64_t length)
    : length_(length),
      fft_(length % 2 == 0 ? length / 2 : length),
      twiddles_(RootsOfUnity<T>(length % 2 == 0 ? length / 2 : 0, length)) {}

template <typename T, int kLanes>
auto RealFft<T, kLanes>::Transform(Element* buffer) const -> const Element* {
  Element* packed = fft_.Run(buffer);
  if (length_ % 2 != 0) {
    packed[0].imag = 0;
    return packed;
  }
  const int64_t half = length_ / 2;
  Element* output = buffer + fft_.buffer_size();
  output[0] = {packed[0].real + packed[0].imag, {}};
  output[half] = {packed[0].real - packed[0].imag, {}};
  for (int64_t k = 1; k < half; ++k) {
    const Element own = packed[k] * T(0.5);
    const Element mirrored = packed[half - k].Conjugate() * T(0.5);
    output[k] = own + mirrored + ((own - mirrored) * twiddles_[k]).OverI();
  }
  return output;
}

template class Fft<float, 1>;
template class Fft<double, 1>;
template class Fft<float, kFftLanes<float>>;
template class Fft<double, kFftLanes<double>>;
template class RealFft<float, 1>;
template class RealFft<double, 1>;
template class RealFft<float, kFftLanes<float>>;
template class RealFft<double, kFftLanes<double>>;

}  // namespace planish::dsp
