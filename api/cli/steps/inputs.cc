#include "api/cli/steps/inputs.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"
#include "api/model/generated_input.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "graph/names.h"
#include "graph/needed_nodes.h"
#include "runtime/compare/numbers.h"

namespace planish::cli {
namespace {

bool IsSameTensor(absl::string_view a, absl::string_view b) {
  return TensorName::Parse(a) == TensorName::Parse(b);
}

// A .npy file has no name for its array, and numpy.savez makes one up if it is given none.
bool IsOneUnnamedArray(const std::vector<NamedTensor>& arrays, const Graph& graph) {
  if (arrays.size() != 1) return false;
  const std::string& name = arrays[0].first;
  const auto has_name = [&](const Node& node) { return node.name() == name; };
  return name.empty() || (name == "arr_0" && std::ranges::none_of(graph, has_name));
}

class InputGatherer {
 public:
  InputGatherer(const Arguments& arguments, const Module& module, const Interface& interface)
      : arguments_(arguments), module_(module), interface_(interface) {}

  absl::StatusOr<std::vector<Input>> Run(const std::vector<std::string>& fetches,
                                         MissingValues missing) {
    for (const std::string& name : arguments_.feeds) {
      ASSIGN_OR_RETURN(feeds_.emplace_back(), Find(name, arguments_.model));
    }
    for (const auto& [name, path] : arguments_.input_files) {
      ASSIGN_OR_RETURN(const Endpoint endpoint, Find(name, arguments_.model));
      ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
      inputs_.push_back({endpoint, Tensor::Scalar(bytes), path, /*adapts_rank=*/true});
    }
    if (!arguments_.inputs.empty()) RETURN_IF_ERROR(AddArrays());
    for (const Endpoint& input : interface_.inputs) {
      if (!input.default_value.has_value() || IsFed(input)) continue;
      inputs_.push_back({input, input.default_value, arguments_.model});
    }

    const bool generates = missing == MissingValues::kGenerate && arguments_.inputs.empty();
    const std::string& path = arguments_.inputs.empty() ? arguments_.model : arguments_.inputs;
    for (const Endpoint& feed : feeds_) {
      if (IsFed(feed)) continue;
      if (!generates) {
        return InvalidArgument(path, ": --inputs has no array for feed '", feed.key, "'");
      }
      inputs_.push_back({.endpoint = feed, .path = path});
    }
    // Of a bare graph, the session lists what is missing.
    if (interface_.signature.empty() && !generates) return inputs_;
    for (const Endpoint& input : UnfedInputs(fetches, /*with_inner=*/generates)) {
      if (!generates) {
        return InvalidArgument(path, ": signature '", interface_.signature, "' needs input '",
                               input.key, "' (", input.type.ToString(), ")");
      }
      inputs_.push_back({.endpoint = input, .path = path});
    }
    return inputs_;
  }

 private:
  absl::StatusOr<Endpoint> Find(const std::string& name, const std::string& path) const {
    absl::StatusOr<Endpoint> endpoint = interface_.FindInput(name, module_.main);
    RETURN_IF_ERROR(WithContext(endpoint.status(), path));
    return endpoint;
  }

  bool IsFed(const Endpoint& endpoint) const {
    return std::ranges::any_of(inputs_, [&](const Input& input) {
      return IsSameTensor(input.endpoint.tensor, endpoint.tensor);
    });
  }

  absl::Status AddArrays() {
    ASSIGN_OR_RETURN(std::vector<NamedTensor> arrays, ReadNumpy(arguments_.inputs));
    if (IsOneUnnamedArray(arrays, module_.main)) {
      ASSIGN_OR_RETURN(arrays[0].first, NameForUnnamedArray());
    }
    for (auto& [name, value] : arrays) {
      const absl::StatusOr<Endpoint> endpoint = Find(name, arguments_.inputs);
      const auto is_for = [&](const Endpoint& feed) {
        return endpoint.ok() && IsSameTensor(feed.tensor, endpoint->tensor);
      };
      if (!feeds_.empty() && std::ranges::none_of(feeds_, is_for)) continue;
      RETURN_IF_ERROR(endpoint.status());
      inputs_.push_back({*endpoint, std::move(value), arguments_.inputs});
    }
    return absl::OkStatus();
  }

  // The one tensor that is to be fed and has no value yet.
  absl::StatusOr<std::string> NameForUnnamedArray() const {
    std::vector<std::string> candidates;
    for (const Endpoint& input : feeds_.empty() ? interface_.inputs : feeds_) {
      const bool has_default = feeds_.empty() && input.default_value.has_value();
      if (!IsFed(input) && !has_default) candidates.push_back(input.key);
    }
    if (candidates.size() == 1) return candidates[0];
    return InvalidArgument(arguments_.inputs, ": its array has no name, so one --feed must name ",
                           "the tensor that it is for", candidates.empty() ? "" : ": one of ",
                           absl::StrJoin(candidates, ", "));
  }

  // The inputs that the fetches still need. One that is not a placeholder could be computed.
  std::vector<Endpoint> UnfedInputs(const std::vector<std::string>& fetches,
                                    bool with_inner) const {
    Selection selection{.fetches = fetches, .targets = interface_.targets};
    for (const Input& input : inputs_) selection.feeds.push_back(input.endpoint.tensor);
    absl::flat_hash_map<absl::string_view, const Node*> needed;
    for (const Node* node : NeededNodes(module_, {selection})) needed.emplace(node->name(), node);
    std::vector<Endpoint> unfed;
    for (const Endpoint& input : interface_.inputs) {
      const auto entry = needed.find(TensorName::Parse(input.tensor).node);
      if (entry == needed.end() || IsFed(input)) continue;
      const Node& node = *entry->second;
      if (node.Has(kFeedable) ? node.num_inputs() == 0 : with_inner) unfed.push_back(input);
    }
    return unfed;
  }

  const Arguments& arguments_;
  const Module& module_;
  const Interface& interface_;
  // Those of --feed.
  std::vector<Endpoint> feeds_;
  std::vector<Input> inputs_;
};

absl::StatusOr<Tensor> Fit(const Input& input, const TensorType& type) {
  // Only the signature may know the shape of an inner tensor.
  const Shape& declared = type.shape.has_rank() ? type.shape : input.endpoint.type.shape;
  if (!input.value.has_value()) return GenerateInput({type.dtype, declared}, "--inputs");
  const Shape shape = input.adapts_rank ? Shape(Dims(declared.rank(), 1)) : input.value.shape();
  if (!type.shape.IsCompatibleWith(shape)) {
    return InvalidArgument("it has shape ", shape.ToString(), ", but the model takes ",
                           type.shape.ToString());
  }
  return ConvertFeed(input.value.Reshaped(shape), type.dtype);
}

}  // namespace

absl::StatusOr<std::vector<Input>> GatherInputs(const Arguments& arguments, const Module& module,
                                                const Interface& interface,
                                                const std::vector<std::string>& fetches,
                                                MissingValues missing) {
  return InputGatherer(arguments, module, interface).Run(fetches, missing);
}

absl::StatusOr<Tensor> FitInput(const Input& input, const TensorType& type) {
  absl::StatusOr<Tensor> value = Fit(input, type);
  RETURN_IF_ERROR(WithContext(value.status(), input.path, ": input '", input.endpoint.key, "'"));
  return value;
}

}  // namespace planish::cli
