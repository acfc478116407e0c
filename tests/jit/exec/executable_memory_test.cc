#include "jit/exec/executable_memory.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>

#include "graph/text/parser.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

// As systemd's MemoryDenyWriteExecute does, for the rest of the process.
void ForbidMakingMemoryExecutable() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter = {std::size(rules), rules};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

TEST(ExecutableMemoryTest, WithoutItNewShapesRunOnTheKernels) {
  ASSERT_OK_AND_ASSIGN(Module module, ParseModule(R"(graph() {
    %x = Placeholder() {dtype = float32}
    %square = Square(%x)
    %y = Neg(%square)
    return
  })",
                                                  BuiltinOps()));
  Session session(std::move(module), {.threads = 1}, MakeJitCompiler());
  ASSERT_OK_AND_ASSIGN(Callable * callable, session.MakeCallable({{"x"}, {"y"}}));
  ASSERT_OK(callable->Run({Tensor::Scalar(1.0F)}));
  EXPECT_EQ(callable->compiled_clusters(), 1);

  ForbidMakingMemoryExecutable();
  EXPECT_FALSE(jit::CanMakeMemoryExecutable());
  ASSERT_OK_AND_ASSIGN(const auto y, callable->Run({Tensor::Vector<float>({2, 3})}));
  EXPECT_EQ(y[0], Tensor::Vector<float>({-4, -9}));
  EXPECT_EQ(callable->compiled_clusters(), 1);
}

}  // namespace
}  // namespace planish
