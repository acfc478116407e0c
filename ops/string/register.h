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

inline constexpr OpGroup kStringOps[] = {
    strings::RegisterBytesOps,  strings::RegisterCharacterOps, strings::RegisterCsvOps,
    strings::RegisterFormatOps, strings::RegisterHashOps,      strings::RegisterJoinOps,
    strings::RegisterNGramOps,  strings::RegisterNumberOps,    strings::RegisterRegexOps,
    strings::RegisterSplitOps,
};

inline constexpr OpGroup kUnicodeOps[] = {strings::RegisterUnicodeOps};

}  // namespace planish
