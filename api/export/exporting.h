// From a user's choice to an optimized model that fits a format.
#pragma once

#include "absl/status/statusor.h"
#include "api/model/choice.h"
#include "api/options/settings.h"
#include "frontends/load_model.h"
#include "offline/export.h"

namespace planish {

// Whether an export will do all that the original does.
bool KeepsAll(const Choice& choice, const Settings& settings);

// May give the model a new signature.
absl::StatusOr<ExportRequest> MakeRequest(const Choice& choice, ModelFormat format, Model& model);

// As ExportModel, but with more constants than `max_frozen_bytes` the request keeps variables.
absl::StatusOr<ExportedModel> ExportWithin(const Settings& settings, Model model,
                                           ExportRequest& request,
                                           const PipelineExtensions& watchers = {});

// Fails if the format can't hold the model's state. A GraphDef gains nodes for the chosen keys.
absl::Status FitToFormat(ExportedModel& exported, const ExportRequest& request,
                         const Choice& choice, ModelFormat format, const ModelSource& source);

}  // namespace planish
