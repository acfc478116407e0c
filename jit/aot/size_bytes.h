// Free sizes as bytes.
#pragma once

#include "core/sym_int.h"
#include "core/sym_view.h"
#include "formats/io/bytes.h"

namespace planish::jit {

void WriteSize(const SymInt& size, ByteWriter& out);
void WriteSizes(const SymDims& sizes, ByteWriter& out);
void WriteView(const SymView& view, ByteWriter& out);
SymInt ReadSize(ByteReader& in);
SymDims ReadSizes(ByteReader& in);
SymView ReadView(ByteReader& in);

}  // namespace planish::jit
