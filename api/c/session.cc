// A TF_Session runs each model of its graph in a session of ours.

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/c/graph.h"
#include "api/c/status.h"
#include "api/c/tensor.h"
#include "api/options/resolve.h"
#include "api/session/session.h"
#include "formats/tensorflow/config.h"
#include "ops/builtin_ops.h"

struct TF_SessionOptions {
  // A new session fills in the defaults, since only it can report a CPU that is too old.
  std::optional<planish::Settings> settings;
  std::string target;
  std::vector<std::string> allowed_folders;
};

struct TF_Session {
  std::shared_ptr<planish::c::SharedGraph> graph;
  TF_SessionOptions options;
  std::atomic<bool> is_closed = false;
  std::mutex mutex;
  std::map<const planish::c::Import*, std::unique_ptr<planish::Session>> sessions;
};

// There is just the CPU.
struct TF_DeviceList {};

namespace planish::c {
namespace {

absl::StatusOr<std::unique_ptr<TF_Session>> NewSession(const TF_Graph& graph,
                                                       const TF_SessionOptions* options) {
  auto session = std::make_unique<TF_Session>();
  session->graph = graph.shared;
  if (options != nullptr) session->options = *options;
  if (!session->options.settings) {
    ASSIGN_OR_RETURN(session->options.settings, ResolveOptions({}, Dialect::kC));
  }
  if (session->options.target.empty()) return session;
  return Unimplemented("a session runs in this process, not on '", session->options.target, "'");
}

absl::StatusOr<Session*> SessionFor(const Import& import, TF_Session& owner) {
  const std::lock_guard lock(owner.mutex);
  std::unique_ptr<Session>& session = owner.sessions[&import];
  if (session == nullptr) {
    Model model = import.loaded.model.Clone();
    model.files.allowed_folders = owner.options.allowed_folders;
    ASSIGN_OR_RETURN(session,
                     StartSession(std::move(model), import.loaded.source, *owner.options.settings));
  }
  return session.get();
}

Cancellation CancellationFor(const RunRequest& request, const TF_Session& session) {
  return Cancellation(
      TimeoutOfCall(request.timeout_seconds, session.options.settings->session.timeout_seconds),
      &session.is_closed);
}

// One call of TF_SessionRun.
class Run {
 public:
  explicit Run(TF_Session& session) : session_(session) {}

  absl::Status Feed(TF_Output input, const TF_Tensor* value) {
    ASSIGN_OR_RETURN(Part * part, PartOf(input.oper));
    const std::string& name = part->selection.feeds.emplace_back(NameOf(input));
    ASSIGN_OR_RETURN(part->feeds.emplace_back(), WithContext(FromC(value), "feed '", name, "'"));
    return absl::OkStatus();
  }

  absl::Status Fetch(TF_Output output) {
    ASSIGN_OR_RETURN(Part * part, PartOf(output.oper));
    part->selection.fetches.push_back(NameOf(output));
    part->positions.push_back(results_.size());
    results_.emplace_back();
    return absl::OkStatus();
  }

  absl::Status Target(const TF_Operation* operation) {
    ASSIGN_OR_RETURN(Part * part, PartOf(operation));
    part->selection.targets.push_back(operation->node->name());
    return absl::OkStatus();
  }

  absl::Status Make(const RunRequest& request, TF_Tensor** outputs, TF_Buffer* metadata) {
    RETURN_IF_ERROR(Cancellable(CancellationFor(request, session_),
                                [&] { return Compute(request.trace_level, metadata); }));
    for (size_t i = 0; i < results_.size(); ++i) outputs[i] = results_[i].release();
    return absl::OkStatus();
  }

