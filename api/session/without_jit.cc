#include "api/session/session.h"

namespace planish {

std::unique_ptr<ClusterCompiler> MakeDefaultCompiler() { return nullptr; }

}  // namespace planish
