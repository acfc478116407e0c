#include "api/c/restore.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "formats/load_model.h"
#include "formats/tensorflow/saved_model/checkpoint_reads.h"
#include "graph/names.h"
#include "graph/needed_nodes.h"
#include "runtime/as_written.h"

namespace planish::c {
namespace {

// The loader has put the weights that it read in the place of that run's restore nodes.
bool RepeatsLoader(const Model& model, const std::optional<SetupRun>& loaders,
                   const Selection& selection) {
  if (!loaders ||
      TensorName::Parse(loaders->feeds[0].first) != TensorName::Parse(selection.feeds[0]))
    return false;
  return std::ranges::count(NeededNodes(model.module, {selection}), loaders->targets[0],
                            &Node::name) > 0;
}

}  // namespace

bool Restores(const Model& model, const std::optional<SetupRun>& loaders,
              const Selection& selection, absl::Span<const Tensor> feeds) {
  if (feeds.size() != 1 || feeds[0].dtype() != DType::kString || feeds[0].size() != 1) return false;
  const auto reads = [](const Node* node) { return ReadsCheckpoint(*node); };
  return RepeatsLoader(model, loaders, selection) ||
         std::ranges::any_of(NeededNodes(model.module, {selection}), reads);
}

absl::StatusOr<std::vector<Tensor>> Restore(Session& session,
                                            const std::optional<SetupRun>& loaders,
                                            Selection selection, absl::Span<const Tensor> feeds) {
  const Model& model = session.model();
  const std::string& prefix = *feeds[0].data<std::string>();
  ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(prefix));
  Module module = model.module.Clone();
  if (RepeatsLoader(model, loaders, selection)) {
    ASSIGN_OR_RETURN(LoadedModel again,
                     LoadModel(model.files.graph, *module.ops,
                               {.tags = model.tags,
                                .checkpoint = prefix,
                                .allowed_folders = model.files.allowed_folders}));
    module = std::move(again.model.module);
    if (again.model.setup.empty()) return FailedPrecondition(model.files.graph, " has changed");
    for (std::string& target : again.model.setup[0].targets)
      selection.targets.push_back(std::move(target));
  }
  const std::vector<const Node*> needed = NeededNodes(module, {selection});
  RETURN_IF_ERROR(ReplaceCheckpointReads({needed.begin(), needed.end()}, checkpoint, module));
  ThreadPool this_thread(1);
  return RunAsWritten(std::move(module), selection, feeds, {this_thread, &session.resources()});
}

}  // namespace planish::c
