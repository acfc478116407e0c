#include "jit/transforms/packing.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/cancellation.h"
#include "jit/transforms/derived_constants.h"
#include "jit/transforms/tied_tables.h"

namespace planish::jit {
namespace {

// Packing at run time pays only if the panels are read this often.
constexpr int64_t kMinReuseForPacking = 8;
// With up to this many rows, a matmul takes longer to fetch its weights than to multiply by them.
constexpr int64_t kMaxRowsThatWait = 24;

// The RHS of a matmul, as the panels that its tiles read.
struct Panels {
  explicit Panels(const ScheduledNest& matmul) {
    const auto& [nest, schedule] = matmul;
    const Expr& rhs = nest.exprs[MatMulOperands(nest).rhs];
    const Dims& strides = rhs.access.index.strides;
    const auto [rhs_buffer, byte_offset] = nest.arguments[rhs.access.argument];
    buffer = rhs_buffer;
    layout.source.offset =
        rhs.access.index.offset + byte_offset / static_cast<int64_t>(ElementSize(rhs.dtype));
    layout.width = schedule.loops[schedule.vector_loop].tile / schedule.panels;
    layout.padded_width = RoundUp(layout.width, schedule.lanes);
    for (int loop = 0; loop < nest.loop_count(); ++loop) {
      if (loop == schedule.vector_loop) {
        layout.batch_axes = static_cast<int>(loops.size());
      } else if (nest.IsReductionLoop(loop) || strides[loop] != 0) {
        loops.push_back(loop);
      }
    }
    loops.push_back(schedule.vector_loop);
    for (const int loop : loops) {
      layout.source.dims.push_back(nest.extents[loop]);
      layout.source.strides.push_back(strides[loop]);
    }
  }

