// Ops that take strings as binary data: base64, raw arrays and compressed streams.

#include <zlib.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "core/character_meter.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/string/map_strings.h"
#include "ops/string/register.h"
#include "ops/support/allocating.h"
#include "ops/support/element_types.h"

namespace planish::strings {
namespace {

absl::StatusOr<Kernel> EncodeBase64Kernel(const KernelSetup& op) {
  const bool pads = op.attrs().Bool("pad");
  return MappingKernel<std::string>(kScanCost, [pads](const std::string& input, std::string& code) {
    code = absl::WebSafeBase64Escape(input);
    if (pads) code.resize(RoundUp(std::ssize(code), 4), '=');
    return absl::OkStatus();
  });
}

absl::Status DecodeBase64(const std::string& input, std::string& output) {
  absl::string_view code = input;
  if (code.size() % 4 == 0 && !absl::ConsumeSuffix(&code, "==")) absl::ConsumeSuffix(&code, "=");
  // Abseil alone would skip spaces, and take a dot for padding.
  const auto is_digit = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (std::ranges::all_of(code, is_digit) && absl::WebSafeBase64Unescape(code, &output)) {
    return absl::OkStatus();
  }
  return InvalidArgument(Quoted(input), " is not web-safe base64");
}

Dims WithLastAxis(const Shape& shape, int64_t size) {
  Dims dims = shape.dims();
  dims.push_back(size);
  return dims;
}

// Each string is cut or padded with zeros to `length` bytes.
TensorsOr DecodeRows(const AttrMap& attrs, const Tensor& input, int64_t length) {
  const DType dtype = attrs.Type("out_type");
  if (!IsPlainData(dtype)) return NoKernelFor(dtype);
  if (length % BytesOf(dtype) != 0) {
    return InvalidArgument(length, " bytes are not a whole number of ", DTypeName(dtype));
  }
  ASSIGN_OR_RETURN(Tensor output,
                   Zeros(dtype, WithLastAxis(input.shape(), length / BytesOf(dtype))));
  const absl::Span<char> bytes(output.mutable_data<char>(), output.byte_size());
  for (int64_t i = 0; i < input.size(); ++i) {
    input.data<std::string>()[i].copy(bytes.data() + i * length, length);
  }
  if (dtype == DType::kBool) {
    for (char& byte : bytes) byte = static_cast<char>(byte != 0);
  } else if (!attrs.Bool("little_endian")) {
    const int64_t word = BytesOf(dtype) / (IsComplex(dtype) ? 2 : 1);
    for (char* at = bytes.begin(); at != bytes.end(); at += word) std::reverse(at, at + word);
  }
  return std::vector{output};
}

absl::Status DecodeRawShape(OpContext& op) {
  return array::SetOutputDims(op, WithLastAxis(op.input_shape(0), kUnknownDim));
}

TensorsOr DecodeRaw(const AttrMap& attrs, const KernelArgs& args) {
  const absl::Span<const std::string> texts = args.input(0).values<std::string>();
  const int64_t length = texts.empty() ? 0 : std::ssize(texts[0]);
  for (const std::string& text : texts) {
    if (std::ssize(text) == length) continue;
    return InvalidArgument("the strings must have the same size, not ", length, " and ",
                           text.size());
  }
  return DecodeRows(attrs, args.input(0), length);
}

absl::Status DecodePaddedRawShape(OpContext& op) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> length, array::ReadInt(op, 1, "fixed_length"));
  if (!length) return DecodeRawShape(op);
  if (*length < 1) return InvalidArgument("fixed_length must be positive, not ", *length);
  if (!IsPlainData(op.output_dtype())) return NoKernelFor(op.output_dtype());
  ASSIGN_OR_RETURN(const int64_t width,
                   array::DivideDim(*length, BytesOf(op.output_dtype()), "fixed_length"));
  return array::SetOutputDims(op, WithLastAxis(op.input_shape(0), width));
}

TensorsOr DecodePaddedRaw(const AttrMap& attrs, const KernelArgs& args) {
  return DecodeRows(attrs, args.input(0), args.input(1).IntAt(0));
}

// As in TensorFlow, gzip members may follow each other, and input that ends early is no error.
absl::Status Inflate(const std::string& input, bool is_gzip, std::string& output) {
  constexpr int kGzipHeader = 16;
  if (std::ssize(input) > kMaxStringBytes) return ResourceExhausted("the string is too long");
  z_stream stream = {};
  if (inflateInit2(&stream, MAX_WBITS + (is_gzip ? kGzipHeader : 0)) != Z_OK) {
    return ResourceExhausted("out of memory for decompression");
  }
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
  stream.avail_in = input.size();
  output.clear();
  while (std::ssize(output) <= kMaxStringBytes) {
    char buffer[1 << 14];
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = sizeof(buffer);
    const int result = inflate(&stream, Z_NO_FLUSH);
    AppendMetered(output, {buffer, sizeof(buffer) - stream.avail_out});
    Poll();
    if (result == Z_BUF_ERROR || (result == Z_STREAM_END && !is_gzip)) return absl::OkStatus();
    if (result == Z_STREAM_END) {
      inflateReset(&stream);
    } else if (result != Z_OK) {
      return DataLoss("can't decompress: ", stream.msg != nullptr ? stream.msg : zError(result));
    }
  }
  return ResourceExhausted("a string decompresses to over ", kMaxStringBytes, " bytes");
}

absl::Status DecompressShape(OpContext& op) {
  const std::string& type = op.attrs().String("compression_type");
  if (type.empty() || type == "ZLIB" || type == "GZIP") return array::UnchangedShape(op);
  return InvalidArgument("compression_type must be '', 'ZLIB' or 'GZIP', not ", Quoted(type));
}

absl::StatusOr<Kernel> DecompressKernel(const KernelSetup& op) {
  const std::string type = op.attrs().String("compression_type");
  return MappingKernel<std::string>(kParseCost, [=](const std::string& input, std::string& output) {
    if (!type.empty()) return Inflate(input, type == "GZIP", output);
    output = input;
    return absl::OkStatus();
  });
}

}  // namespace

void RegisterBytesOps(OpTable& ops) {
  ops.Add({.signature = "EncodeBase64(input: string) -> (output: string) {pad: bool = false}",
           .shape = array::UnchangedShape,
           .kernel = EncodeBase64Kernel});
  ops.Add({.signature = "DecodeBase64(input: string) -> (output: string)",
           .shape = array::UnchangedShape,
           .kernel = [](const KernelSetup& /*op*/) {
             return MappingKernel<std::string>(kScanCost, DecodeBase64);
           }});
  ops.Add({.signature = R"(DecodeRaw(bytes: string) -> (output: out_type)
               {little_endian: bool = true})",
           .shape = DecodeRawShape,
           .kernel = AllocatingKernel(DecodeRaw)});
  ops.Add({.signature = R"(DecodePaddedRaw(input_bytes: string, static fixed_length: int32)
               -> (output: out_type) {little_endian: bool = true})",
           .shape = DecodePaddedRawShape,
           .kernel = AllocatingKernel(DecodePaddedRaw)});
  ops.Add({.signature = R"(DecodeCompressed(bytes: string) -> (output: string)
               {compression_type: string = ""})",
           .shape = DecompressShape,
           .kernel = DecompressKernel});
}

}  // namespace planish::strings
