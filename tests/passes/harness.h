// Runs passes on the text form, with the real kernels and lowerings, and verifies after each pass.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ops/builtin_ops.h"
#include "passes/pass.h"
#include "tests/support/status_matchers.h"

namespace planish {

class PassTest : public testing::Test {
 protected:
  using Transform =
      std::function<absl::StatusOr<OptimizationReport>(Module&, const PipelineContext&)>;

  // What Run and the expectations apply from now on. A pass runs once.
  void UsePass(absl::string_view name, PassFunction pass);
  void Use(Transform transform);

  absl::Status Run(absl::string_view text);

  // Layout is free, and types are compared. So are origins, if `after` spells out any.
  void ExpectRewrite(absl::string_view before, absl::string_view after);
  void ExpectUnchanged(absl::string_view text);

  // The rest describe the last run.
  const Module& module() const { return *module_; }
  const OptimizationReport& report() const { return report_; }
  // The ops of the main graph in order, with spaces between them.
  std::string Ops() const;
  int64_t Counter(const std::string& name) const;
  // One to a line.
  std::string Refusals() const;
  // The names of the nodes that were handed to a kernel, with spaces between them.
  std::string Evaluated() const;

  OptimizerOptions options_;
  const OpRegistry* ops_ = &BuiltinOps();

 private:
  Transform transform_;
  std::optional<Module> module_;
  OptimizationReport report_;
  std::vector<std::string> evaluated_;
};

}  // namespace planish
