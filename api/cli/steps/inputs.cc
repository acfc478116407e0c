#include "api/cli/steps/inputs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "graph/names.h"

namespace planish::cli {
namespace {

bool IsSameTensor(absl::string_view a, absl::string_view b) {
  return TensorName::Parse(a) == TensorName::Parse(b);
}

const std::string& SourceOfValues(const Arguments& arguments) {
  return arguments.inputs.empty() ? arguments.model : arguments.inputs;
}

class InputGatherer {
 public:
  InputGatherer(const Arguments& arguments, const Module& module, const Interface& interface)
      : arguments_(arguments), module_(module), interface_(interface) {}

  // A --feed that has neither a value nor a default is an error, or else an input to generate.
  absl::StatusOr<std::vector<Input>> Run(MissingValues missing) {
    for (const std::string& name : arguments_.feeds) {
      ASSIGN_OR_RETURN(feeds_.emplace_back(), Find(name, arguments_.model));
    }
    for (const auto& [name, path] : arguments_.input_files) {
      ASSIGN_OR_RETURN(const Endpoint endpoint, Find(name, arguments_.model));
      ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
      inputs_.push_back({endpoint, Tensor::Scalar(bytes), path, /*adapts_rank=*/true});
    }
    if (!arguments_.inputs.empty()) RETURN_IF_ERROR(AddArrays());
    for (const Endpoint& feed : feeds_) {
      if (IsAmong(feed, inputs_) || HasDefault(feed)) continue;
      if (missing == MissingValues::kFail) {
        return InvalidArgument(SourceOfValues(arguments_), ": --inputs has no array for feed '",
                               feed.key, "'");
      }
      inputs_.push_back({feed});
    }
    return inputs_;
  }

 private:
  absl::StatusOr<Endpoint> Find(const std::string& name, const std::string& path) const {
    absl::StatusOr<Endpoint> endpoint = interface_.FindInput(name, module_.main);
    RETURN_IF_ERROR(WithContext(endpoint.status(), path));
    return endpoint;
  }

  bool HasDefault(const Endpoint& feed) const {
    return std::ranges::any_of(interface_.inputs, [&](const Endpoint& input) {
      return input.default_value.has_value() && IsSameTensor(input.tensor, feed.tensor);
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
      if (!IsAmong(input, inputs_) && !has_default) candidates.push_back(input.key);
    }
    if (candidates.size() == 1) return candidates[0];
    return InvalidArgument(arguments_.inputs, ": its array has no name, so one --feed must name ",
                           "the tensor that it is for", candidates.empty() ? "" : ": one of ",
                           absl::StrJoin(candidates, ", "));
  }

  const Arguments& arguments_;
  const Module& module_;
  const Interface& interface_;
  // The tensors that --feed names.
  std::vector<Endpoint> feeds_;
  std::vector<Input> inputs_;
};

}  // namespace

absl::StatusOr<BoundRun> BindInputs(const Arguments& arguments, const Module& module,
                                    const Interface& interface, std::vector<Endpoint> outputs,
                                    MissingValues missing) {
  if (!arguments.inputs.empty()) missing = MissingValues::kFail;
  ASSIGN_OR_RETURN(std::vector<Input> given,
                   InputGatherer(arguments, module, interface).Run(missing));
  ASSIGN_OR_RETURN(BoundRun run, WithContext(BindRun(module, interface, std::move(given),
                                                     std::move(outputs), missing),
                                             SourceOfValues(arguments)));
  // The model answers for its defaults, and for the types of what is generated.
  for (Input& input : run.inputs) {
    if (input.path.empty()) input.path = arguments.model;
  }
  return run;
}

}  // namespace planish::cli
