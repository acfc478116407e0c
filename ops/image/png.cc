// PNG, through libpng.

#include <png.h>

#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "core/cancellation.h"
#include "ops/image/codecs.h"
#include "ops/image/error_trap.h"

namespace planish::image {
namespace {

// ITU-R BT.601, as in JPEG.
constexpr double kRedLuminance = 0.299;
constexpr double kGreenLuminance = 0.587;
constexpr int kLargestZlibMemoryLevel = 9;

void OnError(png_structp png, const char* message) {
  static_cast<ErrorTrap*>(png_get_error_ptr(png))->Fail(message);
}

void OnWarning(png_structp /*png*/, const char* /*message*/) {}

void ReadBytes(png_structp png, png_bytep bytes, size_t count) {
  auto& rest = *static_cast<absl::string_view*>(png_get_io_ptr(png));
  if (rest.size() < count) png_error(png, "it is cut short");
  std::memcpy(bytes, rest.data(), count);
  rest.remove_prefix(count);
}

void WriteBytes(png_structp png, png_bytep bytes, size_t count) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(bytes), count);
}

void RequestChannels(png_structp png, png_infop info, int channels) {
  const int type = png_get_color_type(png, info);
  const bool has_palette = type == PNG_COLOR_TYPE_PALETTE;
  const bool has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
  const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
  const bool has_transparency = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0) channels = has_palette ? 3 + has_transparency : png_get_channels(png, info);

  png_set_packing(png);
  if (has_palette) png_set_palette_to_rgb(png);
  if (!has_color && png_get_bit_depth(png, info) < 8) png_set_expand_gray_1_2_4_to_8(png);
  if (has_color && channels < 3) {
    png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, kRedLuminance, kGreenLuminance);
  }
  if (!has_color && channels >= 3) png_set_gray_to_rgb(png);
  if (channels % 2 != 0) {
    png_set_strip_alpha(png);
  } else if (has_transparency) {
    png_set_tRNS_to_alpha(png);
  } else if (!has_alpha) {
    // Opaque only at 8 bits and more, but it is what TensorFlow gives.
    png_set_add_alpha(png, (1U << png_get_bit_depth(png, info)) - 1, PNG_FILLER_AFTER);
  }
}

}  // namespace

absl::StatusOr<Tensor> DecodePng(absl::string_view file, int channels, bool keeps_16_bits) {
  ErrorTrap trap;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &trap, OnError, OnWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  if (info == nullptr) return ResourceExhausted("libpng can't start");
  int passes = 0;
  RETURN_IF_ERROR(trap.Run([&] {
    png_set_read_fn(png, &file, ReadBytes);
    png_read_info(png, info);
    RequestChannels(png, info, channels);
    keeps_16_bits ? png_set_swap(png) : png_set_strip_16(png);
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  }));

  const int64_t height = png_get_image_height(png, info);
  const int64_t width = png_get_image_width(png, info);
  RETURN_IF_ERROR(CheckPixelCount(height, width));
  ASSIGN_OR_RETURN(
      Tensor image,
      Tensor::Allocate(png_get_bit_depth(png, info) == 16 ? DType::kUInt16 : DType::kUInt8,
                       {height, width, png_get_channels(png, info)}));
  RETURN_IF_ERROR(trap.Run([&] {
    const int64_t row_bytes = image.byte_size() / height;
    for (int64_t i = 0; i < passes * height; ++i) {
      Poll();
      png_read_row(png, image.mutable_data<uint8_t>() + i % height * row_bytes, nullptr);
    }
    png_read_end(png, nullptr);
  }));
  return image;
}

absl::StatusOr<std::string> EncodePng(const Tensor& image, int compression) {
  constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                            PNG_COLOR_TYPE_RGB_ALPHA};
  const Shape& shape = image.shape();
  RETURN_IF_ERROR(CheckPixelCount(shape[0], shape[1]));
  ErrorTrap trap;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &trap, OnError, OnWarning);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  if (info == nullptr) return ResourceExhausted("libpng can't start");
  std::string file;
  RETURN_IF_ERROR(trap.Run([&] {
    png_set_write_fn(png, &file, WriteBytes, [](png_structp) {});
    png_set_compression_level(png, compression);
    png_set_compression_mem_level(png, kLargestZlibMemoryLevel);
    png_set_IHDR(png, info, shape[1], shape[0], image.dtype() == DType::kUInt16 ? 16 : 8,
                 kTypes[shape[2] - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (int64_t y = 0; y < shape[0]; ++y) {
      Poll();
      png_write_row(png, image.data<uint8_t>() + y * (image.byte_size() / shape[0]));
    }
    png_write_end(png, nullptr);
  }));
  return file;
}

}  // namespace planish::image
