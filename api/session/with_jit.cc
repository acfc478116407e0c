#include "api/session/session.h"
#include "jit/compiler.h"

namespace planish {

std::unique_ptr<ClusterCompiler> MakeDefaultCompiler() { return MakeSharingJitCompiler(); }

}  // namespace planish
