// Discrete Fourier transforms of any length in O(n log n). Each lane of a vector holds a signal of
// its own, and gets the same bits whatever the number of lanes.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"

namespace planish::dsp {

// Refuses a length whose tables would be unreasonably large.
absl::Status CheckFftLength(int64_t length);
// Rough nanoseconds for one transform, in all lanes.
double FftCost(int64_t length);

// The transforms exist for 1 lane and for this many, of float and double.
template <typename T>
inline constexpr int kFftLanes = 32 / sizeof(T);

template <typename T, int kLanes>
struct Complexes {
  using Reals __attribute__((ext_vector_type(kLanes))) = T;

  std::complex<T> Get(int lane) const { return {real[lane], imag[lane]}; }
  void Set(int lane, std::complex<T> value) {
    real[lane] = value.real();
    imag[lane] = value.imag();
  }

  Complexes operator+(const Complexes& b) const { return {real + b.real, imag + b.imag}; }
  Complexes operator-(const Complexes& b) const { return {real - b.real, imag - b.imag}; }
  Complexes operator*(T b) const { return {real * b, imag * b}; }
  Complexes operator*(std::complex<T> b) const {
    return {real * b.real() - imag * b.imag(), real * b.imag() + imag * b.real()};
  }
  Complexes Conjugate() const { return {real, -imag}; }
  Complexes OverI() const { return {imag, -real}; }

  Reals real, imag;
};

// Unscaled and forward. Many threads may use one at once.
template <typename T, int kLanes>
class Fft {
 public:
  using Element = Complexes<T, kLanes>;

  explicit Fft(int64_t length);

  int64_t buffer_size() const { return 2 * std::ssize(roots_); }
  // The input is the start of the buffer. Returns which half of it starts with the output.
  Element* Run(Element* buffer) const;

 private:
  // The transform of as many elements as there are roots. Returns `data` or `spare`.
  Element* RunPasses(Element* data, Element* spare) const;

  int64_t length_;
  std::vector<std::complex<T>> roots_;
  // For a length with a large prime factor, which Bluestein's algorithm turns into a convolution.
  std::vector<std::complex<T>> chirp_;
  std::vector<std::complex<T>> filter_spectrum_;
};

// From `length` reals to the first length / 2 + 1 frequencies.
template <typename T, int kLanes>
class RealFft {
 public:
  using Element = Complexes<T, kLanes>;

  explicit RealFft(int64_t length);

  int64_t buffer_size() const { return fft_.buffer_size() + length_ / 2 + 1; }
  // `signal(lane, i)` gives the input. Returns where in the buffer the output is.
  template <typename Signal>
  const Element* Run(const Signal& signal, Element* buffer) const {
    // The transform has half an even length: neighbouring reals are one complex number.
    const bool is_even = length_ % 2 == 0;
    for (int64_t i = 0; i < (is_even ? length_ / 2 : length_); ++i) {
      Element element;
      for (int lane = 0; lane < kLanes; ++lane) {
        element.Set(lane, is_even ? std::complex<T>(signal(lane, 2 * i), signal(lane, 2 * i + 1))
                                  : signal(lane, i));
      }
      buffer[i] = element;
    }
    return Transform(buffer);
  }

 private:
  const Element* Transform(Element* buffer) const;

  int64_t length_;
  Fft<T, kLanes> fft_;
  std::vector<std::complex<T>> twiddles_;
};

}  // namespace planish::dsp
