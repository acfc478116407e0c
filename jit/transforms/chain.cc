#include "jit/transforms/chain.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

namespace planish::jit {
namespace {

// Threads need not share a last cache.
constexpr double kBytesPerCycleBetweenCores = 8;
// How many times the second-level cache a core can count on.
constexpr int64_t kCachesInLastLevel = 16;
// Main memory has half its speed, and must be given to the process too.
constexpr double kCostOfMainMemory = 4;
constexpr double kCyclesToStartNest = 300;
constexpr int64_t kSampledStrips = 3;
constexpr int64_t kMaxStrips = 4096;

// The share of a working set that each pass over it fetches from beyond the cache.
double MissRate(int64_t bytes, const Target& target) {
  const double fill = static_cast<double>(bytes) / static_cast<double>(target.resources.l2_bytes);
  return std::clamp((fill - 0.6) / 0.9, 0.0, 1.0);
}

// A nest that writes a buffer, or reads it, touches about as much again.
double MissRate(const Buffer& buffer, const Target& target) {
  return MissRate(Product({2, buffer.bytes}), target);
}

}  // namespace

Chain::Chain(const NestProgram& program, const std::vector<double>& cycles, int last_nest)
    : program_(&program), cycles_(&cycles), nests_{last_nest} {}

bool Chain::Spills(const Buffer& buffer, const Target& target) {
  return buffer.kind == Buffer::Kind::kTemporary && MissRate(buffer, target) > 0;
}

bool Chain::ReachesMemory(const Buffer& buffer, const Target& target) {
  return buffer.bytes > kCachesInLastLevel * target.resources.l2_bytes;
}

void Chain::TakeIn(int buffer, const std::vector<int>& writers) {
  inner_buffers_.push_back(buffer);
  nests_.insert(nests_.end(), writers.begin(), writers.end());
  std::ranges::sort(nests_);
  outer_bytes_ = OuterBytes(WorkOf({0, last().extents[0]}, 0));
}

double Chain::cycles() const {
  double total = 0;
  for (const int nest : nests_) total += (*cycles_)[nest];
  return total;
}

int64_t Chain::StripCount(const Cut& cut) const {
  const DimSpan extents = last().extents;
  return Product({Product(extents.first(cut.loop)), CeilDiv(extents[cut.loop], cut.size)});
}

Chain::Work Chain::WorkOf(const Cut& cut, int64_t strip) const {
  Work work;
  for (const int buffer : inner_buffers_) work.windows[buffer];
  const auto add = [&](const NestPart& part) {
    for (const Expr& load : part.nest().exprs) {
      if (load.kind != Expr::Kind::kLoad) continue;
      const auto window = work.windows.find(part.nest().BufferOf(load.access));
      if (window != work.windows.end()) window->second.Include(part.Reach(load.access, load.dtype));
    }
    work.parts.push_back(part);
  };

  NestPart own(last());
  for (int loop = cut.loop; loop >= 0; --loop) {
    const int64_t size = loop == cut.loop ? cut.size : 1;
    const int64_t extent = last().extents[loop];
    const int64_t start = strip % CeilDiv(extent, size) * size;
    own.Narrow(loop, start, std::min(size, extent - start));
    strip /= CeilDiv(extent, size);
  }
  add(own);
  // Every reader of a buffer follows all its writers, so going backwards finds the need complete.
  for (auto id = nests_.rbegin() + 1; id != nests_.rend(); ++id) {
    const LoopNest& nest = program_->nests[*id];
    const Interval& needed = work.windows[nest.BufferOf(nest.store)];
    if (needed.empty()) continue;
    if (const std::optional<NestPart> part = NestPart::Writing(nest, needed)) add(*part);
  }
  std::ranges::reverse(work.parts);
  for (const NestPart& part : absl::MakeSpan(work.parts).first(work.parts.size() - 1)) {
    work.windows[part.nest().BufferOf(part.nest().store)].Include(part.Written());
  }
  return work;
}

int64_t Chain::OuterBytes(const Work& work) const {
  std::map<int, int64_t> touched;
  const auto touch = [&](const NestPart& part, const Access& access, DType dtype) {
    const int buffer = part.nest().BufferOf(access);
    if (work.windows.contains(buffer)) return;
    touched[buffer] = std::max(touched[buffer], part.Touched(access, dtype));
  };
  for (const NestPart& part : work.parts) {
    for (const Expr& load : part.nest().exprs) {
      if (load.kind == Expr::Kind::kLoad) touch(part, load.access, load.dtype);
    }
  }
  touch(work.parts.back(), last().store, last().exprs.back().dtype);
  int64_t total = 0;
  for (const auto& [buffer, bytes] : touched) total += bytes;
  return total;
}

// Strips should end where the rows of earlier nests do. Those rows divide the loop, so the sizes to
// try are multiples of its divisors.
std::vector<Cut> Chain::Candidates(const Target& target, int threads) const {
  int64_t bytes = outer_bytes_;
  for (const int buffer : inner_buffers_) bytes += program_->buffers[buffer].bytes;
  const int64_t fitting =
      std::max<int64_t>(CeilDiv(bytes, target.resources.l2_bytes), std::max(threads, 2));
  Dims counts = {fitting, 2 * fitting, 3 * fitting};
  // Strips that only fit the last cache still keep a buffer out of main memory.
  if (std::ranges::any_of(inner_buffers_,
                          [&](int id) { return ReachesMemory(program_->buffers[id], target); })) {
    for (const int64_t caches : {kCachesInLastLevel / 4, kCachesInLastLevel})
      counts.push_back(std::min(CeilDiv(fitting, caches), kMaxStrips / 2));
  }
  const int64_t fewest = std::max<int64_t>(std::ranges::min(counts) / 2, std::max(threads, 2));

  std::vector<Cut> cuts;
  for (int loop = 0; loop < NestPart::NarrowableLoops(last()); ++loop) {
    const int64_t extent = last().extents[loop];
    const int64_t outer = Product(DimSpan(last().extents).first(loop));
    std::set<int64_t> sizes;
    const auto try_multiples = [&](int64_t divisor) {
      sizes.insert(divisor);
      for (const int64_t count : counts) {
        sizes.insert(RoundUp(CeilDiv(extent, CeilDiv(count, outer)), divisor));
      }
    };
    for (int64_t divisor = 1; divisor * divisor <= extent; ++divisor) {
      if (extent % divisor != 0) continue;
      try_multiples(divisor);
      try_multiples(extent / divisor);
    }
    for (const int64_t size : sizes) {
      const int64_t count = StripCount({loop, size});
      if (count >= fewest && count <= std::min(8 * fitting, kMaxStrips))
        cuts.push_back({loop, size});
    }
  }
  return cuts;
}

double Chain::CyclesSaved(const Cut& cut, int64_t samples, const Target& target,
                          int threads) const {
  const double bytes_per_cycle =
      threads > 1 ? kBytesPerCycleBetweenCores : target.resources.l3_bytes_per_cycle;
  double before = cycles();
  for (const int id : inner_buffers_) {
    const Buffer& buffer = program_->buffers[id];
    const double speed = bytes_per_cycle / (ReachesMemory(buffer, target) ? kCostOfMainMemory : 1);
    before += 2 * static_cast<double>(buffer.bytes) * MissRate(buffer, target) / speed;
  }

  const int64_t count = StripCount(cut);
  samples = std::min(samples, count);
  double sampled = 0;
  for (int64_t sample = 0; sample < samples; ++sample) {
    const Work work = WorkOf(cut, (2 * sample + 1) * count / (2 * samples));
    for (const NestPart& part : work.parts) {
      sampled += (*cycles_)[&part.nest() - program_->nests.data()] * part.share();
      sampled += kCyclesToStartNest;
    }
    int64_t inner = 0;
    for (const auto& [buffer, window] : work.windows) inner += window.size();
    // What strips have in common, weights above all, each reads again.
    const int64_t outer = OuterBytes(work);
    const auto reread = static_cast<double>(std::max<int64_t>(outer - outer_bytes_ / count, 0));
    const double miss_rate = MissRate(inner + outer, target);
    const bool crowds_last_cache = 2 * inner > kCachesInLastLevel * target.resources.l2_bytes;
    const double passes = crowds_last_cache ? 3 : 2;
    sampled += (passes * static_cast<double>(inner) * miss_rate + reread * (miss_rate + 0.05)) /
               bytes_per_cycle;
  }
  // Threads that have run out of strips wait for the others.
  return before - sampled * static_cast<double>(RoundUp(count, threads)) / samples;
}

Cut Chain::BestCut(const Target& target, int threads) const {
  std::vector<Cut> cuts = Candidates(target, threads);
  for (Cut& cut : cuts) cut.cycles_saved = CyclesSaved(cut, kSampledStrips, target, threads);
  std::ranges::stable_sort(cuts, std::greater(), &Cut::cycles_saved);
  // A sample can miss the few strips that straddle two images, and so need both whole.
  Cut best{.cycles_saved = -INFINITY};
  for (Cut& cut : cuts) {
    if (cut.cycles_saved <= best.cycles_saved) break;
    cut.cycles_saved = CyclesSaved(cut, kMaxStrips, target, threads);
    if (cut.cycles_saved > best.cycles_saved) best = cut;
  }
  return best;
}

}  // namespace planish::jit
