#include "tests/random/random_convolution.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "core/status.h"
#include "graph/builder.h"
#include "ops/builtin_ops.h"
#include "primitives/builder.h"
#include "runtime/session.h"
#include "tests/jit/harness.h"

namespace planish::random_graphs {
namespace {

using Image = RandomConvolution::Image;
using Filter = RandomConvolution::Filter;

// The error allowed, as a share of the sum of the terms' magnitudes.
constexpr double kRounding = 2e-5;

int64_t Between(std::mt19937& random, int64_t low, int64_t high) {
  return std::uniform_int_distribution<int64_t>(low, high)(random);
}

std::vector<float> Normal(std::mt19937& random, const Shape& shape) {
  std::vector<float> values(shape.num_elements());
  std::ranges::generate(values, [&] { return std::normal_distribution<float>()(random); });
  return values;
}

Tensor DrawImage(std::mt19937& random, const Shape& shape, Image kind) {
  std::vector<float> values = Normal(random, shape);
  const int64_t channels = shape[3];
  const int64_t pixels = shape.num_elements() / channels;
  if (kind == Image::kMask) {
    for (float& value : values) value = value > 0 ? 1 : 0;
    std::fill_n(values.begin(), pixels / 3 * channels, 0);
  } else if (kind != Image::kOrdinary) {
    const float special = kind == Image::kNan        ? std::numeric_limits<float>::quiet_NaN()
                          : kind == Image::kInfinity ? std::numeric_limits<float>::infinity()
                          : kind == Image::kHuge     ? 1e20F
                                                     : -9999;
    // A whole pixel, and a single element.
    std::fill_n(values.begin() + Between(random, 0, pixels - 1) * channels, channels, special);
    values[Between(random, 0, shape.num_elements() - 1)] = special;
  }
  return Tensor::Of<float>(shape, values);
}

Tensor DrawFilter(std::mt19937& random, const Shape& shape, Filter kind) {
  std::vector<float> values = Normal(random, shape);
  const int64_t taps = shape[0] * shape[1];
  const int64_t first_masked = Between(random, taps / 2 + 1, taps - 1) * shape[2] * shape[3];
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (kind == Filter::kWhole) values[i] = std::ceil(std::abs(values[i]));
    if (kind == Filter::kZeroTaps && i >= first_masked) values[i] = 0;
    if (kind == Filter::kFaintTaps && i >= first_masked) values[i] *= 1e-9F;
  }
  return Tensor::Of<float>(shape, values);
}

}  // namespace

RandomConvolution::RandomConvolution(uint32_t seed) {
  std::mt19937 random(seed);
  const auto between = [&](int64_t low, int64_t high) { return Between(random, low, high); };
  constexpr auto kImageKinds = static_cast<uint32_t>(Image::kCount);
  constexpr auto kFilterKinds = static_cast<uint32_t>(Filter::kCount);
  image_kind_ = static_cast<Image>(seed % kImageKinds);
  filter_kind_ = static_cast<Filter>(seed / kImageKinds % kFilterKinds);
  Shape image;
  Shape filter;
  if (seed / kImageKinds / kFilterKinds % 2 == 0) {
    image = {between(1, 2), between(14, 21), between(14, 21), between(48, 72)};
    filter = {3, 3, image[3], between(48, 72)};
  } else {
    image = {between(1, 2), between(3, 5), between(200, 400), between(1, 3)};
    filter = {between(1, 3), between(48, 80), image[3], between(1, 4)};
  }
  padding_ = {between(0, filter[0] / 2), between(0, filter[1] / 2)};
  image_ = DrawImage(random, image, image_kind_);
  filter_ = DrawFilter(random, filter, filter_kind_);
}

RandomConvolution::Algorithm RandomConvolution::algorithm() const {
  prim::Builder b(prim::FastAlgorithms::kGuarded);
  const prim::Array x = b.Parameter(DType::kFloat32, image_.shape().dims());
  const prim::Array y =
      b.Conv(x, b.Constant(filter_),
             {{filter_.shape()[0], filter_.shape()[1]}, {1, 1}, {1, 1}, padding_, padding_});
  for (const prim::Instruction& each : std::move(b).Finish({y}).instructions) {
    if (each.As<prim::Transform>() != nullptr) return Algorithm::kWinograd;
    const auto* product = each.As<prim::MatMul>();
    if (product != nullptr && product->columns.typical() > filter_.shape()[3])
      return Algorithm::kWidened;
  }
  return Algorithm::kDirect;
}

RandomConvolution::Window RandomConvolution::WindowOf(const Shape& output, int64_t index) const {
  const Shape& image = image_.shape();
  const Shape& filter = filter_.shape();
  const int64_t position = index / output[3];
  Window window;
  for (int64_t tap = 0; tap < filter[0] * filter[1]; ++tap) {
    const int64_t row = position / output[2] % output[1] + tap / filter[1] - padding_[0];
    const int64_t column = position % output[2] + tap % filter[1] - padding_[1];
    if (row < 0 || row >= image[1] || column < 0 || column >= image[2]) continue;
    const int64_t pixel = (position / (output[1] * output[2]) * image[1] + row) * image[2] + column;
    for (int64_t c = 0; c < image[3]; ++c) {
      const double term =
          double{image_.data<float>()[pixel * image[3] + c]} *
          filter_.data<float>()[(tap * image[3] + c) * output[3] + index % output[3]];
      window.sum += term;
      window.magnitude += std::abs(term);
    }
  }
  return window;
}

std::optional<std::string> RandomConvolution::FindMismatch(const jit::Target& target) const {
  Module module(BuiltinOps());
  GraphBuilder graph(*module.ops, module.main);
  Node* x = graph.Add("Placeholder", "x", {}, {{"dtype", DType::kFloat32}}).value();
  const Dims paddings = {0, 0, padding_[0], padding_[0], padding_[1], padding_[1], 0, 0};
  const absl::StatusOr<Node*> y =
      graph.Add("Conv2D", "y", {x->output(), graph.Constant("filter", filter_).value()},
                {{"strides", Attr::ListOf(Dims(4, 1))},
                 {"padding", "EXPLICIT"},
                 {"explicit_paddings", Attr::ListOf(paddings)}});
  if (!y.ok()) return y.status().ToString();
  Session session(std::move(module), {.threads = 2}, MakeCheckedCompiler(target));
  const absl::StatusOr<std::vector<Tensor>> results = session.Run({{"x", image_}}, {"y"});
  if (!results.ok()) return results.status().ToString();

  const Tensor& output = results->front();
  const bool counts = image_kind_ == Image::kMask && filter_kind_ == Filter::kWhole;
  for (int64_t i = 0; i < output.size(); ++i) {
    const auto [sum, magnitude] = WindowOf(output.shape(), i);
    const double got = output.data<float>()[i];
    const bool agrees = std::isfinite(sum)
                            ? std::abs(got - sum) <= (counts ? 0 : kRounding * magnitude)
                            : got == sum || (std::isnan(got) && std::isnan(sum));
    if (agrees) continue;
    return absl::StrCat(image_.type().ToString(), " by ", filter_.type().ToString(), ": output ", i,
                        " is ", got, ", not ", sum);
  }
  return std::nullopt;
}

}  // namespace planish::random_graphs
