// Image files, read and written with TensorFlow's settings so that the pixels are the same.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "core/status.h"
#include "core/tensor.h"

namespace planish::image {

// Decoders give [height, width, channels]. For `channels`, 0 means as many as the file has.

struct JpegDecoding {
  struct Window {
    int64_t top, left, height, width;
  };

  int channels = 0;
  // Shrinks the image by 1, 2, 4 or 8.
  int ratio = 1;
  bool smooths_chroma = true;
  bool is_accurate = false;
  // Whether libjpeg makes up the rest of a truncated file. If not, the missing rows are black, as
  // long as this fraction of the rows is there.
  bool tolerates_truncation = false;
  float acceptable_fraction = 1;
  std::optional<Window> crop;
};

struct JpegEncoding {
  int quality = 95;
  bool is_progressive = false;
  bool optimizes_size = false;
  bool downsamples_chroma = true;
  // JFIF's code: 1 for inches, 2 for centimetres.
  int density_unit = 1;
  int x_density = 300;
  int y_density = 300;
  std::string xmp_metadata;
};

absl::StatusOr<Tensor> DecodeJpeg(absl::string_view file, const JpegDecoding& options);
absl::StatusOr<Dims> JpegDims(absl::string_view file);
// From uint8 with 1 or 3 channels.
absl::StatusOr<std::string> EncodeJpeg(const Tensor& image, const JpegEncoding& options);

// To uint8, or to uint16 if the file has that depth and `keeps_16_bits`.
absl::StatusOr<Tensor> DecodePng(absl::string_view file, int channels, bool keeps_16_bits);
// From uint8 or uint16 with 1 to 4 channels. `compression` is zlib's level.
absl::StatusOr<std::string> EncodePng(const Tensor& image, int compression);

// The result has the shape [frames, height, width, 3].
absl::StatusOr<Tensor> DecodeGif(absl::string_view file, bool only_first_frame);

absl::StatusOr<Tensor> DecodeBmp(absl::string_view file, int channels);

// A few bytes of header can ask for any amount of memory. The limit is TensorFlow's.
inline absl::Status CheckPixelCount(int64_t height, int64_t width) {
  if (Product({height, width}) < int64_t{1} << 29) return absl::OkStatus();
  return InvalidArgument("an image of ", height, " by ", width, " pixels is too large");
}

}  // namespace planish::image
