// Every option, once. A row gives the command line its flag, Python its keyword, and the public C++
// field its meaning. Setters run in the order of the rows, so a later row overrides an earlier one.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <type_traits>

#include "absl/strings/ascii.h"
#include "api/options/option.h"
#include "core/option_names.h"
#include "core/status.h"
#include "core/suggest.h"
#include "formats/tensorflow/config.h"
#include "passes/control/inline_functions.h"
#include "passes/pass_list.h"
#include "passes/prepare/drop_asserts.h"

namespace planish {
namespace {

using Strings = std::vector<std::string>;

constexpr Tasks kSpecializing = kOptimizing | kMeasuringImpact | kRunning;
constexpr Tasks kTransforming = kSpecializing | kCompiling;
constexpr Tasks kLoading = kTransforming | kInspecting;
constexpr Tasks kChoosingPasses = kTransforming | kListingPasses;

// Makes a setter of a function that takes a T and the settings, and returns a Status or nothing.
template <typename T, typename Function>
Option::Setter Takes(Function set) {
  return [set](const OptionValue& value, Settings& settings) {
    if constexpr (std::is_void_v<std::invoke_result_t<Function, const T&, Settings&>>) {
      set(std::get<T>(value), settings);
      return absl::OkStatus();
    } else {
      return set(std::get<T>(value), settings);
    }
  };
}

template <typename T>
void Append(const std::vector<T>& items, std::vector<T>& list) {
  std::ranges::copy(items, std::back_inserter(list));
}

// The parsers' errors read on from the text that they were given.
template <typename T>
absl::StatusOr<T> Parse(absl::StatusOr<T> (*parse)(absl::string_view), const std::string& word) {
  const absl::StatusOr<T> meaning = parse(word);
  if (!meaning.ok()) return InvalidArgument("'", word, "' ", meaning.status().message());
  return *meaning;
}

absl::StatusOr<std::string> ParsePassName(absl::string_view word, const Plugins& plugins) {
  std::vector<absl::string_view> names = BuiltinPasses({}).Names();
  for (const Pass& pass : plugins.passes) names.push_back(pass.name);
  std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(word));
  if (std::ranges::count(names, name) > 0) return name;
  const std::string near = SuggestNames(name, names);
  return InvalidArgument("'", word, "' is not a pass that can be chosen",
                         near.empty() ? "; 'planish passes' lists them" : near);
}

// What an option asks for wins over what the config switches off.
void Allow(absl::string_view pass, Settings& settings) {
  std::erase(settings.session.optimizer.disabled_passes, pass);
}

// For a switch that turns one pass on, as one of TensorFlow's flags does.
Option::Setter SwitchesOn(bool OptimizerOptions::* flag, absl::string_view pass) {
  return Takes<bool>([flag, pass](bool /*on*/, Settings& settings) {
    settings.session.optimizer.*flag = true;
    Allow(pass, settings);
  });
}

Option::Setter AddsPassesTo(Strings OptimizerOptions::* list) {
  return Takes<Strings>([list](const Strings& words, Settings& settings) -> absl::Status {
    for (const std::string& word : words) {
      ASSIGN_OR_RETURN(const std::string pass, ParsePassName(word, settings.plugins));
      Allow(pass, settings);
      (settings.session.optimizer.*list).push_back(pass);
    }
    return absl::OkStatus();
  });
}

absl::Status SetThreads(int64_t threads, Settings& settings) {
  if (threads < 0 || threads > Settings::kMaxThreads)
    return InvalidArgument(threads, " is not a whole number from 0 to ", Settings::kMaxThreads);
  settings.session.threads = static_cast<int>(threads);
  return absl::OkStatus();
}

absl::Status SetConfig(const Config& config, Settings& settings) {
  if (config.path.empty() && config.bytes.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(settings.session,
                   config.path.empty() ? ParseConfig(config.bytes) : ReadConfig(config.path));
  return absl::OkStatus();
}

absl::Status SetOptLevel(const std::string& word, Settings& settings) {
  ASSIGN_OR_RETURN(const OptLevel level, Parse(ParseOptLevel, word));
  // L0 starts from nothing: alone, it runs the graph as written.
  if (level == OptLevel::kL0) settings.session.optimizer = {};
  settings.session.optimizer.opt_level = level;
  return absl::OkStatus();
}

absl::Status SetJitLevel(const std::string& word, Settings& settings) {
  ASSIGN_OR_RETURN(settings.session.optimizer.global_jit_level, Parse(ParseJitLevel, word));
  return absl::OkStatus();
}

absl::Status CheckMayNarrow(absl::string_view subject, const OptimizerOptions& options) {
  if (options.strict_math)
    return InvalidArgument(subject, " changes the results' bits, which strict math forbids");
  if (options.jit_level() == JitLevel::kOff)
    return InvalidArgument(subject, " is for compiled code, and the JIT is off");
  return absl::OkStatus();
}

absl::Status SetPrecision(const std::string& word, Settings& settings) {
  OptimizerOptions& options = settings.session.optimizer;
  ASSIGN_OR_RETURN(options.precision, Parse(ParsePrecision, word));
  if (options.precision == Precision::kFloat32) return absl::OkStatus();
  return CheckMayNarrow(word, options);
}

absl::Status SetMaxError(double error, Settings& settings) {
  if (!std::isfinite(error) || error <= 0)
    return InvalidArgument(error, " is not a positive number");
  settings.max_error = error;
  return CheckMayNarrow("narrow arithmetic", settings.session.optimizer);
}

absl::Status AddProfilingModes(const Strings& words, Settings& settings) {
  for (const std::string& word : words) {
    if (word.empty()) continue;
    ASSIGN_OR_RETURN(const ProfilingMode mode, Parse(ParseProfilingMode, word));
    settings.session.profiling |= mode;
  }
  return absl::OkStatus();
}

// An empty tag stands for none, so that every interface can ask for the graph without tags.
void AddTags(const Strings& words, Settings& settings) {
  Strings& tags = settings.load.tags ? *settings.load.tags : settings.load.tags.emplace();
  Append(words, tags);
  std::erase(tags, "");
}

void AddInitializers(const Strings& nodes, Settings& settings) {
  Strings& initializers = settings.load.initializers;
  for (const std::string& node : nodes) {
    if (std::ranges::count(initializers, node) == 0) initializers.push_back(node);
  }
}

std::vector<Option> MakeTable() {
  using enum OptionType;
  using v1::Options;
  return {
      // Choosing a graph.
      {.name = "tags",
       .flag = "--tags",
       .operand = "A,B",
       .field = &v1::LoadOptions::tags,
       .type = kWords,
       .tasks = kLoading,
       .is_local = true,
       .help = "Which graph of a SavedModel. Default: its only one, or serve, or ''",
       .set = Takes<Strings>(AddTags)},
      {.name = "checkpoint",
       .flag = "--checkpoint",
       .operand = "PATH",
       .field = &v1::LoadOptions::checkpoint,
       .type = kPath,
       .tasks = kLoading,
       .is_local = true,
       .help = "The variables' values. Default: the model's own, or those beside it",
       .set = Takes<std::string>([](auto& path, Settings& s) { s.load.checkpoint = path; })},
      {.name = "allowed_folders",
       .flag = "--allow-folder",
       .operand = "FOLDER",
       .field = &v1::LoadOptions::allowed_folders,
       .type = kFolders,
       .tasks = kLoading,
       .is_local = true,
       .help = "Where the model may read files, besides its own folder",
       .set = Takes<Strings>(
           [](auto& folders, Settings& s) { Append(folders, s.load.allowed_folders); })},
      {.name = "initializers",
       .flag = "--init",
       .operand = "NAME",
       .field = &v1::LoadOptions::initializers,
       .type = kNames,
       .tasks = kTransforming,
       .is_local = true,
       .help = "Nodes to run first, such as init_all_tables",
       .set = Takes<Strings>(AddInitializers)},
      // C++ has Model::LoadCompiled, so that no struct can make Model::Load run a file's code.
      {.name = "compiled",
       .flag = "--compiled",
       .type = kSwitch,
       .tasks = kRunning,
       .help = "Run the machine code in a .planish file, which you trust as you would a program",
       .set = Takes<bool>([](bool on, Settings& s) { s.load.compiled = on; })},
      {.name = "mmap",
       .flag = "--mmap",
       .field = &v1::LoadOptions::mmap,
       .type = kSwitch,
       .tasks = kRunning,
       .is_local = true,
       .help = "Map a .planish file instead of reading it. It must not change while it is in use",
       .set = Takes<bool>([](bool on, Settings& s) { s.load.mapped = on; })},

      // Fixing inputs. `compile` pins no shape: it has a --shape of its own.
      {.name = "shape",
       .flag = "--shape",
       .operand = "NAME=DIMS",
       .field = &Options::shape,
       .type = kShapes,
       .tasks = kSpecializing,
       .help = "Fix an input's shape. Other shapes are then refused",
       .set = Takes<std::vector<NamedShape>>(
           [](auto& shapes, Settings& s) { Append(shapes, s.shapes); })},
      {.name = "pin",
       .flag = "--pin",
       .operand = "NAME=VALUE",
       .field = &Options::pin,
       .type = kPins,
       .tasks = kTransforming,
       .help = "Make an input constant, as in is_training=false",
       .set = Takes<std::vector<Pin>>([](auto& pins, Settings& s) { Append(pins, s.pins); })},

      // The optimizer. The config replaces all session options, and L0 all optimizer options.
      {.name = "config",
       .flag = "--config",
       .operand = "FILE",
       .field = &Options::config,
       .type = kConfig,
       .tasks = kChoosingPasses,
       .help = "A ConfigProto, binary or text, or OptimizerOptions as text",
       .set = Takes<Config>(SetConfig)},
      {.name = "opt_level",
       .flag = "--opt-level",
       .operand = "L0|L1",
       .field = &Options::opt_level,
       .type = kWord,
       .tasks = kChoosingPasses,
       .help = "L0 runs only what other options ask for. L1, the default, runs every pass",
       .set = Takes<std::string>(SetOptLevel)},
      {.name = "jit",
       .flag = "--jit",
       .operand = "DEFAULT|OFF|ON_1|ON_2",
       .field = &Options::jit,
       .type = kWord,
       .tasks = kChoosingPasses,
       .help = "How much a run compiles to machine code. Default: ON_2",
       .set = Takes<std::string>(SetJitLevel)},
      {.name = "cse",
       .flag = "--cse",
       .field = &Options::cse,
       .type = kSwitch,
       .tasks = kChoosingPasses,
       .help = "Merge common subexpressions, even at L0",
       .set = SwitchesOn(&OptimizerOptions::do_common_subexpression_elimination, "cse")},
      {.name = "constant_folding",
       .flag = "--constant-folding",
       .field = &Options::constant_folding,
       .type = kSwitch,
       .tasks = kChoosingPasses,
       .help = "Fold constants, even at L0",
       .set = SwitchesOn(&OptimizerOptions::do_constant_folding, "fold-constants")},
      {.name = "function_inlining",
       .flag = "--function-inlining",
       .field = &Options::function_inlining,
       .type = kSwitch,
       .tasks = kChoosingPasses,
       .help = "Inline calls, even at L0",
       .set = SwitchesOn(&OptimizerOptions::do_function_inlining, kInlineFunctionsPass)},
      {.name = "max_folded_constant_bytes",
       .flag = "--max-folded-constant-bytes",
       .operand = "SIZE",
       .field = &Options::max_folded_constant_bytes,
       .type = kBytes,
       .tasks = kChoosingPasses,
       .help = "The largest constant that folding may leave. Default, and for 0: 10MiB",
       .set = Takes<int64_t>([](int64_t bytes, Settings& s) {
         s.session.optimizer.max_folded_constant_in_bytes = bytes;
       })},
      {.name = "max_folded_growth_bytes",
       .flag = "--max-folded-growth-bytes",
       .operand = "SIZE",
       .field = &Options::max_folded_growth_bytes,
       .type = kBytes,
       .tasks = kChoosingPasses,
       .help = "What folding may add to the constants in all. Default: at least four times the "
               "largest",
       .set = Takes<int64_t>([](int64_t bytes, Settings& s) {
         s.session.optimizer.max_folded_growth_in_bytes = bytes;
       })},
      {.name = "strict_math",
       .flag = "--strict-math",
       .field = &Options::strict_math,
       .type = kSwitch,
       .tasks = kChoosingPasses,
       .help = "Make only rewrites that keep every bit of the results",
       .set = Takes<bool>([](bool on, Settings& s) { s.session.optimizer.strict_math = on; })},
      // After the rows that it may contradict.
      {.name = "precision",
       .flag = "--precision",
       .operand = "float32|int16|bfloat16|int8",
       .field = &Options::precision,
       .type = kWord,
       .tasks = kCompiling | kMeasuringImpact | kRunning,
       .help = "The arithmetic of matmuls and convolutions. Default: float32",
       .set = Takes<std::string>(SetPrecision)},
      {.name = "max_error",
       .flag = "--max-error",
       .operand = "E",
       .field = &Options::max_error,
       .type = kNumber,
       .tasks = kCompiling | kRunning,
       .is_local = true,
       .help = "Give each layer the fastest precision that keeps the outputs' relative error "
               "within this",
       .set = Takes<double>(SetMaxError)},
      {.name = "samples",
       .flag = "--samples",
       .operand = "FILE",
       .field = &Options::samples,
       .type = kSamples,
       .tasks = kCompiling | kRunning,
       .is_local = true,
       .help = "Typical inputs, to measure that error on and to calibrate int8: an array for each, "
               "with a row for each sample",
       .set = Takes<Samples>([](auto& samples, Settings& s) { s.samples = samples; })},
      {.name = "drop_asserts",
       .flag = "--drop-asserts",
       .field = &Options::drop_asserts,
       .type = kSwitch,
       .tasks = kChoosingPasses,
       .help = "Remove Assert and CheckNumerics, and what only they need",
       .set = Takes<bool>([](bool /*on*/, Settings& s) {
         Allow(kDropAssertsPass, s);
         s.session.optimizer.enabled_passes.emplace_back(kDropAssertsPass);
       })},
      {.name = "enable_passes",
       .flag = "--enable-pass",
       .operand = "A,B",
       .field = &Options::enable_passes,
       .type = kWords,
       .tasks = kChoosingPasses,
       .help = "Run these passes whatever the level",
       .set = AddsPassesTo(&OptimizerOptions::enabled_passes)},
      {.name = "passes",
       .flag = "--passes",
       .operand = "A,B",
       .field = &Options::passes,
       .type = kWords,
       .tasks = kChoosingPasses,
       .help = "Run just these passes, once each and in this order",
       .set = AddsPassesTo(&OptimizerOptions::pass_order)},
      // After every row that turns a pass on, since off wins.
      {.name = "disable_passes",
       .flag = "--disable-pass",
       .operand = "A,B",
       .field = &Options::disable_passes,
       .type = kWords,
       .tasks = kChoosingPasses,
       .help = "Skip these passes",
       .set = AddsPassesTo(&OptimizerOptions::disabled_passes)},
      {.name = "max_frozen_bytes",
       .flag = "--max-frozen-bytes",
       .operand = "SIZE",
       .field = &Options::max_frozen_bytes,
       .type = kBytes,
       .tasks = kOptimizing,
       .help = "With more constants than this, weights stay variables. Default: 2000MiB",
       .set = Takes<int64_t>([](int64_t bytes, Settings& s) { s.max_frozen_bytes = bytes; })},

      // Sessions.
      {.name = "threads",
       .flag = "--threads",
       .operand = "N",
       .field = &Options::threads,
       .type = kCount,
       .tasks = kCompiling | kMeasuringImpact | kRunning,
       .help = "Threads to compute on, or to tune the code for. Default, and for 0: every core "
               "allowed",
       .set = Takes<int64_t>(SetThreads)},
      {.name = "profiling_mode",
       .flag = "--profiling-mode",
       .operand = "A,B",
       .field = &Options::profiling_mode,
       .type = kWords,
       .tasks = kRunning,
       .help = "DISABLED, NAN_PANIC, INF_PANIC, ANY_PANIC, SCOPE_PANIC, OPERATIONS, METHODS, "
               "BANDWIDTH or ALL",
       .set = Takes<Strings>(AddProfilingModes)},
      {.name = "cache",
       .flag = "--cache",
       .operand = "FOLDER",
       .field = &Options::cache,
       .type = kFolder,
       .tasks = kRunning,
       .is_local = true,
       .help = "Keep optimized graphs and machine code in this folder, and reuse them",
       .set = Takes<std::string>([](auto& folder, Settings& s) { s.cache.path = folder; })},
      {.name = "max_cache_bytes",
       .flag = "--max-cache-bytes",
       .operand = "SIZE",
       .field = &Options::max_cache_bytes,
       .type = kBytes,
       .tasks = kRunning,
       .is_local = true,
       .help = "The size of the cache's folder. Default: 1GiB",
       .set = Takes<int64_t>([](int64_t bytes, Settings& s) { s.cache.max_bytes = bytes; })},
      {.name = "timeout",
       .flag = "--timeout",
       .operand = "S",
       .field = &Options::timeout_seconds,
       .type = kNumber,
       .tasks = kRunning,
       .help = "Stop after this many seconds, loading and compiling included",
       .set = Takes<double>([](double seconds, Settings& s) {
         s.timeout_seconds = s.session.timeout_seconds = seconds;
       })},
  };
}

}  // namespace

absl::Span<const Option> AllOptions() {
  // Never destroyed, since a host's threads may still use it while the process exits.
  static const auto* const table = new std::vector<Option>(MakeTable());
  return *table;
}

}  // namespace planish
