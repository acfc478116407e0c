#include "tests/fuzz/target.h"

#include <algorithm>
#include <filesystem>

#include "core/file.h"
#include "core/limits.h"

namespace planish::fuzz {

void LowerLimits() {
  limits::tensor_bytes.Set(1 << 20).IgnoreError();
  limits::implied_bytes.Set(1 << 22).IgnoreError();
  limits::total_bytes.Set(1 << 27).IgnoreError();
  limits::instantiated_nodes.Set(1 << 12).IgnoreError();
  limits::inlined_nodes.Set(1 << 12).IgnoreError();
  limits::folding_steps.Set(1 << 24).IgnoreError();
  limits::call_depth.Set(20).IgnoreError();
}

std::vector<std::string> SampleFiles(const std::vector<std::string>& endings) {
  std::vector<std::string> files;
  for (const char* folder :
       {"tests/formats/data", "tests/formats/models", "tests/frontends/samples"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
      const std::string path = entry.path();
      if (std::ranges::any_of(endings, [&](const auto& end) { return path.ends_with(end); })) {
        files.push_back(ReadFile(path).value());
      }
    }
  }
  return files;
}

}  // namespace planish::fuzz
