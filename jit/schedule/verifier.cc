#include "jit/schedule/verifier.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "core/status.h"
#include "jit/ir/verifier.h"

namespace planish::jit {
namespace {

bool IsPowerOfTwo(int64_t n) { return n > 0 && std::has_single_bit(static_cast<uint64_t>(n)); }

// The nest itself has been verified.
class ScheduleVerifier {
 public:
  ScheduleVerifier(const ScheduledNest& code, absl::Span<const Buffer> buffers)
      : nest_(code.nest), schedule_(code.schedule), buffers_(buffers) {}

  absl::Status Run() const {
    if (std::ssize(schedule_.loops) != nest_.loop_count())
      return Internal("its schedule has ", schedule_.loops.size(), " loops");
    RETURN_IF_ERROR(CheckVectors());
    RETURN_IF_ERROR(CheckWrap());
    for (int loop = 0; loop < nest_.loop_count(); ++loop) {
      RETURN_IF_ERROR(WithContext(CheckTile(loop), "loop ", LoopName(nest_, loop)));
    }
    RETURN_IF_ERROR(CheckOrder("tasks", schedule_.task_order));
    RETURN_IF_ERROR(CheckOrder("tiles", schedule_.tile_order));
    RETURN_IF_ERROR(CheckTranspose());
    RETURN_IF_ERROR(CheckReduction());
    RETURN_IF_ERROR(CheckPanels());
    RETURN_IF_ERROR(CheckPrefetch());
    for (const AccessId id : nest_.MemoryAccesses()) {
      RETURN_IF_ERROR(WithContext(CheckPacking(id), AccessName(nest_, id)));
    }
    return absl::OkStatus();
  }

 private:
  bool Exists(int loop) const { return loop >= 0 && loop < nest_.loop_count(); }
  // Whether it is a parallel loop other than the vector loop.
  bool IsRowLoop(int loop) const {
    return Exists(loop) && !nest_.IsReductionLoop(loop) && loop != schedule_.vector_loop;
  }

  absl::Status CheckVectors() const {
    const int loop = schedule_.vector_loop;
    if (!Exists(loop)) return Internal("there is no loop ", loop, " to vectorize");
    if (!IsPowerOfTwo(schedule_.lanes))
      return Internal("a vector can't have ", schedule_.lanes, " lanes");
    if (nest_.is_matmul && loop != nest_.parallel_loops - 1)
      return Internal("a matmul's vectors must run along its last parallel loop");
    return absl::OkStatus();
  }

  absl::Status CheckWrap() const {
    if (!schedule_.wrap) return absl::OkStatus();
    const auto [outer, inner] = *schedule_.wrap;
    if (!IsRowLoop(outer) || !IsRowLoop(inner) || outer == inner)
      return Internal("a wrap takes two parallel loops other than the vector loop");
    if (schedule_.has_variable_sizes) return Internal("a wrap needs fixed sizes");
    if (Product(nest_.extents) == INT64_MAX) return Internal("the loops are too long to wrap");
    return absl::OkStatus();
  }

  absl::Status CheckTile(int loop) const {
    const auto [tile, block] = schedule_.loops[loop];
    const int64_t extent = schedule_.Extent(nest_, loop);
    const bool is_vector = loop == schedule_.vector_loop;
    if (tile < 1 || tile > extent) return Internal("a tile of ", tile, " does not fit ", extent);
    if (nest_.IsReductionLoop(loop) && !is_vector && extent % tile != 0)
      return Internal("a tile of ", tile, " does not divide ", extent);
    if (nest_.MustUnroll(loop) && (is_vector || tile != extent))
      return Internal("it chooses a transform's coefficients, so it must be unrolled");
    const int64_t most = nest_.IsReductionLoop(loop) ? 1 : schedule_.TileCount(nest_, loop);
    if (block < 1 || block > most) return Internal("a task can't have ", block, " tiles of it");
    return absl::OkStatus();
  }

  absl::Status CheckOrder(absl::string_view what, const std::vector<int>& order) const {
    std::vector<int> parallel(nest_.parallel_loops);
    std::iota(parallel.begin(), parallel.end(), 0);
    if (std::ranges::is_permutation(order, parallel)) return absl::OkStatus();
    return Internal("the order of ", what, " must have each parallel loop once");
  }

