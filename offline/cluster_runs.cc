#include "offline/cluster_runs.h"

#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "runtime/exec/step_observer.h"

namespace planish {
namespace {

class ClusterObserver : public StepObserver {
 public:
  explicit ClusterObserver(VisitorOfCluster visitor_of) : visitor_of_(visitor_of) {}

  void Learn(const Module& module, const std::string& cluster) {
    for (const Node& node : module.main) {
      if (node.Is("_Cluster") && node.attrs().Get<FunctionRef>("f").name == cluster)
        visitors_[&node] = visitor_of_(module.FindFunction(cluster)->body);
    }
  }

  absl::Status ObserveStep(const ObservedStep& step, const KernelArgs& args,
                           RunKernel run) override {
    const Node& node = *step.step.node;
    if (node.Is("_Cluster") && visitors_.contains(&node)) {
      RETURN_IF_ERROR(visitors_[&node].status());
      RETURN_IF_ERROR((*visitors_[&node])(args));
    }
    return run(args);
  }

 private:
  const VisitorOfCluster visitor_of_;
  absl::flat_hash_map<const Node*, absl::StatusOr<ClusterVisitor>> visitors_;
};

}  // namespace

absl::Status VisitClusterRuns(Session& session, const Selection& selection,
                              absl::Span<const std::vector<Tensor>> runs,
                              VisitorOfCluster visitor_of) {
  ClusterObserver observer(visitor_of);
  session.WatchClusters([&](const Module& module, const std::string& cluster) {
    observer.Learn(module, cluster);
    return ListingWriter();
  });
  ASSIGN_OR_RETURN(Callable * callable, session.MakeCallable(selection));
  for (const std::vector<Tensor>& feeds : runs)
    RETURN_IF_ERROR(callable->Run(feeds, {.observer = &observer}).status());
  return absl::OkStatus();
}

}  // namespace planish
