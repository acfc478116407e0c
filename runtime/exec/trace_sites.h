// Describes what runs, for traces and profiles.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/exec/step_observer.h"

namespace planish {

// Keeps a step's site true to the shapes that it meets. Make it before the kernel runs, which may
// take its inputs away.
class SiteUpdate {
 public:
  SiteUpdate(const ObservedStep& step, const KernelArgs& args);

  const std::shared_ptr<const TraceSite>& Finish() &&;

 private:
  const ObservedStep& step_;
  const KernelArgs& args_;
  // Unless they are the site's.
  std::optional<std::vector<TensorType>> inputs_;
};

std::shared_ptr<const TraceSite> SiteOfPart(const Node& node, const ClusterPart& part);

}  // namespace planish
