#include "api/impact/impact_json.h"

#include <cmath>

#include "api/impact/advice.h"
#include "api/impact/hot_spots.h"
#include "api/report/profile_json.h"
#include "formats/tensorflow/config.h"

namespace planish {
namespace {

template <typename Range, typename Describe>
Json ArrayOf(const Range& items, Describe describe) {
  std::vector<Json> described;
  described.reserve(items.size());
  for (const auto& item : items) described.push_back(describe(item));
  return Json::Array(described);
}

Json FiniteOrNull(std::optional<double> number) {
  return number && std::isfinite(*number) ? Json(*number) : Json(nullptr);
}

Json TextOrNull(const std::string& text) { return text.empty() ? Json(nullptr) : Json(text); }

Json DescribeLatency(const Comparison& comparison) {
  return Json::Object({{"before_us", comparison.before_us()},
                       {"after_us", comparison.after_us},
                       {"ratio", comparison.ratio},
                       {"ratio_low", comparison.low},
                       {"ratio_high", comparison.high},
                       {"pairs", comparison.pairs},
                       {"verdict", NameOf(comparison.verdict())}});
}

Json DescribeInput(const WorkloadInput& input) {
  return Json::Object({{"name", input.key},
                       {"dtype", DTypeName(input.type.dtype)},
                       {"shape", Json::ArrayOf(input.type.shape.dims())},
                       {"generated", input.is_generated},
                       {"guessed_axes", Json::ArrayOf(input.guessed_axes)}});
}

Json::Members DescribeCosts(const Costs& costs) {
  return {{"nodes", costs.nodes},
          {"constant_bytes", costs.constant_bytes},
          {"peak_bytes", costs.peak_bytes},
          {"optimize_ms", costs.optimize_ms},
          {"compile_ms", costs.compile_ms}};
}

Json DescribeRow(const ImpactRow& row) {
  Json::Members members = DescribeCosts(row.costs);
  members.emplace(members.begin(), "name", row.name);
  members.emplace_back("output_change", FiniteOrNull(row.output_change));
  members.emplace_back("latency", row.latency ? DescribeLatency(*row.latency) : Json(nullptr));
  return Json::Object(members);
}

Json DescribePrecision(const PrecisionRow& row) {
  return Json::Object({{"name", std::string(PrecisionName(row.precision))},
                       {"error", FiniteOrNull(row.error)},
                       {"latency", DescribeLatency(row.latency)}});
}

Json DescribeKernels(const Profile& profile, double run_us) {
  const HotSpots spots(profile);
  const auto describe = [&](const ProfileRow& row) {
    const double share = spots.ShareOf(row.totals);
    Json::Members members = {{"name", row.name},
                             {"share", share},
                             {"us", share * run_us},
                             {"count", row.totals.count},
                             {"gflops_per_s", PerNanosecond(row.totals.flops, row.totals)},
                             {"gb_per_s", PerNanosecond(row.totals.bytes, row.totals)}};
    if (!row.op.empty()) members.emplace(members.begin() + 1, "op", row.op);
    return Json::Object(members);
  };
  return Json::Object({{"ops", ArrayOf(spots.ops, describe)},
                       {"layers", ArrayOf(spots.layers, describe)},
                       {"nodes", ArrayOf(spots.nodes, describe)}});
}

Json DescribeBest(const Impact& impact) {
  const Recommendation& best = impact.best;
  return Json::Object(
      {{"config", ConfigOf(impact)},
       {"disable_passes", Json::ArrayOf(best.passes_to_disable)},
       {"latency", DescribeLatency(best.latency)},
       {"extra_prepare_ms", best.extra_prepare_ms},
       {"payback_runs", best.payback_runs ? Json(*best.payback_runs) : Json(nullptr)}});
}

Json DescribeSide(const Contrast::Side& side, double run_us) {
  Json::Members members = DescribeCosts(side.costs);
  members.emplace_back("threads", side.threads);
  members.emplace_back("kernels", DescribeKernels(side.profile, run_us));
  return Json::Object(members);
}

Json DescribeOutput(const Contrast::Output& output) {
  return Json::Object({{"name", output.key},
                       {"random", !output.change},
                       {"change", FiniteOrNull(output.change)},
                       {"error", FiniteOrNull(output.error)}});
}

Json DescribeOp(const Contrast::Op& op) {
  return Json::Object({{"name", op.name},
                       {"before_nodes", op.before.nodes},
                       {"after_nodes", op.after.nodes},
                       {"before_us", op.before.microseconds},
                       {"after_us", op.after.microseconds}});
}

}  // namespace

std::string ConfigOf(const Impact& impact) {
  return PrintConfig({impact.best.options, impact.threads});
}

Json ToJson(const Impact& impact, Dialect dialect) {
  const Advice advice = Advise(impact, dialect);
  const auto describe_finding = [&](const Finding& finding) {
    return Json::Object({{"kind", finding.kind},
                         {"share", finding.share},
                         {"us", finding.share * impact.run_us()},
                         {"problem", finding.problem},
                         {"remedy", finding.remedy},
                         {"option", TextOrNull(finding.option)},
                         {"value", TextOrNull(finding.value)}});
  };
  const auto describe_refusal = [](const auto& refusal) {
    return Json::Object({{"pass", refusal.first}, {"reason", refusal.second}});
  };
  return Json::Object({{"verdict", advice.verdict},
                       {"summary", advice.summary},
                       {"findings", ArrayOf(advice.findings, describe_finding)},
                       {"warnings", Json::ArrayOf(advice.warnings)},
                       {"inputs", ArrayOf(impact.inputs, DescribeInput)},
                       {"threads", impact.threads},
                       {"latency", DescribeLatency(impact.overall)},
                       {"added", ArrayOf(impact.added, DescribeRow)},
                       {"left_out", ArrayOf(impact.left_out, DescribeRow)},
                       {"jit_levels", ArrayOf(impact.jit_levels, DescribeRow)},
                       {"precisions", ArrayOf(impact.precisions, DescribePrecision)},
                       {"best", DescribeBest(impact)},
                       {"kernels", DescribeKernels(impact.profile, impact.run_us())},
                       {"declined", ArrayOf(impact.log.refusals, describe_refusal)}});
}

Json ToJson(const Contrast& contrast) {
  const Comparison& latency = contrast.latency;
  return Json::Object({{"verdict", NameOf(latency.verdict())},
                       {"summary", contrast.Summary()},
                       {"warnings", Json::ArrayOf(contrast.warnings)},
                       {"inputs", ArrayOf(contrast.inputs, DescribeInput)},
                       {"latency", DescribeLatency(latency)},
                       {"output_change", FiniteOrNull(contrast.OutputChange())},
                       {"outputs", ArrayOf(contrast.outputs, DescribeOutput)},
                       {"ops", ArrayOf(contrast.ops, DescribeOp)},
                       {"before", DescribeSide(contrast.before, latency.before_us())},
                       {"after", DescribeSide(contrast.after, latency.after_us)}});
}

}  // namespace planish
