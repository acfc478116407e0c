// Planish for C++17 and later. Include this header alone.
//
// No function throws or ends the program: whatever can fail returns a Status or a Result.
#pragma once

#include "planish/attr.h"
#include "planish/comparison.h"
#include "planish/custom_op.h"
#include "planish/expr.h"
#include "planish/graph.h"
#include "planish/graph_builder.h"
#include "planish/model.h"
#include "planish/options.h"
#include "planish/pass.h"
#include "planish/session.h"
#include "planish/status.h"
#include "planish/tensor.h"

namespace planish {

using namespace v1;  // NOLINT(google-build-using-namespace): symbols carry their version.

}  // namespace planish
