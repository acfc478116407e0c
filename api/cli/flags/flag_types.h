// The kinds of value that a flag takes, each checked as it is parsed.
#pragma once

#include <CLI/CLI.hpp>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "api/cli/arguments/arguments.h"

namespace planish::cli {

// Adds an option whose every value goes to `accept`, which returns what is wrong with it, if any.
CLI::Option* AddOption(CLI::App& app, const std::string& flag, const std::string& value_name,
                       const std::string& help,
                       std::function<std::string(const std::string&)> accept);
void AllowRepeats(CLI::Option* option);

CLI::Option* AddPath(CLI::App& app, const std::string& flag, const std::string& help,
                     std::string& path);
void AddNames(CLI::App& app, const std::string& flag, const std::string& help,
              std::vector<std::string>& names);
CLI::Option* AddPasses(CLI::App& app, const std::string& flag, const std::string& help,
                       std::vector<std::string>& chosen);
// `accept` is as for AddOption.
void AddAssignments(CLI::App& app, const std::string& flag, const std::string& form,
                    const std::string& help, std::function<std::string(const Assignment&)> accept);
void AddFiles(CLI::App& app, const std::string& flag, const std::string& form,
              const std::string& help, std::vector<Assignment>& files);
void AddShapes(CLI::App& app, const std::string& help,
               std::vector<std::pair<std::string, Shape>>& shapes);
void AddTargets(CLI::App& app, std::vector<std::string>& chosen);

template <typename T>
using Choices = std::vector<std::pair<std::string, T>>;

template <typename T>
void AddChoice(CLI::App& app, const std::string& flag, const std::string& help,
               const Choices<T>& choices, std::optional<T>& chosen) {
  const std::string names = absl::StrJoin(
      choices, "|", [](std::string* text, const auto& choice) { *text += choice.first; });
  AddOption(app, flag, names, help, [choices, names, &chosen](const std::string& value) {
    for (const auto& [name, meaning] : choices) {
      if (absl::EqualsIgnoreCase(name, value)) chosen = meaning;
    }
    return chosen ? "" : "is not one of " + names;
  });
}

template <typename T>
void AddNamed(CLI::App& app, const std::string& flag, const std::string& value_name,
              const std::string& help, absl::StatusOr<T> (*parse)(absl::string_view),
              std::optional<T>& chosen) {
  AddOption(app, flag, value_name, help, [parse, &chosen](const std::string& value) {
    const absl::StatusOr<T> meaning = parse(value);
    if (meaning.ok()) chosen = *meaning;
    return std::string(meaning.status().message());
  });
}

// "4096" or "10MiB"
std::optional<int64_t> ParseByteSize(absl::string_view text);

template <typename Bytes>
void AddSize(CLI::App& app, const std::string& flag, const std::string& help, Bytes& bytes) {
  AddOption(app, flag, "SIZE", help, [&bytes](const std::string& value) {
    const std::optional<int64_t> size = ParseByteSize(value);
    bytes = size.value_or(0);
    return size ? "" : "is not a size like 4096 or 10MiB";
  });
}

template <typename Seconds>
void AddSeconds(CLI::App& app, const std::string& flag, const std::string& help, Seconds& seconds) {
  AddOption(app, flag, "S", help, [&seconds](const std::string& value) {
    double number = 0;
    const bool fits = absl::SimpleAtod(value, &number) && number > 0 && std::isfinite(number);
    seconds = number;
    return fits ? "" : "is not a positive number";
  });
}

}  // namespace planish::cli