  int buffer;
  PanelLayout layout;
  // The matmul's loop for each axis of the layout's source.
  std::vector<int> loops;
};

// The same panels, in a form that does not depend on how K is cut into loops.
PanelLayout Normalized(PanelLayout layout) {
  StridedView& source = layout.source;
  const auto splice = [&](Dims& all, const Dims& steps) {
    all.erase(all.begin() + layout.batch_axes, all.end() - 1);
    all.insert(all.end() - 1, steps.begin(), steps.end());
  };
  const auto steps_of = [&](const Dims& all) {
    return Dims(all.begin() + layout.batch_axes, all.end() - 1);
  };
  const StridedView steps =
      StridedView{steps_of(source.dims), steps_of(source.strides)}.Coalesced();
  splice(source.dims, steps.dims);
  splice(source.strides, steps.strides);
  return layout;
}

// Lengthens the panels by `next`, if that has their next steps of K. Both are normalized.
bool TryAppend(const PanelLayout& next, PanelLayout& layout) {
  const int k = layout.batch_axes;
  if (layout.source.rank() != k + 2 || next.source.rank() != k + 2) return false;
  PanelLayout expected = layout;
  expected.source = layout.source.Sliced(k, layout.source.dims[k], next.source.dims[k]);
  if (next != expected) return false;
  layout.source.dims[k] += next.source.dims[k];
  return true;
}

// The panels that the first of these nests shares with those after it, and how many do. Whether a
// long K is split depends on the rows, so all its parts read the panels that the whole would.
std::pair<PanelLayout, size_t> JoinParts(absl::Span<const ScheduledNest> nests) {
  const Panels first(nests[0]);
  PanelLayout layout = Normalized(first.layout);
  size_t count = 1;
  for (; count < nests.size() && nests[count].nest.is_matmul; ++count) {
    const Panels next(nests[count]);
    if (next.buffer != first.buffer || !TryAppend(Normalized(next.layout), layout)) break;
  }
  return {std::move(layout), count};
}

// Makes the matmul read its RHS from packed memory, whose panels may have more steps than it takes.
void ReadPanels(ScheduledNest& matmul, int64_t panel_size, Argument packed) {
  const Panels own(matmul);
  LoopNest& nest = matmul.nest;
  Access& rhs = nest.exprs[MatMulOperands(nest).rhs].access;
  rhs.tile_stride = panel_size * matmul.schedule.panels;
  rhs.index = {0, Dims(nest.loop_count())};
  const Dims strides = own.layout.Strides();
  for (int axis = 0; axis < std::ssize(strides); ++axis) {
    const bool is_batch = axis < own.layout.batch_axes;
    rhs.index.strides[own.loops[axis]] =
        is_batch ? strides[axis] / own.layout.panel_size() * panel_size : strides[axis];
  }

  // Another load may share the RHS's argument, and then it must stay.
  const auto sharers = std::ranges::count_if(nest.exprs, [&](const Expr& expr) {
    return expr.kind == Expr::Kind::kLoad && expr.access.argument == rhs.argument;
  });
  if (sharers > 1) {
    rhs.argument = static_cast<int>(nest.arguments.size());
    nest.arguments.emplace_back();
  }
  nest.arguments[rhs.argument] = packed;
}

ScheduledNest MakePackingNest(const ScheduledNest& matmul, const Panels& panels, int destination,
                              DType dtype) {
  const PanelLayout& layout = panels.layout;
  ScheduledNest packer;
  auto& [nest, schedule] = packer;
  nest.extents = layout.source.dims;
  nest.parallel_loops = nest.loop_count();
  nest.exprs = {
      {.kind = Expr::Kind::kLoad, .dtype = dtype, .access = {0, {0, layout.source.strides}}}};
  nest.store = {1, {0, layout.Strides()}, layout.panel_size()};
  nest.arguments = {
      {panels.buffer, layout.source.offset * static_cast<int64_t>(ElementSize(dtype))},
      {destination, 0}};
  nest.source = matmul.nest.source;

  schedule.loops.resize(nest.loop_count());
  schedule.loops.back().tile = layout.width;
  schedule.vector_loop = nest.loop_count() - 1;
  schedule.lanes = matmul.schedule.lanes;
  schedule.has_variable_sizes = matmul.schedule.has_variable_sizes;
  schedule.task_order.resize(nest.loop_count());
  std::iota(schedule.task_order.begin(), schedule.task_order.end(), 0);
  schedule.tile_order = schedule.task_order;
  schedule.cycles = static_cast<double>(layout.size()) / 4;
  GroupTiles(nest, schedule.task_order, kCyclesInTask * 4 / static_cast<double>(layout.width),
             schedule);
  return packer;
}

// `readers` such matmuls would read the panels.
bool PaysToPackAtRunTime(const ScheduledNest& matmul, const Affine& rhs, int64_t bytes,
                         int64_t readers, const Target& target) {
  int64_t reuse = readers;
  int64_t batches = 1;
  for (int loop = 0; loop < matmul.schedule.vector_loop; ++loop) {
    (rhs.strides[loop] == 0 ? reuse : batches) *= matmul.schedule.TileCount(matmul.nest, loop);
  }
  // Rows whose distance has a large power of two in it crowd into a few of the cache's sets.
  const auto element_bytes = static_cast<int64_t>(ElementSize(matmul.nest.reduction()->dtype));
  const int64_t spacing = std::gcd(rhs.strides.back() * element_bytes, kCacheWayBytes);
  const int64_t room = std::max(bytes / batches, matmul.nest.extents.back() * spacing);
  return reuse >= kMinReuseForPacking && room > target.resources.l1_bytes;
}

// Whether the matmul's RHS is widened weights, and fetching fewer bytes is worth a conversion after
// each load. Strips find their weights in the cache.
bool PaysToWidenOnLoad(const LoopNest& nest, const Buffer& weights, const Target& target) {
  if (weights.derivation != std::vector<Buffer::Step>{Buffer::Widen{}}) return false;
  const Dims& strides = nest.exprs[MatMulOperands(nest).rhs].access.index.strides;
  int64_t rows = 1;
  for (int loop = 0; loop < nest.parallel_loops; ++loop)
    rows *= strides[loop] == 0 ? nest.extents[loop] : 1;
  return rows <= kMaxRowsThatWait && !nest.strip && weights.bytes > target.resources.l1_bytes;
}

// Makes the RHS, which is packed by now, a load of `dtype` and a conversion.
void WidenOnLoad(ScheduledNest& matmul, DType dtype) {
  std::vector<Expr>& exprs = matmul.nest.exprs;
  const AccessId rhs = MatMulOperands(matmul.nest).rhs;
  for (Expr& expr : exprs) {
    for (int& operand : expr.operands) operand += operand >= rhs ? 1 : 0;
  }
  const DType wide = std::exchange(exprs[rhs].dtype, dtype);
  exprs.insert(exprs.begin() + rhs + 1,
               Expr{Expr::Kind::kApply, wide, prim::Opcode::kConvert, {rhs}});
  if (Schedule::Prefetch& prefetch = matmul.schedule.prefetch; !prefetch.row_loop) {
    prefetch.step_bytes =
        CeilDiv(prefetch.step_bytes, static_cast<int64_t>(ElementSize(wide) / ElementSize(dtype)));
  }
}

class Packer {
 public:
  Packer(ScheduledProgram& program, const Target& target) : program_(program), target_(target) {}

  // Returns the forms that the nests now expect of their constants.
  BufferForms Run() && {
    std::vector<ScheduledNest> nests = std::exchange(program_.nests, {});
    for (const ScheduledNest& code : nests) {
      if (code.nest.is_matmul && code.nest.strip) ++shared_[KeyOf(code)].readers;
    }
    for (absl::Span<ScheduledNest> rest = absl::MakeSpan(nests); !rest.empty();) {
      size_t count = 1;
      if (const std::optional<Strip>& strip = rest[0].nest.strip; strip && strip->chain != chain_) {
        chain_ = strip->chain;
        chain_start_ = std::ssize(program_.nests);
      }
      if (rest[0].nest.is_matmul) {
        Poll();
        if (HasConstantRhs(rest[0].nest, program_.buffers)) {
          count = PackConstant(rest);
        } else {
          PackAtRunTime(rest[0]);
        }
      }
      for (ScheduledNest& code : rest.first(count)) {
        NoteDerivedArguments(code.nest);
        program_.nests.push_back(std::move(code));
      }
      rest.remove_prefix(count);
    }
    return std::move(forms_);
  }

