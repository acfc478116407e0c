#include "formats/tensorflow/config.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/file.h"
#include "core/status.h"
#include "core/suggest.h"
#include "formats/io/message_io.h"
#include "formats/io/text_encoding.h"
#include "formats/proto/config.pb.h"

namespace planish {
namespace {

using google::protobuf::Descriptor;

std::string SuggestField(absl::string_view wrong, const Descriptor& message) {
  std::vector<absl::string_view> names(message.field_count());
  for (int i = 0; i < message.field_count(); ++i) names[i] = message.field(i)->name();
  return SuggestNames(wrong, names);
}

// A field may come from a newer TensorFlow, but one that was meant to steer us must not be lost.
absl::Status CheckIsHarmless(const UnknownField& field) {
  const Descriptor& options = *proto::OptimizerOptions::descriptor();
  if (field.parent == proto::ConfigProto::Ignored::descriptor()) return absl::OkStatus();
  std::string advice = SuggestField(field.name, *field.parent);
  if (options.FindFieldByName(field.name) != nullptr) {
    advice = "; it belongs in graph_options { optimizer_options { ... } }";
  } else if (field.name == "optimizer_options" || field.name == "rewrite_options") {
    advice = "; it belongs in graph_options { ... }";
  } else if (field.name == "disable_meta_optimizer") {
    advice = "; it belongs in graph_options { rewrite_options { ... } }";
  }
  if (advice.empty() && field.parent != &options) return absl::OkStatus();
  return InvalidArgument(field.position, ": ", field.parent->name(), " has no field '", field.name,
                         "'", advice);
}

absl::StatusOr<proto::ConfigProto> ParseEitherForm(absl::string_view bytes) {
  proto::ConfigProto config;
  std::vector<UnknownField> unknown;
  const auto note = [&](UnknownField field) { unknown.push_back(std::move(field)); };
  RETURN_IF_ERROR(ParseMessage(bytes, config, note));
  const bool is_bare = config.ByteSizeLong() == 0 && !unknown.empty() &&
                       SuggestField(unknown[0].name, *unknown[0].parent).empty();
  if (is_bare) {
    unknown.clear();
    RETURN_IF_ERROR(
        ParseMessage(bytes, *config.mutable_graph_options()->mutable_optimizer_options(), note));
  }
  for (const UnknownField& field : unknown) RETURN_IF_ERROR(CheckIsHarmless(field));
  return config;
}

OptimizerOptions FromProto(const proto::OptimizerOptions& options) {
  return {
      .do_common_subexpression_elimination = options.do_common_subexpression_elimination(),
      .do_constant_folding = options.do_constant_folding(),
      .do_function_inlining = options.do_function_inlining(),
      .opt_level = static_cast<OptLevel>(options.opt_level()),
      .global_jit_level = static_cast<JitLevel>(options.global_jit_level()),
      .max_folded_constant_in_bytes = options.max_folded_constant_in_bytes(),
      .cpu_global_jit = options.cpu_global_jit(),
  };
}

// Each of Grappler's optimizers stands for the passes that do its work here.
void ApplyToggles(const proto::RewriterConfig& rewriter, OptimizerOptions& options) {
  using Toggle = proto::RewriterConfig::Toggle;
  const auto apply = [&](Toggle toggle, std::initializer_list<const char*> passes) {
    const bool is_off = toggle == proto::RewriterConfig::OFF;
    if (!is_off && (toggle == proto::RewriterConfig::DEFAULT || rewriter.disable_meta_optimizer()))
      return;
    std::vector<std::string>& names = is_off ? options.disabled_passes : options.enabled_passes;
    names.insert(names.end(), passes.begin(), passes.end());
  };
  // In TensorFlow these two flags work whatever Grappler is told.
  if (!options.do_constant_folding) apply(rewriter.constant_folding(), {"fold-constants"});
  if (!options.do_common_subexpression_elimination)
    apply(rewriter.common_subgraph_elimination(), {"cse"});
  apply(rewriter.function_optimization(), {"inline-functions"});
  apply(rewriter.arithmetic_optimization(),
        {"remove-no-ops", "simplify-casts", "simplify-concats", "simplify-transposes",
         "simplify-reshapes", "simplify-algebra", "simplify-float-arithmetic",
         "fold-transposes-into-products", "fold-input-scales"});
  apply(rewriter.dependency_optimization(),
        {"relax-control-edges", "reduce-control-edges", "forward-identities"});
  apply(rewriter.loop_optimization(), {"fold-branches", "hoist-invariants"});
  apply(rewriter.shape_optimization(), {"fold-shape-arithmetic"});
  apply(rewriter.layout_optimizer(), {"propagate-layouts"});
  apply(rewriter.remapping(), {"fold-affine-into-weights", "fold-pads-into-convolutions"});
  apply(rewriter.debug_stripper(), {"drop-asserts"});
  for (const Toggle toggle :
       {rewriter.auto_mixed_precision_onednn_bfloat16(), rewriter.auto_mixed_precision_mkl()}) {
    const bool is_on =
        toggle == proto::RewriterConfig::ON || toggle == proto::RewriterConfig::AGGRESSIVE;
    if (is_on && !rewriter.disable_meta_optimizer()) options.precision = Precision::kBFloat16;
  }
}

std::optional<double> TimeoutOf(int64_t milliseconds) {
  if (milliseconds <= 0) return std::nullopt;
  return static_cast<double>(milliseconds) / 1e3;
}

}  // namespace

absl::StatusOr<SessionOptions> ParseConfig(std::string bytes) {
  ASSIGN_OR_RETURN(bytes, DecodeText(std::move(bytes)));
  ASSIGN_OR_RETURN(const proto::ConfigProto config, ParseEitherForm(bytes));
  const proto::GraphOptions& graph = config.graph_options();
  SessionOptions options;
  if (graph.has_optimizer_options()) options.optimizer = FromProto(graph.optimizer_options());
  options.optimizer.disable_meta_optimizer = graph.rewrite_options().disable_meta_optimizer();
  ApplyToggles(graph.rewrite_options(), options.optimizer);
  options.timeout_seconds = TimeoutOf(config.operation_timeout_in_ms());
  options.threads = std::max(config.intra_op_parallelism_threads(), 0);
  return options;
}

absl::StatusOr<SessionOptions> ReadConfig(const std::string& path) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  absl::StatusOr<SessionOptions> options = ParseConfig(std::move(bytes));
  RETURN_IF_ERROR(WithContext(options.status(), path));
  return options;
}

