// Prints Bazel's flags for a build that runs the given models.

#include <algorithm>
#include <iostream>

#include "absl/strings/str_join.h"
#include "formats/load_model.h"
#include "ops/builtin_ops.h"
#include "tools/op_selection.h"

int main(int argc, char** argv) {
  std::set<std::string> ops;
  for (const char* path : absl::MakeSpan(argv + 1, argc - 1)) {
    const auto loaded = planish::LoadModel(path, planish::BuiltinOps(), {});
    if (!loaded.ok()) {
      std::cerr << loaded.status().message() << "\n";
      return 1;
    }
    ops.merge(OpsOf(loaded->model.module));
  }
  const std::set<size_t> groups = planish::SelectOpGroups(ops);
  std::cout << "--define=planish_op_groups=" << absl::StrJoin(groups, ",") << "\n";
  if (!std::ranges::includes(groups, planish::SelectOpGroups({"UnicodeTranscode"})))
    std::cout << "--define=planish_encodings=none\n";
}
