// What Model::Compare takes and gives.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planish/options.h"
#include "planish/tensor.h"

namespace planish::v1 {

struct CompareOptions {
  // By the signature's keys, or tensors' names. Without any, they are generated.
  std::map<std::string, Tensor> inputs;
  // For both models. Its timeout and `cancel` stop the whole comparison.
  Options options;
  // If set, the baseline has these instead.
  std::optional<Options> against_options;
  // By default the default signature, and all its outputs.
  std::string signature;
  std::vector<std::string> fetches;
  // The most that each of two rounds of timing takes. The default is 5.
  std::optional<double> seconds;
};

// A model against a baseline.
struct Comparison {
  enum class Verdict { kInconclusive, kNoDifference, kFaster, kSlower };

  Verdict verdict = Verdict::kInconclusive;
  // The model's time over the baseline's, and its 99% confidence interval.
  double ratio = 1;
  double ratio_low = 1;
  double ratio_high = 1;
  // The largest difference in an output, as a share of that output's largest magnitude. Infinite
  // if shapes, integers or strings differ, and if no output could be compared.
  double output_change = 0;
  // All of the above in words, and any warnings.
  std::string summary;
  // What `planish impact --against --json` prints.
  std::string json;
};

}  // namespace planish::v1
