#include "jit/exec/executable.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/limits.h"
#include "core/work_shares.h"
#include "jit/exec/steps.h"
#include "runtime/exec/arena_layout.h"

namespace planish::jit {
namespace {

// The local memory of a step's workers, of which each has `bytes`.
struct Locals {
  int64_t offset = 0;
  int64_t bytes = 0;
};

// Where a buffer is, or an argument within it.
struct Place {
  Buffer::Kind kind;
  int position;  // Among the parameters or results.
  int64_t offset;
  const std::byte* constant;
};

// What starting a nest reads. The nests before it have emptied the cache, so these and their
// arguments lie in the order of use.
struct Call {
  NestFunction function;
  int64_t tasks;
  double nanoseconds_per_task;
  absl::Span<const Place> arguments;
  const int64_t* sizes;
};

// UBSan looks for a function's type just before its code, where nothing may be mapped.
[[clang::no_sanitize("function")]] void CallGenerated(NestFunction function,
                                                      const void* const* arguments, int64_t begin,
                                                      int64_t end) {
  function(arguments, begin, end);
}

// The lifetimes of the buffers of one kind.
class Lifetimes {
 public:
  Lifetimes(absl::Span<const Buffer> buffers, Buffer::Kind kind) : buffers_(buffers), kind_(kind) {}

  void Use(int buffer, int step) {
    if (buffers_[buffer].kind != kind_) return;
    const auto [entry, is_new] = positions_.try_emplace(buffer, lifetimes_.size());
    if (is_new) Add(buffers_[buffer].bytes, step);
    lifetimes_[entry->second].last_step = step;
  }
  // For memory that is no buffer's. Returns its position in the layout.
  size_t Add(int64_t bytes, int step) {
    // Any size over the limit fails to allocate, and this keeps their sum from overflowing.
    lifetimes_.push_back({std::min(bytes, kMaxTensorBytes + 1), step, step});
    return lifetimes_.size() - 1;
  }

  // Sets the entries of `offsets` for the buffers that were used.
  ArenaLayout LayOut(std::vector<int64_t>& offsets) const {
    ArenaLayout layout = LayOutArena(lifetimes_);
    for (const auto& [buffer, position] : positions_) offsets[buffer] = layout.offsets[position];
    return layout;
  }

 private:
  absl::Span<const Buffer> buffers_;
  Buffer::Kind kind_;
  absl::flat_hash_map<int, size_t> positions_;
  std::vector<BufferLifetime> lifetimes_;
};

class Executable : public CompiledCluster {
 public:
  Executable(LaunchList list, std::vector<NestCode> code, int threads)
      : list_(std::move(list)),
        code_(std::move(code)),
        steps_(GroupIntoSteps(list_, threads)),
        locals_(steps_.size()),
        offsets_(list_.buffers.size()) {
    LayOut();
    PrepareCalls();
    parts_.reserve(list_.launches.size());
    for (const Launch& launch : list_.launches) parts_.push_back(launch.part);
    for (const Step& step : steps_) {
      for (const LaunchIds& strip : step.strips) {
        for (const int id : strip)
          parts_[id].side_by_side = std::max(1, static_cast<int>(step.workers));
      }
    }
  }

  int64_t scratch_bytes() const override { return scratch_bytes_; }
  absl::Span<const ClusterPart> parts() const override { return parts_; }

  bool Run(absl::Span<const Tensor* const> parameters, absl::Span<Tensor* const> results,
           std::byte* scratch, ThreadPool& pool, const ClusterHooks& hooks) const override {
    const Memory memory{parameters, results, scratch};
    for (size_t i = 0; i < steps_.size(); ++i) {
      const Step& step = steps_[i];
      step.is_one_nest() ? RunNest(step.strips[0][0], memory, &pool, hooks)
                         : RunStrips(step, locals_[i], memory, pool, hooks);
    }
    return std::ranges::all_of(list_.guards, [&](int guard) {
      return *Address(PlaceOf({guard, 0}), memory) != std::byte{0};
    });
  }

 private:
  struct Memory {
    absl::Span<const Tensor* const> parameters;
    absl::Span<Tensor* const> results;
    std::byte* scratch;
    std::byte* local = nullptr;
  };

  void LayOut() {
    Lifetimes temporaries(list_.buffers, Buffer::Kind::kTemporary);
    std::vector<size_t> local_positions;
    for (int i = 0; i < std::ssize(steps_); ++i) {
      const Step& step = steps_[i];
      for (const LaunchIds& strip : step.strips) {
        Lifetimes locals(list_.buffers, Buffer::Kind::kLocal);
        for (const int id : strip) {
          for (const Argument& argument : list_.launches[id].arguments) {
            temporaries.Use(argument.buffer, i);
            locals.Use(argument.buffer, id - strip.front());
          }
        }
        locals_[i].bytes = std::max(locals_[i].bytes, locals.LayOut(offsets_).bytes);
      }
      local_positions.push_back(temporaries.Add(step.workers * locals_[i].bytes, i));
    }
    for (const int guard : list_.guards) temporaries.Use(guard, static_cast<int>(steps_.size()));
    const ArenaLayout layout = temporaries.LayOut(offsets_);
    for (size_t i = 0; i < steps_.size(); ++i) {
      locals_[i].offset = layout.offsets[local_positions[i]];
    }
    scratch_bytes_ = layout.bytes;
  }

