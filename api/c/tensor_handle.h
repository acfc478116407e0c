// The tensors that eager ops take and give.
#pragma once

#include "core/tensor.h"

struct TFE_TensorHandle {
  // It owns its elements, and may be a resource or a variant.
  planish::Tensor tensor;
};
