#include "offline/verification.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "core/host/cpu.h"
#include "core/status.h"
#include "graph/names.h"
#include "ops/lower.h"
#include "ops/resource_table.h"
#include "ops/table/model_files.h"
#include "passes/analysis/dependences.h"
#include "passes/pass_manager.h"
#include "passes/prepare/restore_names.h"
#include "runtime/as_written.h"
#include "runtime/compare/difference.h"
#include "runtime/exec/kernel_evaluator.h"
#include "runtime/setup.h"

namespace planish {
namespace {

using Tensors = std::vector<Tensor>;

// What the original gives, and whether another graph gives the same.
class Judge {
 public:
  Judge(const Model& original, const Trial& trial) : original_(original), trial_(trial) {}

  absl::Status RunOriginal() {
    ASSIGN_OR_RETURN(expected_, Run(original_, original_.module, trial_.before));
    ASSIGN_OR_RETURN(const Tensors again, Run(original_, original_.module, trial_.before));
    for (size_t i = 0; i < again.size(); ++i) {
      if (!Compare(expected_[i], again[i]).has_same_bits) expected_[i] = Tensor();
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Verification> Check(const Model& written) const {
    return CheckResults(Run(written, written.module, trial_.written));
  }

  // Checks the module that a pass left, in the original's state. On a difference, `culprit` gets
  // the fetch's name.
  absl::StatusOr<Verification> Check(const Module& module, std::string* culprit) const {
    return CheckResults(Run(original_, module, trial_.after), culprit);
  }

  bool Accepts(const Difference& difference) const {
    return trial_.tolerance ? difference.relative <= *trial_.tolerance : difference.has_same_bits;
  }

  absl::StatusOr<Tensors> Fetch(const Module& module, std::vector<std::string> fetches) const {
    return Run(original_, module, {trial_.after.feeds, std::move(fetches)});
  }

 private:
  absl::StatusOr<Verification> CheckResults(const absl::StatusOr<Tensors>& results,
                                            std::string* culprit = nullptr) const {
    RETURN_IF_ERROR(WithContext(results.status(), "it fails"));
    Verification verification;
    for (size_t i = 0; i < expected_.size(); ++i) {
      ++(expected_[i].has_value() ? verification.compared : verification.random);
      if (!expected_[i].has_value()) continue;
      const Difference difference = Compare(expected_[i], (*results)[i]);
      verification.largest_difference =
          std::max(verification.largest_difference, difference.relative);
      if (Accepts(difference)) continue;
      if (culprit != nullptr) *culprit = trial_.after.fetches[i];
      return DataLoss("'", trial_.before.fetches[i],
                      "' differs: ", Describe(difference, expected_[i], (*results)[i]));
    }
    return verification;
  }

  // After the setup of `model`.
  absl::StatusOr<Tensors> Run(const Model& model, const Module& module,
                              const Selection& selection) const {
    ResourceTable resources;
    AllowModelFiles(model.files, resources);
    ThreadPool pool(AvailableThreads());
    for (const SetupRun& run : model.setup) {
      RETURN_IF_ERROR(MakeSetupRun(model, run, {pool, &resources}));
    }
    // An export that was given no feeds drops the placeholders that it does not need.
    Selection present{.fetches = selection.fetches, .targets = selection.targets};
    Tensors feeds;
    for (size_t i = 0; i < selection.feeds.size(); ++i) {
      const absl::string_view name = TensorName::Parse(selection.feeds[i]).node;
      if (std::ranges::find(module.main, name, &Node::name) == module.main.end()) continue;
      present.feeds.push_back(selection.feeds[i]);
      feeds.push_back(trial_.feeds[i]);
    }
    return RunAsWritten(module.Clone(), present, feeds, {pool, &resources});
  }

  const Model& original_;
  const Trial& trial_;
  // No tensor for one that is random.
  Tensors expected_;
};

// The values behind one fetch, by the user's node that each stands for.
class Probes {
 public:
  struct Probe {
    const Node* node;
    Tensor value;
  };

  static absl::StatusOr<Probes> Take(const Judge& judge, const Module& module,
                                     const std::string& fetch) {
    const Graph& graph = module.main;
    const CallGraph calls(module);
    const Dependences dependences(graph, calls);
    NodeMap<bool> is_behind(graph);
    Probes probes;
    const std::vector<Node*> nodes = graph.Operations();
    for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
      const Node& node = **each;
      if (!is_behind[&node] && node.name() != TensorName::Parse(fetch).node) continue;
      for (const Value* input : node.inputs()) is_behind[input->node()] = true;
      if (dependences.IsConditional(node) || node.Has(kFeedable)) continue;
      // A rewrite gives its origin to its helpers too, which come before what stands for it.
      for (const Value* output : node.outputs()) {
        if (!IsHandle(output->dtype())) probes.by_origin_.try_emplace(KeyOf(*output), &node);
      }
    }
    std::vector<std::string> names;
    names.reserve(probes.by_origin_.size());
    for (const auto& [key, probe] : probes.by_origin_) {
      names.push_back(absl::StrCat(probe.node->name(), ":", key.second));
    }
    ASSIGN_OR_RETURN(const Tensors values, judge.Fetch(module, std::move(names)));
    auto value = values.begin();
    for (auto& [key, probe] : probes.by_origin_) probe.value = *value++;
    return probes;
  }

  // The probe of the value that has the origin of `value`. Null if there is none.
  const Probe* Find(const Value& value) const {
    const auto found = by_origin_.find(KeyOf(value));
    return found != by_origin_.end() ? &found->second : nullptr;
  }

 private:
  using Key = std::pair<std::string, int>;
  static Key KeyOf(const Value& value) {
    return {value.node()->origins().front().ToString(), value.index()};
  }

  std::map<Key, Probe> by_origin_;
};

// Follows the difference back from the fetch, to the earliest node that has it.
absl::StatusOr<std::string> BlameNode(const Judge& judge, const Module& before, const Module& after,
                                      const std::string& fetch) {
  ASSIGN_OR_RETURN(const Probes old_values, Probes::Take(judge, before, fetch));
  ASSIGN_OR_RETURN(const Probes new_values, Probes::Take(judge, after, fetch));
  absl::flat_hash_set<const Node*> suspects;
  std::string blame;
  const std::vector<Node*> nodes = after.main.Operations();
  for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
    const Node& node = **each;
    if (!suspects.contains(&node) && node.name() != TensorName::Parse(fetch).node) continue;
    bool is_cleared = node.num_outputs() > 0;
    for (const Value* output : node.outputs()) {
      const Probes::Probe* was = old_values.Find(*output);
      const Probes::Probe* is = new_values.Find(*output);
      const bool is_comparable = was != nullptr && is != nullptr && is->node == &node;
      if (is_comparable && judge.Accepts(Compare(was->value, is->value))) continue;
      is_cleared = false;
      // New weights are meant to differ.
      if (is_comparable && !was->node->Has(kConstant)) blame = was->node->Describe();
    }
    if (is_cleared) continue;
    for (const Value* input : node.inputs()) suspects.insert(input->node());
  }
  return blame;
}

// Stops the pipeline, with an error, after the first pass that changes the results.
class Bisector : public PassObserver {
 public:
  explicit Bisector(const Judge& judge) : judge_(judge) {}

