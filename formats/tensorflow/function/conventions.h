// What the reader and the writer of an OptimizedFunctionGraph must agree on.
#pragma once

namespace planish {

inline constexpr char kArgumentOp[] = "_Arg";
inline constexpr char kResultOp[] = "_Retval";
// A signature's key, which need not be a legal node name.
inline constexpr char kKeyAttr[] = "_user_specified_name";
// A list of one shape: what is declared of an argument.
inline constexpr char kDeclaredShapeAttr[] = "_output_shapes";

}  // namespace planish
