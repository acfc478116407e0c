// Convolutions whose groups have one channel each, which makes their matmuls too thin.
#pragma once

#include "ops/kernel.h"
#include "ops/nn/convolution_geometry.h"

namespace planish {

bool SuitsDepthwiseKernels(DType dtype, const Convolution& conv);

// These take the inputs that convolution_kernel.h describes.
Kernel DepthwiseKernel(DType dtype, const Convolution& conv);
Kernel TransposedDepthwiseKernel(DType dtype, const Convolution& conv);

}  // namespace planish
