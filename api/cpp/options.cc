#include "api/cpp/options.h"

#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "api/cpp/conversions.h"
#include "api/cpp/host_threads.h"
#include "api/cpp/plugins.h"
#include "api/options/resolve.h"
#include "core/option_names.h"

namespace planish {
namespace {

// Each ValueOf gives what a field of its type means for an option of `type`.
using Value = absl::StatusOr<OptionValue>;

Value ValueOf(bool on, OptionType /*type*/) { return on; }
Value ValueOf(int count, OptionType /*type*/) { return int64_t{count}; }
Value ValueOf(int64_t count, OptionType /*type*/) { return count; }
Value ValueOf(double number, OptionType /*type*/) { return number; }
Value ValueOf(const std::vector<std::string>& names, OptionType /*type*/) { return names; }

Value ValueOf(const std::string& text, OptionType type) {
  if (type == OptionType::kConfig) return Config{.bytes = text};
  if (type == OptionType::kWords) return std::vector{text};
  return text;
}

// A number that is none of the enumerators is left for the setter to refuse.
Value ValueOf(v1::OptLevel level, OptionType /*type*/) {
  switch (level) {
    case v1::OptLevel::kL0:
      return std::string("L0");
    case v1::OptLevel::kL1:
      return std::string("L1");
  }
  return absl::StrCat(static_cast<int>(level));
}

Value ValueOf(v1::JitLevel level, OptionType /*type*/) {
  if (level < v1::JitLevel::kOff || level > v1::JitLevel::kOn2)
    return absl::StrCat(static_cast<int>(level));
  return std::string(NameOf(static_cast<JitLevel>(level)));
}

Value ValueOf(v1::Precision precision, OptionType /*type*/) {
  const auto index = static_cast<size_t>(precision);
  return index < kPrecisionNames.size() ? std::string(kPrecisionNames[index])
                                        : absl::StrCat(static_cast<int>(precision));
}

Value ValueOf(const std::map<std::string, v1::Tensor>& values, OptionType type) {
  ASSIGN_OR_RETURN(auto arrays, FromPublic(values));
  if (type == OptionType::kSamples) return Samples{{arrays.begin(), arrays.end()}};
  std::vector<Pin> pins;
  pins.reserve(arrays.size());
  for (auto& [name, value] : arrays) pins.push_back({name, std::move(value)});
  return pins;
}

Value ValueOf(const std::map<std::string, v1::Shape>& dims, OptionType /*type*/) {
  std::vector<NamedShape> shapes;
  for (const auto& [name, each] : dims) {
    ASSIGN_OR_RETURN(Shape shape, WithContext(FromPublic(each), "'", name, "'"));
    shapes.emplace_back(name, std::move(shape));
  }
  return shapes;
}

template <typename T>
Value ValueOf(const std::optional<T>& field, OptionType type) {
  return ValueOf(*field, type);
}

// A field that is false, empty or without a value gives no option.
template <typename Field>
bool IsSet(const Field& field) {
  if constexpr (requires { field.empty(); }) {
    return !field.empty();
  } else {
    return static_cast<bool>(field);
  }
}

template <typename Struct>
absl::StatusOr<Settings> Resolve(const Struct& options) {
  ASSIGN_OR_RETURN(Plugins plugins, PluginsOf(options));
  std::vector<GivenOption> given;
  for (const Option& option : AllOptions()) {
    const auto read = [&]<typename Member>(Member member) -> absl::Status {
      if constexpr (std::is_invocable_v<Member, const Struct&>) {
        if (!IsSet(options.*member)) return absl::OkStatus();
        ASSIGN_OR_RETURN(OptionValue value, WithContext(ValueOf(options.*member, option.type),
                                                        option.SpelledIn(Dialect::kCpp)));
        given.push_back({&option, std::move(value)});
      }
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(std::visit(read, option.field));
  }
  return ResolveOptions(std::move(given), Dialect::kCpp, std::move(plugins));
}

}  // namespace

absl::StatusOr<Settings> FromPublic(const v1::Options& options) {
  ASSIGN_OR_RETURN(Settings settings, Resolve(options));
  if (const std::optional<v1::ThreadPool>& pool = options.thread_pool) {
    if (!pool->schedule) return InvalidArgument("Options::thread_pool has no `schedule`");
    RETURN_IF_ERROR(WithContext(FindOption("threads")->set(int64_t{pool->threads}, settings),
                                "ThreadPool::threads"));
    settings.session.host_threads = AdaptThreadPool(*pool);
  }
  return settings;
}

absl::StatusOr<Settings> FromPublic(const v1::LoadOptions& options) { return Resolve(options); }

}  // namespace planish
