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

inline void RegisterSignalOps(OpTable& ops) { dsp::RegisterFourierOps(ops); }

inline void RegisterAudioOps(OpTable& ops) {
  dsp::RegisterMfccOps(ops);
  dsp::RegisterSpectrogramOps(ops);
  dsp::RegisterWavOps(ops);
}

}  // namespace planish
