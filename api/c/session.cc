// A TF_Session runs a snapshot of its graph, and takes another when a run needs more of it.

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include "api/c/restore.h"
#include "api/c/session_options.h"
#include "api/c/shared_graph.h"
#include "api/c/status.h"
#include "api/c/tensor.h"
#include "api/session/session.h"
#include "formats/tensorflow/config.h"
#include "graph/inference.h"
#include "ops/builtin_ops.h"

struct TF_Session {
  // What a run asks of the snapshot.
  struct Needs {
    bool Include(const Needs& other) const {
      return operations >= other.operations && std::ranges::includes(reshaped, other.reshaped);
    }

    // How many of the graph's it has.
    size_t operations = 0;
    // Placeholders that are fed other shapes than they declare, which TensorFlow's C API allows.
    std::set<std::string> reshaped;
  };

  std::shared_ptr<planish::c::SharedGraph> graph;
  planish::Settings settings;
  std::vector<std::string> allowed_folders;
  std::atomic<bool> is_closed = false;

  // Runs share it, and it guards the rest.
  std::shared_mutex mutex;
  std::unique_ptr<planish::Session> snapshot;
  Needs met;
  std::optional<planish::SetupRun> restore_run;
};

namespace planish::c {
namespace {

absl::StatusOr<std::unique_ptr<TF_Session>> NewSession(const TF_Graph& graph,
                                                       const TF_SessionOptions* options) {
  auto session = std::make_unique<TF_Session>();
  session->graph = graph.shared;
  ASSIGN_OR_RETURN(session->settings, SettingsOf(options));
  if (options != nullptr) session->allowed_folders = options->allowed_folders;
  return session;
}

void ForgetShapes(const std::set<std::string>& placeholders, Graph& graph) {
  if (placeholders.empty()) return;
  for (Node* node : graph.Operations()) {
    if (placeholders.contains(node->name())) node->mutable_attrs().Set("shape", Shape::Unranked());
  }
  UpdateShapes(graph);
}

absl::Status CatchUp(TF_Session& session, TF_Session::Needs needs) {
  const std::unique_lock lock(session.mutex);
  if (session.met.Include(needs)) return absl::OkStatus();
  SharedGraph::Snapshot graph = session.graph->TakeSnapshot();
  needs.operations = graph.operations;
  needs.reshaped.insert(session.met.reshaped.begin(), session.met.reshaped.end());
  ForgetShapes(needs.reshaped, graph.model.module.main);
  std::vector<SetupRun>& setup = graph.model.setup;
  if (!setup.empty() && !setup[0].feeds.empty()) session.restore_run = setup[0];
  if (session.snapshot != nullptr) setup.clear();
  graph.model.files.allowed_folders = session.allowed_folders;
  ASSIGN_OR_RETURN(std::unique_ptr<Session> next,
                   StartSession(std::move(graph.model), {}, session.settings));
  if (session.snapshot != nullptr) {
    for (const auto& [key, object] : session.snapshot->resources().List())
      next->resources().FindOrCreate(key, [&] { return object; });
  }
  session.snapshot = std::move(next);
  session.met = std::move(needs);
  return absl::OkStatus();
}

Cancellation CancellationFor(const RunRequest& request, const TF_Session& session) {
  return Cancellation(
      TimeoutOfCall(request.timeout_seconds, session.settings.session.timeout_seconds),
      &session.is_closed);
}

// One call of TF_SessionRun.
class Run {
 public:
  explicit Run(TF_Session& session) : session_(session) {}

  absl::Status Feed(TF_Output input, const TF_Tensor* value) {
    RETURN_IF_ERROR(Use(input.oper));
    const std::string& name = selection_.feeds.emplace_back(NameOf(input));
    ASSIGN_OR_RETURN(feeds_.emplace_back(), WithContext(FromC(value), "feed '", name, "'"));
    const Node& node = *input.oper->node;
    if (node.Is("Placeholder") && !node.output()->shape().IsCompatibleWith(feeds_.back().shape()))
      needs_.reshaped.insert(node.name());
    return absl::OkStatus();
  }

  absl::Status Fetch(TF_Output output) {
    RETURN_IF_ERROR(Use(output.oper));
    selection_.fetches.push_back(NameOf(output));
    return absl::OkStatus();
  }

  absl::Status Target(const TF_Operation* operation) {
    RETURN_IF_ERROR(Use(operation));
    selection_.targets.push_back(operation->node->name());
    return absl::OkStatus();
  }

