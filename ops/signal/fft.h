// Discrete Fourier transforms of any length in O(n log n), always in double precision.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"

namespace planish::dsp {

using Complex = std::complex<double>;

// Refuses a length whose tables would be unreasonably large.
absl::Status CheckFftLength(int64_t length);
// Rough nanoseconds for one transform.
double FftCost(int64_t length);

// Unscaled and forward. Many threads may use one at once.
class Fft {
 public:
  explicit Fft(int64_t length);

  int64_t workspace_size() const { return 2 * std::ssize(filter_spectrum_); }
  // No two of the arrays overlap.
  void Run(const Complex* input, Complex* output, Complex* workspace) const;

 private:
  struct MixedRadix;

  int64_t length_;
  std::shared_ptr<const MixedRadix> mixed_radix_;
  // For a length with a large prime factor, which Bluestein's algorithm turns into a convolution.
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_spectrum_;
};

// From `length` reals to the first length / 2 + 1 frequencies.
class RealFft {
 public:
  explicit RealFft(int64_t length);

  int64_t workspace_size() const { return 2 * length_ + fft_.workspace_size(); }
  void Run(const double* input, Complex* output, Complex* workspace) const;

 private:
  int64_t length_;
  // The transform has half an even length: neighbouring reals are packed into one complex number.
  Fft fft_;
  std::vector<Complex> twiddles_;
};

}  // namespace planish::dsp
