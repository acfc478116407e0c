// From an exported model to its file or folder.
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "api/export/destination.h"
#include "api/model/choice.h"
#include "frontends/load_model.h"
#include "offline/export.h"

namespace planish {

// By the path's ending, or else as the source is. A stream takes a GraphDef.
ModelFormat FormatForPath(const std::string& path, const ModelSource& source);

// Gets the model as it loads from the bytes that were written, before they reach the destination.
using WrittenModelCheck = std::function<absl::Status(const Model&)>;

// The destination must have passed CheckExport.
absl::Status WriteExport(const ExportedModel& exported, const Choice& choice, ModelFormat format,
                         const ModelSource& source, const Destination& destination,
                         const WrittenModelCheck& check = nullptr);

}  // namespace planish
