#include "api/model/pinning.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "offline/pins.h"
#include "runtime/compare/numbers.h"

namespace planish::cli {
namespace {

// The tensors of the signatures' inputs with that key, or else the tensor of that name.
std::set<std::string> TensorsNamed(const std::string& name, const Arguments& arguments,
                                   const Model& model) {
  std::set<std::string> tensors;
  for (const auto& [key, signature] : model.signatures) {
    if (!arguments.signatures.empty() && std::ranges::count(arguments.signatures, key) == 0)
      continue;
    for (const Endpoint& input : signature.inputs) {
      if (input.key == name) tensors.insert(input.tensor);
    }
  }
  return tensors.empty() ? std::set{name} : tensors;
}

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

absl::StatusOr<Tensor> ParseValue(const std::string& text, const TensorType& type) {
  if (text.starts_with("@")) {
    ASSIGN_OR_RETURN(const std::vector<NamedTensor> arrays, ReadNumpy(text.substr(1)));
    if (arrays.size() != 1)
      return InvalidArgument("the file has ", arrays.size(), " arrays, not one");
    return ConvertFeed(arrays[0].second, type.dtype);
  }
  Tensor value = Tensor::Scalar(text);
  if (type.dtype != DType::kString) {
    ASSIGN_OR_RETURN(value, ParseNumbers(text));
    // Only an array loses its fractions quietly.
    if (IsFloat(value.dtype()) && !IsFloat(type.dtype) && !IsComplex(type.dtype)) {
      return InvalidArgument("'", text, "' is no ", DTypeName(type.dtype));
    }
    ASSIGN_OR_RETURN(value, ConvertFeed(value, type.dtype));
  }
  if (type.shape.num_elements() == value.size()) return value.Reshaped(type.shape);
  return value.size() == 1 && !text.starts_with("[")
             ? value.Reshaped(Shape(Dims(type.shape.rank(), 1)))
             : value;
}

absl::Status Pin(Model& model, const std::string& tensor, const std::string& text) {
  ASSIGN_OR_RETURN(const TensorType type, TypeOfTensor(model, tensor));
  ASSIGN_OR_RETURN(const Tensor value, ParseValue(text, type));
  return PinValue(model, tensor, value);
}

}  // namespace

absl::Status ApplyPins(const Arguments& arguments, Model& model) {
  for (const auto& [name, shape] : arguments.shapes) {
    for (const std::string& tensor : TensorsNamed(name, arguments, model)) {
      RETURN_IF_ERROR(
          WithContext(PinShape(model, tensor, shape), "--shape ", name, "=", shape.ToString()));
    }
  }
  for (const auto& [name, text] : arguments.pins) {
    for (const std::string& tensor : TensorsNamed(name, arguments, model)) {
      RETURN_IF_ERROR(WithContext(Pin(model, tensor, text), "--pin ", name));
    }
  }
  return absl::OkStatus();
}

}  // namespace planish::cli
