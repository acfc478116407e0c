// JPEG, through libjpeg-turbo.

#include <algorithm>
#include <cstdio>  // jpeglib.h needs it first.
#include <vector>

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "core/cancellation.h"
#include "ops/image/codecs.h"
#include "ops/image/error_trap.h"

namespace planish::image {
namespace {

constexpr char kXmpNamespace[] = "http://ns.adobe.com/xap/1.0/";
// Each scan of a progressive file costs a pass over the image, but only a few bytes.
constexpr int kMaxScans = 1000;

// Owns libjpeg's state for one file. `Info` is its struct for compressing or for decompressing.
template <typename Info>
struct Codec {
  static Codec& Of(j_common_ptr common) { return *static_cast<Codec*>(common->client_data); }

  Codec() {
    info.err = jpeg_std_error(&errors);
    info.client_data = this;
    errors.error_exit = [](j_common_ptr common) {
      char message[JMSG_LENGTH_MAX];
      common->err->format_message(common, message);
      Of(common).trap.Fail(message);
    };
    // libjpeg makes up the rest of a truncated file, with a mere warning.
    errors.emit_message = [](j_common_ptr common, int /*level*/) {
      if (common->err->msg_code == JWRN_JPEG_EOF && !Of(common).tolerates_truncation) {
        common->err->error_exit(common);
      }
    };
  }
  ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(&info)); }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  Info info{};
  jpeg_error_mgr errors{};
  ErrorTrap trap;
  bool tolerates_truncation = false;
};

using Decoder = Codec<jpeg_decompress_struct>;

absl::Status ReadHeader(Decoder& decoder, absl::string_view file) {
  return decoder.trap.Run([&] {
    jpeg_create_decompress(&decoder.info);
    jpeg_mem_src(&decoder.info, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&decoder.info, TRUE);
  });
}

void LimitScans(j_common_ptr common) {
  Decoder& decoder = Decoder::Of(common);
  if (decoder.info.input_scan_number > kMaxScans) decoder.trap.Fail("it has too many scans");
}

// Adobe's files store their inks inverted.
void InksToRgb(const uint8_t* inks, int64_t pixels, bool are_inverted, uint8_t* rgb) {
  const auto light = [&](int ink) { return are_inverted ? ink : 255 - ink; };
  for (int64_t i = 0; i < pixels; ++i, inks += 4) {
    for (int c = 0; c < 3; ++c) *rgb++ = light(inks[c]) * light(inks[3]) / 255;
  }
}

// Collects what libjpeg writes.
struct StringDestination : jpeg_destination_mgr {
  static StringDestination& Of(j_compress_ptr info) {
    return *static_cast<StringDestination*>(info->dest);
  }

  StringDestination() : jpeg_destination_mgr{} {
    init_destination = [](j_compress_ptr info) { Of(info).Grow(); };
    empty_output_buffer = [](j_compress_ptr info) -> boolean {
      Of(info).Grow();
      return TRUE;
    };
    term_destination = [](j_compress_ptr info) {
      Of(info).file.resize(Of(info).file.size() - Of(info).free_in_buffer);
    };
  }

  void Grow() {
    const size_t used = file.size();
    free_in_buffer = std::max<size_t>(used, 4096);
    file.resize(used + free_in_buffer);
    next_output_byte = reinterpret_cast<JOCTET*>(file.data() + used);
  }

  std::string file;
};

}  // namespace

absl::StatusOr<Dims> JpegDims(absl::string_view file) {
  Decoder decoder;
  RETURN_IF_ERROR(ReadHeader(decoder, file));
  return Dims{decoder.info.image_height, decoder.info.image_width, decoder.info.num_components};
}

