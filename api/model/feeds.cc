#include "api/model/feeds.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>
#include <optional>
#include <type_traits>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "runtime/compare/numbers.h"
#include "runtime/compare/storage.h"

namespace planish {
namespace {

// Whether a To holds the value, once it is rounded or has lost its fraction.
template <typename To, typename From>
bool Fits(From value) {
  if constexpr (!std::integral<To> || std::same_as<From, bool>) {
    return true;
  } else if constexpr (std::same_as<To, bool>) {
    return value == 0 || value == 1;
  } else if constexpr (std::integral<From>) {
    return std::in_range<To>(value);
  } else {
    // Both bounds are zero or a power of two, so they are exact as floats. The maximum is not.
    using Limits = std::numeric_limits<To>;
    constexpr From kPastMaximum = 2 * static_cast<From>(To{1} << (Limits::digits - 1));
    const From whole = std::trunc(value);
    return whole >= static_cast<From>(Limits::min()) && whole < kPastMaximum;
  }
}

// Returns the index of the first element that does not fit, and then writes nothing.
template <typename To, typename From>
std::optional<int64_t> Convert(absl::Span<const From> elements, To* converted) {
  const auto misfits = [](From element) { return !Fits<To>(Widen(element)); };
  // Counting vectorizes, which a search does not.
  if (std::ranges::count_if(elements, misfits) > 0)
    return std::ranges::find_if(elements, misfits) - elements.begin();
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign.
  for (size_t i = 0; i < elements.size(); ++i) converted[i] = static_cast<To>(Widen(elements[i]));
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Tensor> ConvertFeed(const Tensor& tensor, DType dtype) {
  if (dtype == tensor.dtype() || dtype == DType::kUnknown) return tensor;
  const auto mismatch = [&](const auto&... detail) {
    return InvalidArgument("it is ", DTypeName(tensor.dtype()), ", but the model takes ",
                           DTypeName(dtype), detail...);
  };
  if (tensor.has_value() && tensor.size() == 0 && (IsPlainData(dtype) || dtype == DType::kString))
    return Tensor::Allocate(dtype, tensor.shape());
  if (!IsPlainData(dtype) || !IsPlainData(tensor.dtype()) ||
      (IsComplex(tensor.dtype()) && !IsComplex(dtype))) {
    return mismatch();
  }
  ASSIGN_OR_RETURN(Tensor converted, Tensor::Allocate(dtype, tensor.shape()));
  std::optional<int64_t> misfit;
  VisitStorage(dtype, [&]<typename To>(To) {
    VisitStorage(tensor.dtype(), [&]<typename From>(From) {
      if constexpr (kIsComplex<To> || !kIsComplex<From>)
        misfit = Convert(tensor.values<From>(), converted.mutable_data<To>());
    });
  });
  if (!misfit) return converted;
  return mismatch(absl::StrFormat(", which can't hold %.20g", NumberAt(tensor, *misfit).real()));
}

absl::Status ConvertFeeds(absl::Span<const std::string> names, absl::Span<const TensorType> types,
                          absl::Span<Tensor> feeds) {
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (feeds[i].dtype() == types[i].dtype) continue;
    ASSIGN_OR_RETURN(feeds[i],
                     WithContext(ConvertFeed(feeds[i], types[i].dtype), "feed '", names[i], "'"));
  }
  return absl::OkStatus();
}

}  // namespace planish
