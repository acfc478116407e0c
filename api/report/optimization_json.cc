#include "api/report/optimization_json.h"

namespace planish {

Json::Members DescribeOptimization(const OptimizationReport& report) {
  std::vector<Json> passes;
  passes.reserve(report.passes.size());
  for (const PassStatistics& pass : report.passes) {
    passes.push_back(Json::Object({{"name", pass.name},
                                   {"runs", pass.runs},
                                   {"ms", pass.milliseconds},
                                   {"nodes_removed", pass.nodes_removed},
                                   {"counters", Json::ObjectOf(pass.counters)},
                                   {"refusals", Json::ArrayOf(pass.refusals)}}));
  }
  return {{"nodes_before", report.nodes_before}, {"nodes_after", report.nodes_after},
          {"optimize_ms", report.milliseconds},  {"rounds", report.rounds},
          {"converged", report.converged},       {"passes", Json::Array(passes)}};
}

Json DescribeVerified(const std::vector<VerifiedSignature>& verified) {
  std::vector<Json> items;
  items.reserve(verified.size());
  for (const auto& [key, verification] : verified) {
    items.push_back(Json::Object({{"signature", key},
                                  {"outputs", verification.compared},
                                  {"random_outputs", verification.random},
                                  {"largest_difference", verification.largest_difference}}));
  }
  return Json::Array(items);
}

Json DescribeOptimized(const OptimizedModel& optimized) {
  Json::Members report = DescribeOptimization(optimized.report);
  report.emplace_back("verified", DescribeVerified(optimized.verified));
  return Json::Object(report);
}

std::vector<NameInGraph> UnwrittenNames(const Model& exported, ModelFormat format) {
  std::vector<NameInGraph> names;
  if (format != ModelFormat::kGraphDef) return names;
  for (const auto& [key, signature] : exported.signatures) {
    for (const Endpoint& each : signature.inputs) names.push_back({"input", each.key, each.tensor});
    for (const Endpoint& each : signature.outputs)
      names.push_back({"output", each.key, each.tensor});
  }
  for (const Asset& asset : exported.assets) names.push_back({"asset", asset.path, asset.tensor});
  for (const SetupRun& run : exported.setup) {
    for (const std::string& target : run.targets) names.push_back({"init", "", target});
  }
  return names;
}

Json::Members DescribeExport(const ExportedModel& exported, ModelFormat format) {
  std::vector<Json> names;
  for (const auto& [role, key, name] : UnwrittenNames(exported.model, format))
    names.push_back(Json::Object({{"role", role}, {"key", key}, {"name", name}}));
  Json::Members report = DescribeOptimization(exported.report);
  report.insert(report.end(),
                {{"variables", std::ssize(exported.variables)}, {"names", Json::Array(names)}});
  return report;
}

}  // namespace planish