 private:
  // The strips of a chain often read the same RHS, as those of one head read its keys and values.
  // It is packed once, before the chain.
  struct SharedPanels {
    int64_t readers = 0;
    std::optional<int> buffer;
  };
  using Key = std::tuple<int, int, int64_t, Dims, Dims, int64_t>;

  static Key KeyOf(const ScheduledNest& matmul) {
    const Panels panels(matmul);
    const StridedView& source = panels.layout.source;
    return {matmul.nest.strip->chain, panels.buffer,      source.offset, source.dims,
            source.strides,           panels.layout.width};
  }

  int AddBuffer(Buffer buffer) {
    program_.buffers.push_back(std::move(buffer));
    return static_cast<int>(program_.buffers.size()) - 1;
  }

  void NoteDerivedArguments(const LoopNest& nest) {
    for (const Argument& argument : nest.arguments) {
      const Buffer& buffer = program_.buffers[argument.buffer];
      if (!buffer.derivation.empty()) forms_[argument.buffer] = {buffer.derivation};
    }
  }

  // Returns how many of the nests read the panels.
  size_t PackConstant(absl::Span<ScheduledNest> nests) {
    const auto [layout, count] = JoinParts(nests);
    Buffer weights = program_.buffers[Panels(nests[0]).buffer];
    const bool stays_narrow = PaysToWidenOnLoad(nests[0].nest, weights, target_);
    if (stays_narrow) weights.derivation.clear();
    const LoopNest& nest = nests[0].nest;
    const DType dtype =
        stays_narrow ? weights.constant.dtype() : nest.exprs[MatMulOperands(nest).rhs].dtype;
    const auto element_bytes = static_cast<int64_t>(ElementSize(dtype));
    Argument part{AddBuffer({.kind = Buffer::Kind::kConstant,
                             .bytes = layout.size() * element_bytes,
                             .constant = weights.constant}),
                  0};
    forms_[part.buffer] = {weights.derivation, layout};
    for (ScheduledNest& matmul : nests.first(count)) {
      const int64_t part_size = Panels(matmul).layout.panel_size();
      ReadPanels(matmul, layout.panel_size(), part);
      part.byte_offset += part_size * element_bytes;
      if (stays_narrow) WidenOnLoad(matmul, dtype);
    }
    return count;
  }

  void PackAtRunTime(ScheduledNest& matmul) {
    const Panels panels(matmul);
    const Expr& rhs = matmul.nest.exprs[MatMulOperands(matmul.nest).rhs];
    const int64_t bytes = panels.layout.size() * static_cast<int64_t>(ElementSize(rhs.dtype));
    SharedPanels own{.readers = 1};
    const bool may_share =
        matmul.nest.strip && program_.buffers[panels.buffer].kind != Buffer::Kind::kLocal;
    auto& [readers, packed] = may_share ? shared_[KeyOf(matmul)] : own;
    if (matmul.nest.has_free_sizes() ||
        !PaysToPackAtRunTime(matmul, rhs.access.index, bytes, readers, target_)) {
      if (!matmul.schedule.prefetch.row_loop) matmul.schedule.prefetch.step_bytes = 0;
      return;
    }
    if (!packed) {
      const bool is_local = matmul.nest.strip && readers == 1;
      packed = AddBuffer(
          {.kind = is_local ? Buffer::Kind::kLocal : Buffer::Kind::kTemporary, .bytes = bytes});
      ScheduledNest packer = MakePackingNest(matmul, panels, *packed, rhs.dtype);
      if (is_local) packer.nest.strip = matmul.nest.strip;
      const auto place =
          readers > 1 ? program_.nests.begin() + chain_start_++ : program_.nests.end();
      program_.nests.insert(place, std::move(packer));
    }
    ReadPanels(matmul, panels.layout.panel_size(), {*packed, 0});
  }

  ScheduledProgram& program_;
  const Target& target_;
  BufferForms forms_;
  std::map<Key, SharedPanels> shared_;
  // The latest chain, and the position of its first nest.
  std::optional<int> chain_;
  int64_t chain_start_ = 0;
};

}  // namespace

absl::Status PackMatMuls(ScheduledProgram& program, const Target& target, WeightCache& cache,
                         ThreadPool* pool) {
  const BufferForms forms = Packer(program, target).Run();
  GatherFromPanels(forms, program);
  return DeriveConstants(forms, program.buffers, cache, pool);
}

}  // namespace planish::jit
