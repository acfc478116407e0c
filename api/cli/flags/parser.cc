#include "api/cli/flags/parser.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "api/cli/commands/commands.h"
#include "api/cli/flags/flag_groups.h"
#include "api/cli/flags/flag_types.h"
#include "api/cli/flags/option_flags.h"
#include "api/cli/steps/files.h"
#include "core/suggest.h"
#include "core/version.h"
#include "jit/aot/targets.h"

namespace planish::cli {
namespace {

constexpr char kFormats[] = "graph-def|saved-model|optimized-function";

absl::StatusOr<ModelFormat> ParseFormat(const std::string& text) {
  if (absl::EqualsIgnoreCase(text, "graph-def")) return ModelFormat::kGraphDef;
  if (absl::EqualsIgnoreCase(text, "saved-model")) return ModelFormat::kSavedModel;
  if (absl::EqualsIgnoreCase(text, "optimized-function")) return ModelFormat::kOptimizedFunction;
  return Misuse(text, absl::StrCat("is not one of ", kFormats));
}

absl::StatusOr<double> ParseTolerance(const std::string& text) {
  if (double share = 0; absl::SimpleAtod(text, &share) && share >= 0) return share;
  return Misuse(text, "is not a number of 0 or more");
}

void AddInspectFlags(CLI::App& app, Arguments& arguments) {
  app.add_flag("--ir", arguments.ir, "Print the whole graph in Planish's text form")
      ->excludes("--json");
  app.add_flag("--dot", arguments.dot, "Print the whole graph for Graphviz")
      ->excludes("--json", "--ir");
  app.footer("Example:\n  planish inspect model.pb");
}

void AddRunCommandFlags(CLI::App& app, Arguments& arguments) {
  AddPath(app, "-o,--output", "The .npz file to write. Default: print a summary", arguments.output);
  AddFiles(app, "--output-file", "KEY=PATH",
           "Write an output that is one string as its exact bytes", arguments.output_files);
  AddRunFlags(app, arguments);
  app.footer(
      "Examples:\n"
      "  planish run saved_model/ --inputs in.npz --output out.npz\n"
      "  planish run model.pb --inputs image.npy --feed input --fetch logits");
}

void AddOptimizeFlags(CLI::App& app, Arguments& arguments) {
  AddPath(app, "-o,--output", "What to write. A GraphDef is text if this ends in .pbtxt",
          arguments.output)
      ->type_name("PATH")
      ->required();
  AddParsed(app, "--format", kFormats,
            "Default: graph-def for .pb and .pbtxt, otherwise as the model is", ParseFormat,
            arguments.format);
  AddExportFlags(app, arguments);
  AddWatchingFlags(app, arguments);
  app.add_flag("--verify", arguments.verify,
               "Run the original and what is written, and write nothing if the results differ");
  AddInputFlags(app, arguments);
  AddParsed(app, "--tolerance", "SHARE",
            "For --verify, of an output's largest value. Default: 1e-4", ParseTolerance,
            arguments.tolerance);
  for (const char* flag : {"--inputs", "--input-file", "--tolerance"})
    app.get_option(flag)->needs("--verify");
  app.footer(
      "Examples:\n"
      "  planish optimize saved_model/ -o optimized/\n"
      "  planish optimize model.pb -o optimized.pb --fetch probabilities\n"
      "  planish optimize model.pb -o deployed.pb --pin is_training=false --verify\n"
      "  planish optimize model.pb -o folded.pbtxt --opt-level L0 --constant-folding");
}

void AddBenchFlags(CLI::App& app, Arguments& arguments) {
  AddParsed(app, "--seconds", "S", "How long to measure, after a warm-up. Default: 1",
            ParsePositiveNumber, arguments.seconds);
  AddRunFlags(app, arguments);
  app.footer(
      "Without --inputs, inputs are generated, with 1 for each free dimension.\n\n"
      "Examples:\n"
      "  planish bench model.pb\n"
      "  planish bench model.pb --inputs in.npz --threads 1 --jit OFF");
}

absl::Status ParseAgainstOptions(const std::string& text, Arguments& arguments) {
  Arguments baseline;
  CLI::App app;
  app.set_help_flag();
  AddOptionFlags(app, kMeasuringImpact, baseline);
  try {
    app.parse(text);
  } catch (const CLI::ParseError& error) {
    return Misuse(text, absl::StrCat("is wrong: ", error.what()));
  }
  arguments.against_options = baseline.options;
  std::ranges::copy(baseline.option_files, std::back_inserter(arguments.option_files));
  return absl::OkStatus();
}

void AddImpactFlags(CLI::App& app, Arguments& arguments) {
  AddPath(app, "--against", "Only compare with this baseline: another model, or a config as text",
          arguments.against)
      ->type_name("OTHER");
  AddValueFlag(
      app, "--against-options", "FLAGS",
      "Only compare with a baseline that has these optimizer options, or for '' the defaults",
      [&](const std::string& text) { return ParseAgainstOptions(text, arguments); });
  AddPath(app, "--html", "Write a report that opens in a browser", arguments.html);
  AddParsed(app, "--seconds", "S",
            "The most time for each comparison. Default: 2, and 5 against a baseline",
            ParsePositiveNumber, arguments.seconds);
  AddWorkloadFlags(app, arguments);
  app.footer(
      "Without --inputs, inputs are generated, with 1 for each free dimension that --shape "
      "leaves.\n\n"
      "Examples:\n"
      "  planish impact model.pb --shape image=1,224,224,3 --html report.html\n"
      "  planish impact edited/ --against original/ --inputs in.npz\n"
      "  planish impact model.pb --precision int8 --against-options '--precision int16'");
}

void AddTargetFlag(CLI::App& app, std::vector<std::string>& chosen) {
  const auto accept = [&chosen](const std::string& text) -> absl::Status {
    for (const absl::string_view word : absl::StrSplit(text, ',')) {
      chosen.push_back(absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)));
      RETURN_IF_ERROR(jit::CheckTargetName(chosen.back()));
    }
    return absl::OkStatus();
  };
  AllowRepeats(AddValueFlag(app, "--target", "A,B",
                            "CPUs among " + jit::ListOfTargets() + ". Default: this one", accept));
}

