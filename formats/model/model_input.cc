#include "formats/model/model_input.h"

#include <filesystem>

#include "core/file.h"
#include "core/status.h"
#include "formats/io/paths.h"

namespace planish {

absl::StatusOr<ModelInput> ModelInput::Open(const std::string& path) {
  ModelInput input(StartOfFile(path));
  input.path_ = path;
  input.is_regular_file_ = IsFile(path);
  if (std::error_code unknown; input.is_regular_file_) {
    RETURN_IF_ERROR(CheckFileSize(path, std::filesystem::file_size(path, unknown)));
  } else {
    ASSIGN_OR_RETURN(input.bytes_, ReadFile(path));
  }
  return input;
}

absl::StatusOr<std::string> ModelInput::TakeBytes() {
  if (is_regular_file_) return ReadFile(path_);
  return std::move(bytes_);
}

}  // namespace planish
