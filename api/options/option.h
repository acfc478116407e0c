// The table of options, from which the command line, C++ and Python all take theirs.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "api/options/settings.h"
#include "planish/model.h"

namespace planish {

// A ConfigProto or OptimizerOptions: the file at `path`, or without one `bytes`.
struct Config {
  std::string bytes;
  std::string path;
};

using OptionValue = std::variant<bool, int64_t, double, std::string, std::vector<std::string>,
                                 Config, std::vector<Pin>, std::vector<NamedShape>, Samples>;

// How an interface takes a value, and what the OptionValue then holds.
enum class OptionType {
  kSwitch,   // bool. False is the same as no value.
  kCount,    // int64_t
  kBytes,    // int64_t
  kNumber,   // double
  kWord,     // std::string, in any letter case.
  kWords,    // std::vector<std::string>. A string may hold several words, with commas between them.
  kNames,    // std::vector<std::string>, each taken as it is.
  kPath,     // std::string
  kFolder,   // std::string
  kFolders,  // std::vector<std::string>
  kConfig,   // Config
  kPins,     // std::vector<Pin>
  kShapes,   // std::vector<NamedShape>
  kSamples,  // Samples
};

// A set of the things that a user does with a model. The command line has a command for each.
using Tasks = uint32_t;
inline constexpr Tasks kInspecting = 1 << 0;
inline constexpr Tasks kListingPasses = 1 << 1;
inline constexpr Tasks kOptimizing = 1 << 2;
inline constexpr Tasks kCompiling = 1 << 3;
inline constexpr Tasks kMeasuringImpact = 1 << 4;
inline constexpr Tasks kRunning = 1 << 5;

// The member of a public C++ struct that carries an option.
using PublicField =
    std::variant<std::monostate, bool v1::LoadOptions::*, std::string v1::LoadOptions::*,
                 std::vector<std::string> v1::LoadOptions::*, bool v1::Options::*,
                 std::optional<int> v1::Options::*, std::optional<int64_t> v1::Options::*,
                 std::optional<double> v1::Options::*, std::optional<v1::OptLevel> v1::Options::*,
                 std::optional<v1::JitLevel> v1::Options::*,
                 std::optional<v1::Precision> v1::Options::*, std::string v1::Options::*,
                 std::vector<std::string> v1::Options::*,
                 std::map<std::string, v1::Tensor> v1::Options::*,
                 std::map<std::string, v1::Shape> v1::Options::*>;

struct Option {
  // An error does not name the option, since the caller knows its spelling.
  using Setter = std::function<absl::Status(const OptionValue&, Settings&)>;

  // "--max-cache-bytes", "Options::max_cache_bytes" or "max_cache_bytes"
  std::string SpelledIn(Dialect dialect) const;

  // Whether it says how to optimize, rather than what to run or on what.
  bool SteersOptimizer() const { return (tasks & kListingPasses) != 0 || name == "precision"; }

  // Python's keyword.
  absl::string_view name;
  absl::string_view flag;
  // What the command line's help calls the value.
  absl::string_view operand;
  PublicField field;
  OptionType type;
  // Where it has an effect.
  Tasks tasks;
  // It concerns this machine's files, or loading has applied it, so a pickle leaves it out.
  bool is_local = false;
  absl::string_view help;
  Setter set;
};

// In the order in which their setters run. The table is built at the first call, so check the CPU
// before it.
absl::Span<const Option> AllOptions();
// Null if there is none.
const Option* FindOption(absl::string_view name);

}  // namespace planish
