#include "api/cli/program.h"

#include <iostream>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "api/cli/arguments/arguments.h"
#include "api/cli/steps/files.h"
#include "api/cpu/guard.h"
#include "core/status.h"

namespace planish::cli {
namespace {

absl::Status Execute(const Arguments& arguments) {
  RETURN_IF_ERROR(CheckOutputs(arguments));
  // The report, and whatever the model prints, make way for an output.
  const absl::Cleanup restorer = [buffer = std::cout.rdbuf()] { std::cout.rdbuf(buffer); };
  if (WritesToStandardOutput(arguments)) std::cout.rdbuf(std::cerr.rdbuf());

  // The command's own errors name their files already.
  absl::Status outcome;
  const absl::Status thrown = Guarded([&] {
    outcome = arguments.command(arguments);
    return absl::OkStatus();
  });
  RETURN_IF_ERROR(WithContext(thrown, arguments.model));
  RETURN_IF_ERROR(outcome);
  if (!std::cout.flush()) return absl::UnavailableError("can't write to standard output");
  return absl::OkStatus();
}

ExitStatus ParseAndExecute(int argc, const char* const* argv) {
  const std::variant<Arguments, ExitStatus> parsed = ParseArguments(argc, argv);
  if (const ExitStatus* status = std::get_if<ExitStatus>(&parsed)) return *status;
  const absl::Status status = Execute(std::get<Arguments>(parsed));
  if (status.ok()) return ExitStatus::kSuccess;
  std::cerr << "planish: " << status.message() << "\n";
  return ExitStatus::kError;
}

}  // namespace

int Main(int argc, const char* const* argv) {
  return static_cast<int>(ParseAndExecute(argc, argv));
}

}  // namespace planish::cli
