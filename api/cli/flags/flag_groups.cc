#include "api/cli/flags/flag_groups.h"

#include <string>

#include "api/cli/flags/flag_types.h"
#include "core/limits.h"
#include "core/option_names.h"

namespace planish::cli {
namespace {

absl::Status SetLimitFrom(const std::string& text) {
  ASSIGN_OR_RETURN(const Assignment limit, ParseAssignment(text, "NAME=VALUE"));
  const absl::StatusOr<int64_t> value = ParseByteSize(limit.text);
  if (!value.ok()) return Misuse(text, "has no number like 4096 or 10MiB");
  return WithContext(SetLimit(limit.name, *value), "'", text, "' is wrong");
}

absl::StatusOr<TraceLevel> ParseLevel(const std::string& text) {
  const absl::StatusOr<TraceLevel> level = ParseTraceLevel(text);
  if (!level.ok()) return Misuse(text, level.status().message());
  return *level;
}

void AddSelectionFlags(CLI::App& app, const std::string& feed_help, Arguments& arguments) {
  AllowRepeats(AddNames(app, "--feed", feed_help, arguments.feeds));
  AllowRepeats(
      AddNames(app, "--fetch",
               "A signature's output, or a tensor as node or node:port. Default: all outputs",
               arguments.fetches));
}

void AddTraceFlags(CLI::App& app, Arguments& arguments) {
  AddParsed(app, "--trace-level", "LEVEL",
            "NO_TRACE, SOFTWARE_TRACE, HARDWARE_TRACE or FULL_TRACE. With a file to write, the "
            "default is SOFTWARE_TRACE",
            ParseLevel, arguments.trace_level);
  AddPath(app, "--trace", "Write a Chrome trace, for Perfetto", arguments.chrome_trace);
  AddPath(app, "--run-metadata", "Write the trace as TensorFlow's RunMetadata",
          arguments.run_metadata);
  AddPath(app, "--dot", "Write the graph that runs, with its clusters, for Graphviz",
          arguments.dot_file);
}

}  // namespace

void AddModelFlags(CLI::App& app, Arguments& arguments) {
  AddPath(app, "MODEL", "A SavedModel's folder, a GraphDef, a .meta or a .planish file",
          arguments.model)
      ->type_name("PATH")
      ->required();
  AllowRepeats(AddValueFlag(app, "--limit", "NAME=VALUE",
                            "Change a limit, as in total_bytes=2GiB or nodes=10000", SetLimitFrom));
}

void AddInputFlags(CLI::App& app, Arguments& arguments) {
  AddPath(app, "--inputs", "A .npz file whose keys name the inputs to feed, or one .npy array",
          arguments.inputs);
  AddFiles(app, "--input-file", "NAME=PATH", "Feed a file's exact bytes to a string tensor",
           arguments.input_files);
}

void AddExportFlags(CLI::App& app, Arguments& arguments) {
  AllowRepeats(
      AddNames(app, "--signature", "A signature to keep. Default: all", arguments.signatures));
  AddSelectionFlags(app, "A tensor that will be fed. Default: the placeholders", arguments);
}

void AddWatchingFlags(CLI::App& app, Arguments& arguments) {
  app.add_flag("--explain", arguments.explain,
               "Say on standard error what each pass declines to do, and why");
  AddPath(app, "--dump-ir",
          "Write the graph after each pass that changed it, and each cluster's code",
          arguments.ir_folder)
      ->type_name("FOLDER");
}

void AddWorkloadFlags(CLI::App& app, Arguments& arguments) {
  AddNames(app, "--signature", "Default: serving_default, or the model's only one",
           arguments.signatures)
      ->type_name("KEY");
  AddInputFlags(app, arguments);
  AddSelectionFlags(app, "A tensor to feed. Default: every array of --inputs", arguments);
}

void AddRunFlags(CLI::App& app, Arguments& arguments) {
  AddWorkloadFlags(app, arguments);
  AddTraceFlags(app, arguments);
  AddWatchingFlags(app, arguments);
}

}  // namespace planish::cli
