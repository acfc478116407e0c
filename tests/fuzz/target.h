// The fuzz targets. docs/testing.md says how to run them.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace planish::fuzz {

struct Target {
  std::string name;
  // Any error but kInternal is a fair answer.
  absl::Status (*run)(absl::string_view input);
  // From the files of other tests.
  std::vector<std::string> (*seeds)();
  // Makes a change that chance would seldom make to bytes. May be null.
  void (*mutate)(std::string& input, std::minstd_rand& random) = nullptr;
};

Target CheckpointTarget();
Target ConfigTarget();
Target IrTarget();
Target ModelTarget();
Target NumpyTarget();
Target OnnxTarget();
Target StableHloTarget();
Target StoredTarget();
Target StringsTarget();

inline std::vector<Target> AllTargets() {
  return {CheckpointTarget(), ConfigTarget(),    IrTarget(),     ModelTarget(),  NumpyTarget(),
          OnnxTarget(),       StableHloTarget(), StoredTarget(), StringsTarget()};
}

// An input of a few bytes may then not ask for much time or memory.
void LowerLimits();

// The contents of those under the samples of tests/formats/ and tests/frontends/ whose names end in
// one of these.
std::vector<std::string> SampleFiles(const std::vector<std::string>& endings);

}  // namespace planish::fuzz