  absl::Status Make(const RunRequest& request, TF_Tensor** outputs, TF_Buffer* metadata) {
    std::vector<std::unique_ptr<TF_Tensor>> results;
    RETURN_IF_ERROR(Cancellable(CancellationFor(request, session_), [&]() -> absl::Status {
      Trace trace;
      ASSIGN_OR_RETURN(std::vector<Tensor> fetches, Compute({request.trace_level, &trace}));
      for (Tensor& fetch : fetches) {
        ASSIGN_OR_RETURN(results.emplace_back(), ToC(std::move(fetch)));
      }
      std::string bytes;
      if (request.trace_level != TraceLevel::kNone) {
        ASSIGN_OR_RETURN(bytes, SerializeRunMetadata(trace));
      }
      return metadata != nullptr ? Fill(*metadata, bytes) : absl::OkStatus();
    }));
    for (size_t i = 0; i < results.size(); ++i) outputs[i] = results[i].release();
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::vector<Tensor>> Compute(const RunOptions& options) {
    Poll();
    if (selection_.fetches.empty() && selection_.targets.empty()) return std::vector<Tensor>();
    std::shared_lock lock(session_.mutex);
    if (!session_.met.Include(needs_)) {
      lock.unlock();
      RETURN_IF_ERROR(CatchUp(session_, needs_));
      lock.lock();
    }
    Session& snapshot = *session_.snapshot;
    SortFeeds(selection_, feeds_);
    const std::optional<SetupRun>& loaders = session_.restore_run;
    if (loaders && RepeatsLoadersRun(snapshot.model(), *loaders, selection_))
      return RestoreAsLoader(snapshot, *loaders, selection_, feeds_);
    const absl::StatusOr<Callable*> callable = snapshot.MakeCallable(selection_);
    if (callable.ok()) return (*callable)->Run(feeds_, options);
    if (NeedsRestoreNode(snapshot.model(), selection_))
      return RunRestoreNodes(snapshot, selection_, feeds_);
    return callable.status();
  }

  static std::string NameOf(TF_Output output) {
    return absl::StrCat(output.oper->node->name(), ":", output.index);
  }

  absl::Status Use(const TF_Operation* operation) {
    RETURN_IF_ERROR(session_.graph->CheckOwns(operation));
    needs_.operations = std::max(needs_.operations, operation->position + 1);
    return absl::OkStatus();
  }

  TF_Session& session_;
  Selection selection_;
  std::vector<Tensor> feeds_;
  TF_Session::Needs needs_;
};

}  // namespace
}  // namespace planish::c

using planish::c::Report;

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  return planish::c::Reported(status, [&] { return planish::c::NewSession(*graph, options); })
      .release();
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options,
                                         const TF_Buffer* run_options, const char* folder,
                                         const char* const* tags, int num_tags, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) {
  TF_Session* result = nullptr;
  Report(status, [&]() -> absl::Status {
    if (graph->shared->At(0) != nullptr) return planish::InvalidArgument("the graph must be empty");
    ASSIGN_OR_RETURN(std::unique_ptr<TF_Session> session, planish::c::NewSession(*graph, options));
    ASSIGN_OR_RETURN(const planish::RunRequest request,
                     planish::ParseRunOptions(planish::c::BytesOf(run_options)));
    std::string meta_graph;
    RETURN_IF_ERROR(Cancellable(planish::c::CancellationFor(request, *session), [&] {
      ASSIGN_OR_RETURN(
          planish::LoadedModel loaded,
          LoadModel(folder, planish::BuiltinOps(),
                    {.tags = std::vector<std::string>(tags, tags + std::max(num_tags, 0)),
                     .allowed_folders = session->allowed_folders,
                     .keeps_meta_graph = meta_graph_def != nullptr}));
      meta_graph = std::exchange(loaded.source.meta_graph, {});
      RETURN_IF_ERROR(graph->shared->Import(std::move(loaded)));
      return planish::WithContext(planish::c::CatchUp(*session, {.operations = 1}), folder);
    }));
    if (meta_graph_def != nullptr) RETURN_IF_ERROR(planish::c::Fill(*meta_graph_def, meta_graph));
    result = session.release();
    return absl::OkStatus();
  });
  return result;
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  if (session != nullptr) session->is_closed = true;
  Report(status, absl::OkStatus);
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  delete session;
  Report(status, absl::OkStatus);
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int num_inputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int num_outputs, const TF_Operation* const* targets,
                   int num_targets, TF_Buffer* run_metadata, TF_Status* status) {
  for (int i = 0; i < num_outputs; ++i) output_values[i] = nullptr;
  Report(status, [&]() -> absl::Status {
    if (session == nullptr) return planish::InvalidArgument("the session is null");
    ASSIGN_OR_RETURN(const planish::RunRequest request,
                     planish::ParseRunOptions(planish::c::BytesOf(run_options)));
    planish::c::Run run(*session);
    for (int i = 0; i < num_inputs; ++i) RETURN_IF_ERROR(run.Feed(inputs[i], input_values[i]));
    for (int i = 0; i < num_outputs; ++i) RETURN_IF_ERROR(run.Fetch(outputs[i]));
    for (int i = 0; i < num_targets; ++i) RETURN_IF_ERROR(run.Target(targets[i]));
    return run.Make(request, output_values, run_metadata);
  });
}
