#include "ops/support/convert.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/status.h"
#include "ops/support/element_types.h"
#include "primitives/narrow_floats.h"

namespace planish {
namespace {

// What x86 gives where C++ leaves the conversion undefined.
template <typename Integer, typename Float>
Integer TruncateOrLowest(Float x) {
  constexpr Integer kLowest = std::numeric_limits<Integer>::min();
  return std::abs(x) < -static_cast<Float>(kLowest) ? static_cast<Integer>(x) : kLowest;
}

template <typename To, typename Float>
To FloatToInteger(Float x) {
  if constexpr (std::is_same_v<To, uint64_t>) {
    if (x >= Float{0x1p63} && x < Float{0x1p64}) return static_cast<uint64_t>(x);
  }
  constexpr bool kFitsInt32 = std::numeric_limits<To>::digits <= 31;
  return static_cast<To>(TruncateOrLowest<std::conditional_t<kFitsInt32, int32_t, int64_t>>(x));
}

template <typename To>
struct ConvertTo {
  template <typename From>
  To operator()(From x) const {
    if constexpr (std::is_same_v<From, To>) {
      return x;
    } else if constexpr (kIs16BitFloat<From>) {
      return (*this)(x.Widened());
    } else if constexpr (kIs16BitFloat<To>) {
      return To(ConvertTo<float>{}(x));
    } else if constexpr (kIsComplex<To>) {
      const ConvertTo<typename To::value_type> part;
      if constexpr (kIsComplex<From>) return To(part(x.real()), part(x.imag()));
      return To(part(x));
    } else if constexpr (kIsComplex<From>) {
      return (*this)(x.real());
    } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                         !std::is_same_v<To, bool>) {
      return FloatToInteger<To>(x);
    } else {
      return static_cast<To>(x);
    }
  }
};

constexpr auto kConvertible = kNumbers | kNarrowFloats | kBools;

}  // namespace

absl::StatusOr<Loop> ConversionLoop(DType from, DType to) {
  LoopFunction* function = nullptr;
  VisitType(kConvertible, from, [&]<typename From>(From) {
    VisitType(kConvertible, to, [&]<typename To>(To) { function = MapLoop<ConvertTo<To>, From>; });
  });
  if (function != nullptr) return Loop{function};
  return Unimplemented("cannot convert ", DTypeName(from), " to ", DTypeName(to));
}

}  // namespace planish
