#include "api/impact/hot_spots.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/impact/comparison.h"

namespace planish {
namespace {

// A cluster's own time is what passes between its kernels.
constexpr char kDispatch[] = "(between kernels)";

// The scopes that TensorFlow's Python functions open within a layer.
constexpr absl::string_view kHelperScopes[] = {"Gelu", "Tensordot", "batchnorm", "einsum",
                                               "moments"};

// The node's scope, or without one the node itself.
std::string LayerOf(const std::string& name) {
  std::vector<absl::string_view> scopes = absl::StrSplit(name, '/');
  if (scopes.size() > 1) scopes.pop_back();
  while (scopes.size() > 1 && std::ranges::count(kHelperScopes, scopes.back()) > 0)
    scopes.pop_back();
  return absl::StrJoin(scopes, "/");
}

}  // namespace

std::string ReadableName(absl::string_view path) {
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/');
  std::string name;
  for (const absl::string_view scope : absl::MakeSpan(parts).first(parts.size() - 1)) {
    absl::string_view number = absl::StripPrefix(scope, "Stateful");
    if (!absl::ConsumePrefix(&number, "PartitionedCall")) {
      absl::StrAppend(&name, scope, "/");
    } else if (!number.empty()) {
      absl::StrAppend(&name, "call", number, "/");
    }
  }
  return absl::StrCat(name, parts.back());
}

Profile TypicalProfile(absl::Span<const Profile> runs) {
  Profile typical{.runs = 1};
  std::map<Profile::Kernel, std::vector<double>> times;
  for (const Profile& run : runs) {
    for (const auto& [kernel, totals] : run.kernels) {
      typical.kernels[kernel] = totals;
      times[kernel].push_back(totals.nanoseconds);
    }
  }
  for (auto& [kernel, nanoseconds] : times) {
    // A kernel takes no time in the runs that skip it.
    nanoseconds.resize(runs.size());
    typical.kernels[kernel].nanoseconds = SortAndTakeMedian(nanoseconds);
  }
  return typical;
}

HotSpots::HotSpots(const Profile& profile) {
  Profile by_node;
  Profile by_layer;
  for (const auto& [kernel, totals] : profile.kernels) {
    const bool is_dispatch = kernel.op == "_Cluster";
    const std::string name =
        is_dispatch ? kDispatch : ReadableName(absl::StrJoin(kernel.path, "/"));
    by_node.kernels[{{name}, is_dispatch ? kDispatch : kernel.op}] += totals;
    by_layer.kernels[{{LayerOf(name)}}] += totals;
    nanoseconds += totals.nanoseconds;
  }
  ops = SumByOp(by_node);
  layers = SumByNode(by_layer);
  nodes = SumByNode(by_node);
}

}  // namespace planish
