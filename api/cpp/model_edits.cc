// The methods of Model that look inside it, or make another of it.

#include <utility>

#include "api/cpp/conversions.h"
#include "api/cpp/handles.h"
#include "api/cpp/model_impl.h"
#include "api/edit/join.h"
#include "api/edit/model_editor.h"
#include "api/edit/text.h"
#include "api/edit/variables.h"
#include "graph/text/printer.h"
#include "offline/export.h"
#include "planish/model.h"

namespace planish::v1 {

Result<Model> Model::FromText(std::string_view text, const LoadOptions& options) {
  return Impl::Load(options, [&](const OpRegistry& ops, const planish::LoadOptions& load) {
    return edit::ModelFromText({text.data(), text.size()}, ops, load);
  });
}

Result<std::string> Model::ToText() const {
  return PublicResult<std::string>([&] { return PrintModule(impl_->loaded.model.module); });
}

Result<Graph> Model::Edit() const {
  return PublicResult<Graph>([&]() -> absl::StatusOr<Graph> {
    ASSIGN_OR_RETURN(const edit::GraphRef graph, edit::EditModel(impl_->loaded, impl_->ops));
    return Handles::Wrap(graph, impl_->ops);
  });
}

Result<std::map<std::string, Tensor>> Model::Variables() const {
  using Tensors = std::map<std::string, Tensor>;
  return PublicResult<Tensors>([&]() -> absl::StatusOr<Tensors> {
    ASSIGN_OR_RETURN(const auto restored, RestoredVariables(impl_->loaded.model.Clone()));
    Tensors values;
    for (const auto& [name, value] : restored) values[name] = ToPublic(value);
    return values;
  });
}

Result<Model> Model::WithVariables(const std::map<std::string, Tensor>& values) const {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(const auto borrowed, FromPublic(values));
    ASSIGN_OR_RETURN(LoadedModel changed, edit::WithVariables(impl_->loaded, borrowed));
    return Impl::Make(impl_->ops, std::move(changed), /*is_whole=*/false);
  });
}

Result<Model> Model::Join(const Model& first, const Model& second,
                          const std::map<std::string, std::string>& connections) {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(LoadedModel joined,
                     edit::Join(first.impl_->loaded, second.impl_->loaded, connections));
    return Impl::Make(second.impl_->ops, std::move(joined), /*is_whole=*/false);
  });
}

}  // namespace planish::v1
