// Where an output goes, and what it may replace there. docs/cli.md has the rules.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "frontends/load_model.h"

namespace planish {

// Each check passes if the user has said to overwrite, or the path is that of a stream.
struct Destination {
  // It must not be this file, which the command reads.
  absl::Status CheckSpares(const std::string& input) const;
  // It must not be a file of a SavedModel or a checkpoint.
  absl::Status CheckSparesPartsOfModels() const;
  // It must be neither such a file nor a whole model. This is for an output that is no model.
  absl::Status CheckSparesModels() const;

  // For an export of `loaded`, which may replace it only if nothing was left out: `is_whole`.
  absl::Status CheckExport(const LoadedModel& loaded, ModelFormat format, bool is_whole) const;
  // A folder must hold only an earlier export, and files that the folder `replacement` has too.
  absl::Status CheckFolder(const std::string& replacement) const;

  std::string path;
  bool overwrite = false;
  // How the user's interface spells `overwrite`, for messages.
  const char* option = "overwrite";
};

}  // namespace planish
