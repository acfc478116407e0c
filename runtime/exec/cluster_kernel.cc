#include "runtime/exec/cluster_kernel.h"

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "graph/origin_path.h"
#include "ops/lower.h"
#include "runtime/exec/trace_sites.h"

namespace planish {
namespace {

// Finds the nodes that a cluster's primitives and parts come from.
class SourceNodes {
 public:
  explicit SourceNodes(const Graph& body) : body_(body) {}

  const Node& Find(int source) {
    if (nodes_.empty()) {
      for (const Node* node : body_.Operations()) nodes_[node->id()] = node;
    }
    // A part that only copies a parameter has no node of its own.
    const auto found = nodes_.find(source);
    return found != nodes_.end() ? *found->second : *body_.results()[0]->node();
  }

 private:
  const Graph& body_;
  absl::flat_hash_map<int, const Node*> nodes_;
};

class Cluster {
 public:
  Cluster(const Module& module, const FunctionRef& function,
          std::unique_ptr<CompiledCluster> compiled)
      : module_(module), function_(function), compiled_(std::move(compiled)) {}

  absl::Status RunCompiled(const KernelArgs& args) {
    const RunContext& context = args.context();
    ClusterHooks hooks;
    if (context.observer != nullptr) {
      std::call_once(has_parts_, [&] { DescribeParts(); });
      hooks.observe = [&](int id, absl::Span<const ScratchUse> uses, auto run) {
        context.observer->ObservePart(
            {compiled_->parts()[id], parts_[id].site, parts_[id].is_first_of_node, uses}, run);
      };
    }
    if (compiled_->Run(args.inputs(), args.outputs(), args.scratch(), args.pool(), hooks)) {
      return absl::OkStatus();
    }
    return RunOpByOp(args);
  }

  absl::Status RunOpByOp(const KernelArgs& args) {
    std::call_once(has_runner_, [&] { runner_.emplace(module_); });
    ASSIGN_OR_RETURN(Callee * callee, runner_->Find(function_));
    std::vector<Tensor> results(args.outputs().size());
    RETURN_IF_ERROR(
        callee->Call(args.inputs(), PointersTo(absl::MakeSpan(results)), args.context()));
    for (size_t i = 0; i < results.size(); ++i) args.outputs()[i]->CopyFrom(results[i]);
    return absl::OkStatus();
  }

 private:
  struct Part {
    std::shared_ptr<const TraceSite> site;
    bool is_first_of_node;
  };

  void DescribeParts() {
    SourceNodes sources(module_.FindFunction(function_.name)->body);
    absl::flat_hash_set<int> seen;
    for (const ClusterPart& part : compiled_->parts()) {
      const Node& node = sources.Find(part.source);
      parts_.push_back({SiteOfPart(node, part), seen.insert(node.id()).second});
    }
  }

  const Module& module_;
  const FunctionRef& function_;
  const std::unique_ptr<const CompiledCluster> compiled_;
  std::once_flag has_parts_;
  std::vector<Part> parts_;
  std::once_flag has_runner_;
  std::optional<ModuleRunner> runner_;
};

}  // namespace

absl::StatusOr<ClusterKernels> MakeClusterKernels(const Module& module, const Node& node,
                                                  const PlanningPolicy& policy, bool shapes_vary) {
  if (policy.compiler == nullptr) return Unimplemented(node.Describe(), " needs a compiler");
  const FunctionRef& function = node.attrs().Get<FunctionRef>("f");
  const Graph& body = module.FindFunction(function.name)->body;
  ASSIGN_OR_RETURN(const prim::Program program,
                   LowerGraph(body, policy.jit_level, policy.arithmetic_of));

  CompileOptions options{
      .level = policy.jit_level, .shapes_vary = shapes_vary, .describe_source = DescriberOf(body)};
  options.code_store = policy.code_store;
  if (policy.watcher) {
    options.dump = policy.watcher(module, function.name);
    options.verifies = true;
  }
  ASSIGN_OR_RETURN(std::unique_ptr<CompiledCluster> compiled,
                   policy.compiler->Compile(program, std::move(options), *policy.pool));
  return KernelsOf(module, node, std::move(compiled));
}

ClusterKernels KernelsOf(const Module& module, const Node& node,
                         std::unique_ptr<CompiledCluster> compiled) {
  const CompiledCluster* code = compiled.get();
  const auto cluster =
      std::make_shared<Cluster>(module, node.attrs().Get<FunctionRef>("f"), std::move(compiled));
  ClusterKernels kernels{.uncompiled = {std::bind_front(&Cluster::RunOpByOp, cluster)}};
  if (code != nullptr) {
    kernels.compiled = {std::bind_front(&Cluster::RunCompiled, cluster), code->scratch_bytes()};
  }
  return kernels;
}

SourceDescriber DescriberOf(const Graph& body) {
  return [sources = SourceNodes(body)](int source) mutable {
    const Node& origin = sources.Find(source);
    return absl::StrCat(PathOf(origin), " (", origin.op().name(), ")");
  };
}

}  // namespace planish
