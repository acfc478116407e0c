// Prefix beam search over the outputs of connectionist temporal classification.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "core/cancellation.h"

namespace planish {

struct DecodedPath {
  std::vector<int64_t> labels;
  double score = 0;
};

class CtcBeamSearch {
 public:
  explicit CtcBeamSearch(int64_t beam_width);

  // One logit a class. The last class is the blank.
  void Step(absl::Span<const double> logits);

  // At most `count` paths, the likeliest first. A score is a log probability.
  std::vector<DecodedPath> BestPaths(int64_t count) const;

 private:
  static constexpr double kImpossible = -std::numeric_limits<double>::infinity();
  static constexpr int64_t kNone = -1;

  // Log probabilities of the alignments that spell a prefix, by what they end in.
  struct Odds {
    double total = kImpossible;
    double blank = kImpossible;
    double label = kImpossible;
  };

  struct Prefix {
    // The log-probability that `next` may extend. A repeated label needs a blank in between.
    double OddsBefore(int64_t next) const { return next == label ? before.blank : before.total; }
    bool is_in_beam() const { return now.total != kImpossible; }

    int64_t parent = kNone;
    int64_t label = kNone;
    Odds before;
    Odds now;
  };

  void Prolong(Prefix& prefix);
  void Extend(int64_t parent);
  bool Admits(double total) const;
  void Admit(int64_t prefix);
  std::vector<int64_t> RankedBeam() const;

  auto Likelier() const {
    return [this](int64_t a, int64_t b) { return prefixes_[a].now.total > prefixes_[b].now.total; };
  }

  int64_t beam_width_;
  // A tree, with the empty prefix first.
  std::vector<Prefix> prefixes_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, int64_t> children_;
  // A heap with the least likely prefix on top.
  std::vector<int64_t> beam_;
  // One entry for each class, in the current step.
  std::vector<double> log_probabilities_;
  Poller poller_;
};

}  // namespace planish
