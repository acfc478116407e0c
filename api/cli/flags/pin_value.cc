#include "api/cli/flags/pin_value.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "formats/numpy/numpy.h"

namespace planish::cli {
namespace {

// A vector of int64 if every word is whole, and otherwise of float64.
absl::StatusOr<Tensor> ParseNumbers(absl::string_view text) {
  std::vector<int64_t> integers;
  std::vector<double> reals;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar("[], "), absl::SkipEmpty())) {
    const std::string lower = absl::AsciiStrToLower(word);
    const absl::string_view digits = lower == "true" ? "1" : lower == "false" ? "0" : word;
    if (!absl::SimpleAtod(digits, &reals.emplace_back()))
      return InvalidArgument("'", word, "' is not a number, true or false");
    if (int64_t integer = 0; absl::SimpleAtoi(digits, &integer)) integers.push_back(integer);
  }
  return integers.size() == reals.size() ? Tensor::Vector<int64_t>(integers)
                                         : Tensor::Vector<double>(reals);
}

}  // namespace

absl::StatusOr<Tensor> ParsePinValue(const std::string& text, const TensorType& type) {
  Tensor value = Tensor::Scalar(text);
  if (type.dtype != DType::kString) {
    ASSIGN_OR_RETURN(value, ParseNumbers(text));
    // Only an array loses its fractions quietly.
    if (IsFloat(value.dtype()) && !IsFloat(type.dtype) && !IsComplex(type.dtype)) {
      return InvalidArgument("'", text, "' is no ", DTypeName(type.dtype));
    }
  }
  if (type.shape.num_elements() == value.size()) return value.Reshaped(type.shape);
  return value.size() == 1 && !text.starts_with("[") ? value.Reshaped({}) : value;
}

absl::StatusOr<Tensor> ReadPinValue(const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> arrays, ReadNumpy(path));
  if (arrays.size() == 1) return arrays[0].second;
  return InvalidArgument("the file has ", arrays.size(), " arrays, not one");
}

}  // namespace planish::cli
