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

inline constexpr OpGroup kImageOps[] = {
    image::RegisterColorOps,  image::RegisterCropOps,        image::RegisterDecodeOps,
    image::RegisterDrawOps,   image::RegisterEncodeOps,      image::RegisterGlimpseOps,
    image::RegisterPatchOps,  image::RegisterProjectiveOps,  image::RegisterResampleOps,
    image::RegisterResizeOps, image::RegisterSuppressionOps,
};

}  // namespace planish
