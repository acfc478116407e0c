// Nests that can run strip by strip, and what that would gain.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "jit/ir/loop_nest.h"
#include "jit/ir/nest_part.h"
#include "jit/schedule/target.h"

namespace planish::jit {

// Divides a nest into strips: `size` iterations of `loop`, within one iteration of each outer loop.
struct Cut {
  int loop = 0;
  int64_t size = 0;
  // An estimate, against running the nests one after another.
  double cycles_saved = 0;
};

// A nest, and those that write the buffers that it has taken in. Refers to the program.
class Chain {
 public:
  // One strip's work.
  struct Work {
    // In the order in which they run.
    std::vector<NestPart> parts;
    // What it uses of each inner buffer.
    std::map<int, Interval> windows;
  };

  // `cycles` has an estimate for each of the program's nests.
  Chain(const NestProgram& program, const std::vector<double>& cycles, int last_nest);

  // Whether a buffer is a temporary, and large enough for strips to save traffic.
  static bool Spills(const Buffer& buffer, const Target& target);
  // Whether it is likely to outgrow the last cache too.
  static bool ReachesMemory(const Buffer& buffer, const Target& target);

  // Only the chain's nests may read `buffer`, and none by gathering.
  void TakeIn(int buffer, const std::vector<int>& writers);

  // In ascending order.
  const std::vector<int>& nests() const { return nests_; }
  double cycles() const;

  // Its saving may be negative, and is minus infinity if there is no way to cut.
  Cut BestCut(const Target& target, int threads) const;
  int64_t StripCount(const Cut& cut) const;
  Work WorkOf(const Cut& cut, int64_t strip) const;

 private:
  const LoopNest& last() const { return program_->nests[nests_.back()]; }
  int64_t OuterBytes(const Work& work) const;
  std::vector<Cut> Candidates(const Target& target, int threads) const;
  // Judges by at most `samples` of the strips.
  double CyclesSaved(const Cut& cut, int64_t samples, const Target& target, int threads) const;

  const NestProgram* program_;
  const std::vector<double>* cycles_;
  std::vector<int> nests_;
  std::vector<int> inner_buffers_;
  // What the chain touches of other buffers, when it runs uncut.
  int64_t outer_bytes_ = 0;
};

}  // namespace planish::jit
