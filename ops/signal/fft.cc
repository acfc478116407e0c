#include "ops/signal/fft.h"

#include <algorithm>
#include <bit>
#include <kissfft/kissfft.hh>
#include <numbers>

#include "core/cancellation.h"
#include "core/status.h"

namespace planish::dsp {
namespace {

constexpr int64_t kMaxFftLength = int64_t{1} << 27;
constexpr double kButterflyCost = 1.5;

// KISS FFT has butterflies for these factors. For others it is quadratic, and not thread-safe.
bool HasOnlySmallFactors(int64_t length) {
  for (const int factor : {2, 3, 5}) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

// exp(-2 pi i numerator / denominator)
Complex RootOfUnity(int64_t numerator, int64_t denominator) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(numerator % denominator) /
                             static_cast<double>(denominator));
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

struct Fft::MixedRadix : kissfft<double> {
  explicit MixedRadix(int64_t length) : kissfft(length, /*inverse=*/false) {}
};

Fft::Fft(int64_t length) : length_(length) {
  if (HasOnlySmallFactors(length)) {
    mixed_radix_ = std::make_shared<MixedRadix>(length);
    return;
  }
  int64_t padded = 2 * length - 1;
  while (!HasOnlySmallFactors(padded)) ++padded;
  mixed_radix_ = std::make_shared<MixedRadix>(padded);
  std::vector<Complex> filter(padded);
  Poller poller;
  for (int64_t i = 0; i < length; ++i, poller.Advance()) {
    chirp_.push_back(RootOfUnity(i * i, 2 * length));
    filter[i] = filter[(padded - i) % padded] = std::conj(chirp_[i]) / static_cast<double>(padded);
  }
  filter_spectrum_.resize(padded);
  mixed_radix_->transform(filter.data(), filter_spectrum_.data());
}

void Fft::Run(const Complex* input, Complex* output, Complex* workspace) const {
  if (length_ == 1) {
    *output = *input;
    return;
  }
  if (chirp_.empty()) return mixed_radix_->transform(input, output);
  const int64_t padded = std::ssize(filter_spectrum_);
  Complex* from = workspace;
  Complex* to = workspace + padded;
  for (int64_t i = 0; i < length_; ++i) from[i] = input[i] * chirp_[i];
  std::fill(from + length_, to, 0);
  mixed_radix_->transform(from, to);
  Poll();
  // Between two conjugations, the forward transform is the inverse one.
  for (int64_t i = 0; i < padded; ++i) from[i] = std::conj(to[i] * filter_spectrum_[i]);
  mixed_radix_->transform(from, to);
  for (int64_t i = 0; i < length_; ++i) output[i] = std::conj(to[i]) * chirp_[i];
}

RealFft::RealFft(int64_t length) : length_(length), fft_(length % 2 == 0 ? length / 2 : length) {
  if (length % 2 != 0) return;
  for (int64_t k = 0; k < length / 2; ++k) twiddles_.push_back(RootOfUnity(k, length));
}

void RealFft::Run(const double* input, Complex* output, Complex* workspace) const {
  const int64_t half = length_ / 2;
  Complex* from = workspace;
  Complex* to = workspace + length_;
  if (length_ % 2 != 0) {
    std::copy_n(input, length_, from);
    fft_.Run(from, to, to + length_);
    std::copy_n(to, half + 1, output);
    output[0].imag(0);
    return;
  }
  for (int64_t i = 0; i < half; ++i) from[i] = {input[2 * i], input[2 * i + 1]};
  fft_.Run(from, to, to + length_);
  output[0] = to[0].real() + to[0].imag();
  output[half] = to[0].real() - to[0].imag();
  for (int64_t k = 1; k < half; ++k) {
    const Complex mirrored = std::conj(to[half - k]);
    const Complex of_even = to[k] + mirrored;
    const Complex of_odd = (to[k] - mirrored) * twiddles_[k];
    output[k] = 0.5 * (of_even + Complex(of_odd.imag(), -of_odd.real()));
  }
}

}  // namespace planish::dsp
