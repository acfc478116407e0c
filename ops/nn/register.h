// The layers of neural networks.
#pragma once

#include "ops/op.h"

namespace planish {

void RegisterActivationGradientOps(OpTable& ops);
void RegisterActivationOps(OpTable& ops);
void RegisterArgmaxPoolingOps(OpTable& ops);
void RegisterBatchNormGradientOps(OpTable& ops);
void RegisterBatchNormOps(OpTable& ops);
void RegisterBiasAddOps(OpTable& ops);
void RegisterConvolutionGradientOps(OpTable& ops);
void RegisterConvolutionOps(OpTable& ops);
void RegisterCtcDecoderOps(OpTable& ops);
void RegisterDilationOps(OpTable& ops);
void RegisterFormatConversionOps(OpTable& ops);
void RegisterFusedOps(OpTable& ops);
void RegisterLeakyReluOps(OpTable& ops);
void RegisterLocalResponseOps(OpTable& ops);
void RegisterLossOps(OpTable& ops);
void RegisterPoolingGradientOps(OpTable& ops);
void RegisterPoolingOps(OpTable& ops);
void RegisterSoftmaxOps(OpTable& ops);

inline constexpr OpGroup kNnOps[] = {
    RegisterActivationGradientOps,
    RegisterActivationOps,
    RegisterArgmaxPoolingOps,
    RegisterBatchNormGradientOps,
    RegisterBatchNormOps,
    RegisterBiasAddOps,
    RegisterConvolutionGradientOps,
    RegisterConvolutionOps,
    RegisterCtcDecoderOps,
    RegisterDilationOps,
    RegisterFormatConversionOps,
    RegisterFusedOps,
    RegisterLeakyReluOps,
    RegisterLocalResponseOps,
    RegisterLossOps,
    RegisterPoolingGradientOps,
    RegisterPoolingOps,
    RegisterSoftmaxOps,
};

}  // namespace planish
