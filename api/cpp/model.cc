#include "planish/model.h"

#include <utility>

#include "api/cpp/conversions.h"
#include "api/cpp/custom_ops.h"
#include "api/cpp/model_impl.h"
#include "api/cpp/options.h"
#include "api/export/exporting.h"
#include "api/export/in_process.h"
#include "api/model/interface.h"
#include "api/report/optimization_json.h"
#include "core/cancellation.h"

namespace planish::v1 {
namespace {

std::map<std::string, TensorInfo> Describe(const std::vector<Endpoint>& endpoints) {
  std::map<std::string, TensorInfo> infos;
  for (const Endpoint& each : endpoints) infos[each.key] = ToPublic(each.tensor, each.type);
  return infos;
}

absl::StatusOr<std::optional<VerifyRequest>> VerifyRequestOf(const Options& options) {
  if (!options.verify) return std::nullopt;
  ASSIGN_OR_RETURN(const auto inputs,
                   WithContext(FromPublic(options.verify->inputs), "Verify::inputs"));
  return VerifyRequest::On({inputs.begin(), inputs.end()}, options.verify->tolerance);
}

}  // namespace

Model Model::Impl::Make(std::shared_ptr<const OpRegistry> ops, LoadedModel loaded, bool is_whole) {
  auto impl = std::make_shared<Impl>(Impl{std::move(ops), std::move(loaded), is_whole});
  for (const auto& [key, signature] : SignaturesOf(impl->loaded.model)) {
    impl->signatures[key] = {Describe(signature.inputs), Describe(signature.outputs)};
  }
  return Model(std::move(impl));
}

Result<Model> Model::Impl::Load(const LoadOptions& options, Loader load) {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(std::shared_ptr<const OpRegistry> ops, OpsWith(options.custom_ops));
    ASSIGN_OR_RETURN(const Settings settings, FromPublic(options));
    ASSIGN_OR_RETURN(LoadedModel loaded,
                     Cancellable(Cancellation(options.timeout_seconds, options.cancel), [&] {
                       return settings.plugins.Expand(load(*ops, settings.load));
                     }));
    return Make(std::move(ops), std::move(loaded));
  });
}

Result<Model> Model::Load(const std::string& path, const LoadOptions& options) {
  return Impl::Load(options, [&](const OpRegistry& ops, const planish::LoadOptions& load) {
    return LoadModel(path, ops, load);
  });
}

Result<Model> Model::Parse(std::string_view bytes, const LoadOptions& options) {
  return Impl::Load(options, [&](const OpRegistry& ops, const planish::LoadOptions& load) {
    return ParseModel(std::string(bytes), ops, load);
  });
}

Result<Model> Model::LoadCompiled(const std::string& path, const LoadOptions& options) {
  return Impl::Load(options, [&](const OpRegistry& ops, planish::LoadOptions load) {
    load.compiled = true;
    return LoadModel(path, ops, load);
  });
}

const std::map<std::string, Signature>& Model::signatures() const { return impl_->signatures; }

int64_t Model::node_count() const { return impl_->loaded.model.module.CountNodes(); }

Result<Model> Model::Optimize(const Part& part, const Options& options, std::string* report) const {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(const Settings settings, FromPublic(options));
    const Choice choice{part.signatures, part.feeds, part.fetches};
    ASSIGN_OR_RETURN(const std::optional<VerifyRequest> verify, VerifyRequestOf(options));
    ASSIGN_OR_RETURN(OptimizedModel optimized,
                     Cancellable(Cancellation(settings.timeout_seconds, options.cancel), [&] {
                       return OptimizeModel(impl_->loaded, choice, settings, verify);
                     }));
    if (report != nullptr) *report = DescribeOptimized(optimized).ToString();
    return Impl::Make(impl_->ops, std::move(optimized.loaded),
                      impl_->is_whole && KeepsAll(choice, settings));
  });
}

Status Model::Save(const std::string& path, const SaveOptions& options) const {
  const Destination destination{path, options.overwrite, "SaveOptions::overwrite"};
  return ToPublic(Guarded([&] { return SaveModel(impl_->loaded, destination, impl_->is_whole); }));
}

Result<std::string> Model::ToGraphDef() const {
  return PublicResult<std::string>([&] { return SerializeAsGraphDef(impl_->loaded); });
}

}  // namespace planish::v1
