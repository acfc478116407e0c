// What import and export must agree on.
#pragma once

namespace planish {

// The GraphDef version of TensorFlow 2.19, whose rules we follow.
inline constexpr int kGraphDefVersion = 2129;
// Before this version, a Placeholder's empty shape meant an unknown rank.
inline constexpr int kFirstVersionWithScalarPlaceholders = 22;

// Marks a call whose op, in the file, is the function's own name.
inline constexpr char kDirectCallAttr[] = "_direct_call";

}  // namespace planish