absl::StatusOr<RunRequest> ParseRunOptions(absl::string_view binary) {
  proto::RunOptions message;
  if (!ParseBinary(binary, message)) return InvalidArgument("the RunOptions are malformed");
  return RunRequest{static_cast<TraceLevel>(std::clamp(message.trace_level(), 0, 3)),
                    TimeoutOf(message.timeout_in_ms())};
}

std::string PrintConfig(const SessionOptions& options) {
  using Message = proto::OptimizerOptions;
  const OptimizerOptions& optimizer = options.optimizer;
  proto::ConfigProto config;
  config.set_intra_op_parallelism_threads(options.threads);
  Message& message = *config.mutable_graph_options()->mutable_optimizer_options();
  message.set_do_common_subexpression_elimination(optimizer.runs_cse());
  message.set_do_constant_folding(optimizer.runs_folding());
  message.set_do_function_inlining(optimizer.runs_inlining());
  message.set_opt_level(static_cast<Message::Level>(optimizer.opt_level));
  message.set_global_jit_level(static_cast<Message::GlobalJitLevel>(optimizer.jit_level()));
  message.set_max_folded_constant_in_bytes(optimizer.max_folded_constant_in_bytes);
  if (optimizer.disable_meta_optimizer) {
    config.mutable_graph_options()->mutable_rewrite_options()->set_disable_meta_optimizer(true);
  }
  return SerializeAsText(config).value_or("");
}

}  // namespace planish
