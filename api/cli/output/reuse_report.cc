#include "api/cli/output/reuse_report.h"

#include "absl/strings/str_format.h"

namespace planish::cli {

Json DescribeReuse(const Reuse& reuse) {
  const Json cache = !reuse.cache
                         ? Json(nullptr)
                         : Json::Object({{"hits", reuse.cache->hits},
                                         {"misses", reuse.cache->misses},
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
  rows.push_back(
      {"Cache", absl::StrCat(cache.hits, " of ", cache.hits + cache.misses, " entries found")});
  for (const std::string& problem : cache.problems) rows.push_back({"Problem", problem});
  return rows;
}

}  // namespace planish::cli
