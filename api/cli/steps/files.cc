#include "api/cli/steps/files.h"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "core/file.h"
#include "core/status.h"

namespace planish::cli {
namespace {

// The files that the command reads, other than the model.
std::vector<std::string> InputsOf(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.option_files;
  paths.push_back(arguments.inputs);
  paths.push_back(arguments.against);
  for (const Assignment& file : arguments.input_files) paths.push_back(file.text);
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

// Two paths that lead to one place give equal strings.
std::string PlaceOf(const std::string& path) {
  const std::optional<int> descriptor = DescriptorAt(path);
  return descriptor ? absl::StrCat(*descriptor) : ResolvePath(path);
}

bool IsStandardInput(const std::string& path) { return DescriptorAt(path) == STDIN_FILENO; }

}  // namespace

std::string ResolveInput(const std::string& path) { return path == "-" ? "/dev/stdin" : path; }

absl::Status ResolveStreams(Arguments& arguments) {
  for (std::string* path : {&arguments.model, &arguments.inputs, &arguments.against})
    *path = ResolveInput(*path);
  for (Assignment& file : arguments.input_files) file.text = ResolveInput(file.text);
  const int64_t readers = std::ranges::count_if(InputsOf(arguments), IsStandardInput);
  if (readers + IsStandardInput(arguments.model) > 1)
    return InvalidArgument("only one input can come from standard input");

  std::set<std::string> places;
  for (std::string* path : OutputsOf<std::string>(arguments)) {
    if (*path == "-") *path = "/dev/stdout";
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

Destination DestinationAt(const std::string& path, const Arguments& arguments) {
  return {path, arguments.overwrite, "--overwrite"};
}

absl::Status CheckOutputs(const Arguments& arguments) {
  for (const std::string* path : OutputsOf<const std::string>(arguments)) {
    const Destination destination = DestinationAt(*path, arguments);
    for (const std::string& input : InputsOf(arguments))
      RETURN_IF_ERROR(destination.CheckSpares(input));
    const bool is_model = arguments.output_is_model && path == &arguments.output;
    // A model that comes as a stream is loaded without its path.
    if (!is_model || DescriptorAt(arguments.model))
      RETURN_IF_ERROR(destination.CheckSpares(arguments.model));
    if (!is_model) RETURN_IF_ERROR(destination.CheckSparesModels());
  }
  return absl::OkStatus();
}

}  // namespace planish::cli
