#include "formats/numpy/npy.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/limits.h"
#include "core/status.h"
#include "core/strided_copy.h"

namespace planish {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr absl::string_view kMagic = "\x93NUMPY";

// Reading takes the first dtype that has a code.
constexpr std::pair<absl::string_view, DType> kTypeCodes[] = {
    {"b1", DType::kBool},      {"f2", DType::kFloat16},     {"f4", DType::kFloat32},
    {"f8", DType::kFloat64},   {"i1", DType::kInt8},        {"i2", DType::kInt16},
    {"i4", DType::kInt32},     {"i8", DType::kInt64},       {"u1", DType::kUInt8},
    {"u2", DType::kUInt16},    {"u4", DType::kUInt32},      {"u8", DType::kUInt64},
    {"c8", DType::kComplex64}, {"c16", DType::kComplex128}, {"i1", DType::kQInt8},
    {"i2", DType::kQInt16},    {"i4", DType::kQInt32},      {"u1", DType::kQUInt8},
    {"u2", DType::kQUInt16},   {"f4", DType::kBFloat16},
};

struct Header {
  DType dtype = DType::kUnknown;
  int64_t item_bytes = 0;
  bool is_big_endian = false;
  bool is_utf32 = false;
  bool is_fortran_order = false;
  Dims dims;
};

absl::Status DamagedHeader() { return InvalidArgument("the .npy header is truncated or damaged"); }

// The text that follows "'key':" in the header's dictionary.
absl::string_view TextAfterKey(absl::string_view dictionary, absl::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == absl::string_view::npos) return "";
  return absl::StripLeadingAsciiWhitespace(dictionary.substr(colon + 1));
}

absl::Status ParseDescriptor(absl::string_view text, Header& header) {
  if (absl::StartsWith(text, "[")) {
    return Unimplemented("it is a structured array; save each field as an array of its own");
  }
  if (!absl::StartsWith(text, "'") && !absl::StartsWith(text, "\"")) return DamagedHeader();
  const absl::string_view descriptor = text.substr(1, text.find(text[0], 1) - 1);
  header.is_big_endian = absl::StartsWith(descriptor, ">");
  absl::string_view code = descriptor;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);

  if (absl::StartsWith(code, "O")) {
    return Unimplemented("it is an array of Python objects, which only Python can read; ",
                         "convert it first, as in array.astype('S') or array.astype('float32')");
  }
  header.is_utf32 = absl::StartsWith(code, "U");
  uint32_t length = 0;
  if ((header.is_utf32 || absl::StartsWith(code, "S")) &&
      absl::SimpleAtoi(code.substr(1), &length)) {
    header.dtype = DType::kString;
    header.item_bytes = int64_t{length} * (header.is_utf32 ? 4 : 1);
    return absl::OkStatus();
  }
  for (const auto& [known, dtype] : kTypeCodes) {
    if (known != code) continue;
    header.dtype = dtype;
    header.item_bytes = ElementSize(dtype);
    return absl::OkStatus();
  }
  return Unimplemented("NumPy type '", descriptor.substr(0, 20), "' is not supported");
}

absl::Status ParseDims(absl::string_view text, Dims& dims) {
  if (!absl::ConsumePrefix(&text, "(") || !absl::StrContains(text, ')')) return DamagedHeader();
  text = text.substr(0, text.find(')'));
  for (const absl::string_view size : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    // Python 2 marked long integers.
    if (!absl::SimpleAtoi(absl::StripSuffix(size, "L"), &dims.emplace_back()) || dims.back() < 0 ||
        std::ssize(dims) > kMaxRank) {
      return DamagedHeader();
    }
  }
  return absl::OkStatus();
}

// Leaves `bytes` at the first element.
absl::StatusOr<Header> ConsumeHeader(absl::string_view& bytes) {
  if (!absl::ConsumePrefix(&bytes, kMagic)) return InvalidArgument("it is not a NumPy array");
  if (bytes.size() < 6) return DamagedHeader();
  const int version = static_cast<uint8_t>(bytes[0]);
  if (version < 1 || version > 3) return Unimplemented(".npy version ", version, " is unknown");
  const size_t length_bytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, bytes.data() + 2, length_bytes);
  bytes.remove_prefix(2 + length_bytes);
  if (length > bytes.size()) return DamagedHeader();
  const absl::string_view dictionary = bytes.substr(0, length);
  bytes.remove_prefix(length);

  Header header;
  RETURN_IF_ERROR(ParseDescriptor(TextAfterKey(dictionary, "descr"), header));
  RETURN_IF_ERROR(ParseDims(TextAfterKey(dictionary, "shape"), header.dims));
  const absl::string_view order = TextAfterKey(dictionary, "fortran_order");
  header.is_fortran_order = absl::StartsWith(order, "True");
  if (!header.is_fortran_order && !absl::StartsWith(order, "False")) return DamagedHeader();
  return header;
}

