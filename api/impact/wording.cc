#include "api/impact/wording.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace planish {
namespace {

std::string FormatRatio(double ratio) { return absl::StrFormat("%+.1f%%", 100 * (ratio - 1)); }

// Three digits, but never an exponent for a large number.
std::string FormatFigure(double number) {
  return number < 100 ? absl::StrFormat("%.3g", number) : absl::StrFormat("%.0f", number);
}

}  // namespace

std::string FormatTime(double microseconds) {
  return microseconds < 1e3 ? FormatFigure(microseconds) + " us"
                            : FormatFigure(microseconds / 1e3) + " ms";
}

std::string FormatShare(double share) {
  return absl::StrFormat("%.*f%%", share < 0.1 ? 1 : 0, 100 * share);
}

std::string FormatInterval(const Comparison& comparison) {
  return absl::StrCat(FormatRatio(comparison.low), " to ", FormatRatio(comparison.high));
}

std::string FormatChange(const Comparison& comparison) {
  const Verdict verdict = comparison.verdict();
  const bool differs = verdict == Verdict::kFaster || verdict == Verdict::kSlower;
  return absl::StrCat(differs ? FormatRatio(comparison.ratio) : NameOf(verdict), " (",
                      FormatInterval(comparison), ")");
}

std::string CountOf(int64_t count, const char* noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

}  // namespace planish
