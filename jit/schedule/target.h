// The CPU that code is generated for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/dtype.h"
#include "core/host/cpu.h"
#include "primitives/program.h"

namespace planish::jit {

// Addresses this far apart share a set of the first-level cache.
inline constexpr int64_t kCacheWayBytes = 4096;

struct Target {
  // How many elements of a loop one vector holds. Narrower types take a part of a register, so that
  // a value keeps its lanes through conversions.
  int64_t Lanes(DType widest) const {
    return resources.vector_bytes / std::max<int64_t>(4, ElementSize(widest));
  }

  // Whether one instruction adds this product or dot to a sum.
  bool Accumulates(prim::Opcode product) const {
    if (product == prim::Opcode::kMul) return true;
    if (IsArm()) return product == prim::Opcode::kDotInt8 && HasFeature("i8mm");
    return product == prim::Opcode::kDotBFloat16 ? resources.has_bfloat16_dot
                                                 : resources.has_integer_dots;
  }

  bool IsArm() const { return triple.starts_with("aarch64"); }
  bool HasFeature(const std::string& name) const {
    return (features + ",").find("+" + name + ",") != std::string::npos;
  }

  // In LLVM's words.
  std::string triple;
  std::string cpu;
  std::string features;

  // All that scheduling knows.
  CpuResources resources;
};

}  // namespace planish::jit
