#include "api/cli/steps/files.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "api/cli/commands/commands.h"
#include "api/export/exporting.h"
#include "core/file.h"
#include "core/status.h"

namespace planish::cli {
namespace {

// Other than the model.
std::vector<std::string> InputsOf(const Arguments& arguments) {
  std::vector<std::string> paths = {arguments.inputs, arguments.config};
  for (const Assignment& file : arguments.input_files) paths.push_back(file.text);
  for (const Assignment& pin : arguments.pins) {
    if (pin.text.starts_with("@")) paths.push_back(pin.text.substr(1));
  }
  std::erase(paths, "");
  return paths;
}

// `Path` is std::string, const or not.
template <typename Path, typename Holder>
std::vector<Path*> OutputsOf(Holder& arguments) {
  std::vector<Path*> paths = {&arguments.output,   &arguments.chrome_trace, &arguments.run_metadata,
                              &arguments.dot_file, &arguments.html,         &arguments.ir_folder};
  for (auto& file : arguments.output_files) paths.push_back(&file.text);
  std::erase_if(paths, [](Path* path) { return path->empty(); });
  return paths;
}

// The same for two paths that lead to one place.
std::string PlaceOf(const std::string& path) {
  const std::optional<int> descriptor = DescriptorAt(path);
  return descriptor ? absl::StrCat(*descriptor) : ResolvePath(path);
}

bool IsStandardInput(const std::string& path) { return DescriptorAt(path) == STDIN_FILENO; }

Destination DestinationAt(const std::string& path, const Arguments& arguments) {
  return {path, arguments.overwrite, "--overwrite"};
}

}  // namespace

absl::Status ResolveStreams(Arguments& arguments) {
  constexpr char kStandardInput[] = "/dev/stdin";
  const auto resolve = [](std::string& path, const std::string& stream) {
    if (path == "-") path = stream;
  };
  for (std::string* path : {&arguments.model, &arguments.inputs, &arguments.config})
    resolve(*path, kStandardInput);
  for (Assignment& file : arguments.input_files) resolve(file.text, kStandardInput);
  for (Assignment& pin : arguments.pins) {
    if (pin.text == "@-") pin.text = absl::StrCat("@", kStandardInput);
  }
  const int64_t readers = std::ranges::count_if(InputsOf(arguments), IsStandardInput);
  if (readers + IsStandardInput(arguments.model) > 1)
    return InvalidArgument("only one input can come from standard input");
  if (arguments.cache == "-") return InvalidArgument("--cache: a cache is a folder, not a stream");

  std::set<std::string> places;
  for (std::string* path : OutputsOf<std::string>(arguments)) {
    resolve(*path, "/dev/stdout");
    const std::string place = PlaceOf(*path);
    if (place != "/dev/null" && !places.insert(place).second)
      return InvalidArgument(*path, ": two outputs would be written there");
  }
  return absl::OkStatus();
}

bool WritesToStandardOutput(const Arguments& arguments) {
  return std::ranges::any_of(OutputsOf<const std::string>(arguments), [](const std::string* path) {
    const std::optional<int> descriptor = DescriptorAt(*path);
    return descriptor && descriptor != STDERR_FILENO && AreOneFile(*descriptor, STDOUT_FILENO);
  });
}

absl::Status CheckOutputs(const Arguments& arguments) {
  const bool writes_model = arguments.command == Optimize || arguments.command == Compile;
  for (const std::string* path : OutputsOf<const std::string>(arguments)) {
    const Destination destination = DestinationAt(*path, arguments);
    for (const std::string& input : InputsOf(arguments))
      RETURN_IF_ERROR(destination.CheckSpares(input));
    const bool is_model = writes_model && path == &arguments.output;
    // A model that comes as a stream is loaded without its path.
    if (!is_model || DescriptorAt(arguments.model))
      RETURN_IF_ERROR(destination.CheckSpares(arguments.model));
    if (!is_model) RETURN_IF_ERROR(destination.CheckSparesModels());
  }
  return absl::OkStatus();
}

absl::StatusOr<Destination> DestinationOfModel(const Arguments& arguments,
                                               const OptimizerOptions& options,
                                               const LoadedModel& loaded, ModelFormat format) {
  Destination destination = DestinationAt(arguments.output, arguments);
  const bool is_whole =
      KeepsAll(arguments, options) && arguments.pins.empty() && arguments.shapes.empty();
  RETURN_IF_ERROR(destination.CheckExport(loaded, format, is_whole));
  return destination;
}

}  // namespace planish::cli
