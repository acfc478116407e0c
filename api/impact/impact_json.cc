#include "api/impact/impact_json.h"

#include <cmath>

#include "formats/tensorflow/config.h"

namespace planish {
namespace {

Json ToJson(const Comparison& comparison) {
  return Json::Object({{"before_us", comparison.before_us},
                       {"after_us", comparison.after_us},
                       {"ratio", comparison.ratio},
                       {"ratio_low", comparison.low},
                       {"ratio_high", comparison.high},
                       {"pairs", comparison.pairs},
                       {"verdict", NameOf(comparison.verdict)}});
}

Json FiniteOrNull(double number) { return std::isfinite(number) ? Json(number) : Json(nullptr); }

Json ToJson(const std::vector<PrecisionRow>& rows) {
  std::vector<Json> items;
  items.reserve(rows.size());
  for (const auto& [precision, error, latency] : rows) {
    items.push_back(Json::Object({{"name", std::string(PrecisionName(precision))},
                                  {"error", FiniteOrNull(error)},
                                  {"latency", ToJson(latency)}}));
  }
  return Json::Array(items);
}

Json ToJson(const std::vector<ImpactRow>& rows) {
  std::vector<Json> items;
  items.reserve(rows.size());
  for (const auto& [name, costs, output_change, latency] : rows) {
    items.push_back(Json::Object({{"name", name},
                                  {"nodes", costs.nodes},
                                  {"constant_bytes", costs.constant_bytes},
                                  {"peak_bytes", costs.peak_bytes},
                                  {"optimize_ms", costs.optimize_ms},
                                  {"compile_ms", costs.compile_ms},
                                  {"output_change", FiniteOrNull(output_change)},
                                  {"latency", latency ? ToJson(*latency) : Json(nullptr)}}));
  }
  return Json::Array(items);
}

}  // namespace

const char* NameOf(Verdict verdict) {
  if (verdict == Verdict::kNoDifference) return "no difference";
  return verdict == Verdict::kFaster ? "faster" : "slower";
}

std::string ConfigOf(const Impact& impact) {
  return PrintConfig({impact.best.options, impact.threads});
}

Json ToJson(const Impact& impact) {
  std::vector<Json> declined;
  declined.reserve(impact.log.refusals.size());
  for (const auto& [pass, refusal] : impact.log.refusals) {
    declined.push_back(Json::Object({{"pass", pass}, {"reason", refusal}}));
  }
  const Recommendation& best = impact.best;
  return Json::Object(
      {{"threads", impact.threads},
       {"added", ToJson(impact.added)},
       {"left_out", ToJson(impact.left_out)},
       {"jit_levels", ToJson(impact.jit_levels)},
       {"precisions", ToJson(impact.precisions)},
       {"best", Json::Object({{"config", ConfigOf(impact)},
                              {"disable_passes", Json::ArrayOf(best.passes_to_disable)},
                              {"latency", ToJson(best.latency)},
                              {"extra_prepare_ms", best.extra_prepare_ms},
                              {"payback_runs",
                               best.payback_runs ? Json(*best.payback_runs) : Json(nullptr)}})},
       {"declined", Json::Array(declined)}});
}

}  // namespace planish
