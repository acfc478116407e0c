#include "api/session/session.h"
#include "jit/compiler.h"

namespace planish {

std::unique_ptr<ClusterCompiler> MakeDefaultCompiler() { return MakeSharingJitCompiler(); }
std::unique_ptr<ClusterCompiler> MakeIsolatedCompiler() { return MakeJitCompiler(); }

}  // namespace planish
