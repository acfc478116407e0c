// The forms of weights that a session computes as it starts, as bytes.
#pragma once

#include "formats/io/bytes.h"
#include "jit/transforms/weight_cache.h"
#include "primitives/program.h"

namespace planish::jit {

// Whether the form takes little longer to compute than to read from a file. Encoding weights in a
// narrow type does, and its result is small.
bool IsQuickToDerive(const WeightForm& form);

// The form must be quick to derive.
void WriteForm(const WeightForm& form, ByteWriter& out);
WeightForm ReadForm(ByteReader& in);

// A program's key has these too.
void WriteStep(const prim::View& step, ByteWriter& out);
void WriteStep(const prim::Transform& step, ByteWriter& out);
void WriteStep(const prim::Decode& step, ByteWriter& out);

}  // namespace planish::jit
