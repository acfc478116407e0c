#include "api/impact/hot_spots.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace planish {
namespace {

using Scopes = absl::Span<const absl::string_view>;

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

// Whether `rest` begins with `scopes` again. Merging equal bodies may have changed those between
// the first and the last.
bool Repeats(Scopes scopes, Scopes rest) {
  return scopes.size() > 1 && rest.size() >= scopes.size() && rest.front() == scopes.front() &&
         rest[scopes.size() - 1] == scopes.back();
}

}  // namespace

std::string ReadableName(absl::string_view path) {
  const std::vector<absl::string_view> parts = absl::StrSplit(path, '/');
  std::vector<absl::string_view> kept;
  std::string call;
  for (Scopes rest = Scopes(parts).first(parts.size() - 1); !rest.empty();) {
    if (Repeats(kept, rest)) {
      rest.remove_prefix(kept.size());
      continue;
    }
    absl::string_view number = absl::StripPrefix(rest.front(), "Stateful");
    if (!absl::ConsumePrefix(&number, "PartitionedCall")) {
      kept.push_back(rest.front());
    } else if (!number.empty()) {
      call = absl::StrCat("call", number);
    }
    rest.remove_prefix(1);
  }
  if (kept.empty() && !call.empty()) kept.emplace_back(call);
  kept.push_back(parts.back());
  return absl::StrJoin(kept, "/");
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
    std::ranges::sort(nanoseconds);
    typical.kernels[kernel].nanoseconds = nanoseconds[runs.size() / 4];
  }
  return typical;
}

HotSpots::HotSpots(const Profile& profile) {
  Profile by_node;
  Profile by_layer;
  for (const auto& [kernel, totals] : profile.kernels) {
    // What a cluster has beyond its kernels is mostly the profiler's own time.
    if (kernel.op == "_Cluster") continue;
    const std::string name = ReadableName(absl::StrJoin(kernel.path, "/"));
    by_node.kernels[{{name}, kernel.op}] += totals;
    by_layer.kernels[{{LayerOf(name)}}] += totals;
    nanoseconds += totals.nanoseconds;
  }
  ops = SumByOp(by_node);
  layers = SumByNode(by_layer);
  nodes = SumByNode(by_node);
}

}  // namespace planish