// NumPy pads a string with zeros.
std::string DecodeString(absl::string_view item, const Header& header) {
  std::string text(header.is_utf32 ? "" : item);
  if (header.is_utf32) {
    std::vector<UChar32> characters(item.size() / sizeof(UChar32));
    std::ranges::copy(item, reinterpret_cast<char*>(characters.data()));
    for (UChar32& character : characters) {
      if (header.is_big_endian) character = __builtin_bswap32(character);
    }
    icu::UnicodeString::fromUTF32(characters.data(), std::ssize(characters)).toUTF8String(text);
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

// In the order in which they are stored.
void DecodeElements(absl::string_view bytes, const Header& header, Tensor& tensor) {
  if (header.dtype == DType::kString) {
    for (int64_t i = 0; i < tensor.size(); ++i) {
      tensor.mutable_data<std::string>()[i] =
          DecodeString(bytes.substr(i * header.item_bytes, header.item_bytes), header);
    }
  } else if (header.dtype == DType::kBool) {
    std::copy_n(bytes.data(), tensor.size(), tensor.mutable_data<bool>());
  } else {
    char* elements = tensor.mutable_data<char>();
    std::copy_n(bytes.data(), tensor.byte_size(), elements);
    const int64_t word = header.item_bytes / (IsComplex(header.dtype) ? 2 : 1);
    for (int64_t i = 0; header.is_big_endian && i < tensor.byte_size(); i += word) {
      std::reverse(elements + i, elements + i + word);
    }
  }
}

absl::StatusOr<Tensor> FromFortranOrder(const Tensor& stored) {
  const Dims& dims = stored.shape().dims();
  StridedView view = StridedView::Dense(Dims(dims.rbegin(), dims.rend()));
  std::ranges::reverse(view.dims);
  std::ranges::reverse(view.strides);
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(stored.dtype(), stored.shape()));
  StridedCopy(view).Run(stored, tensor);
  return tensor;
}

std::string EncodeHeader(absl::string_view descriptor, const Shape& shape) {
  std::string dictionary =
      absl::StrCat("{'descr': '", descriptor, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(shape.dims(), ", "), shape.rank() == 1 ? "," : "", "), }");
  // The elements start at a multiple of 64 bytes.
  constexpr int64_t kPreambleBytes = 10;
  const int64_t length = RoundUp(kPreambleBytes + std::ssize(dictionary) + 1, 64) - kPreambleBytes;
  dictionary.resize(length - 1, ' ');
  const std::string version_and_length = {1, 0, static_cast<char>(length & 0xFF),
                                          static_cast<char>(length >> 8)};
  return absl::StrCat(kMagic, version_and_length, dictionary, "\n");
}

absl::StatusOr<std::string> SerializeStrings(const Tensor& tensor) {
  size_t width = 1;
  for (const std::string& text : tensor.values<std::string>()) {
    if (text.ends_with('\0')) return DataLoss("NumPy would drop the zero bytes that end a string");
    width = std::max(width, text.size());
  }
  std::string bytes = EncodeHeader(absl::StrCat("|S", width), tensor.shape());
  for (const std::string& text : tensor.values<std::string>()) {
    bytes.append(text).append(width - text.size(), '\0');
  }
  return bytes;
}

}  // namespace

bool IsNpy(absl::string_view bytes) { return absl::StartsWith(bytes, kMagic); }

absl::StatusOr<Tensor> ParseNpy(absl::string_view bytes) {
  ASSIGN_OR_RETURN(const Header header, ConsumeHeader(bytes));
  const TensorType type{header.dtype, Shape(header.dims)};
  const int64_t needed = Product({type.shape.num_elements(), header.item_bytes});
  if (needed > std::ssize(bytes)) {
    return InvalidArgument("it is truncated: ", type.ToString(), " needs ", needed,
                           " bytes, and there are ", bytes.size());
  }
  if (header.item_bytes == 0)
    RETURN_IF_ERROR(limits::implied_bytes.Check(type.byte_size(), "the size of its empty strings"));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, type.shape));
  DecodeElements(bytes, header, tensor);
  return header.is_fortran_order && tensor.size() > 1 ? FromFortranOrder(tensor) : tensor;
}

absl::StatusOr<std::string> SerializeNpy(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString) return SerializeStrings(tensor);
  const auto* code = std::ranges::find_if(
      kTypeCodes, [&](const auto& entry) { return entry.second == tensor.dtype(); });
  if (code == std::end(kTypeCodes)) {
    return Unimplemented("NumPy has no type for ", DTypeName(tensor.dtype()));
  }
  const char* byte_order = ElementSize(tensor.dtype()) == 1 ? "|" : "<";
  std::string bytes = EncodeHeader(absl::StrCat(byte_order, code->first), tensor.shape());
  if (tensor.dtype() != DType::kBFloat16) return absl::StrCat(bytes, tensor.bytes());
  // A bfloat16 is the upper half of a float32.
  for (int64_t i = 0; i < tensor.size(); ++i) {
    bytes.append(2, '\0').append(tensor.bytes().data() + 2 * i, 2);
  }
  return bytes;
}

}  // namespace planish
