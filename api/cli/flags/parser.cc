#include "api/cli/arguments/arguments.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/cli/commands/commands.h"
#include "api/cli/flags/flag_groups.h"
#include "api/cli/flags/flag_types.h"
#include "api/cli/steps/files.h"
#include "core/suggest.h"
#include "core/version.h"

namespace planish::cli {
namespace {

CLI::App& AddCommandWithoutModel(CLI::App& program, const std::string& name,
                                 const std::string& summary,
                                 absl::Status (*command)(const Arguments&), Arguments& arguments) {
  CLI::App& app = *program.add_subcommand(name, summary);
  app.group("Commands")->callback([&arguments, command] { arguments.command = command; });
  app.add_flag("--json", arguments.json, "Print the report as JSON");
  return app;
}

CLI::App& AddCommand(CLI::App& program, const std::string& name, const std::string& summary,
                     absl::Status (*command)(const Arguments&), Arguments& arguments) {
  CLI::App& app = AddCommandWithoutModel(program, name, summary, command, arguments);
  AddModelOptions(app, arguments);
  return app;
}

CLI::App& AddCommandThatWrites(CLI::App& program, const std::string& name,
                               const std::string& summary,
                               absl::Status (*command)(const Arguments&), Arguments& arguments) {
  CLI::App& app = AddCommand(program, name, summary, command, arguments);
  app.add_flag("--overwrite", arguments.overwrite,
               "Replace an output that holds what the new one would not");
  return app;
}

void AddCommands(CLI::App& program, Arguments& arguments) {
  CLI::App& inspect =
      AddCommand(program, "inspect", "Show a model's inputs, outputs and ops", Inspect, arguments);
  inspect.add_flag("--ir", arguments.ir, "Print the whole graph in Planish's text form")
      ->excludes("--json");
  inspect.add_flag("--dot", arguments.dot, "Print the whole graph for Graphviz")
      ->excludes("--json", "--ir");
  inspect.footer("Example:\n  planish inspect model.pb");

  CLI::App& run = AddCommandThatWrites(program, "run", "Compute a model's outputs", Run, arguments);
  AddPath(run, "-o,--output", "The .npz file to write. Default: print a summary", arguments.output);
  AddFiles(run, "--output-file", "KEY=PATH",
           "Write an output that is one string as its exact bytes; repeatable",
           arguments.output_files);
  AddRunOptions(run, arguments);
  run.footer(
      "Examples:\n"
      "  planish run saved_model/ --inputs in.npz --output out.npz\n"
      "  planish run model.pb --inputs image.npy --feed input --fetch logits");

  CLI::App& optimize = AddCommandThatWrites(
      program, "optimize", "Write an optimized graph that TensorFlow loads", Optimize, arguments);
  AddPath(optimize, "-o,--output", "What to write. A GraphDef is text if this ends in .pbtxt",
          arguments.output)
      ->type_name("PATH")
      ->required();
  AddChoice<ModelFormat>(optimize, "--format",
                         "Default: graph-def for .pb and .pbtxt, otherwise as the model is",
                         {{"graph-def", ModelFormat::kGraphDef},
                          {"saved-model", ModelFormat::kSavedModel},
                          {"optimized-function", ModelFormat::kOptimizedFunction}},
                         arguments.format);
  AddSize(optimize, "--max-frozen-bytes",
          "With more constants than this, weights stay variables. Default: 2000MiB",
          arguments.max_frozen_bytes);
  AddNames(optimize, "--signature", "A signature to keep; repeatable. Default: all",
           arguments.signatures);
  AddSelectionOptions(optimize, "A tensor that will be fed; repeatable. Default: the placeholders",
                      arguments);
  AddShapePins(optimize, arguments);
  AddOptimizerOptions(optimize, arguments);
  AddWatchingOptions(optimize, arguments);
  optimize.add_flag(
      "--verify", arguments.verify,
      "Run the original and what is written, and write nothing if the results differ");
  AddInputOptions(optimize, arguments);
  AddOption(
      optimize, "--tolerance", "SHARE", "For --verify, of an output's largest value. Default: 1e-4",
      [&arguments](const std::string& value) {
        double& share = arguments.tolerance.emplace();
        return absl::SimpleAtod(value, &share) && share >= 0 ? "" : "is not a number of 0 or more";
      });
  for (const char* flag : {"--inputs", "--input-file", "--tolerance"})
    optimize.get_option(flag)->needs("--verify");
  optimize.footer(
      "Examples:\n"
      "  planish optimize saved_model/ -o optimized/\n"
      "  planish optimize model.pb -o optimized.pb --fetch probabilities\n"
      "  planish optimize model.pb -o deployed.pb --pin is_training=false --verify\n"
      "  planish optimize model.pb -o folded.pbtxt --opt-level L0 --constant-folding");

  CLI::App& bench = AddCommandThatWrites(program, "bench", "Time a model", Bench, arguments);
  AddSeconds(bench, "--seconds", "How long to measure, after a warm-up. Default: 1",
             arguments.seconds);
  AddRunOptions(bench, arguments);
  bench.footer(
      "Without --inputs, inputs are generated, with 1 for each free dimension.\n\n"
      "Examples:\n"
      "  planish bench model.pb\n"
      "  planish bench model.pb --inputs in.npz --threads 1 --jit OFF");

  CLI::App& impact =
      AddCommandThatWrites(program, "impact", "Measure what each pass buys", ShowImpact, arguments);
  AddPath(impact, "--html", "Write a report that opens in a browser", arguments.html);
  AddSeconds(impact, "--seconds", "How long to time each comparison. Default: 0.3",
             arguments.seconds);
  AddWorkloadOptions(impact, arguments);
  impact.footer(
      "Without --inputs, inputs are generated, with 1 for each free dimension that --shape "
      "leaves.\n\n"
      "Example:\n"
      "  planish impact model.pb --shape image=1,224,224,3 --html report.html");

  CLI::App& compile = AddCommandThatWrites(
      program, "compile", "Write the optimized model and its machine code", Compile, arguments);
  AddPath(compile, "-o,--output", "The .planish file to write", arguments.output)->required();
  AddTargets(compile, arguments.targets);
  AddShapes(compile, "A shape to compile an input for; repeat it for more. Default: 1 where free",
            arguments.declared_shapes);
  AddInputOptions(compile, arguments);
  AddNames(compile, "--signature", "A signature to keep; repeatable. Default: all",
           arguments.signatures);
  AddSelectionOptions(compile, "A tensor that will be fed; repeatable. Default: the placeholders",
                      arguments);
  AddOptimizerOptions(compile, arguments);
  AddThreads(compile, "Threads to tune the code for", arguments);
  compile.footer(
      "Examples:\n"
      "  planish compile saved_model/ -o model.planish\n"
      "  planish compile model.pb -o model.planish --shape x=1,64 --shape x=32,64 "
      "--target x86-64-v3,x86-64-v4");

  CLI::App& passes = AddCommandWithoutModel(
      program, "passes", "List the passes, and which of them the options run", Passes, arguments);
  AddOptimizerOptions(passes, arguments);
  passes.footer("Example:\n  planish passes --strict-math");
}

// Names a misspelled command, which the library would only call unexpected.
std::string DescribeMisuse(const CLI::App& program, const CLI::Error& error) {
  if (const std::vector<CLI::App*> chosen = program.get_subcommands(); !chosen.empty()) {
    return absl::StrCat(error.what(), "\nTry 'planish ", chosen[0]->get_name(), " --help'.");
  }
  std::vector<absl::string_view> commands;
  for (const CLI::App* app : program.get_subcommands(nullptr)) commands.push_back(app->get_name());
  const std::vector<std::string> words = program.remaining();
  const std::string problem =
      words.empty()
          ? "a command is needed: " + absl::StrJoin(commands, ", ")
          : absl::StrCat("'", words[0], "' is not a command", SuggestNames(words[0], commands));
  return problem + "\nTry 'planish --help'.";
}

}  // namespace

std::variant<Arguments, ExitStatus> ParseArguments(int argc, const char* const* argv) {
  CLI::App program("Optimizes TensorFlow graphs, and runs them on the CPU.", "planish");
  program.set_version_flag("--version", absl::StrCat("planish ", kVersion));
  program.require_subcommand(1);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  Arguments arguments;
  AddCommands(program, arguments);
  program.footer(
      "'planish COMMAND --help' lists a command's options, with examples.\n"
      "As a file, - is standard input or output.\n"
      "Exit status: 0 for success, 1 for an error in the model or data, 2 for wrong usage.");
  try {
    program.parse(argc, argv);
    if (const absl::Status status = ResolveStreams(arguments); !status.ok())
      throw CLI::ValidationError(std::string(status.message()));
  } catch (const CLI::Success& request) {
    program.exit(request);
    return ExitStatus::kSuccess;
  } catch (const CLI::ParseError& error) {
    std::cerr << "planish: " << DescribeMisuse(program, error) << "\n";
    return ExitStatus::kWrongUsage;
  }
  return arguments;
}

}  // namespace planish::cli
