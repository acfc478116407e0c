#include "api/session/session.h"

namespace planish {

std::unique_ptr<ClusterCompiler> MakeDefaultCompiler() { return nullptr; }
std::unique_ptr<ClusterCompiler> MakeIsolatedCompiler() { return nullptr; }

}  // namespace planish
