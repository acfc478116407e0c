#include "jit/transforms/strips.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/cancellation.h"
#include "core/limits.h"
#include "jit/schedule/schedule.h"
#include "jit/transforms/chain.h"

namespace planish::jit {
namespace {

constexpr int kMaxBuffersTried = 12;
// A chain is sought only where a buffer that spills was written at most this many nests ago.
constexpr int kMaxNestsSinceSpill = 12;
// A step may lose this share of the chain's time, since it may open the way to a gain.
constexpr double kTolerableLoss = 0.03;

LoopNest Interchanged(LoopNest nest, DimSpan order) {
  const auto permute = [&](Dims& by_loop) {
    const Dims before = by_loop;
    for (size_t loop = 0; loop < order.size(); ++loop) by_loop[loop] = before[order[loop]];
  };
  permute(nest.extents);
  permute(nest.store.index.strides);
  for (Expr& expr : nest.exprs) {
    if (expr.has_index()) permute(expr.access.index.strides);
  }
  return nest;
}

class StripFormer {
 public:
  StripFormer(NestProgram& program, const Target& target, int threads)
      : program_(program),
        target_(target),
        threads_(threads),
        users_(program.buffers.size()),
        is_taken_(program.nests.size()) {}

  void Run() {
    const auto spills = [&](const Buffer& buffer) { return Chain::Spills(buffer, target_); };
    const auto is_vast = [](const Buffer& buffer) { return buffer.bytes > kMaxTensorBytes; };
    if (std::ranges::none_of(program_.buffers, spills)) return;
    if (std::ranges::any_of(program_.buffers, is_vast)) return;
    Analyze();

    std::vector<LoopNest> reversed;
    for (int id = static_cast<int>(program_.nests.size()) - 1; id >= 0; --id) {
      if (is_taken_[id]) continue;
      const std::optional<std::pair<Chain, Cut>> found = FindChainInBestOrder(id);
      if (!found) {
        reversed.push_back(std::move(program_.nests[id]));
        continue;
      }
      // Each buffer is written once, so it does no harm that the chain's other nests now run later.
      const auto& [chain, cut] = *found;
      for (const int nest : chain.nests()) is_taken_[nest] = true;
      for (int64_t strip = chain.StripCount(cut) - 1; strip >= 0; --strip) {
        const std::vector<LoopNest> nests = Materialize(chain.WorkOf(cut, strip), {id, strip});
        reversed.insert(reversed.end(), nests.rbegin(), nests.rend());
      }
    }
    program_.nests.assign(std::make_move_iterator(reversed.rbegin()),
                          std::make_move_iterator(reversed.rend()));
  }

 private:
  struct Users {
    std::vector<int> writers;
    std::vector<int> readers;
    bool must_stay_whole = false;
  };

  void Analyze() {
    for (int id = 0; id < std::ssize(program_.nests); ++id) {
      const LoopNest& nest = program_.nests[id];
      cycles_.push_back(ChooseSchedule(nest, program_.buffers, target_).cycles);
      users_[nest.BufferOf(nest.store)].writers.push_back(id);
      for (const Expr& load : nest.exprs) {
        if (load.kind != Expr::Kind::kLoad) continue;
        Users& users = users_[nest.BufferOf(load.access)];
        users.readers.push_back(id);
        users.must_stay_whole |= !load.operands.empty();
      }
    }
    for (const int guard : program_.guards) users_[guard].must_stay_whole = true;
  }

  bool FollowsSpill(int last) const {
    for (int id = std::max(last - kMaxNestsSinceSpill, 0); id < last; ++id) {
      const LoopNest& nest = program_.nests[id];
      if (Chain::Spills(program_.buffers[nest.BufferOf(nest.store)], target_)) return true;
    }
    return false;
  }

  // The most recently written buffer that only the chain reads.
  std::optional<int> NextBuffer(const Chain& chain, const std::set<int>& tried) const {
    const auto is_member = [&](int nest) {
      return std::ranges::binary_search(chain.nests(), nest);
    };
    std::optional<int> next;
    for (const int nest : chain.nests()) {
      for (const auto& [buffer, offset] : program_.nests[nest].arguments) {
        const Users& users = users_[buffer];
        if (program_.buffers[buffer].kind != Buffer::Kind::kTemporary || users.must_stay_whole ||
            tried.contains(buffer) || users.readers.empty() ||
            !std::ranges::all_of(users.readers, is_member)) {
          continue;
        }
        if (!next || users.writers.back() > users_[*next].writers.back()) next = buffer;
      }
    }
    return next;
  }

