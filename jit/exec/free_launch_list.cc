#include "jit/exec/free_launch_list.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "core/status.h"
#include "jit/exec/executable.h"
#include "jit/schedule/variable_sizes.h"

namespace planish::jit {
namespace {

bool Serves(const FreeLaunch& variant, DimSpan symbols) {
  return std::ranges::all_of(variant.loops, [&](const FreeLaunch::Loop& loop) {
    return loop.extent.At(symbols) >= loop.least_extent;
  });
}

bool IsLastVariant(const FreeLaunch& variant) {
  return std::ranges::all_of(variant.loops,
                             [](const FreeLaunch::Loop& loop) { return loop.least_extent == 1; });
}

Launch Bound(Launch launch, const FreeLaunch& free, DimSpan symbols) {
  double growth = 1;
  for (const auto& [size, least, scheduled, in_task] : free.loops) {
    const int64_t extent = size.At(symbols);
    growth *= static_cast<double>(extent) / static_cast<double>(scheduled);
    if (in_task != 0)
      launch.tasks =
          Product({launch.tasks / CeilDiv(scheduled, in_task), (extent - 1) / in_task + 1});
  }
  launch.nanoseconds *= growth;
  for (int64_t* count : {&launch.part.flops, &launch.part.bytes})
    *count = static_cast<int64_t>(std::min(static_cast<double>(*count) * growth, 0x1p62));
  launch.sizes = free.sizes.At(symbols);
  return launch;
}

absl::StatusOr<Buffer> Bound(const Buffer& free, DimSpan symbols) {
  Buffer buffer{.kind = free.kind,
                .bytes = free.free_bytes ? free.free_bytes->At(symbols) : free.bytes,
                .position = free.position,
                .constant = free.constant};
  if (!free.iota_start) return buffer;
  const int64_t count = buffer.bytes / static_cast<int64_t>(sizeof(int64_t));
  ASSIGN_OR_RETURN(buffer.constant, Tensor::Allocate(DType::kInt64, {count}));
  int64_t* first = buffer.constant.mutable_data<int64_t>();
  std::iota(first, first + count, free.iota_start->At(symbols));
  return buffer;
}

// Makes equal polynomials share their terms. They are few, so binding finds them in the cache.
FreeLaunchList Interned(FreeLaunchList all) {
  std::map<int64_t, SymInt> by_typical_value;
  const auto intern = [&](SymInt& size) {
    if (size.is_constant()) return;
    const SymInt& first = by_typical_value.try_emplace(size.typical(), size).first->second;
    if (first == size) size = first;
  };
  for (FreeLaunch& launch : all.free) {
    for (FreeLaunch::Loop& loop : launch.loops) intern(loop.extent);
    std::ranges::for_each(launch.sizes, intern);
  }
  for (Buffer& buffer : all.list.buffers) {
    if (buffer.free_bytes) intern(*buffer.free_bytes);
  }
  return all;
}

class FreeExecutable : public FreeCluster {
 public:
  FreeExecutable(FreeLaunchList list, std::vector<NestCode> code, int threads)
      : all_(Interned(std::move(list))), code_(std::move(code)), threads_(threads) {
    for (size_t id = 0; id < code_.size(); ++id) {
      if (IsLastVariant(all_.free[id])) last_variants_.push_back(id);
    }
  }

  absl::StatusOr<std::unique_ptr<CompiledCluster>> At(DimSpan symbols) const override {
    LaunchList list;
    std::vector<NestCode> code;
    list.launches.reserve(last_variants_.size());
    code.reserve(last_variants_.size());
    // Most buffers are those of other variants.
    std::vector<int> taken;
    std::vector<int> positions(all_.list.buffers.size(), -1);
    const auto take = [&](int buffer) {
      if (positions[buffer] < 0) {
        positions[buffer] = static_cast<int>(taken.size());
        taken.push_back(buffer);
      }
      return positions[buffer];
    };
    size_t id = 0;
    for (const size_t last : last_variants_) {
      while (id < last && !Serves(all_.free[id], symbols)) ++id;
      Launch& launch =
          list.launches.emplace_back(Bound(all_.list.launches[id], all_.free[id], symbols));
      for (Argument& argument : launch.arguments) argument.buffer = take(argument.buffer);
      code.push_back(code_[id]);
      id = last + 1;
    }
    for (const int guard : all_.list.guards) list.guards.push_back(take(guard));
    list.buffers.reserve(taken.size());
    for (const int buffer : taken) {
      ASSIGN_OR_RETURN(list.buffers.emplace_back(), Bound(all_.list.buffers[buffer], symbols));
    }
    return MakeExecutable(std::move(list), std::move(code), threads_);
  }

 private:
  const FreeLaunchList all_;
  const std::vector<NestCode> code_;
  const int threads_;
  // For each nest, the launch that serves any sizes. Its other variants come just before.
  std::vector<size_t> last_variants_;
};

}  // namespace

FreeLaunchList ListFreeLaunches(const ScheduledProgram& program) {
  FreeLaunchList list{ListLaunches(program)};
  for (const ScheduledNest& code : program.nests) {
    const auto& [nest, schedule] = code;
    FreeLaunch& free = list.free.emplace_back(FreeLaunch{.sizes = NestSizes(code).table});
    for (int loop = 0; loop < nest.loop_count(); ++loop) {
      if (!nest.HasFreeExtent(loop)) continue;
      const auto [tile, block] = schedule.loops[loop];
      free.loops.push_back({nest.free_extents[loop], schedule.least_extents[loop],
                            nest.extents[loop], nest.IsReductionLoop(loop) ? 0 : tile * block});
    }
  }
  return list;
}

std::unique_ptr<FreeCluster> MakeFreeCluster(FreeLaunchList list, std::vector<NestCode> code,
                                             int threads) {
  return std::make_unique<FreeExecutable>(std::move(list), std::move(code), threads);
}

}  // namespace planish::jit
