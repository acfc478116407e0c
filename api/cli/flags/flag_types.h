// The kinds of value that a flag takes, each checked as it is parsed.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/cli/arguments/arguments.h"
#include "core/status.h"

namespace planish::cli {

// "'TEXT' PROBLEM". Every parser below fails with such an error.
absl::Status Misuse(absl::string_view text, absl::string_view problem);

// "4096" or "10MiB"
absl::StatusOr<int64_t> ParseByteSize(absl::string_view text);
absl::StatusOr<double> ParsePositiveNumber(absl::string_view text);
// An error says that the text is not `form`, such as "KEY=PATH".
absl::StatusOr<Assignment> ParseAssignment(absl::string_view text, absl::string_view form);
// "image=1,224,224,3", "x=[?, 8]" or "x=1x3"
absl::StatusOr<NamedShape> ParseNamedShape(absl::string_view text);
// The same, where a dimension may be a name: "ids=batch,length"
absl::StatusOr<DeclaredShape> ParseDeclaredShape(absl::string_view text);

// Adds a flag whose every value goes to `accept`. An error of that is wrong usage.
CLI::Option* AddValueFlag(CLI::App& app, const std::string& flag, const std::string& operand,
                          const std::string& help,
                          std::function<absl::Status(const std::string&)> accept);
// Lets the flag be given several times, and says so in its help.
void AllowRepeats(CLI::Option* flag);

// Adds a flag whose value is what `parse` makes of its text.
template <typename Parser, typename Value>
void AddParsed(CLI::App& app, const std::string& flag, const std::string& operand,
               const std::string& help, Parser parse, std::optional<Value>& value) {
  AddValueFlag(app, flag, operand, help, [parse, &value](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(value, parse(text));
    return absl::OkStatus();
  });
}

CLI::Option* AddPath(CLI::App& app, const std::string& flag, const std::string& help,
                     std::string& path);
CLI::Option* AddNames(CLI::App& app, const std::string& flag, const std::string& help,
                      std::vector<std::string>& names);
void AddFiles(CLI::App& app, const std::string& flag, const std::string& form,
              const std::string& help, std::vector<Assignment>& files);

}  // namespace planish::cli
