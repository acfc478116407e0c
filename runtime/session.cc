#include "runtime/session.h"

#include <functional>
#include <mutex>
#include <optional>

#include "absl/container/node_hash_map.h"
#include "core/status.h"
#include "ops/resource_table.h"
#include "ops/state/variable.h"
#include "ops/table/model_files.h"
#include "passes/analysis/variable_uses.h"
#include "passes/prepare/written_variables.h"
#include "runtime/exec/resumable_once.h"
#include "runtime/session_state.h"
#include "runtime/setup.h"

namespace planish {

struct Session::State : SessionState {
  using SessionState::SessionState;

  using Entry = Resumable<absl::StatusOr<std::unique_ptr<Callable>>>;

  std::mutex mutex;
  absl::node_hash_map<Selection, std::shared_ptr<Entry>> callables;
};

Session::Session(Module module, const SessionOptions& options,
                 std::unique_ptr<ClusterCompiler> compiler, PipelineExtensions extensions)
    : state_(std::make_unique<State>(std::move(module), options, std::move(compiler),
                                     std::move(extensions))) {}

Session::~Session() = default;

absl::StatusOr<std::unique_ptr<Session>> Session::Load(Model model, const SessionOptions& options,
                                                       std::unique_ptr<ClusterCompiler> compiler,
                                                       PipelineExtensions extensions) {
  auto session = std::make_unique<Session>(Module(*model.module.ops), options, std::move(compiler),
                                           std::move(extensions));
  const std::vector<SetupRun> setup = std::exchange(model.setup, {});
  State& state = *session->state_;
  state.model = std::move(model);
  AllowModelFiles(state.model.files, state.resources);
  for (const SetupRun& run : setup) {
    RETURN_IF_ERROR(MakeSetupRun(state.model, run, {state.pool, &state.resources}));
  }
  ASSIGN_OR_RETURN(state.live_variables, FindVariablesWrittenBySignatures(state.model));
  return session;
}

void Session::UseCache(CacheFolder folder) { state_->cache = std::move(folder); }

void Session::WatchClusters(ClusterWatcher watcher) {
  state_->cluster_watcher = std::move(watcher);
}

const Model& Session::model() const { return state_->model; }

const Module& Session::module() const { return state_->model.module; }

int Session::threads() const { return state_->pool.threads(); }

ProfilingMode Session::profiling() const { return state_->profiling; }

std::optional<double> Session::timeout_seconds() const { return state_->timeout_seconds; }

Profile Session::TakeProfile() {
  const std::lock_guard lock(state_->profile_mutex);
  return std::exchange(state_->profile, {});
}

int Session::stored_clusters() const {
  return state_->compiler != nullptr ? state_->compiler->aot_clusters() : 0;
}

double Session::prepare_ms() const { return 1e3 * state_->planning_seconds; }

ResourceTable& Session::resources() { return state_->resources; }

absl::Status Session::WriteVariables(const VariableValues& values) {
  for (const Graph* graph : module().Graphs()) {
    for (const Node& node : *graph) {
      const std::optional<std::string> key = DeclaredVariable(node);
      if (!key || !values.contains(*key)) continue;
      const TensorType type{node.attrs().Type("dtype"), node.attrs().Get<Shape>("shape")};
      const Tensor handle =
          HandleTo(DType::kResource, state_->resources.FindOrCreate(*key, [&]() -> ObjectRef {
            return std::make_shared<Variable>(node.name(), type);
          }));
      ASSIGN_OR_RETURN(Variable * variable, ObjectOf<Variable>(handle));
      RETURN_IF_ERROR(variable->Assign(values.at(*key), /*keeps_shape=*/false));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Callable*> Session::MakeCallable(const Selection& selection) {
  std::unique_lock lock(state_->mutex);
  auto& [key, slot] = *state_->callables.try_emplace(selection).first;
  if (slot == nullptr) slot = std::make_shared<State::Entry>();
  const std::shared_ptr<State::Entry> entry = slot;
  // Other selections keep running meanwhile.
  lock.unlock();
  const auto& callable = entry->Get([&state = *state_, &key = key] {
    return NewCallable(state, key,
                       std::bind_front(&OptimizerOptions::ArithmeticOf, &state.options));
  });
  if (callable.ok()) return callable->get();
  lock.lock();
  const auto failed = state_->callables.find(selection);
  if (failed != state_->callables.end() && failed->second == entry) state_->callables.erase(failed);
  return callable.status();
}

absl::StatusOr<std::unique_ptr<Callable>> Session::MakeVariant(const Selection& selection,
                                                               ArithmeticOfLayer arithmetic_of) {
  return NewCallable(*state_, selection, std::move(arithmetic_of));
}

absl::StatusOr<std::vector<Tensor>> Session::Run(
    absl::Span<const std::pair<std::string, Tensor>> feeds, std::vector<std::string> fetches,
    std::vector<std::string> targets) {
  Selection selection{.fetches = std::move(fetches), .targets = std::move(targets)};
  std::vector<Tensor> values;
  for (const auto& [name, value] : feeds) {
    selection.feeds.push_back(name);
    values.push_back(value);
  }
  SortFeeds(selection, values);
  ASSIGN_OR_RETURN(Callable * callable, MakeCallable(selection));
  return callable->Run(values);
}

}  // namespace planish
