#include "planish/session.h"

#include <utility>

#include "api/cpp/conversions.h"
#include "api/cpp/model_impl.h"
#include "api/cpp/options.h"
#include "api/model/binding.h"
#include "api/model/interface.h"
#include "api/report/precision_json.h"
#include "api/report/profile_json.h"
#include "api/session/session.h"
#include "graph/needed_nodes.h"

namespace planish::v1 {
namespace {

template <typename Value>
Selection Select(const planish::Session& session,
                 const std::vector<std::pair<std::string, Value>>& feeds,
                 const std::vector<std::string>& fetches) {
  Selection selection{.fetches = fetches};
  for (const auto& [name, value] : feeds) selection.feeds.push_back(name);
  return ResolveKeys(session.model(), std::move(selection));
}

absl::StatusOr<std::vector<Tensor>> RunSelection(planish::Session& session, Selection selection,
                                                 absl::Span<const planish::Tensor> feeds,
                                                 const RunOptions& options) {
  const Cancellation cancellation(TimeoutOfCall(options.timeout_seconds, session.timeout_seconds()),
                                  options.cancel);
  selection.targets.insert(selection.targets.end(), options.targets.begin(), options.targets.end());
  planish::Trace trace;
  planish::RunOptions converted{.trace = &trace};
  if (options.trace != nullptr)
    converted.trace_level = static_cast<planish::TraceLevel>(options.trace_level);
  const auto results =
      Cancellable(cancellation, [&]() -> absl::StatusOr<std::vector<planish::Tensor>> {
        ASSIGN_OR_RETURN(Callable * callable, session.MakeCallable(selection));
        return callable->Run(feeds, converted);
      });
  if (options.trace != nullptr) {
    options.trace->chrome_json = SerializeChromeTrace(trace);
    ASSIGN_OR_RETURN(options.trace->run_metadata, SerializeRunMetadata(trace));
  }
  RETURN_IF_ERROR(results.status());
  std::vector<Tensor> fetches;
  for (const planish::Tensor& result : *results) {
    RETURN_IF_ERROR(CheckFetchable(result));
    fetches.push_back(ToPublic(result));
  }
  return fetches;
}

}  // namespace

struct Session::Impl {
  // It keeps the ops alive, so it is destroyed last.
  Model model;
  std::unique_ptr<planish::Session> session;
  std::map<std::string, EntryPoint> signatures;
  std::optional<PrecisionChoice> precisions;
};

struct PreparedCall::Impl {
  Session session;
  std::optional<double> timeout_seconds;
  std::unique_ptr<BoundCall> call;
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
};

Result<Session> Session::Create(const Model& model, const Options& options) {
  return PublicResult<Session>([&]() -> absl::StatusOr<Session> {
    ASSIGN_OR_RETURN(const Settings settings, FromPublic(options));
    ASSIGN_OR_RETURN(ModelSession opened,
                     Cancellable(Cancellation(settings.session.timeout_seconds, options.cancel),
                                 [&] { return OpenSession(model.impl_->loaded, settings); }));
    return Session(
        std::make_shared<Impl>(Impl{model, std::move(opened.session), std::move(opened.signatures),
                                    std::move(opened.precisions)}));
  });
}

Result<std::vector<Tensor>> Session::Run(const std::vector<std::pair<std::string, Tensor>>& feeds,
                                         const std::vector<std::string>& fetches,
                                         const RunOptions& options) const {
  return PublicResult<std::vector<Tensor>>([&]() -> absl::StatusOr<std::vector<Tensor>> {
    planish::Session& session = *impl_->session;
    std::vector<planish::Tensor> values;
    for (const auto& [name, value] : feeds) {
      ASSIGN_OR_RETURN(values.emplace_back(), WithContext(FromPublic(value), "feed '", name, "'"));
    }
    Selection selection = Select(session, feeds, fetches);
    SortFeeds(selection, values);
    return RunSelection(session, std::move(selection), values, options);
  });
}

Result<std::map<std::string, Tensor>> Session::Call(const std::string& signature,
                                                    const std::map<std::string, Tensor>& inputs,
                                                    const RunOptions& options) const {
  using Outputs = std::map<std::string, Tensor>;
  return PublicResult<Outputs>([&]() -> absl::StatusOr<Outputs> {
    RETURN_IF_ERROR(CheckHasSignature(impl_->signatures, signature));
    const EntryPoint& entry = impl_->signatures.at(signature);
    std::vector<NamedTensor> arguments;
    arguments.reserve(inputs.size());
    for (const auto& [key, value] : inputs) {
      ASSIGN_OR_RETURN(planish::Tensor borrowed, WithContext(FromPublic(value), "signature '",
                                                             signature, "': input '", key, "'"));
      arguments.emplace_back(key, std::move(borrowed));
    }
    ASSIGN_OR_RETURN(const std::vector<planish::Tensor> feeds,
                     BindSignature(signature, entry, arguments));
    ASSIGN_OR_RETURN(std::vector<Tensor> results,
                     RunSelection(*impl_->session, SelectionOf(entry), feeds, options));
    Outputs outputs;
    for (size_t i = 0; i < results.size(); ++i)
      outputs[entry.outputs[i].key] = std::move(results[i]);
    return outputs;
  });
}

Result<PreparedCall> Session::Prepare(const std::vector<std::pair<std::string, Shape>>& feeds,
                                      const std::vector<std::string>& fetches) const {
  return PublicResult<PreparedCall>([&]() -> absl::StatusOr<PreparedCall> {
    planish::Session& session = *impl_->session;
    const Selection selection = Select(session, feeds, fetches);
    const Cancellation cancellation(session.timeout_seconds());
    ASSIGN_OR_RETURN(Callable * callable,
                     Cancellable(cancellation, [&] { return session.MakeCallable(selection); }));

    auto impl =
        std::make_unique<PreparedCall::Impl>(PreparedCall::Impl{*this, session.timeout_seconds()});
    std::vector<TensorType> types = callable->feed_types();
    for (size_t i = 0; i < feeds.size(); ++i) {
      const auto& [name, shape] = feeds[i];
      ASSIGN_OR_RETURN(types[i].shape, WithContext(FromPublic(shape), "feed '", name, "'"));
      impl->inputs.push_back(ToPublic(selection.feeds[i], types[i]));
    }
    ASSIGN_OR_RETURN(impl->call, Cancellable(cancellation, [&] { return callable->Bind(types); }));
    for (size_t i = 0; i < fetches.size(); ++i) {
      impl->outputs.push_back(ToPublic(selection.fetches[i], impl->call->fetch_types()[i]));
    }
    return PreparedCall(std::move(impl));
  });
}

Result<std::string> Session::TakeProfile() const {
  return PublicResult<std::string>([&] {
    planish::Session& session = *impl_->session;
    return DescribeProfile(session.TakeProfile(), session.profiling(), session.module()).ToString();
  });
}

int Session::stored_clusters() const { return impl_->session->stored_clusters(); }

double Session::prepare_ms() const { return impl_->session->prepare_ms(); }

Result<std::string> Session::Precisions() const {
  return PublicResult<std::string>(
      [&] { return DescribePrecisions(impl_->precisions).ToString(); });
}

PreparedCall::PreparedCall(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
PreparedCall::PreparedCall(PreparedCall&&) noexcept = default;
PreparedCall& PreparedCall::operator=(PreparedCall&&) noexcept = default;
PreparedCall::~PreparedCall() = default;

const std::vector<TensorInfo>& PreparedCall::inputs() const { return impl_->inputs; }
const std::vector<TensorInfo>& PreparedCall::outputs() const { return impl_->outputs; }

Status PreparedCall::Run(const void* const* inputs, size_t num_inputs, void* const* outputs,
                         size_t num_outputs) {
  const auto run = [&] { return impl_->call->Run({inputs, num_inputs}, {outputs, num_outputs}); };
  return ToPublic(Guarded([&] {
    return impl_->timeout_seconds ? Cancellable(Cancellation(impl_->timeout_seconds), run) : run();
  }));
}

}  // namespace planish::v1