void AddCompileFlags(CLI::App& app, Arguments& arguments) {
  AddPath(app, "-o,--output", "The .planish file to write", arguments.output)->required();
  AddTargetFlag(app, arguments.targets);
  const auto declare = [&arguments](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(arguments.declared_shapes.emplace_back(), ParseDeclaredShape(text));
    return absl::OkStatus();
  };
  AllowRepeats(AddValueFlag(app, "--shape", "NAME=DIMS",
                            "A shape to compile an input for, such as ids=1,32. A dimension with a "
                            "name, as in ids=batch,length, stays free",
                            declare));
  app.add_flag("--prepack", arguments.prepack,
               "Also store the packed weights, so that processes which map the file share them");
  AddInputFlags(app, arguments);
  AddExportFlags(app, arguments);
  AddWatchingFlags(app, arguments);
  app.footer(
      "Examples:\n"
      "  planish compile saved_model/ -o model.planish\n"
      "  planish compile model.pb -o model.planish --shape x=1,64 --shape x=32,64 "
      "--target x86-64-v3,x86-64-v4");
}

void AddPassesFlags(CLI::App& app, Arguments& /*arguments*/) {
  app.footer("Example:\n  planish passes --strict-math");
}

struct Command {
  const char* name;
  const char* summary;
  Tasks task;
  absl::Status (*run)(const Arguments&);
  void (*add_own_flags)(CLI::App&, Arguments&);
};

constexpr Command kCommands[] = {
    {"inspect", "Show a model's inputs, outputs and ops", kInspecting, Inspect, AddInspectFlags},
    {"run", "Compute a model's outputs", kRunning, Run, AddRunCommandFlags},
    {"optimize", "Write an optimized graph that TensorFlow loads", kOptimizing, Optimize,
     AddOptimizeFlags},
    {"bench", "Time a model", kRunning, Bench, AddBenchFlags},
    {"impact", "Say what to change, or compare two models", kMeasuringImpact, ShowImpact,
     AddImpactFlags},
    {"compile", "Write the optimized model and its machine code", kCompiling, Compile,
     AddCompileFlags},
    {"passes", "List the passes, and which of them the options run", kListingPasses, Passes,
     AddPassesFlags},
};

void AddCommand(CLI::App& program, const Command& command, Arguments& arguments) {
  CLI::App& app = *program.add_subcommand(command.name, command.summary);
  app.group("Commands")->callback([&arguments, &command] {
    arguments.command = command.run;
    arguments.output_is_model = command.task == kOptimizing || command.task == kCompiling;
  });
  app.add_flag("--json", arguments.json, "Print the report as JSON");
  if (command.task != kListingPasses) AddModelFlags(app, arguments);
  if (command.task != kListingPasses && command.task != kInspecting) {
    app.add_flag("--overwrite", arguments.overwrite,
                 "Replace an output that holds what the new one would not");
  }
  AllowRepeats(AddNames(app, "--plugin", "A Python file of passes and ops, for the wheel's command",
                        arguments.plugins)
                   ->type_name("FILE.py"));
  command.add_own_flags(app, arguments);
  AddOptionFlags(app, command.task, arguments);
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
  for (const Command& command : kCommands) AddCommand(program, command, arguments);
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
