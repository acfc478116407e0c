// What the user typed, checked for form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "api/model/choice.h"
#include "api/export/exporting.h"
#include "api/model/option_flags.h"
#include "formats/load_model.h"

namespace planish::cli {

enum class ExitStatus : int { kSuccess = 0, kError = 1, kWrongUsage = 2 };

// NAME=TEXT
struct Assignment {
  std::string name;
  std::string text;
};

// A path that was not given is empty.
struct Arguments : Choice, OptionFlags {
  Arguments() { words = {"--feed", "--fetch", "--signature", "--format saved-model"}; }

  absl::Status (*command)(const Arguments&) = nullptr;
  std::string model;
  std::optional<std::vector<std::string>> tags;
  std::string checkpoint;
  std::vector<std::string> initializers;
  bool compiled = false;
  bool mapped = false;
  std::vector<std::string> allowed_folders;
  std::vector<Assignment> pins;
  std::vector<std::pair<std::string, Shape>> shapes;
  // Of `compile`, which pins no shape.
  std::vector<std::pair<std::string, Shape>> declared_shapes;
  std::vector<std::string> targets;

  std::string config;
  std::string ir_folder;
  bool explain = false;
  std::optional<TraceLevel> trace_level;
  std::string chrome_trace;
  std::string run_metadata;
  std::string dot_file;
  std::string html;

  std::string cache;
  std::optional<int64_t> max_cache_bytes;

  std::string inputs;
  std::vector<Assignment> input_files;
  std::string output;
  std::vector<Assignment> output_files;
  bool overwrite = false;
  std::optional<ModelFormat> format;
  int64_t max_frozen_bytes = kMaxFrozenBytes;
  bool verify = false;
  std::optional<double> tolerance;
  std::optional<double> seconds;
  bool json = false;
  bool ir = false;
  bool dot = false;
};

// An exit status means that all is done: help, the version or a usage error has been printed.
std::variant<Arguments, ExitStatus> ParseArguments(int argc, const char* const* argv);

}  // namespace planish::cli
