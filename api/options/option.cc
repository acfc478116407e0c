#include "api/options/option.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace planish {
namespace {

template <typename T>
const char* ScopeOf(T v1::LoadOptions::* /*field*/) {
  return "LoadOptions::";
}

template <typename T>
const char* ScopeOf(T v1::Options::* /*field*/) {
  return "Options::";
}

const char* ScopeOf(std::monostate /*no_field*/) { return ""; }

}  // namespace

std::string Option::SpelledIn(Dialect dialect) const {
  if (dialect == Dialect::kCommandLine) return std::string(flag);
  if (dialect != Dialect::kCpp) return std::string(name);
  return absl::StrCat(std::visit([](auto member) { return ScopeOf(member); }, field), name);
}

const Option* FindOption(absl::string_view name) {
  const absl::Span<const Option> options = AllOptions();
  const auto* found = std::ranges::find(options, name, &Option::name);
  return found != options.end() ? found : nullptr;
}

}  // namespace planish
