// Products, convolutions and Fourier transforms.

#include <algorithm>

#include "absl/strings/match.h"
#include "frontends/emit/windows.h"
#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

Expr DotGeneral(const Call& call) {
  constexpr int kLetters = 26;
  const DType dtype = call.result_type().dtype;
  const Expr a = Cast(call.input(0), dtype);
  const Expr b = Cast(call.input(1), dtype);
  const Dims a_batch = call.AxesIn("lhs_batching_dimensions", a.rank());
  const Dims a_shared = Concatenated(a_batch, call.AxesIn("lhs_contracting_dimensions", a.rank()));
  const Dims b_shared = Concatenated(call.AxesIn("rhs_batching_dimensions", b.rank()),
                                     call.AxesIn("rhs_contracting_dimensions", b.rank()));
  Require(a_shared.size() == b_shared.size(), "its dimension numbers don't fit together");
  if (a_batch.empty() && a_shared == Dims{a.rank() - 1} && a.rank() >= 2 && b.rank() == 2)
    return MatMul(a, b, false, b_shared[0] == 1);
  if (std::max(a.rank(), b.rank()) > kLetters) Refuse("over ", kLetters, " axes");
  const auto spell = [](char first, DimSpan axes) {
    std::string labels;
    for (const int64_t axis : axes) labels += static_cast<char>(first + axis);
    return labels;
  };
  std::string b_labels = spell('A', Axes(0, b.rank()));
  for (size_t i = 0; i < b_shared.size(); ++i) b_labels[b_shared[i]] = spell('a', a_shared)[i];
  const std::string equation = absl::StrCat(
      spell('a', Axes(0, a.rank())), ",", b_labels, "->", spell('a', a_batch),
      spell('a', OtherAxes(a.rank(), a_shared)), spell('A', OtherAxes(b.rank(), b_shared)));
  return Op("Einsum", {a, b}, {{"equation", equation}});
}

// `paddings` has the two margins of each axis in turn.
Expr Convolution(const Call& call, Sizes paddings) {
  if (call.Int("batch_group_count") != 1) Refuse("batch_group_count");
  const DType dtype = call.result_type().dtype;
  const auto layout = [&](const char* first, const char* middle, const char* last) {
    return Concatenated(Concatenated({call.Int(first)}, call.Ints(middle)), {call.Int(last)});
  };
  Expr x = Transpose(
      Cast(call.input(0), dtype),
      layout("input_batch_dimension", "input_spatial_dimensions", "input_feature_dimension"));
  Expr filters = Transpose(Cast(call.input(1), dtype),
                           Concatenated(call.Ints("kernel_spatial_dimensions"),
                                        {call.Int("kernel_input_feature_dimension"),
                                         call.Int("kernel_output_feature_dimension")}));
  const int rank = x.rank() - 2;
  if (rank == 0) Refuse("no spatial axes");
  if (paddings.empty()) paddings.resize(size_t{2} * rank);
  Require(std::ssize(paddings) == int64_t{2} * rank, "it needs two paddings for each axis");
  Dims kernel;
  Margins margins;
  for (int axis = 0; axis < rank; ++axis) {
    kernel.push_back(filters.known_dim(axis));
    margins.push_back({paddings[size_t{2} * axis], paddings[size_t{2} * axis + 1]});
    if (call.Ints("window_reversal", rank, 0)[axis] != 0) filters = Reverse(filters, {axis});
  }
  const Window window(kernel, call.Ints("window_strides", rank, 1),
                      call.Ints("rhs_dilation", rank, 1), margins);
  const Dims spread = call.Ints("lhs_dilation", rank, 1);
  const int64_t groups = call.Int("feature_group_count");
  Expr y;
  if (Product(spread) != 1 && Product(window.strides) == 1 && groups == 1) {
    for (int axis = 0; axis < rank; ++axis)
      margins[axis] = {window.Extent(axis) - 1 - margins[axis].before,
                       window.Extent(axis) - 1 - margins[axis].after};
    y = ConvolveTransposed(x, MoveAxis(Reverse(filters, Axes(0, rank)), -1, -2),
                           {kernel, spread, window.dilations, margins}, 1);
  } else {
    for (int axis = 0; axis < rank; ++axis)
      x = Dilate(x, axis + 1, Size(spread[axis]) - 1, Like(x, 0));
    y = Convolve(x, filters, window, groups);
  }
  return Transpose(y, PositionsIn(layout("output_batch_dimension", "output_spatial_dimensions",
                                         "output_feature_dimension"),
                                  Axes(0, rank + 2)));
}

Expr Fft(const Call& call) {
  static constexpr std::array kByType = {"FFT", "IFFT", "RFFT", "IRFFT"};
  static constexpr std::array kByRank = {"", "2D", "3D"};
  const auto type = static_cast<size_t>(call.Int("fft_type"));
  const Dims lengths = call.Ints("fft_length");
  Require(type < kByType.size() && lengths.size() - 1 < kByRank.size(),
          "its type or its number of axes is unknown");
  const std::string op = absl::StrCat(kByType[type], kByRank[lengths.size() - 1]);
  if (!absl::StrContains(op, 'R')) return Op(op, {call.input()});
  return Op(op, {call.input(), Cast(call.emitter().Ints(lengths), DType::kInt32)},
            {{op[0] == 'R' ? "Tcomplex" : "Treal", call.result_type().dtype}});
}

}  // namespace

Translations ProductOps() {
  return {
      {"convolution",
       [](const Call& call) { return Convolution(call, AsSizes(call.Ints("padding"))); }},
      {"dot_general", DotGeneral},
      {"dynamic_conv",
       [](const Call& call) {
         return Convolution(call, ElementsOf(Reshape(call.input(2), {-1})));
       }},
      {"fft", Fft},
  };
}

}  // namespace planish::stablehlo
