// AudioSpectrogram: the magnitudes of the spectra of overlapping Hann windows.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/signal/fft.h"
#include "ops/signal/register.h"

namespace planish::dsp {
namespace {

int64_t PaddedLength(int64_t window) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(window));
}

absl::Status SpectrogramShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, "input", 2));
  const int64_t window = op.attrs().Int("window_size");
  const int64_t stride = op.attrs().Int("stride");
  if (window < 2) return InvalidArgument("window_size must be at least 2, but is ", window);
  if (stride < 1) return InvalidArgument("stride must be positive, but is ", stride);
  RETURN_IF_ERROR(CheckFftLength(window));
  const int64_t samples = op.input_shape(0)[0];
  int64_t frames = samples < window ? 0 : 1 + (samples - window) / stride;
  if (samples == kUnknownDim) frames = kUnknownDim;
  return array::SetOutputDims(op, {op.input_shape(0)[1], frames, PaddedLength(window) / 2 + 1});
}

std::vector<double> PeriodicHann(int64_t length) {
  std::vector<double> window(length);
  const double step = 2 * std::numbers::pi / static_cast<double>(length);
  for (int64_t i = 0; i < length; ++i)
    window[i] = 0.5 - 0.5 * std::cos(step * static_cast<double>(i));
  return window;
}

absl::StatusOr<Kernel> SpectrogramKernel(const KernelSetup& op) {
  const int64_t channels = op.output_shape()[0];
  const int64_t frames = op.output_shape()[1];
  const int64_t bins = op.output_shape()[2];
  if (channels == 0 || frames == 0)
    return Kernel{[](const KernelArgs&) { return absl::OkStatus(); }};
  const int64_t stride = op.attrs().Int("stride");
  const bool is_squared = op.attrs().Bool("magnitude_squared");
  const std::vector<double> window = PeriodicHann(op.attrs().Int("window_size"));
  const int64_t length = PaddedLength(std::ssize(window));

  constexpr int kLanes = kFftLanes<double>;
  const int64_t rows = channels * frames;
  return Kernel{[=, fft = RealFft<double, kLanes>(length)](const KernelArgs& args) {
    args.pool().ParallelFor(CeilDiv(rows, kLanes), FftCost(bins), [&](int64_t begin, int64_t end) {
      std::vector<Complexes<double, kLanes>> buffer(fft.buffer_size());
      for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
        const float* samples[kLanes];
        for (int lane = 0; lane < kLanes; ++lane) {
          const int64_t row = std::min(first + lane, rows - 1);
          samples[lane] =
              args.input(0).data<float>() + row % frames * stride * channels + row / frames;
        }
        const auto windowed = [&](int lane, int64_t i) {
          return i < std::ssize(window) ? samples[lane][i * channels] * window[i] : 0;
        };
        const Complexes<double, kLanes>* spectrum = fft.Run(windowed, buffer.data());
        for (int lane = 0; lane < std::min<int64_t>(kLanes, rows - first); ++lane) {
          float* output = args.output().mutable_data<float>() + (first + lane) * bins;
          for (int64_t k = 0; k < bins; ++k) {
            const auto power = static_cast<float>(std::norm(spectrum[k].Get(lane)));
            output[k] = is_squared ? power : std::sqrt(power);
          }
        }
      }
    });
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterSpectrogramOps(OpTable& ops) {
  ops.Add({.signature = R"(AudioSpectrogram(input: float32) -> (spectrogram: float32)
               {window_size: int, stride: int, magnitude_squared: bool = false})",
           .shape = SpectrogramShape,
           .kernel = SpectrogramKernel});
}

}  // namespace planish::dsp