  absl::Status CheckTranspose() const {
    const std::optional<int> loop = schedule_.transposed_loop;
    if (!loop) return absl::OkStatus();
    if (!IsRowLoop(*loop) || nest_.reduction() != nullptr)
      return Internal("only a parallel loop of a nest without a reduction can be transposed");
    const int64_t tile = schedule_.loops[*loop].tile;
    if (IsPowerOfTwo(tile) && tile <= schedule_.lanes) return absl::OkStatus();
    return Internal("a transposed tile must be a power of two, and no more than a vector");
  }

  absl::Status CheckReduction() const {
    const Expr* reduction = nest_.reduction();
    if (schedule_.slide && (reduction == nullptr || !IsRowLoop(schedule_.slide->loop)))
      return Internal("only a reduction can slide, along a parallel loop");
    if (!schedule_.sum_block) return absl::OkStatus();
    const auto [loop, tiles] = *schedule_.sum_block;
    if (Exists(loop) && nest_.IsReductionLoop(loop) && tiles > 0 &&
        reduction->opcode == prim::Opcode::kAdd && IsFloat(reduction->dtype)) {
      return absl::OkStatus();
    }
    return Internal("only a sum of floats can be taken in blocks, of tiles of a reduction loop");
  }

  absl::Status CheckPanels() const {
    const int64_t panels = schedule_.panels;
    if (panels == 1) return absl::OkStatus();
    if (!nest_.is_matmul || !HasConstantRhs(nest_, buffers_) || schedule_.has_variable_sizes)
      return Internal("only a matmul of fixed sizes reads several panels, of constant weights");
    const int64_t tile = schedule_.loops[schedule_.vector_loop].tile;
    const int64_t tile_stride = nest_.access(MatMulOperands(nest_).rhs).tile_stride;
    if (panels < 1 || tile % Product({panels, schedule_.lanes}) != 0 || tile_stride % panels != 0 ||
        nest_.extents[schedule_.vector_loop] % tile != 0) {
      return Internal("the columns can't be cut into tiles of ", panels,
                      " panels of whole vectors");
    }
    return absl::OkStatus();
  }

  absl::Status CheckPrefetch() const {
    const auto& [step_bytes, row_loop, epilogue, next_window_row] = schedule_.prefetch;
    if (step_bytes < 0 || (row_loop && !IsRowLoop(*row_loop)))
      return Internal("a prefetch must run forward, along a panel or a parallel loop");
    const bool has_panels = nest_.is_matmul || (nest_.SumsChains() && nest_.parallel_loops > 1);
    if ((step_bytes > 0 && !has_panels) || (row_loop && !nest_.is_matmul))
      return Internal("only a matmul has operands to prefetch");
    if (next_window_row &&
        (nest_.loop_count() - nest_.parallel_loops < 2 || schedule_.has_variable_sizes)) {
      return Internal("only a window of fixed rows and columns has a next row to prefetch");
    }
    return absl::OkStatus();
  }

  // A packed access touches whole vectors, also where the tile ends within one.
  absl::Status CheckPacking(AccessId id) const {
    const auto& [argument, index, tile_stride, free_index] = nest_.access(id);
    if (tile_stride == 0) return absl::OkStatus();
    const int loop = schedule_.vector_loop;
    if (index.strides[loop] != 1)
      return Internal("packed memory must be consecutive along the vector loop");
    StridedView view{nest_.extents, index.strides, index.offset};
    view.dims[loop] = RoundUp(schedule_.loops[loop].tile / schedule_.panels, schedule_.lanes);
    view.dims.push_back(schedule_.TileCount(nest_, loop) * schedule_.panels);
    view.strides.push_back(tile_stride / schedule_.panels);
    return CheckBounds(buffers_, nest_, id, view);
  }

  const LoopNest& nest_;
  const Schedule& schedule_;
  const absl::Span<const Buffer> buffers_;
};

}  // namespace

absl::Status Verify(const ScheduledProgram& program) {
  std::vector<const LoopNest*> nests;
  nests.reserve(program.nests.size());
  for (const ScheduledNest& code : program.nests) nests.push_back(&code.nest);
  RETURN_IF_ERROR(VerifyNests(program.buffers, nests, program.guards));
  for (size_t id = 0; id < nests.size(); ++id) {
    RETURN_IF_ERROR(
        WithContext(ScheduleVerifier(program.nests[id], program.buffers).Run(), "nest ", id));
  }
  return absl::OkStatus();
}

}  // namespace planish::jit
