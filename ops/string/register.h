// Ops that take strings apart, put them together and convert them.
#pragma once

#include "ops/op.h"

namespace planish {
namespace strings {

void RegisterBytesOps(OpTable& ops);
void RegisterCharacterOps(OpTable& ops);
void RegisterCsvOps(OpTable& ops);
void RegisterFormatOps(OpTable& ops);
void RegisterHashOps(OpTable& ops);
void RegisterJoinOps(OpTable& ops);
void RegisterNGramOps(OpTable& ops);
void RegisterNumberOps(OpTable& ops);
void RegisterRegexOps(OpTable& ops);
void RegisterSplitOps(OpTable& ops);
void RegisterUnicodeOps(OpTable& ops);

}  // namespace strings

inline void RegisterStringOps(OpTable& ops) {
  strings::RegisterBytesOps(ops);
  strings::RegisterCharacterOps(ops);
  strings::RegisterCsvOps(ops);
  strings::RegisterFormatOps(ops);
  strings::RegisterHashOps(ops);
  strings::RegisterJoinOps(ops);
  strings::RegisterNGramOps(ops);
  strings::RegisterNumberOps(ops);
  strings::RegisterRegexOps(ops);
  strings::RegisterSplitOps(ops);
}

}  // namespace planish
