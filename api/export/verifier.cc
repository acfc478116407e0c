#include "api/export/verifier.h"

#include <algorithm>
#include <utility>

#include "api/model/interface.h"
#include "core/status.h"
#include "graph/names.h"

namespace planish {
namespace {

constexpr double kDefaultTolerance = 1e-4;

// An export may give a signature's tensor another name.
std::string RenamedTensor(const Endpoint& endpoint, const std::vector<Endpoint>& exported) {
  const auto found = std::ranges::find(exported, endpoint.key, &Endpoint::key);
  return found != exported.end() ? found->tensor : endpoint.tensor;
}

// A bare graph has none, and a function has one under a key of its own.
EntryPoint SignatureOf(const std::map<std::string, EntryPoint>& signatures,
                       const std::string& key) {
  if (signatures.size() == 1) return signatures.begin()->second;
  return signatures.contains(key) ? signatures.at(key) : EntryPoint();
}

TensorType DeclaredType(const Endpoint& input, const Graph& graph) {
  const TensorName name = TensorName::Parse(input.tensor);
  const auto node = std::ranges::find(graph, name.node, &Node::name);
  const bool exists = node != graph.end() && name.port < node->num_outputs();
  return exists ? node->output(name.port)->type() : input.type;
}

absl::StatusOr<Trial> MakeTrial(const Choice& choice, const VerifyRequest& verify,
                                const Model& original, const EntryPoint& exported,
                                const EntryPoint& written) {
  ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(choice, original));
  const Graph& graph = original.module.main;
  ASSIGN_OR_RETURN(const std::vector<Endpoint> outputs, interface.Fetches(choice, graph));
  ASSIGN_OR_RETURN(const BoundRun run, verify.bind(original.module, interface, outputs));
  Trial trial;
  for (const Endpoint& output : outputs) {
    trial.before.fetches.push_back(output.tensor);
    trial.after.fetches.push_back(RenamedTensor(output, exported.outputs));
    trial.written.fetches.push_back(RenamedTensor(output, written.outputs));
  }
  std::vector<TensorType> types;
  for (const Input& input : run.inputs) {
    trial.before.feeds.push_back(input.endpoint.tensor);
    trial.after.feeds.push_back(RenamedTensor(input.endpoint, exported.inputs));
    trial.written.feeds.push_back(RenamedTensor(input.endpoint, written.inputs));
    types.push_back(DeclaredType(input.endpoint, graph));
  }
  ASSIGN_OR_RETURN(trial.feeds, run.FitFeeds(types, choice.words.inputs));
  return trial;
}

}  // namespace

VerifyRequest VerifyRequest::On(std::vector<NamedTensor> inputs, std::optional<double> tolerance) {
  const bool has_values = !inputs.empty();
  const auto bind = [inputs = std::move(inputs)](
                        const Module& module, const Interface& interface,
                        std::vector<Endpoint> outputs) -> absl::StatusOr<BoundRun> {
    std::vector<Input> given;
    for (const auto& [name, value] : inputs) {
      ASSIGN_OR_RETURN(Endpoint endpoint, interface.FindInput(name, module.main));
      given.push_back({std::move(endpoint), value});
    }
    return BindRun(module, interface, std::move(given), std::move(outputs),
                   inputs.empty() ? MissingValues::kGenerate : MissingValues::kFail);
  };
  return {bind, has_values, tolerance};
}

absl::StatusOr<std::vector<VerifiedSignature>> Verifier::Check(const Model& written,
                                                               const Choice& choice,
                                                               const Settings& settings,
                                                               const VerifyRequest& verify) const {
  if (!(verify.tolerance.value_or(0) >= 0))
    return InvalidArgument("the tolerance must be 0 or more, not ", *verify.tolerance);
  const OptimizerOptions& options = settings.session.optimizer;
  std::vector<std::string> keys = request.signatures;
  if (keys.size() > 1 && verify.has_values) {
    ASSIGN_OR_RETURN(const Interface chosen, ChooseInterface(choice, original));
    keys = {chosen.signature};
  }
  if (keys.empty()) keys = {""};
  const auto replay = [&](std::shared_ptr<PassObserver> observer) {
    return ExportModel(original.Clone(), request, options,
                       settings.plugins.AddedTo({.observer = std::move(observer)}))
        .status();
  };
  std::vector<VerifiedSignature> verified;
  for (const std::string& key : keys) {
    Choice one = choice;
    if (!key.empty()) one.signatures = {key};
    ASSIGN_OR_RETURN(Trial trial, MakeTrial(one, verify, original, SignatureOf(signatures, key),
                                            SignatureOf(written.signatures, key)));
    if (verify.tolerance || !options.strict_math)
      trial.tolerance = verify.tolerance.value_or(kDefaultTolerance);
    const absl::StatusOr<Verification> verification =
        VerifyOptimized(original, written, trial, replay);
    if (!verification.ok() && keys.size() > 1)
      return WithContext(verification.status(), "signature '", key, "'");
    RETURN_IF_ERROR(verification.status());
    verified.push_back({key, *verification});
  }
  return verified;
}

}  // namespace planish
