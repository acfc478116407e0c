#include "api/cli/output/reuse_report.h"

#include "absl/strings/str_format.h"

namespace planish::cli {
namespace {

std::string DescribeCounts(const CacheReport::Counts& counts) {
  return absl::StrCat(counts.hits, " of ", counts.hits + counts.misses, " entries found");
}

}  // namespace

Json DescribeReuse(const Reuse& reuse) {
  const Json cache = !reuse.cache
                         ? Json(nullptr)
                         : Json::Object({{"hits", reuse.cache->graphs.hits},
                                         {"misses", reuse.cache->graphs.misses},
                                         {"code_hits", reuse.cache->code.hits},
                                         {"code_misses", reuse.cache->code.misses},
                                         {"problems", Json::ArrayOf(reuse.cache->problems)}});
  return Json::Object({{"source", std::string(SourceName(reuse.source))},
                       {"saved_ms", reuse.saved_ms},
                       {"cache", cache}});
}

std::vector<Row> ListReuse(const Reuse& reuse) {
  const bool is_afresh = reuse.source == OptimizationSource::kUnspecified;
  if (is_afresh && !reuse.cache) return {};
  const char* source =
      reuse.source == OptimizationSource::kJit ? "JIT, from the cache" : "AOT, from the file";
  std::vector<Row> rows = {{"Source", is_afresh ? "Optimized afresh" : source},
                           {"Time saved", absl::StrFormat("%.1f ms", reuse.saved_ms)}};
  if (!reuse.cache) return rows;
  const CacheReport& cache = *reuse.cache;
  rows.push_back({"Cache", DescribeCounts(cache.graphs)});
  if (cache.code.hits + cache.code.misses > 0) rows.push_back({"Code", DescribeCounts(cache.code)});
  for (const std::string& problem : cache.problems) rows.push_back({"Problem", problem});
  return rows;
}

}  // namespace planish::cli
