// A part of a nest's points, and the memory that it touches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "jit/ir/loop_nest.h"

namespace planish::jit {

// Bytes of a buffer. It starts empty.
struct Interval {
  bool empty() const { return begin >= end; }
  int64_t size() const { return empty() ? 0 : end - begin; }
  void Include(const Interval& other) {
    begin = std::min(begin, other.begin);
    end = std::max(end, other.end);
  }

  int64_t begin = std::numeric_limits<int64_t>::max();
  int64_t end = 0;
};

// A range of each loop. Refers to its nest.
class NestPart {
 public:
  // Starts as the whole nest.
  explicit NestPart(const LoopNest& nest)
      : nest_(&nest), starts_(nest.loop_count()), extents_(nest.extents) {}

  // A part that writes all that the nest writes of `wanted`, and little else. Nothing if the nest
  // writes none of it.
  static std::optional<NestPart> Writing(const LoopNest& nest, Interval wanted);

  // How many of the outer loops may be narrowed. The others make up vectors and tiles.
  static int NarrowableLoops(const LoopNest& nest);
  void Narrow(int loop, int64_t start, int64_t extent);

  const LoopNest& nest() const { return *nest_; }
  // The fraction of the nest's points that the part has.
  double share() const;
  // From the first byte that the access touches to the last, leaving aside a gather's picks.
  Interval Reach(const Access& access, DType dtype) const;
  Interval Written() const { return Reach(nest_->store, nest_->exprs.back().dtype); }
  // How many of those bytes it touches.
  int64_t Touched(const Access& access, DType dtype) const;

  // The part as a nest of its own.
  LoopNest Extract() const;

 private:
  int64_t Offset(const Affine& index) const;

  const LoopNest* nest_;
  Dims starts_;
  Dims extents_;
};

}  // namespace planish::jit
