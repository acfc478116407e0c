// Tells protocol buffers apart without parsing them.
#pragma once

#include "absl/strings/string_view.h"
#include "formats/model/source.h"

namespace planish {

// Binary or text, whole or truncated. Whatever is none of the others counts as a GraphDef.
ModelFormat SniffFormat(absl::string_view bytes);

bool IsOnnx(absl::string_view bytes);

// Whether a file that starts so can only be a binary GraphDef.
bool StartsBinaryGraphDef(absl::string_view start);

}  // namespace planish
