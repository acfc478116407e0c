#include "api/cli/steps/verify.h"

#include <algorithm>

#include "api/cli/steps/inputs.h"
#include "api/model/interface.h"
#include "core/status.h"
#include "graph/names.h"

namespace planish::cli {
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

absl::StatusOr<Trial> MakeTrial(const Arguments& arguments, const Model& original,
                                const EntryPoint& exported, const EntryPoint& written) {
  ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(arguments, original));
  const Graph& graph = original.module.main;
  ASSIGN_OR_RETURN(const std::vector<Endpoint> outputs, interface.Fetches(arguments, graph));
  ASSIGN_OR_RETURN(const BoundRun run, BindInputs(arguments, original.module, interface, outputs,
                                                  MissingValues::kGenerate));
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
  ASSIGN_OR_RETURN(trial.feeds, run.FitFeeds(types, arguments.words.inputs));
  return trial;
}

}  // namespace

absl::StatusOr<std::vector<VerifiedSignature>> Verifier::Check(const Arguments& arguments,
                                                               const Model& written) const {
  const OptimizerOptions& options = arguments.settings.session.optimizer;
  std::vector<std::string> keys = request.signatures;
  // Given inputs are for the signature that `run` would choose.
  if (keys.size() > 1 && (!arguments.inputs.empty() || !arguments.input_files.empty())) {
    ASSIGN_OR_RETURN(const Interface chosen, ChooseInterface(arguments, original));
    keys = {chosen.signature};
  }
  if (keys.empty()) keys = {""};
  const auto replay = [&](std::shared_ptr<PassObserver> observer) {
    return ExportModel(original.Clone(), request, options, {.observer = std::move(observer)})
        .status();
  };
  std::vector<VerifiedSignature> verified;
  for (const std::string& key : keys) {
    Arguments one = arguments;
    if (!key.empty()) one.signatures = {key};
    ASSIGN_OR_RETURN(Trial trial, MakeTrial(one, original, SignatureOf(signatures, key),
                                            SignatureOf(written.signatures, key)));
    if (arguments.tolerance || !options.strict_math)
      trial.tolerance = arguments.tolerance.value_or(kDefaultTolerance);
    const absl::StatusOr<Verification> verification =
        VerifyOptimized(original, written, trial, replay);
    if (!verification.ok() && keys.size() > 1)
      return WithContext(verification.status(), "signature '", key, "'");
    RETURN_IF_ERROR(verification.status());
    verified.push_back({key, *verification});
  }
  return verified;
}

}  // namespace planish::cli
