#include "api/c/restore.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/status.h"
#include "formats/tensorflow/saved_model/checkpoint_reads.h"
#include "frontends/load_model.h"
#include "graph/names.h"
#include "graph/needed_nodes.h"
#include "runtime/as_written.h"

namespace planish::c {
namespace {

absl::StatusOr<std::string> PrefixIn(const Tensor& feed) {
  if (feed.dtype() == DType::kString && feed.size() == 1) return *feed.data<std::string>();
  return InvalidArgument("a checkpoint's prefix is one string, not ", feed.type().ToString());
}

absl::StatusOr<std::vector<Tensor>> RunIn(Session& session, Module module,
                                          const Selection& selection,
                                          absl::Span<const Tensor> feeds) {
  ThreadPool this_thread(1);
  return RunAsWritten(std::move(module), selection, feeds, {this_thread, &session.resources()});
}

}  // namespace

bool RepeatsLoadersRun(const Model& model, const SetupRun& loaders, const Selection& selection) {
  return std::ranges::count(NeededNodes(model.module, {selection}), loaders.targets[0],
                            &Node::name) > 0;
}

bool NeedsRestoreNode(const Model& model, const Selection& selection) {
  const auto reads = [](const Node* node) { return ReadsCheckpoint(*node); };
  return selection.feeds.size() == 1 &&
         std::ranges::any_of(NeededNodes(model.module, {selection}), reads);
}

absl::StatusOr<std::vector<Tensor>> RestoreAsLoader(Session& session, const SetupRun& loaders,
                                                    Selection selection,
                                                    absl::Span<const Tensor> feeds) {
  const Model& model = session.model();
  const std::string& name = loaders.feeds[0].first;
  const auto feed = std::ranges::find(selection.feeds, TensorName::Parse(name), TensorName::Parse);
  if (feed == selection.feeds.end()) {
    return InvalidArgument("'", loaders.targets[0], "' needs a checkpoint's prefix, fed to '", name,
                           "'");
  }
  ASSIGN_OR_RETURN(const std::string prefix, PrefixIn(feeds[feed - selection.feeds.begin()]));
  // The loader would take an empty prefix for the model's own, and a folder for its latest.
  RETURN_IF_ERROR(Checkpoint::Open(prefix).status());
  ASSIGN_OR_RETURN(LoadedModel again, LoadModel(model.files.graph, *model.module.ops,
                                                {.tags = model.tags,
                                                 .checkpoint = prefix,
                                                 .allowed_folders = model.files.allowed_folders}));
  if (again.model.setup.empty()) return FailedPrecondition(model.files.graph, " has changed");
  for (std::string& target : again.model.setup[0].targets)
    selection.targets.push_back(std::move(target));
  return RunIn(session, std::move(again.model.module), selection, feeds);
}

absl::StatusOr<std::vector<Tensor>> RunRestoreNodes(Session& session, const Selection& selection,
                                                    absl::Span<const Tensor> feeds) {
  ASSIGN_OR_RETURN(const std::string prefix, PrefixIn(feeds[0]));
  ASSIGN_OR_RETURN(const Checkpoint checkpoint, Checkpoint::Open(prefix));
  Module module = session.module().Clone();
  const std::vector<const Node*> needed = NeededNodes(module, {selection});
  RETURN_IF_ERROR(ReplaceCheckpointReads({needed.begin(), needed.end()}, checkpoint, module));
  return RunIn(session, std::move(module), selection, feeds);
}

}  // namespace planish::c
