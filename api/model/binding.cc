#include "api/model/binding.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "api/model/feeds.h"
#include "api/model/generated_input.h"
#include "core/status.h"
#include "graph/names.h"
#include "graph/needed_nodes.h"

namespace planish {
namespace {

absl::Status Missing(const std::string& signature, const Endpoint& input) {
  return InvalidArgument("signature '", signature, "' needs input '", input.key, "' (",
                         input.type.ToString(), ")");
}

// The inputs that the run needs and does not feed. One that is no placeholder could be computed, so
// it counts only `with_inner`.
std::vector<Endpoint> UnfedInputs(const Module& module, const Interface& interface,
                                  const BoundRun& run, bool with_inner) {
  absl::flat_hash_map<absl::string_view, const Node*> needed;
  for (const Node* node : NeededNodes(module, {run.selection})) needed.emplace(node->name(), node);
  std::vector<Endpoint> unfed;
  for (const Endpoint& input : interface.inputs) {
    const auto entry = needed.find(TensorName::Parse(input.tensor).node);
    if (entry == needed.end() || IsAmong(input, run.inputs)) continue;
    const Node& node = *entry->second;
    if (node.Has(kFeedable) ? node.num_inputs() == 0 : with_inner) unfed.push_back(input);
  }
  return unfed;
}

absl::StatusOr<Tensor> Fit(const Input& input, const TensorType& type, const char* remedy) {
  const Shape& declared = input.DeclaredShape(type);
  if (!input.value.has_value()) return GenerateInput({type.dtype, declared}, remedy);
  const Shape shape = input.adapts_rank ? Shape(Dims(declared.rank(), 1)) : input.value.shape();
  if (!type.shape.IsCompatibleWith(shape)) {
    return InvalidArgument("it has shape ", shape.ToString(), ", but the model takes ",
                           type.shape.ToString());
  }
  return ConvertFeed(input.value.Reshaped(shape), type.dtype);
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> BindSignature(const std::string& key,
                                                  const EntryPoint& signature,
                                                  absl::Span<const NamedTensor> arguments) {
  std::vector<Tensor> feeds(signature.inputs.size());
  for (const auto& [name, value] : arguments) {
    const auto input = std::ranges::find(signature.inputs, name, &Endpoint::key);
    if (input == signature.inputs.end()) return NoSuchKey(key, "input", name, signature.inputs);
    feeds[input - signature.inputs.begin()] = value;
  }
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (!feeds[i].has_value()) feeds[i] = signature.inputs[i].default_value;
    if (!feeds[i].has_value()) return Missing(key, signature.inputs[i]);
  }
  return feeds;
}

bool IsOneUnnamedArray(const std::vector<NamedTensor>& arrays, const Graph& graph) {
  if (arrays.size() != 1) return false;
  const std::string& name = arrays[0].first;
  const auto has_name = [&](const Node& node) { return node.name() == name; };
  return name.empty() || (name == "arr_0" && std::ranges::none_of(graph, has_name));
}

bool IsAmong(const Endpoint& endpoint, const std::vector<Input>& inputs) {
  return std::ranges::any_of(inputs, [&](const Input& input) {
    return TensorName::Parse(input.endpoint.tensor) == TensorName::Parse(endpoint.tensor);
  });
}

absl::StatusOr<std::vector<Input>> FindInputs(const Interface& interface, const Graph& graph,
                                              absl::Span<const NamedTensor> arguments) {
  std::vector<Input> inputs;
  for (const auto& [name, value] : arguments) {
    ASSIGN_OR_RETURN(Endpoint endpoint, interface.FindInput(name, graph));
    inputs.push_back({std::move(endpoint), value});
  }
  return inputs;
}

absl::StatusOr<std::vector<Tensor>> BoundRun::FitFeeds(absl::Span<const TensorType> types,
                                                       const char* remedy) const {
  std::vector<Tensor> feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    ASSIGN_OR_RETURN(feeds.emplace_back(), WithContext(Fit(input, types[i], remedy), input.path,
                                                       input.path.empty() ? "" : ": ", "input '",
                                                       input.endpoint.key, "'"));
  }
  return feeds;
}

absl::StatusOr<BoundRun> BindRun(const Module& module, const Interface& interface,
                                 std::vector<Input> given, std::vector<Endpoint> outputs,
                                 MissingValues missing) {
  BoundRun run{.selection = {.targets = interface.targets}, .outputs = std::move(outputs)};
  for (const Endpoint& output : run.outputs) run.selection.fetches.push_back(output.tensor);
  const auto feed = [&](Input input) {
    run.selection.feeds.push_back(input.endpoint.tensor);
    run.inputs.push_back(std::move(input));
  };
  for (Input& input : given) feed(std::move(input));
  for (const Endpoint& input : interface.inputs) {
    if (input.default_value.has_value() && !IsAmong(input, run.inputs))
      feed({input, input.default_value});
  }
  const bool generates = missing == MissingValues::kGenerate;
  // For a bare graph, the session lists all that is missing.
  if (interface.signature.empty() && !generates) return run;
  for (const Endpoint& input : UnfedInputs(module, interface, run, /*with_inner=*/generates)) {
    if (!generates) return Missing(interface.signature, input);
    feed({input});
  }
  return run;
}

}  // namespace planish
