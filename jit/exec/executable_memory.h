// Whether this process may run code that it has made.
#pragma once

namespace planish::jit {

// SELinux, systemd's MemoryDenyWriteExecute and PR_SET_MDWE can forbid it, at any time.
bool CanMakeMemoryExecutable();

}  // namespace planish::jit
