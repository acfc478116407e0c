// What the passes did, as JSON. docs/cli.md has the fields.
#pragma once

#include <string>
#include <vector>

#include "api/export/in_process.h"
#include "formats/report/json.h"
#include "frontends/load_model.h"
#include "offline/export.h"
#include "passes/report.h"

namespace planish {

Json::Members DescribeOptimization(const OptimizationReport& report);
Json DescribeVerified(const std::vector<VerifiedSignature>& verified);
// The fields of DescribeOptimization, with `verified`.
Json DescribeOptimized(const OptimizedModel& optimized);

struct NameInGraph {
  // "input", "output", "asset" or "init"
  std::string role;
  std::string key;
  std::string name;
};
// What a GraphDef has no place for, so that whoever runs it must be told. Empty for other formats.
std::vector<NameInGraph> UnwrittenNames(const Model& exported, ModelFormat format);

// The fields of DescribeOptimization, with `variables` and `names`.
Json::Members DescribeExport(const ExportedModel& exported, ModelFormat format);

}  // namespace planish
