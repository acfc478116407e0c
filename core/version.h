#pragma once

namespace planish {

// The wheel and the installed packages take their version from this line.
inline constexpr char kVersion[] = "0.2.0";

}  // namespace planish
