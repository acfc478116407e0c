// Ops on the characters of each string: StringLower, StringUpper, StringStrip, StringLength,
// Substr.

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/character_meter.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/string/map_strings.h"
#include "ops/string/register.h"
#include "ops/support/broadcast.h"
#include "ops/support/element_types.h"
#include "ops/support/irregular/element_runs.h"

namespace planish::strings {
namespace {

absl::Status CaseShape(OpContext& op) {
  const std::string& encoding = op.attrs().String("encoding");
  if (encoding.empty() || encoding == "utf-8") return array::UnchangedShape(op);
  return InvalidArgument("the encoding must be '' or 'utf-8', not ", Quoted(encoding));
}

template <bool kToUpper>
absl::StatusOr<Kernel> CaseKernel(const KernelSetup& op) {
  const bool is_unicode = !op.attrs().String("encoding").empty();
  return MappingKernel<std::string>(kScanCost, [=](const std::string& input, std::string& output) {
    if (!is_unicode || std::ranges::all_of(input, absl::ascii_isascii)) {
      output = kToUpper ? absl::AsciiStrToUpper(input) : absl::AsciiStrToLower(input);
      return absl::OkStatus();
    }
    // TensorFlow follows the host's locale, and stops at a zero byte.
    icu::UnicodeString text = icu::UnicodeString::fromUTF8(input);
    const icu::Locale& locale = icu::Locale::getRoot();
    output.clear();
    (kToUpper ? text.toUpper(locale) : text.toLower(locale)).toUTF8String(output);
    return absl::OkStatus();
  });
}

absl::StatusOr<Kernel> StripKernel(const KernelSetup& /*op*/) {
  return MappingKernel<std::string>(kScanCost, [](const std::string& input, std::string& output) {
    output = std::string(absl::StripAsciiWhitespace(input));
    return absl::OkStatus();
  });
}

absl::Status CheckUnit(const OpContext& op) {
  const std::string& unit = op.attrs().String("unit");
  if (unit == "BYTE" || unit == "UTF8_CHAR") return absl::OkStatus();
  return InvalidArgument("the unit must be BYTE or UTF8_CHAR, not ", Quoted(unit));
}

bool CountsBytes(const OpContext& op) { return op.attrs().String("unit") == "BYTE"; }

bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

absl::Status LengthShape(OpContext& op) {
  RETURN_IF_ERROR(CheckUnit(op));
  return array::UnchangedShape(op);
}

absl::StatusOr<Kernel> LengthKernel(const KernelSetup& op) {
  return MappingKernel<int32_t>(
      kScanCost, [in_bytes = CountsBytes(op)](const std::string& input, int32_t& length) {
        length = in_bytes ? std::ssize(input) : std::ranges::count_if(input, StartsCharacter);
        return absl::OkStatus();
      });
}

// These give nothing if `position` is outside the text. A negative one counts from the end.
std::optional<absl::string_view> SubstringOfBytes(absl::string_view text, int64_t position,
                                                  int64_t length) {
  if (position < 0) position += std::ssize(text);
  if (position < 0 || position > std::ssize(text)) return std::nullopt;
  return text.substr(position, length < 0 ? text.size() : length);
}

std::optional<absl::string_view> SubstringOfCharacters(absl::string_view text, int64_t position,
                                                       int64_t length) {
  const auto next = [&](size_t offset) {
    return std::find_if(text.begin() + offset + 1, text.end(), StartsCharacter) - text.begin();
  };
  size_t begin = position < 0 ? text.size() : 0;
  for (; position > 0 && begin < text.size(); --position) begin = next(begin);
  for (; position < 0 && begin > 0; ++position) {
    --begin;
    while (begin > 0 && !StartsCharacter(text[begin])) --begin;
  }
  if (position != 0) return std::nullopt;
  size_t end = begin;
  for (; length > 0 && end < text.size(); --length) end = next(end);
  return text.substr(begin, end - begin);
}

absl::Status SubstrShape(OpContext& op) {
  RETURN_IF_ERROR(CheckUnit(op));
  const std::optional<Shape> ranges = op.input_shape(1).MergedWith(op.input_shape(2));
  if (!ranges) {
    return InvalidArgument("pos and len must have the same shape, not ",
                           op.input_shape(1).ToString(), " and ", op.input_shape(2).ToString());
  }
  ASSIGN_OR_RETURN(const Shape shape, BroadcastShapes(op.input_shape(0), *ranges));
  return array::SetOutputDims(op, shape.dims());
}

absl::StatusOr<Kernel> SubstrKernel(const KernelSetup& op) {
  if (!IsInteger(op.input_dtype(1))) return NoKernelFor(op.input_dtype(1));
  const auto substring = CountsBytes(op) ? SubstringOfBytes : SubstringOfCharacters;
  return Kernel{[substring](const KernelArgs& args) -> absl::Status {
    Tensor& output = args.output();
    // A long text may give many pieces, so its number is repeated in its place.
    const Tensor& texts = args.input(0);
    std::vector<int64_t> numbers(texts.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    ASSIGN_OR_RETURN(
        const Tensor sources,
        Broadcast(AdoptVector(std::move(numbers)).Reshaped(texts.shape()), output.shape()));
    ASSIGN_OR_RETURN(const Tensor positions, Broadcast(args.input(1), output.shape()));
    ASSIGN_OR_RETURN(const Tensor lengths, Broadcast(args.input(2), output.shape()));
    return ForEachString(output, kScanCost, args.pool(), [&](int64_t i) {
      const std::string& text = texts.data<std::string>()[sources.data<int64_t>()[i]];
      const auto piece = substring(text, positions.IntAt(i), lengths.IntAt(i));
      if (!piece) {
        return InvalidArgument("pos ", positions.IntAt(i), " is out of range for ", Quoted(text));
      }
      output.mutable_data<std::string>()[i] = CopyMetered(*piece);
      return absl::OkStatus();
    });
  }};
}

}  // namespace

void RegisterCharacterOps(OpTable& ops) {
  ops.Add({.signature = R"(StringLower(input: string) -> (output: string) {encoding: string = ""})",
           .shape = CaseShape,
           .kernel = CaseKernel<false>});
  ops.Add({.signature = R"(StringUpper(input: string) -> (output: string) {encoding: string = ""})",
           .shape = CaseShape,
           .kernel = CaseKernel<true>});
  ops.Add({.signature = "StringStrip(input: string) -> (output: string)",
           .shape = array::UnchangedShape,
           .kernel = StripKernel});
  ops.Add({.signature = R"(StringLength(input: string) -> (output: int32) {unit: string = "BYTE"})",
           .shape = LengthShape,
           .kernel = LengthKernel});
  ops.Add({.signature = R"(Substr(input: string, pos: T, len: T) -> (output: string)
               {unit: string = "BYTE"})",
           .shape = SubstrShape,
           .kernel = SubstrKernel});
}

}  // namespace planish::strings