 private:
  absl::Status Compute(TraceLevel trace_level, TF_Buffer* metadata) {
    Poll();
    // Messages that follow one another read as one.
    std::string traces;
    for (auto& [import, part] : parts_) {
      if (part.selection.fetches.empty() && part.selection.targets.empty()) continue;
      ASSIGN_OR_RETURN(Session * session, SessionFor(*import, session_));
      SortFeeds(part.selection, part.feeds);
      ASSIGN_OR_RETURN(Callable * callable, session->MakeCallable(part.selection));
      Trace trace;
      ASSIGN_OR_RETURN(std::vector<Tensor> fetches,
                       callable->Run(part.feeds, {trace_level, &trace}));
      for (size_t i = 0; i < fetches.size(); ++i) {
        ASSIGN_OR_RETURN(results_[part.positions[i]], ToC(std::move(fetches[i])));
      }
      if (trace_level == TraceLevel::kNone) continue;
      ASSIGN_OR_RETURN(const std::string bytes, SerializeRunMetadata(trace));
      traces += bytes;
    }
    return metadata != nullptr ? Fill(*metadata, traces) : absl::OkStatus();
  }

  // The feeds, fetches and targets that lie in one imported graph.
  struct Part {
    Selection selection;
    std::vector<Tensor> feeds;
    // Where each of its fetches stands among all the run's.
    std::vector<size_t> positions;
  };

  static std::string NameOf(TF_Output output) {
    return absl::StrCat(output.oper->node->name(), ":", output.index);
  }

  absl::StatusOr<Part*> PartOf(const TF_Operation* operation) {
    if (operation == nullptr) return InvalidArgument("an operation is null");
    if (session_.graph->Find(operation->name) != operation)
      return InvalidArgument("operation '", operation->name, "' is of another graph");
    return &parts_[operation->import];
  }

  TF_Session& session_;
  std::map<const Import*, Part> parts_;
  std::vector<std::unique_ptr<TF_Tensor>> results_;
};

const char* DeviceFact(int index, const char* fact, TF_Status* status) {
  Report(status,
         [&] { return index == 0 ? absl::OkStatus() : InvalidArgument("there is one device"); });
  return index == 0 ? fact : nullptr;
}

}  // namespace
}  // namespace planish::c

using planish::c::Report;

TF_SessionOptions* TF_NewSessionOptions() { return new TF_SessionOptions; }
void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }
void TF_SetTarget(TF_SessionOptions* options, const char* target) { options->target = target; }

void Planish_AllowFolder(TF_SessionOptions* options, const char* folder) {
  options->allowed_folders.emplace_back(folder);
}

void TF_SetConfig(TF_SessionOptions* options, const void* config, size_t length,
                  TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    const TF_Buffer buffer = {config, length};
    const planish::GivenOption given = {planish::FindOption("config"),
                                        planish::Config{std::string(planish::c::BytesOf(&buffer))}};
    ASSIGN_OR_RETURN(options->settings, planish::ResolveOptions({given}, planish::Dialect::kC));
    return absl::OkStatus();
  });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) {
  std::unique_ptr<TF_Session> session;
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(session, planish::c::NewSession(*graph, options));
    return absl::OkStatus();
  });
  return session.release();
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
                     .allowed_folders = session->options.allowed_folders,
                     .keeps_meta_graph = meta_graph_def != nullptr}));
      meta_graph = std::exchange(loaded.source.meta_graph, {});
      ASSIGN_OR_RETURN(const auto* import, graph->shared->Add(std::move(loaded), ""));
      return planish::WithContext(planish::c::SessionFor(*import, *session).status(), folder);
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

TF_DeviceList* TF_SessionListDevices(TF_Session* /*session*/, TF_Status* status) {
  Report(status, absl::OkStatus);
  return new TF_DeviceList;
}

void TF_DeleteDeviceList(TF_DeviceList* list) { delete list; }
int TF_DeviceListCount(const TF_DeviceList* /*list*/) { return 1; }

const char* TF_DeviceListName(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return planish::c::DeviceFact(index, "/job:localhost/replica:0/task:0/device:CPU:0", status);
}

const char* TF_DeviceListType(const TF_DeviceList* /*list*/, int index, TF_Status* status) {
  return planish::c::DeviceFact(index, "CPU", status);
}
