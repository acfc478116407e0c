#pragma once

#include <map>
#include <memory>
#include <string>

#include "formats/load_model.h"
#include "planish/model.h"

namespace planish::v1 {

struct Model::Impl {
  using Loader = absl::FunctionRef<absl::StatusOr<LoadedModel>(const OpRegistry&)>;

  static Result<Model> Load(const LoadOptions& options, Loader load);
  static Model Make(std::shared_ptr<const OpRegistry> ops, LoadedModel loaded,
                    bool is_whole = true);

  // It must outlive every graph.
  std::shared_ptr<const OpRegistry> ops;
  LoadedModel loaded;
  // Optimizing has left out nothing that the original does.
  bool is_whole;
  // The same signatures, for the session and for the caller.
  std::map<std::string, EntryPoint> entry_points;
  std::map<std::string, Signature> signatures;
};

}  // namespace planish::v1