  // Whether the nests that write `taken` were what kept the chain from taking in a vast buffer, as
  // a softmax's sums keep it from the powers.
  bool OpensWayOutOfMemory(const Chain& chain, int taken, const std::set<int>& tried) const {
    const std::optional<int> next = NextBuffer(chain, tried);
    if (!next || !Chain::ReachesMemory(program_.buffers[*next], target_)) return false;
    const std::vector<int>& readers = users_[*next].readers;
    return std::ranges::find_first_of(readers, users_[taken].writers) != readers.end();
  }

  std::optional<std::pair<Chain, Cut>> FindChain(int last) const {
    if (!FollowsSpill(last)) return std::nullopt;
    std::optional<std::pair<Chain, Cut>> best;
    Chain chain(program_, cycles_, last);
    double saved = 0;
    for (std::set<int> tried; std::ssize(tried) < kMaxBuffersTried;) {
      const std::optional<int> buffer = NextBuffer(chain, tried);
      if (!buffer) break;
      Poll();
      tried.insert(*buffer);
      Chain longer = chain;
      longer.TakeIn(*buffer, users_[*buffer].writers);
      const Cut cut = longer.BestCut(target_, threads_);
      const double tolerable = kTolerableLoss * longer.cycles();
      if (cut.cycles_saved < saved - tolerable && !OpensWayOutOfMemory(longer, *buffer, tried))
        continue;
      chain = std::move(longer);
      saved = cut.cycles_saved;
      if (saved > (best ? best->second.cycles_saved : tolerable)) best.emplace(chain, cut);
    }
    return best;
  }

  // Loops are in the order of the stores. A matmul that stores its result transposed, as
  // attention's second does, must run in the order of its LHS for a strip to need only a part of
  // that.
  std::optional<std::pair<Chain, Cut>> FindChainInBestOrder(int last) {
    std::optional<std::pair<Chain, Cut>> as_stored = FindChain(last);
    LoopNest& nest = program_.nests[last];
    if (!nest.is_matmul) return as_stored;
    const Dims& strides = nest.access(MatMulOperands(nest).lhs).index.strides;
    Dims order(nest.loop_count());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.begin() + nest.parallel_loops - 1,
                     [&](int64_t a, int64_t b) { return strides[a] > strides[b]; });
    if (std::ranges::is_sorted(order)) return as_stored;

    LoopNest original = std::exchange(nest, Interchanged(nest, order));
    std::optional<std::pair<Chain, Cut>> as_read = FindChain(last);
    if (as_read && (!as_stored || as_read->second.cycles_saved > as_stored->second.cycles_saved))
      return as_read;
    nest = std::move(original);
    return as_stored;
  }

  std::vector<LoopNest> Materialize(const Chain::Work& work, Strip strip) {
    // For each inner buffer, the local one that holds its window, and the way from one to the
    // other.
    std::map<int, Argument> locals;
    for (const auto& [buffer, window] : work.windows) {
      if (window.empty()) continue;
      const int64_t begin = window.begin - window.begin % static_cast<int64_t>(kBufferAlignment);
      locals[buffer] = {static_cast<int>(program_.buffers.size()), -begin};
      program_.buffers.push_back({.kind = Buffer::Kind::kLocal, .bytes = window.end - begin});
    }
    std::vector<LoopNest> nests;
    for (const NestPart& part : work.parts) {
      LoopNest& nest = nests.emplace_back(part.Extract());
      nest.strip = strip;
      for (Argument& argument : nest.arguments) {
        const auto local = locals.find(argument.buffer);
        if (local == locals.end()) continue;
        argument = {local->second.buffer, argument.byte_offset + local->second.byte_offset};
      }
    }
    return nests;
  }

  NestProgram& program_;
  const Target& target_;
  const int threads_;
  std::vector<Users> users_;
  std::vector<double> cycles_;
  std::vector<bool> is_taken_;
};

}  // namespace

void FormStrips(NestProgram& program, const Target& target, int threads, bool shapes_vary) {
  const auto reaches_memory = [&](const Buffer& buffer) {
    return buffer.kind == Buffer::Kind::kTemporary && Chain::ReachesMemory(buffer, target);
  };
  if (shapes_vary && std::ranges::none_of(program.buffers, reaches_memory)) return;
  StripFormer(program, target, threads).Run();
}

}  // namespace planish::jit
