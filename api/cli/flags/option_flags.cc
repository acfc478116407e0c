#include "api/cli/flags/option_flags.h"

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "api/cli/flags/flag_types.h"
#include "api/cli/flags/pin_value.h"
#include "api/cli/steps/files.h"
#include "core/status.h"

namespace planish::cli {
namespace {

using enum OptionType;

bool IsList(OptionType type) {
  return type == kWords || type == kNames || type == kFolders || type == kPins || type == kShapes;
}

// Records the file, so that no output replaces it.
std::string NoteFile(const std::string& path, Arguments& arguments) {
  return arguments.option_files.emplace_back(ResolveInput(path));
}

absl::StatusOr<Pin> ParsePin(const std::string& text, absl::string_view form,
                             Arguments& arguments) {
  ASSIGN_OR_RETURN(const Assignment pin, ParseAssignment(text, form));
  if (!pin.text.starts_with("@")) return Pin{pin.name, std::bind_front(ParsePinValue, pin.text)};
  const std::string path = NoteFile(pin.text.substr(1), arguments);
  return Pin{pin.name, [path](const TensorType& /*type*/) { return ReadPinValue(path); }};
}

template <typename T>
absl::StatusOr<OptionValue> ListOf(absl::StatusOr<T> item) {
  RETURN_IF_ERROR(item.status());
  return std::vector<T>{*std::move(item)};
}

absl::StatusOr<OptionValue> ParseValue(const Option& option, const std::string& text,
                                       Arguments& arguments) {
  // A list of words may have none, as the tags of a graph may.
  if (text.empty() && option.type != kWords) return Misuse(text, "is empty");
  switch (option.type) {
    case kCount:
      if (int64_t count = 0; absl::SimpleAtoi(text, &count)) return count;
      return Misuse(text, "is not a whole number");
    case kBytes:
      return ParseByteSize(text);
    case kNumber:
      return ParsePositiveNumber(text);
    case kFolder:
      if (text == "-") return Misuse(text, "is a stream, not a folder");
      return text;
    case kWord:
    case kPath:
      return text;
    case kWords:
    case kNames:
    case kFolders:
      return std::vector{text};
    case kConfig:
      return Config{.path = NoteFile(text, arguments)};
    case kPins:
      return ListOf(ParsePin(text, option.operand, arguments));
    case kShapes:
      return ListOf(ParseNamedShape(text));
    case kSamples:
      return Samples{.path = NoteFile(text, arguments)};
    case kSwitch:
      break;
  }
  return Internal("a switch takes no value");
}

void AddOptionFlag(CLI::App& app, const Option& option, Arguments& arguments) {
  const std::string flag(option.flag);
  const std::string help(option.help);
  if (option.type == kSwitch) {
    app.add_flag_callback(flag, [&] { arguments.options.push_back({&option, true}); }, help);
    return;
  }
  const auto accept = [&](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(OptionValue value, ParseValue(option, text, arguments));
    arguments.options.push_back({&option, std::move(value)});
    // A word may name a pass of a plug-in, which is not loaded yet.
    if (option.type == kWords && !arguments.plugins.empty()) return absl::OkStatus();
    return CheckValue(arguments.options.back());
  };
  CLI::Option* added = AddValueFlag(app, flag, std::string(option.operand), help, accept);
  if (IsList(option.type)) AllowRepeats(added);
}

}  // namespace

void AddOptionFlags(CLI::App& app, Tasks task, Arguments& arguments) {
  for (const Option& option : AllOptions()) {
    if ((option.tasks & task) != 0) AddOptionFlag(app, option, arguments);
  }
}

}  // namespace planish::cli
