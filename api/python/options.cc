// From the dictionary of planish.Options.

#include <algorithm>

#include "api/model/option_flags.h"
#include "api/python/functions.h"
#include "core/option_names.h"

namespace planish::python {

SessionOptions ToOptions(const Ref& options) {
  const auto read = [&](const char* key, auto convert, auto& field) {
    if (const std::optional<Ref> value = Entry(options, key)) field = convert(*value);
  };
  const auto read_named = [&](const char* key, auto parse, auto& field) {
    const auto convert = [&](const Ref& value) {
      const std::string name = ToString(value);
      auto meaning = parse(name);
      if (!meaning.ok()) Raise(InvalidArgument(key, " '", name, "' ", meaning.status().message()));
      return *meaning;
    };
    read(key, convert, field);
  };
  const auto to_count = [](const Ref& value) {
    return static_cast<int>(std::clamp<int64_t>(ToInt(value), INT32_MIN, INT32_MAX));
  };
  OptionFlags flags;
  std::string config;
  read("config", ToString, config);
  read_named("opt_level", ParseOptLevel, flags.opt_level);
  read_named("jit", ParseJitLevel, flags.jit_level);
  read_named("profiling_mode", ParseProfilingMode, flags.profiling);
  read("cse", ToBool, flags.cse);
  read("constant_folding", ToBool, flags.constant_folding);
  read("function_inlining", ToBool, flags.function_inlining);
  read("strict_math", ToBool, flags.strict_math);
  read("max_folded_constant_bytes", ToInt, flags.max_folded_constant_bytes);
  read("enable_passes", ToStrings, flags.enabled_passes);
  read("disable_passes", ToStrings, flags.disabled_passes);
  read("timeout", ToDouble, flags.timeout_seconds);
  read("threads", to_count, flags.threads);
  return Check(flags.AppliedToConfig(config));
}

}  // namespace planish::python
