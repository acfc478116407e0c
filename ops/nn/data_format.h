// Where an image keeps its channels: the `data_format` attribute.
#pragma once

#include "absl/status/statusor.h"
#include "core/shape.h"
#include "graph/attr.h"
#include "ops/kernel.h"
#include "primitives/builder.h"

namespace planish {

// The axes of [batch, spatial..., channels] or of [batch, channels, spatial...].
struct DataFormat {
  // The format must suit the rank: NHWC or NCHW for 4, NDHWC or NCDHW for 5. An op without
  // the attribute has its channels last.
  static absl::StatusOr<DataFormat> Read(const AttrMap& attrs, int rank);

  int channel_axis() const { return channels_first ? 1 : rank - 1; }
  // Picks the spatial axes' entries from a list that has one for each axis.
  Dims Spatial(DimSpan values) const;
  Dims Arrange(int64_t batch, DimSpan spatial, int64_t channels) const;
  // Every axis but that of the channels.
  Dims SampleAxes() const;
  // The dims under which one value a channel broadcasts over the image.
  Dims ChannelDims(int64_t channels) const;

  prim::Array ToChannelsLast(prim::Builder& builder, const prim::Array& image) const;
  prim::Array FromChannelsLast(prim::Builder& builder, const prim::Array& image) const;
  // Adapts a kernel that wants the channels last in its images: the inputs that are listed and,
  // unless it is a filter, its only output.
  Kernel Adapt(const OpContext& op, Kernel channels_last, absl::Span<const int> images = {0},
               bool output_is_image = true) const;

  int rank = 0;
  bool channels_first = false;
};

}  // namespace planish
