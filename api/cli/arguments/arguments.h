// What the user typed, checked for form.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "api/model/choice.h"
#include "api/options/resolve.h"
#include "frontends/load_model.h"

namespace planish::cli {

// NAME=TEXT
struct Assignment {
  std::string name;
  std::string text;
};

// A path that was not given is empty.
struct Arguments : Choice {
  Arguments() {
    words = {"--feed", "--fetch", "--signature", "--inputs", "--format saved-model", "--shape"};
  }

  absl::Status (*command)(const Arguments&) = nullptr;
  std::string model;

  // The flags that come from the table of options, and the files that their values name.
  std::vector<GivenOption> options;
  std::vector<std::string> option_files;
  // The files of --plugin.
  std::vector<std::string> plugins;
  // What those flags add up to. It is set before the command runs.
  Settings settings;

  // The shapes and CPUs that `compile` generates code for.
  std::vector<DeclaredShape> declared_shapes;
  std::vector<std::string> targets;
  bool prepack = false;

  std::string ir_folder;
  bool explain = false;
  std::optional<TraceLevel> trace_level;
  std::string chrome_trace;
  std::string run_metadata;
  std::string dot_file;
  std::string html;
  // The baseline of `impact`: a model or a config, and its own flags from the table of options.
  std::string against;
  std::optional<std::vector<GivenOption>> against_options;

  std::string inputs;
  std::vector<Assignment> input_files;
  std::string output;
  bool output_is_model = false;
  std::vector<Assignment> output_files;
  bool overwrite = false;
  std::optional<ModelFormat> format;
  bool verify = false;
  std::optional<double> tolerance;
  std::optional<double> seconds;
  bool json = false;
  bool ir = false;
  bool dot = false;
};

}  // namespace planish::cli
