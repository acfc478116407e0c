#include "core/limits.h"

#include "api/cpp/conversions.h"
#include "planish/options.h"

namespace planish::v1 {

Status SetLimit(const std::string& name, int64_t value) {
  return ToPublic(Guarded([&] { return planish::SetLimit(name, value); }));
}

}  // namespace planish::v1
