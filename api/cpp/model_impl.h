// What a public Model holds.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "frontends/load_model.h"
#include "planish/model.h"

namespace planish::v1 {

struct Model::Impl {
  using Loader =
      absl::FunctionRef<absl::StatusOr<LoadedModel>(const OpRegistry&, planish::LoadOptions)>;

  static Result<Model> Load(const LoadOptions& options, Loader load);
  static Model Make(std::shared_ptr<const OpRegistry> ops, LoadedModel loaded,
                    bool is_whole = true);

  // It must outlive every graph.
  std::shared_ptr<const OpRegistry> ops;
  LoadedModel loaded;
  // Optimizing has left out nothing that the original does.
  bool is_whole;
  std::map<std::string, Signature> signatures;
};

}  // namespace planish::v1
