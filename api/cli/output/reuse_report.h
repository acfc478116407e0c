// What `run` and `bench` say of the work that a file or the cache spared them.
#pragma once

#include "api/cli/output/report.h"
#include "runtime/selection_optimizer.h"

namespace planish::cli {

Json DescribeReuse(const Reuse& reuse);
// None, if nothing could be reused.
std::vector<Row> ListReuse(const Reuse& reuse);

}  // namespace planish::cli