  void PrepareCalls() {
    for (const Launch& launch : list_.launches) {
      for (const Argument& argument : launch.arguments) places_.push_back(PlaceOf(argument));
    }
    absl::Span<const Place> places = places_;
    calls_.reserve(code_.size());
    for (size_t id = 0; id < code_.size(); ++id) {
      const Launch& launch = list_.launches[id];
      calls_.push_back({code_[id].function, launch.tasks,
                        launch.nanoseconds / static_cast<double>(launch.tasks),
                        places.first(launch.arguments.size()), launch.sizes.data()});
      places.remove_prefix(launch.arguments.size());
    }
  }

  Place PlaceOf(const Argument& argument) const {
    const Buffer& buffer = list_.buffers[argument.buffer];
    return {buffer.kind, buffer.position, offsets_[argument.buffer] + argument.byte_offset,
            buffer.constant.raw()};
  }

  static const std::byte* Address(const Place& place, const Memory& memory) {
    using enum Buffer::Kind;
    const auto [kind, position, offset, constant] = place;
    if (kind == kConstant) return constant + offset;
    if (kind == kParameter) return memory.parameters[position]->raw() + offset;
    if (kind == kResult) return memory.results[position]->raw() + offset;
    return (kind == kLocal ? memory.local : memory.scratch) + offset;
  }

  absl::InlinedVector<ScratchUse, 8> ScratchUsesOf(const Launch& launch,
                                                   const Memory& memory) const {
    absl::InlinedVector<ScratchUse, 8> uses;
    for (int i = 0; i < std::ssize(launch.arguments); ++i) {
      const int id = launch.arguments[i].buffer;
      const Buffer& buffer = list_.buffers[id];
      if (buffer.kind != Buffer::Kind::kTemporary && buffer.kind != Buffer::Kind::kLocal) continue;
      uses.push_back({id, absl::MakeSpan(Address(PlaceOf({id, 0}), memory), buffer.bytes),
                      i == launch.output});
    }
    return uses;
  }

  // Without a pool, the whole nest runs on this thread.
  void RunNest(int id, const Memory& memory, ThreadPool* pool, const ClusterHooks& hooks) const {
    const Call& call = calls_[id];
    absl::InlinedVector<const void*, 128> arguments;
    for (const Place& place : call.arguments) arguments.push_back(Address(place, memory));
    arguments.push_back(call.sizes);
    const auto run_tasks = [&](int64_t begin, int64_t end) {
      CallGenerated(call.function, arguments.data(), begin, end);
    };
    const auto run = [&] {
      if (pool == nullptr) return ForEachSlice(0, call.tasks, call.nanoseconds_per_task, run_tasks);
      pool->ParallelFor(call.tasks, call.nanoseconds_per_task, run_tasks);
    };
    hooks.observe ? hooks.observe(id, ScratchUsesOf(list_.launches[id], memory), run) : run();
  }

  void RunStrips(const Step& step, const Locals& locals, const Memory& shared, ThreadPool& pool,
                 const ClusterHooks& hooks) const {
    // A strip needs its worker's local memory, so the pool shares out workers rather than strips.
    WorkShares strips(static_cast<int>(step.workers));
    strips.Deal(step.strips.size());
    const auto work = [&](int64_t worker, int64_t /*end*/) {
      Memory memory = shared;
      memory.local = shared.scratch + locals.offset + worker * locals.bytes;
      strips.Drain(worker, [&](int64_t strip) {
        for (const int id : step.strips[strip]) RunNest(id, memory, nullptr, hooks);
      });
    };
    pool.ParallelFor(step.workers, step.nanoseconds / static_cast<double>(step.workers), work);
  }

  const LaunchList list_;
  const std::vector<NestCode> code_;
  const std::vector<Step> steps_;
  std::vector<Locals> locals_;
  // Where each buffer lies in the scratch memory, or in its worker's part of that.
  std::vector<int64_t> offsets_;
  std::vector<Place> places_;
  std::vector<Call> calls_;
  std::vector<ClusterPart> parts_;
  int64_t scratch_bytes_ = 0;
};

}  // namespace

std::unique_ptr<CompiledCluster> MakeExecutable(LaunchList list, std::vector<NestCode> code,
                                                int threads) {
  return std::make_unique<Executable>(std::move(list), std::move(code), threads);
}

}  // namespace planish::jit
