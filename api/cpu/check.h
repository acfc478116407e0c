// Lets a program or library fail with a message, not an illegal instruction, on an old CPU. What
// runs before this check is compiled for every CPU.
#pragma once

namespace planish {

// Null if this CPU runs this build. It may be called before static initializers have run.
const char* WhyCpuIsTooOld();

}  // namespace planish
