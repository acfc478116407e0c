// Prints Bazel's flags for a build that runs the given models.

#include <algorithm>
#include <iostream>

#include "absl/strings/str_join.h"
#include "frontends/load_model.h"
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
    // Translating adds ops, and such a build can't do it anyway.
    if (loaded->source.is_translated) {
      std::cerr << path << ": give the file that 'planish compile' makes of it\n";
      return 1;
    }
    ops.merge(OpsOf(loaded->model.module));
  }
  const std::set<size_t> groups = planish::SelectOpGroups(ops);
  std::cout << "--define=planish_op_groups=" << absl::StrJoin(groups, ",") << "\n";
  if (!std::ranges::includes(groups, planish::SelectOpGroups({"UnicodeTranscode"})))
    std::cout << "--define=planish_encodings=none\n";
}