  absl::Status AfterPass(absl::string_view pass, const Module& module, bool changed) override {
    if (!changed) return absl::OkStatus();
    Module named = module.Clone();
    const OptimizerOptions options;
    const KernelEvaluator evaluator;
    const LoweringOracle oracle;
    const PipelineContext context{options, evaluator, oracle};
    RETURN_IF_ERROR(
        PassManager(named, context).Run({{kRestoreNamesPass, true, RestoreNames}}).status());
    std::string fetch;
    const absl::Status verdict = judge_.Check(named, &fetch).status();
    if (verdict.ok()) {
      last_good_ = std::move(named);
      return absl::OkStatus();
    }
    const std::string node = last_good_ && !fetch.empty()
                                 ? BlameNode(judge_, *last_good_, named, fetch).value_or("")
                                 : "";
    return DataLoss("pass '", pass, "' changes the results", node.empty() ? "" : ", first at ",
                    node, ": ", verdict.message());
  }

 private:
  const Judge& judge_;
  std::optional<Module> last_good_;
};

}  // namespace

absl::StatusOr<Verification> VerifyOptimized(const Model& original, const Model& written,
                                             const Trial& trial, Replay replay) {
  Judge judge(original, trial);
  RETURN_IF_ERROR(
      WithContext(judge.RunOriginal(), "can't verify, since the original fails on these inputs"));
  absl::StatusOr<Verification> verification = judge.Check(written);
  if (verification.ok()) return verification;
  RETURN_IF_ERROR(replay(std::make_shared<Bisector>(judge)));
  return DataLoss("the written model is wrong: ", verification.status().message());
}

}  // namespace planish
