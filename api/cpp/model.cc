#include "planish/model.h"

#include <utility>

#include "api/cpp/conversions.h"
#include "api/cpp/custom_ops.h"
#include "api/cpp/model_impl.h"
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

planish::LoadOptions Convert(const LoadOptions& options, bool compiled = false) {
  planish::LoadOptions converted{.checkpoint = options.checkpoint,
                                 .initializers = options.initializers,
                                 .compiled = compiled,
                                 .allowed_folders = options.allowed_folders,
                                 .mapped = options.mmap};
  if (!options.tags.empty()) std::erase(converted.tags.emplace(options.tags), "");
  return converted;
}

}  // namespace

Model Model::Impl::Make(std::shared_ptr<const OpRegistry> ops, LoadedModel loaded, bool is_whole) {
  auto impl = std::make_shared<Impl>(Impl{std::move(ops), std::move(loaded), is_whole});
  impl->entry_points = SignaturesOf(impl->loaded.model);
  for (const auto& [key, signature] : impl->entry_points) {
    impl->signatures[key] = {Describe(signature.inputs), Describe(signature.outputs)};
  }
  return Model(std::move(impl));
}

Result<Model> Model::Impl::Load(const LoadOptions& options, Loader load) {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(std::shared_ptr<const OpRegistry> ops, OpsWith(options.custom_ops));
    ASSIGN_OR_RETURN(LoadedModel loaded,
                     Cancellable(Cancellation(options.timeout_seconds, options.cancel),
                                 [&] { return load(*ops); }));
    return Make(std::move(ops), std::move(loaded));
  });
}

Result<Model> Model::Load(const std::string& path, const LoadOptions& options) {
  return Impl::Load(options,
                    [&](const OpRegistry& ops) { return LoadModel(path, ops, Convert(options)); });
}

Result<Model> Model::Parse(std::string_view bytes, const LoadOptions& options) {
  return Impl::Load(options, [&](const OpRegistry& ops) {
    return ParseModel(std::string(bytes), ops, Convert(options));
  });
}

Result<Model> Model::LoadCompiled(const std::string& path, const LoadOptions& options) {
  return Impl::Load(options, [&](const OpRegistry& ops) {
    return LoadModel(path, ops, Convert(options, /*compiled=*/true));
  });
}

const std::map<std::string, Signature>& Model::signatures() const { return impl_->signatures; }

int64_t Model::node_count() const { return impl_->loaded.model.module.CountNodes(); }

Result<Model> Model::Optimize(const Part& part, const Options& options, std::string* report) const {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(const SessionOptions converted, FromPublic(options));
    OptimizationReport done;
    ASSIGN_OR_RETURN(LoadedModel optimized,
                     Cancellable(Cancellation(options.timeout_seconds, options.cancel), [&] {
                       return OptimizeModel(impl_->loaded,
                                            {part.signatures, part.feeds, part.fetches},
                                            converted.optimizer, done);
                     }));
    if (report != nullptr) *report = Json::Object(DescribeOptimization(done)).ToString();
    const bool keeps_all =
        KeepsAll({part.signatures, part.feeds, part.fetches}, converted.optimizer);
    return Impl::Make(impl_->ops, std::move(optimized), impl_->is_whole && keeps_all);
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
