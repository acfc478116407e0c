// Destroys chains of objects without running out of stack.
#pragma once

#include "core/tensor.h"

namespace planish {

// How a tensor lets go of an element. An object may hold tensors that hold objects, and a loop can
// make that chain as long as it likes.
void ReleaseObject(ObjectRef object);

}  // namespace planish
