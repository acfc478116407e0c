// Fourier transforms and audio.
#pragma once

#include "ops/op.h"

namespace planish {
namespace dsp {

void RegisterFourierOps(OpTable& ops);
void RegisterMfccOps(OpTable& ops);
void RegisterSpectrogramOps(OpTable& ops);
void RegisterWavOps(OpTable& ops);

}  // namespace dsp

inline constexpr OpGroup kSignalOps[] = {dsp::RegisterFourierOps};

inline constexpr OpGroup kAudioOps[] = {
    dsp::RegisterMfccOps,
    dsp::RegisterSpectrogramOps,
    dsp::RegisterWavOps,
};

}  // namespace planish
