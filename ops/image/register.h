// Ops that decode, resize, crop and recolour images, and that pick among boxes.
#pragma once

#include "ops/op.h"

namespace planish {
namespace image {

void RegisterColorOps(OpTable& ops);
void RegisterCropOps(OpTable& ops);
void RegisterDecodeOps(OpTable& ops);
void RegisterDrawOps(OpTable& ops);
void RegisterEncodeOps(OpTable& ops);
void RegisterGlimpseOps(OpTable& ops);
void RegisterPatchOps(OpTable& ops);
void RegisterProjectiveOps(OpTable& ops);
void RegisterResampleOps(OpTable& ops);
void RegisterResizeOps(OpTable& ops);
void RegisterSuppressionOps(OpTable& ops);

}  // namespace image

inline void RegisterImageOps(OpTable& ops) {
  image::RegisterColorOps(ops);
  image::RegisterCropOps(ops);
  image::RegisterDecodeOps(ops);
  image::RegisterDrawOps(ops);
  image::RegisterEncodeOps(ops);
  image::RegisterGlimpseOps(ops);
  image::RegisterPatchOps(ops);
  image::RegisterProjectiveOps(ops);
  image::RegisterResampleOps(ops);
  image::RegisterResizeOps(ops);
  image::RegisterSuppressionOps(ops);
}

}  // namespace planish
