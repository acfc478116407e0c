#include "api/cli/flags/flag_groups.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "api/cli/flags/flag_types.h"
#include "core/limits.h"
#include "core/option_names.h"
#include "passes/prepare/drop_asserts.h"

namespace planish::cli {
namespace {

void AddTraceOptions(CLI::App& app, Arguments& arguments) {
  AddNamed(app, "--trace-level", "LEVEL",
           "NO_TRACE, SOFTWARE_TRACE, HARDWARE_TRACE or FULL_TRACE. With a file to write, the "
           "default is SOFTWARE_TRACE",
           ParseTraceLevel, arguments.trace_level);
  AddPath(app, "--trace", "Write a Chrome trace, for Perfetto", arguments.chrome_trace);
  AddPath(app, "--run-metadata", "Write the trace as TensorFlow's RunMetadata",
          arguments.run_metadata);
  AllowRepeats(AddOption(app, "--profiling-mode", "A,B",
                         "DISABLED, NAN_PANIC, INF_PANIC, ANY_PANIC, SCOPE_PANIC, OPERATIONS, "
                         "METHODS, BANDWIDTH or ALL; repeatable",
                         [&arguments](const std::string& value) {
                           const absl::StatusOr<ProfilingMode> mode = ParseProfilingMode(value);
                           arguments.profiling |= mode.value_or(0);
                           return std::string(mode.status().message());
                         }));
  AddPath(app, "--dot", "Write the graph that runs, with its clusters, for Graphviz",
          arguments.dot_file);
}

}  // namespace

void AddInputOptions(CLI::App& app, Arguments& arguments) {
  AddPath(app, "--inputs", "A .npz file whose keys name the inputs to feed, or one .npy array",
          arguments.inputs);
  AddFiles(app, "--input-file", "NAME=PATH",
           "Feed a file's exact bytes to a string tensor; repeatable", arguments.input_files);
}

void AddModelOptions(CLI::App& app, Arguments& arguments) {
  AddPath(app, "MODEL", "A SavedModel's folder, a GraphDef, a .meta or a .planish file",
          arguments.model)
      ->type_name("PATH")
      ->required();
  // Unlike any other value, the list of tags may be empty.
  app.add_option_function<std::string>(
         "--tags",
         [&arguments](const std::string& value) {
           arguments.tags = std::vector<std::string>(absl::StrSplit(value, ',', absl::SkipEmpty()));
         },
         "Which graph of a SavedModel. Default: its only one, or serve, or ''")
      ->type_name("A,B");
  AddPath(app, "--checkpoint",
          "The variables' values. Default: the model's own, or those beside it",
          arguments.checkpoint)
      ->type_name("PATH");
  AddNames(app, "--allow-folder", "Let the model read files there too; repeatable",
           arguments.allowed_folders);
  app.get_option("--allow-folder")->type_name("FOLDER");
  AddAssignments(app, "--limit", "NAME=VALUE",
                 "Change a limit, as in total_bytes=2GiB or nodes=10000; repeatable",
                 [](const Assignment& limit) -> std::string {
                   const std::optional<int64_t> value = ParseByteSize(limit.text);
                   if (!value) return "has no number like 4096 or 10MiB";
                   const absl::Status status = SetLimit(limit.name, *value);
                   return status.ok() ? "" : absl::StrCat("is wrong: ", status.message());
                 });
}

void AddSelectionOptions(CLI::App& app, const std::string& feed_help, Arguments& arguments) {
  AddNames(app, "--feed", feed_help, arguments.feeds);
  AddNames(
      app, "--fetch",
      "A signature's output, or a tensor as node or node:port; repeatable. Default: all outputs",
      arguments.fetches);
  AddNames(app, "--init", "A node to run first, such as init_all_tables; repeatable",
           arguments.initializers);
  AddAssignments(app, "--pin", "NAME=VALUE",
                 "Make an input constant, as in is_training=false; repeatable",
                 [&arguments](const Assignment& pin) {
                   arguments.pins.push_back(pin);
                   return "";
                 });
}

void AddShapePins(CLI::App& app, Arguments& arguments) {
  AddShapes(app, "Fix an input's shape, as in image=1,224,224,3; repeatable", arguments.shapes);
}

void AddOptimizerOptions(CLI::App& app, Arguments& arguments) {
  AddPath(app, "--config", "A ConfigProto, binary or text, or OptimizerOptions as text",
          arguments.config);
  AddNamed(app, "--opt-level", "L0|L1",
           "L0 runs only what other flags ask for. L1, the default, runs every pass", ParseOptLevel,
           arguments.opt_level);
  app.add_flag("--cse", arguments.cse, "Merge common subexpressions, even at L0");
  app.add_flag("--constant-folding", arguments.constant_folding, "Fold constants, even at L0");
  app.add_flag("--function-inlining", arguments.function_inlining, "Inline calls, even at L0");
  AddSize(app, "--max-folded-constant-bytes",
          "The largest constant that folding may leave. Default, and for 0: 10MiB",
          arguments.max_folded_constant_bytes);
  AddSize(app, "--max-folded-growth-bytes",
          "What folding may add to the constants in all. Default: at least four times the largest",
          arguments.max_folded_growth_bytes);
  app.add_flag("--strict-math", arguments.strict_math,
               "Make only rewrites that keep every bit of the results");
  app.add_flag_callback(
      "--drop-asserts", [&arguments] { arguments.enabled_passes.emplace_back(kDropAssertsPass); },
      "Remove Assert and CheckNumerics, and what only they need");
  AllowRepeats(AddPasses(app, "--enable-pass", "Run a pass whatever the level; repeatable",
                         arguments.enabled_passes));
  AllowRepeats(
      AddPasses(app, "--disable-pass", "Skip a pass; repeatable", arguments.disabled_passes));
  AddPasses(app, "--passes", "Run just these, once each and in this order. See 'planish passes'",
            arguments.pass_order);
  AddNamed(app, "--jit", "DEFAULT|OFF|ON_1|ON_2",
           "How much a run compiles to machine code. Default: ON_2", ParseJitLevel,
           arguments.jit_level);
}

void AddWatchingOptions(CLI::App& app, Arguments& arguments) {
  app.add_flag("--explain", arguments.explain,
               "Say on standard error what each pass declines to do, and why");
  AddPath(app, "--dump-ir", "Write the graph into this folder after each pass that changed it",
          arguments.ir_folder)
      ->type_name("FOLDER");
}

void AddThreads(CLI::App& app, const std::string& help, Arguments& arguments) {
  AddOption(app, "--threads", "N", help + ". Default, and for 0: every core allowed",
            [&arguments](const std::string& value) {
              int& count = arguments.threads.emplace();
              const bool fits =
                  absl::SimpleAtoi(value, &count) && count >= 0 && count <= kMaxThreads;
              return fits ? "" : absl::StrCat("is not a whole number from 0 to ", kMaxThreads);
            });
}

void AddWorkloadOptions(CLI::App& app, Arguments& arguments) {
  AddOption(app, "--signature", "KEY", "Default: serving_default, or the model's only one",
            [&arguments](const std::string& value) {
              arguments.signatures = {value};
              return "";
            });
  AddInputOptions(app, arguments);
  AddSelectionOptions(app, "A tensor to feed; repeatable. Default: every array of --inputs",
                      arguments);
  AddShapePins(app, arguments);
  AddOptimizerOptions(app, arguments);
  AddThreads(app, "Threads to compute on", arguments);
}

void AddRunOptions(CLI::App& app, Arguments& arguments) {
  AddWorkloadOptions(app, arguments);
  AddTraceOptions(app, arguments);
  AddWatchingOptions(app, arguments);
  app.add_flag("--compiled", arguments.compiled,
               "Run the machine code in a .planish file, which you trust as you would a program");
  app.add_flag("--mmap", arguments.mapped,
               "Map a .planish file instead of reading it. It must not change while it is in use");
  AddPath(app, "--cache", "Keep optimized graphs in this folder, and reuse them", arguments.cache)
      ->type_name("FOLDER");
  AddSize(app, "--max-cache-bytes", "The size of that folder. Default: 1GiB",
          arguments.max_cache_bytes);
  AddSeconds(app, "--timeout", "Stop after this many seconds, loading and compiling included",
             arguments.timeout_seconds);
}

}  // namespace planish::cli
