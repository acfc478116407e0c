#include "api/cli/steps/declared_feeds.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "graph/names.h"

namespace planish::cli {
namespace {

bool Names(const std::string& name, const Endpoint& input) {
  return name == input.key || TensorName::Parse(name) == TensorName::Parse(input.tensor);
}

absl::StatusOr<std::vector<Shape>> ShapesOf(const Endpoint& input, const Arguments& arguments) {
  std::vector<Shape> shapes;
  for (const auto& [name, shape] : arguments.declared_shapes) {
    if (!Names(name, input)) continue;
    const std::optional<Shape> merged = shape.MergedWith(input.type.shape);
    if (!merged) {
      return InvalidArgument("--shape ", name, "=", shape.ToString(), ": the model takes ",
                             input.type.shape.ToString());
    }
    shapes.push_back(*merged);
  }
  if (shapes.empty())
    shapes = {input.default_value.has_value() ? input.default_value.shape() : input.type.shape};
  return shapes;
}

}  // namespace

absl::StatusOr<FeedSets> DeclaredFeeds(const Arguments& arguments, const EntryPoint& signature) {
  FeedSets sets(1);
  for (const Endpoint& input : signature.inputs) {
    ASSIGN_OR_RETURN(const std::vector<Shape> shapes, ShapesOf(input, arguments));
    if (!shapes[0].has_rank()) return FeedSets();
    while (sets.size() < shapes.size()) sets.push_back(sets.back());
    for (size_t i = 0; i < sets.size(); ++i) {
      Dims dims = shapes[std::min(i, shapes.size() - 1)].dims();
      std::ranges::replace(dims, kUnknownDim, 1);
      sets[i].push_back({input.type.dtype, Shape(dims)});
    }
  }
  return sets;
}

absl::Status CheckShapesAreForInputs(const Arguments& arguments, const Model& model) {
  for (const auto& [name, shape] : arguments.declared_shapes) {
    std::set<std::string> keys;
    bool is_known = false;
    for (const auto& [key, signature] : model.signatures) {
      for (const Endpoint& input : signature.inputs) {
        keys.insert(input.key);
        is_known |= Names(name, input);
      }
    }
    if (is_known) continue;
    return NotFound("--shape: there is no input '", name, "'; the model has ",
                    keys.empty() ? "none" : absl::StrJoin(keys, ", "));
  }
  return absl::OkStatus();
}

}  // namespace planish::cli
