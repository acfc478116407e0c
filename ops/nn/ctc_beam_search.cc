#include "ops/nn/ctc_beam_search.h"

#include <algorithm>
#include <cmath>

namespace planish {
namespace {

double LogOfSum(double a, double b) {
  if (a < b) std::swap(a, b);
  return std::isinf(b) ? a : a + std::log1p(std::exp(b - a));
}

}  // namespace

CtcBeamSearch::CtcBeamSearch(int64_t beam_width)
    : beam_width_(beam_width), prefixes_{{.now = {.total = 0, .blank = 0}}}, beam_{0} {}

void CtcBeamSearch::Step(absl::Span<const double> logits) {
  const double largest = std::ranges::max(logits);
  double sum = 0;
  for (const double logit : logits) sum += std::exp(logit - largest);
  const double log_sum = largest + std::log(sum);
  log_probabilities_.clear();
  for (const double logit : logits) log_probabilities_.push_back(logit - log_sum);

  const std::vector<int64_t> survivors = RankedBeam();
  for (const int64_t id : survivors) prefixes_[id].before = prefixes_[id].now;
  for (const int64_t id : survivors) Prolong(prefixes_[id]);
  std::ranges::make_heap(beam_, Likelier());
  for (const int64_t id : survivors) {
    poller_.Advance(std::ssize(logits));
    if (Admits(prefixes_[id].before.total)) Extend(id);
  }
}

// The step adds a blank, repeats the prefix's last label, or turns its parent into it.
void CtcBeamSearch::Prolong(Prefix& prefix) {
  Odds& now = prefix.now;
  if (prefix.parent != kNone) {
    const Prefix& parent = prefixes_[prefix.parent];
    if (parent.is_in_beam()) now.label = LogOfSum(now.label, parent.OddsBefore(prefix.label));
    now.label += log_probabilities_[prefix.label];
  }
  now.blank = prefix.before.total + log_probabilities_.back();
  now.total = LogOfSum(now.blank, now.label);
}

void CtcBeamSearch::Extend(int64_t parent) {
  for (int64_t label = 0; label + 1 < std::ssize(log_probabilities_); ++label) {
    const auto known = children_.find({parent, label});
    int64_t child = known == children_.end() ? kNone : known->second;
    if (child != kNone && prefixes_[child].is_in_beam()) continue;
    const double total = prefixes_[parent].OddsBefore(label) + log_probabilities_[label];
    if (!Admits(total)) {
      // As in TensorFlow, one that has just dropped out and can't return is not extended either.
      if (child != kNone) prefixes_[child].before = {};
      continue;
    }
    if (child == kNone) {
      child = children_[{parent, label}] = std::ssize(prefixes_);
      prefixes_.push_back({parent, label});
    }
    prefixes_[child].now = {.total = total, .label = total};
    Admit(child);
  }
}

bool CtcBeamSearch::Admits(double total) const {
  return total > kImpossible &&
         (std::ssize(beam_) < beam_width_ || total > prefixes_[beam_.front()].now.total);
}

void CtcBeamSearch::Admit(int64_t prefix) {
  if (std::ssize(beam_) == beam_width_) {
    std::ranges::pop_heap(beam_, Likelier());
    prefixes_[beam_.back()].now = {};
    beam_.pop_back();
  }
  beam_.push_back(prefix);
  std::ranges::push_heap(beam_, Likelier());
}

// Unlike std::sort, a heap sort stays within bounds when scores are NaN.
std::vector<int64_t> CtcBeamSearch::RankedBeam() const {
  std::vector<int64_t> ranked = beam_;
  std::ranges::sort_heap(ranked, Likelier());
  return ranked;
}

std::vector<DecodedPath> CtcBeamSearch::BestPaths(int64_t count) const {
  std::vector<DecodedPath> paths;
  for (const int64_t last : RankedBeam()) {
    if (std::ssize(paths) == count) break;
    DecodedPath& path = paths.emplace_back();
    path.score = prefixes_[last].now.total;
    for (int64_t id = last; prefixes_[id].parent != kNone; id = prefixes_[id].parent) {
      path.labels.push_back(prefixes_[id].label);
    }
    std::ranges::reverse(path.labels);
  }
  return paths;
}

}  // namespace planish
