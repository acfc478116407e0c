// A model's bytes, wherever they come from.
#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace planish {

class ModelInput {
 public:
  // Reads only the start of a regular file, so that a reader may stream or map the rest. A pipe can
  // be read just once, and so is read whole.
  static absl::StatusOr<ModelInput> Open(const std::string& path);
  explicit ModelInput(std::string bytes) : bytes_(std::move(bytes)) {}

  // Empty if the model came as bytes.
  const std::string& path() const { return path_; }
  // What errors call it.
  std::string name() const { return path_.empty() ? "the model's bytes" : path_; }
  bool is_regular_file() const { return is_regular_file_; }

  // Enough to tell the format by.
  absl::string_view start() const { return bytes_; }
  // All of it. It can be taken once, which spares a copy of the weights.
  absl::StatusOr<std::string> TakeBytes();

 private:
  std::string path_;
  bool is_regular_file_ = false;
  std::string bytes_;
};

}  // namespace planish
