#include "api/model/option_flags.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>

#include "absl/strings/numbers.h"
#include "core/status.h"
#include "formats/tensorflow/config.h"
#include "passes/pass_choice.h"

namespace planish {
namespace {

// As in TensorFlow, a value that is no count of threads is ignored.
int ThreadsFromEnvironment() {
  const char* text = std::getenv("TF_NUM_INTRAOP_THREADS");
  int threads = 0;
  return text != nullptr && absl::SimpleAtoi(text, &threads) ? std::clamp(threads, 0, kMaxThreads)
                                                             : 0;
}

}  // namespace

absl::StatusOr<SessionOptions> OptionFlags::AppliedTo(SessionOptions options) const {
  options.threads = threads.value_or(options.threads);
  if (options.threads == 0) options.threads = ThreadsFromEnvironment();
  if (timeout_seconds) options.timeout_seconds = timeout_seconds;
  options.profiling = profiling;
  OptimizerOptions& optimizer = options.optimizer;
  // L0 starts from nothing: alone, it runs the graph as written.
  if (opt_level == OptLevel::kL0) optimizer = OptimizerOptions();
  optimizer.opt_level = opt_level.value_or(optimizer.opt_level);
  optimizer.global_jit_level = jit_level.value_or(optimizer.global_jit_level);
  optimizer.max_folded_constant_in_bytes =
      max_folded_constant_bytes.value_or(optimizer.max_folded_constant_in_bytes);
  optimizer.do_common_subexpression_elimination |= cse;
  optimizer.do_constant_folding |= constant_folding;
  optimizer.do_function_inlining |= function_inlining;
  optimizer.strict_math = strict_math;
  optimizer.max_folded_growth_in_bytes = max_folded_growth_bytes;
  // What a flag asks for wins over what the config switches off.
  const auto allow = [&](const std::string& name) { std::erase(optimizer.disabled_passes, name); };
  if (cse) allow("cse");
  if (constant_folding) allow("fold-constants");
  if (function_inlining) allow("inline-functions");
  std::ranges::for_each(enabled_passes, allow);
  std::ranges::for_each(pass_order, allow);
  std::ranges::copy(enabled_passes, std::back_inserter(optimizer.enabled_passes));
  std::ranges::copy(disabled_passes, std::back_inserter(optimizer.disabled_passes));
  optimizer.pass_order = pass_order;
  if (options.threads < 0 || options.threads > kMaxThreads) {
    return InvalidArgument("the number of threads is ", options.threads, ", not from 0 to ",
                           kMaxThreads);
  }
  RETURN_IF_ERROR(
      ChoosePasses(BuiltinPasses(optimizer), optimizer, nullptr, Purpose::kSession).status());
  return options;
}

absl::StatusOr<SessionOptions> OptionFlags::AppliedToConfig(const std::string& config) const {
  if (config.empty()) return AppliedTo({});
  ASSIGN_OR_RETURN(SessionOptions options, WithContext(ParseConfig(config), "the config"));
  return AppliedTo(std::move(options));
}

}  // namespace planish