absl::StatusOr<Tensor> DecodeJpeg(absl::string_view file, const JpegDecoding& options) {
  Decoder decoder;
  decoder.tolerates_truncation = options.tolerates_truncation;
  RETURN_IF_ERROR(ReadHeader(decoder, file));
  jpeg_decompress_struct& info = decoder.info;
  RETURN_IF_ERROR(CheckPixelCount(info.image_height, info.image_width));
  const int channels = options.channels != 0 ? options.channels : std::min(info.num_components, 3);
  if (channels != 1 && channels != 3)
    return InvalidArgument("it can't give ", channels, " channels");
  const bool has_inks = info.jpeg_color_space == JCS_CMYK || info.jpeg_color_space == JCS_YCCK;
  info.out_color_space = channels == 1 ? JCS_GRAYSCALE : has_inks ? JCS_CMYK : JCS_RGB;
  info.do_fancy_upsampling = options.smooths_chroma;
  info.scale_denom = options.ratio;
  info.dct_method = options.is_accurate ? JDCT_ISLOW : JDCT_IFAST;
  jpeg_progress_mgr progress{.progress_monitor = LimitScans};
  info.progress = &progress;
  RETURN_IF_ERROR(decoder.trap.Run([&] { jpeg_start_decompress(&info); }));

  const JpegDecoding::Window window =
      options.crop.value_or(JpegDecoding::Window{0, 0, info.output_height, info.output_width});
  if (window.top < 0 || window.left < 0 || window.height <= 0 || window.width <= 0 ||
      window.top + window.height > info.output_height ||
      window.left + window.width > info.output_width) {
    return InvalidArgument("the crop window does not lie within its ", info.output_height, " by ",
                           info.output_width, " pixels");
  }
  ASSIGN_OR_RETURN(Tensor image,
                   Tensor::Allocate(DType::kUInt8, {window.height, window.width, channels}));
  std::vector<uint8_t> line(int64_t{info.output_width} * info.output_components);
  const int64_t row_size = window.width * channels;
  const absl::Status status = decoder.trap.Run([&] {
    // libjpeg moves the left edge back to the start of a block.
    JDIMENSION left = window.left;
    JDIMENSION width = window.width;
    if (options.crop) {
      jpeg_crop_scanline(&info, &left, &width);
      jpeg_skip_scanlines(&info, window.top);
    }
    uint8_t* buffer = line.data();
    const uint8_t* pixels = buffer + (window.left - left) * info.output_components;
    for (int64_t y = 0; y < window.height; ++y) {
      uint8_t* row = image.mutable_data<uint8_t>() + y * row_size;
      Poll();
      jpeg_read_scanlines(&info, &buffer, 1);
      if (info.out_color_space == JCS_CMYK) {
        InksToRgb(pixels, window.width, info.saw_Adobe_marker, row);
      } else {
        std::copy_n(pixels, row_size, row);
      }
    }
    if (info.output_scanline == info.output_height) jpeg_finish_decompress(&info);
  });
  const int64_t rows = std::max<int64_t>(info.output_scanline - window.top, 0);
  const float fraction = static_cast<float>(rows) / static_cast<float>(window.height);
  const bool is_cut_short = decoder.errors.msg_code == JWRN_JPEG_EOF;
  if (!is_cut_short || fraction < std::min(options.acceptable_fraction, 1.0F))
    RETURN_IF_ERROR(status);
  std::fill_n(image.mutable_data<uint8_t>() + rows * row_size, (window.height - rows) * row_size,
              0);
  return image;
}

absl::StatusOr<std::string> EncodeJpeg(const Tensor& image, const JpegEncoding& options) {
  const Shape& shape = image.shape();
  RETURN_IF_ERROR(CheckPixelCount(shape[0], shape[1]));
  const std::string xmp = std::string(kXmpNamespace, sizeof(kXmpNamespace)) + options.xmp_metadata;
  StringDestination destination;
  Codec<jpeg_compress_struct> encoder;
  jpeg_compress_struct& info = encoder.info;
  RETURN_IF_ERROR(encoder.trap.Run([&] {
    jpeg_create_compress(&info);
    info.dest = &destination;
    info.image_height = shape[0];
    info.image_width = shape[1];
    info.input_components = static_cast<int>(shape[2]);
    info.in_color_space = shape[2] == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, options.quality, /*force_baseline=*/TRUE);
    info.optimize_coding = options.optimizes_size;
    info.density_unit = options.density_unit;
    info.X_density = options.x_density;
    info.Y_density = options.y_density;
    if (options.is_progressive) jpeg_simple_progression(&info);
    if (!options.downsamples_chroma)
      info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&info, TRUE);
    if (!options.xmp_metadata.empty()) {
      jpeg_write_marker(&info, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(xmp.data()),
                        xmp.size());
    }
    for (int64_t y = 0; y < shape[0]; ++y) {
      auto* row = const_cast<uint8_t*>(image.data<uint8_t>()) + y * shape[1] * shape[2];
      Poll();
      jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
  }));
  return std::move(destination.file);
}

}  // namespace planish::image
