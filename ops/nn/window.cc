#include "ops/nn/window.h"

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "ops/same_padding.h"

namespace planish {
namespace {

// TensorFlow's own limit. It also keeps the arithmetic below from overflowing.
constexpr int64_t kMaxExtent = std::numeric_limits<int32_t>::max();
// How many times its own area an image may grow by padding and still be compiled.
constexpr int64_t kMaxPaddingGrowth = 4096;

std::string Listed(DimSpan values) { return absl::StrCat("[", absl::StrJoin(values, ","), "]"); }

bool AllWithin(DimSpan values, int64_t lowest) {
  return std::ranges::all_of(values, [&](int64_t x) { return x >= lowest && x <= kMaxExtent; });
}

absl::Status ReadExplicitPadding(const AttrMap& attrs, const DataFormat& format,
                                 prim::Window& window) {
  const std::string& padding = attrs.String("padding");
  const Attr* attr = attrs.Find("explicit_paddings");
  const Attr::List* list = attr == nullptr ? nullptr : attr->try_as<Attr::List>();
  if (padding != "SAME" && padding != "VALID" && (padding != "EXPLICIT" || list == nullptr)) {
    return InvalidArgument("padding must be SAME", list != nullptr ? ", EXPLICIT" : "",
                           " or VALID, not '", padding, "'");
  }
  window.padding_before = window.padding_after = Dims(format.rank - 2, 0);
  if (padding != "EXPLICIT") {
    if (list == nullptr || list->empty()) return absl::OkStatus();
    return InvalidArgument("explicit_paddings must be empty when padding is ", padding);
  }
  Dims sides[2];
  for (size_t i = 0; i < list->size(); ++i) {
    const int64_t* amount = (*list)[i].try_as<int64_t>();
    sides[i % 2].push_back(amount == nullptr ? -1 : *amount);
  }
  for (const Dims& side : sides) {
    if (std::ssize(side) != format.rank || !AllWithin(side, 0)) {
      return InvalidArgument("explicit_paddings must be ", 2 * format.rank,
                             " numbers between 0 and ", kMaxExtent);
    }
    if (side[0] != 0 || side[format.channel_axis()] != 0) {
      return InvalidArgument("explicit_paddings must be 0 for the batch and the channels");
    }
  }
  window.padding_before = format.Spatial(sides[0]);
  window.padding_after = format.Spatial(sides[1]);
  return absl::OkStatus();
}

// How many of 0, step, 2 * step... lie below `limit`.
int64_t StepsBelow(int64_t limit, int64_t step) { return limit <= 0 ? 0 : CeilDiv(limit, step); }

}  // namespace

absl::StatusOr<Dims> SpatialEntries(absl::string_view name, DimSpan values,
                                    const DataFormat& format) {
  if (std::ssize(values) != format.rank || !AllWithin(values, 1)) {
    return InvalidArgument(name, " must be ", format.rank, " numbers between 1 and ", kMaxExtent,
                           ", not ", Listed(values));
  }
  if (values[0] != 1 || values[format.channel_axis()] != 1) {
    return InvalidArgument(name, " must be 1 for the batch and the channels, not ", Listed(values));
  }
  return format.Spatial(values);
}

absl::StatusOr<WindowGeometry> WindowGeometry::Place(const AttrMap& attrs, const DataFormat& format,
                                                     const Shape& image, prim::Window window) {
  RETURN_IF_ERROR(ReadExplicitPadding(attrs, format, window));
  const Dims input = format.Spatial(image.dims());
  if (!AllWithin(input, kUnknownDim) || !AllWithin(window.sizes, kUnknownDim)) {
    return InvalidArgument("the image and the window may measure at most ", kMaxExtent);
  }
  const bool is_same = attrs.String("padding") == "SAME";
  Dims output(input.size(), kUnknownDim);
  for (size_t i = 0; i < input.size(); ++i) {
    if (input[i] == kUnknownDim) continue;
    const int64_t stride = window.strides[i];
    if (is_same) output[i] = CeilDiv(input[i], stride);
    if (window.sizes[i] == kUnknownDim) continue;
    if (is_same) {
      const AxisPadding same = SamePadding(input[i], window.sizes[i], stride, window.dilations[i]);
      window.padding_before[i] = same.before;
      window.padding_after[i] = same.after;
      continue;
    }
    const int64_t span = (window.sizes[i] - 1) * window.dilations[i] + 1;
    const int64_t padded = window.padding_before[i] + input[i] + window.padding_after[i];
    output[i] = (padded - span + stride) / stride;
    if (output[i] < 0) {
      return InvalidArgument("a window that spans ", span, " does not fit in an image of size ",
                             padded);
    }
  }
  return WindowGeometry{format, std::move(window), image[0], image[format.channel_axis()],
                        input,  std::move(output)};
}

bool WindowGeometry::has_padding() const {
  const Dims none(input.size(), 0);
  return window.padding_before != none || window.padding_after != none;
}

void WindowGeometry::ForEachTapRun(int64_t begin, int64_t end,
                                   absl::FunctionRef<void(const TapRun&)> visit) const {
  // A line is the positions, or the pixels, that differ only in the last spatial axis.
  const int last = static_cast<int>(input.size()) - 1;
  const auto input_line = [&](int64_t line, int64_t tap_line) {
    int64_t pixel = 0;
    int64_t stride = input[last];
    for (int axis = last - 1; axis >= 0; --axis) {
      const int64_t index = line % output[axis] * window.strides[axis] +
                            tap_line % window.sizes[axis] * window.dilations[axis] -
                            window.padding_before[axis];
      if (index < 0 || index >= input[axis]) return TapRun::kPadding;
      pixel += index * stride;
      stride *= input[axis];
      line /= output[axis];
      tap_line /= window.sizes[axis];
    }
    return pixel + line * stride;
  };

  const int64_t step = window.strides[last];
  const int64_t tap_lines = taps() / window.sizes[last];
  Poller poller;
  for (int64_t position = begin, count = 0; position < end; position += count) {
    const int64_t column = position % output[last];
    count = std::min(output[last] - column, end - position);
    for (int64_t tap_line = 0, tap = 0; tap_line < tap_lines; ++tap_line) {
      const int64_t line_start = input_line(position / output[last], tap_line);
      for (int64_t k = 0; k < window.sizes[last]; ++k, ++tap) {
        poller.Advance(count);
        const int64_t x = column * step + k * window.dilations[last] - window.padding_before[last];
        const int64_t exit =
            line_start == TapRun::kPadding ? 0 : std::min(StepsBelow(input[last] - x, step), count);
        const int64_t entry = std::min(StepsBelow(-x, step), exit);
        if (entry > 0) visit({position, entry, tap, TapRun::kPadding, 0});
        if (exit > entry) {
          visit({position + entry, exit - entry, tap, line_start + x + entry * step, step});
        }
        if (exit < count) visit({position + exit, count - exit, tap, TapRun::kPadding, 0});
      }
    }
  }
}

void WindowGeometry::ScatterTapRuns(int64_t begin, int64_t end, double cost_of_tap,
                                    ThreadPool& pool,
                                    absl::FunctionRef<void(const TapRun&)> visit) const {
  int64_t lowest = pixels();
  int64_t highest = 0;
  ForEachTapRun(begin, end, [&](const TapRun& run) {
    if (run.pixel == TapRun::kPadding) return;
    lowest = std::min(lowest, run.pixel);
    highest = std::max(highest, run.pixel + (run.count - 1) * run.pixel_step);
  });
  if (lowest > highest) return;

  // Each band of pixels looks through all the runs, so there are no more bands than threads.
  const int bands = pool.threads();
  const int64_t band_size = CeilDiv(highest - lowest + 1, bands);
  const double cost = cost_of_tap * static_cast<double>(Product({end - begin, taps()})) / bands;
  pool.ParallelFor(bands, cost, [&](int64_t first_band, int64_t end_band) {
    ForEachTapRun(begin, end, [&](const TapRun& run) {
      if (run.pixel == TapRun::kPadding) return;
      const auto steps_before = [&](int64_t band) {
        const int64_t distance = lowest + band * band_size - run.pixel;
        return std::min(StepsBelow(distance, run.pixel_step), run.count);
      };
      const int64_t entry = steps_before(first_band);
      const int64_t exit = steps_before(end_band);
      if (entry == exit) return;
      visit({run.position + entry, exit - entry, run.tap, run.pixel + entry * run.pixel_step,
             run.pixel_step});
    });
  });
}

void WindowGeometry::RefuseVastPadding(prim::Builder& builder) const {
  Dims padded = input;
  for (size_t i = 0; i < input.size(); ++i) {
    padded[i] += window.padding_before[i] + window.padding_after[i];
  }
  if (Product(padded) / kMaxPaddingGrowth > Product(input)) {
    builder.Refuse("padding that dwarfs the image is not compiled");
  }
}

}  // namespace planish
