#include "api/cli/program.h"

#include <iostream>
#include <utility>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "api/cli/flags/parser.h"
#include "api/cli/steps/files.h"
#include "api/cpu/guard.h"
#include "core/status.h"

namespace planish::cli {
namespace {

absl::StatusOr<Plugins> LoadPlugins(const Arguments& arguments, const PluginLoader& load) {
  if (arguments.plugins.empty()) return Plugins();
  if (load) return load(arguments.plugins);
  return Unimplemented("--plugin needs Python: run the planish command that the wheel installs");
}

absl::Status RunCommand(Arguments& arguments, const PluginLoader& load_plugins) {
  ASSIGN_OR_RETURN(Plugins plugins, LoadPlugins(arguments, load_plugins));
  ASSIGN_OR_RETURN(arguments.settings,
                   ResolveOptions(arguments.options, Dialect::kCommandLine, std::move(plugins)));
  return arguments.command(arguments);
}

absl::Status Execute(Arguments arguments, const PluginLoader& load_plugins) {
  RETURN_IF_ERROR(CheckOutputs(arguments));
  // The report, and whatever the model prints, make way for an output.
  const absl::Cleanup restorer = [buffer = std::cout.rdbuf()] { std::cout.rdbuf(buffer); };
  if (WritesToStandardOutput(arguments)) std::cout.rdbuf(std::cerr.rdbuf());

  // The command's own errors name their files already.
  absl::Status outcome;
  const absl::Status thrown = Guarded([&] {
    outcome = RunCommand(arguments, load_plugins);
    return absl::OkStatus();
  });
  RETURN_IF_ERROR(WithContext(thrown, arguments.model));
  RETURN_IF_ERROR(outcome);
  if (!std::cout.flush()) return absl::UnavailableError("can't write to standard output");
  return absl::OkStatus();
}

ExitStatus ParseAndExecute(int argc, const char* const* argv, const PluginLoader& load_plugins) {
  std::variant<Arguments, ExitStatus> parsed = ParseArguments(argc, argv);
  if (const ExitStatus* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const absl::Status status = Execute(std::get<Arguments>(std::move(parsed)), load_plugins);
  if (status.ok()) return ExitStatus::kSuccess;
  std::cerr << "planish: " << status.message() << "\n";
  return ExitStatus::kError;
}

}  // namespace

int Main(int argc, const char* const* argv, const PluginLoader& load_plugins) {
  return static_cast<int>(ParseAndExecute(argc, argv, load_plugins));
}

}  // namespace planish::cli
