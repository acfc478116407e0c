// ExtractGlimpse: one window of each image, with noise wherever it sticks out.

#include <algorithm>
#include <cmath>
#include <string>

#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/image/geometry.h"
#include "ops/image/register.h"
#include "ops/random/philox.h"

namespace planish::image {
namespace {

enum class Noise { kZero, kUniform, kGaussian };

absl::StatusOr<Noise> NoiseOf(const AttrMap& attrs) {
  const std::string& name = attrs.String("noise");
  const bool is_uniform = attrs.Bool("uniform_noise");
  if (name == "uniform" || (name.empty() && is_uniform)) return Noise::kUniform;
  if (is_uniform) return InvalidArgument("uniform_noise contradicts the noise '", name, "'");
  if (name == "gaussian" || name.empty()) return Noise::kGaussian;
  if (name == "zero") return Noise::kZero;
  return InvalidArgument("noise must be uniform, gaussian or zero, not '", name, "'");
}

absl::Status GlimpseShape(OpContext& op) {
  RETURN_IF_ERROR(NoiseOf(op.attrs()).status());
  RETURN_IF_ERROR(array::CheckRank(op, 0, "input", 4));
  const Extent input = Extent::Of(op.input_shape(0));
  RETURN_IF_ERROR(array::CheckShape(op, 2, "offsets", {input.batch, 2}));
  RETURN_IF_ERROR(array::CheckShape(op, 1, "size", {2}));
  ASSIGN_OR_RETURN(const Shape size, array::ReadShape(op, 1, "size"));
  const Shape sides = size.has_rank() ? size : Shape::OfRank(2);
  return array::SetOutputDims(op, {input.batch, sides[0], sides[1], input.channels});
}

struct Statistics {
  // Samples every `step`-th value.
  Statistics(absl::Span<const float> values, size_t step) : lowest(values[0]), highest(values[0]) {
    double sum = 0;
    double squares = 0;
    double count = 0;
    for (size_t i = 0; i < values.size(); i += step, ++count) {
      lowest = std::min(lowest, values[i]);
      highest = std::max(highest, values[i]);
      sum += values[i];
      squares += double{values[i]} * values[i];
    }
    mean = static_cast<float>(sum / count);
    deviation = static_cast<float>(std::sqrt(std::max(squares - sum * sum / count, 0.0) / count));
  }

  float lowest;
  float highest;
  float mean;
  float deviation;
};

struct Glimpser {
  int64_t Corner(float offset, int64_t image_side, int64_t glimpse_side) const {
    const auto side = static_cast<float>(image_side);
    if (is_normalized) offset *= side;
    // The first version takes every offset for a center, and halves a centered one even in pixels.
    const bool names_center = is_first_version || (is_normalized && is_centered);
    if (is_centered) offset = (names_center ? offset / 2 : offset) + side / 2;
    if (names_center) offset -= static_cast<float>(glimpse_side) / 2;
    return std::abs(offset) < 0x1p40F ? static_cast<int64_t>(offset) : image_side;
  }

  // TensorFlow's noise has no seed. Ours is the same on every run, as befits a stateless op.
  void FillWithNoise(absl::Span<const float> image, int64_t index,
                     absl::Span<float> glimpse) const {
    if (noise == Noise::kZero || image.empty()) {
      std::ranges::fill(glimpse, 0);
      return;
    }
    random::WordStream words({.counter_high = static_cast<uint64_t>(index)});
    const auto uniform = [&] { return random::UnitFloat(words.Next()); };
    if (noise == Noise::kUniform) {
      const Statistics all(image, 1);
      for (float& x : glimpse) x = Lerp(all.lowest, all.highest, uniform());
      return;
    }
    for (int64_t c = 0; c < to.channels; ++c) {
      const Statistics channel(image.subspan(c), to.channels);
      for (size_t i = c; i < glimpse.size(); i += to.channels) {
        const float first = uniform();
        const float x = channel.mean + channel.deviation * random::BoxMuller(first, uniform())[0];
        glimpse[i] = std::max(std::min(x, channel.highest), channel.lowest);
      }
    }
  }

  absl::Status operator()(const KernelArgs& args) const {
    if (args.output().size() == 0) return absl::OkStatus();
    const int64_t image_size = from.height * from.row_size();
    const int64_t glimpse_size = to.height * to.row_size();
    for (int64_t i = 0; i < to.batch; ++i) {
      const auto image = args.input(0).values<float>().subspan(i * image_size, image_size);
      float* glimpse = args.output().mutable_data<float>() + i * glimpse_size;
      const int64_t top = Corner(args.input(2).data<float>()[2 * i], from.height, to.height);
      const int64_t left = Corner(args.input(2).data<float>()[2 * i + 1], from.width, to.width);
      const int64_t first_y = std::max<int64_t>(top, 0);
      const int64_t first_x = std::max<int64_t>(left, 0);
      const int64_t rows = std::min(top + to.height, from.height) - first_y;
      const int64_t columns = std::min(left + to.width, from.width) - first_x;
      if (rows < to.height || columns < to.width) {
        FillWithNoise(image, i, absl::MakeSpan(glimpse, glimpse_size));
      }
      for (int64_t y = first_y; y < first_y + rows && columns > 0; ++y) {
        std::copy_n(&image[(y * from.width + first_x) * to.channels], columns * to.channels,
                    glimpse + ((y - top) * to.width + first_x - left) * to.channels);
      }
    }
    return absl::OkStatus();
  }

  Extent from;
  Extent to;
  bool is_first_version;
  bool is_centered;
  bool is_normalized;
  Noise noise;
};

}  // namespace

void RegisterGlimpseOps(OpTable& ops) {
  for (const bool is_first_version : {true, false}) {
    ops.Add({.signature = absl::StrCat("ExtractGlimpse", is_first_version ? "" : "V2",
                                       R"((input: float32, static size: int32, offsets: float32)
                 -> (glimpse: float32) {centered: bool = true, normalized: bool = true,
                 uniform_noise: bool = true, noise: string = "uniform"})"),
             .shape = GlimpseShape,
             .kernel = [=](const KernelSetup& op) {
               return Kernel{Glimpser{Extent::Of(op.input_shape(0)), Extent::Of(op.output_shape()),
                                      is_first_version, op.attrs().Bool("centered"),
                                      op.attrs().Bool("normalized"), *NoiseOf(op.attrs())}};
             }});
  }
}

}  // namespace planish::image
