#include "formats/model/reader.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/status.h"

namespace planish {

absl::StatusOr<int> ChooseGraph(const std::vector<TagSet>& graphs, const LoadOptions& options) {
  if (graphs.empty()) return InvalidArgument("not a SavedModel, or one without a graph");
  const bool names_tags = options.tags && !options.tags->empty();
  if (!names_tags && graphs.size() == 1) return 0;
  std::vector<TagSet> wanted = {{"serve"}, {}};
  if (options.tags) wanted = {TagSet(options.tags->begin(), options.tags->end()), {"serve"}};
  if (names_tags) wanted.pop_back();
  for (const TagSet& tags : wanted) {
    const auto graph = std::ranges::find(graphs, tags);
    if (graph != graphs.end()) return static_cast<int>(graph - graphs.begin());
  }
  const auto quote = [](std::string* text, const TagSet& tags) {
    absl::StrAppend(text, "'", absl::StrJoin(tags, ","), "'");
  };
  return NotFound("no graph has the tags '", absl::StrJoin(wanted[0], ","), "'; the model has ",
                  absl::StrJoin(graphs, " and ", quote));
}

void AddInitializers(const LoadOptions& options, Model& model) {
  for (const std::string& node : options.initializers) model.setup.push_back({.targets = {node}});
}

}  // namespace planish
