#include "jit/transforms/fusion.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "jit/schedule/schedule.h"
#include "jit/transforms/nest_draft.h"

namespace planish::jit {
namespace {

using ExprId = NestDraft::ExprId;
using IndexId = NestDraft::IndexId;

// Bounds compile time and register pressure.
constexpr int kMaxExprsInNest = 192;
// A reduction this short is spelled out, which leaves the nest free to hold another.
constexpr int64_t kMaxUnrolledReduction = 4;
// A value is recomputed only if that is cheap and happens a few times at most.
constexpr double kMaxRecomputeCost = 3;
constexpr int64_t kMaxRecomputations = 4;
// Unless it is this large and made of far smaller ones, as a mask is of two ranges. Fetching it
// would then cost as much as this.
constexpr int64_t kMinExpandedSize = 1 << 20;
constexpr int64_t kMinExpansion = 16;
constexpr double kMaxExpansionCost = 6;
// A matmul joins a nest only if that leaves it rows this long to vectorize.
constexpr int64_t kMinMatMulRow = 16;

// How a nest uses a value.
enum class Role {
  kEpilogue,
  kBody,
  // A matmul reads its operands many times over, so they must be in memory, and the RHS must
  // have consecutive columns.
  kLhs,
  kRhs,
};

// A nest's need for one element of a value at each of its points.
struct Demand {
  NestDraft* draft;
  ExprId expr;
  IndexId index;
  Role role;

  bool is_matmul_operand() const { return role == Role::kLhs || role == Role::kRhs; }
};

// Visits instructions from last to first, so it knows all demands on one when it gets there. It
// meets them in place, which passes demands on to the operands, or else with loads from a buffer
// that a new nest fills.
class Fuser {
 public:
  Fuser(const prim::Program& program, const FusionOptions& options)
      : program_(program), options_(options), values_(program.instructions.size()) {}

  NestProgram Run() && {
    Analyze();
    BindResults();
    for (prim::Id id = static_cast<prim::Id>(values_.size()) - 1; id >= 0; --id) Visit(id);
    for (auto draft = drafts_.rbegin(); draft != drafts_.rend(); ++draft) {
      fused_.nests.push_back(std::move(*draft).Finish());
    }
    return std::move(fused_);
  }

 private:
  struct ValueState {
    std::vector<Demand> demands;
    std::optional<int> buffer;
    // Whether it is a constant, or derived from one.
    bool is_constant = false;
    // The cost of computing one element from values that will be in memory anyway.
    double recompute_cost = 0;
    // How many elements those values have.
    int64_t footprint = 0;
  };

  // Whether it needs no nest of its own.
  bool IsInMemoryAlready(prim::Id id) const {
    const prim::Instruction& instruction = program_[id];
    return instruction.As<prim::Parameter>() || instruction.As<prim::Words>() ||
           instruction.As<prim::Iota>() ||
           (!instruction.As<prim::View>() && program_.ConstantUnder(id));
  }

  std::vector<Buffer::Step> DerivationOf(prim::Id id) const {
    std::vector<Buffer::Step> steps;
    for (; !program_[id].As<prim::Constant>(); id = program_[id].operands[0]) {
      if (program_.IsWidening(id)) steps.emplace(steps.begin(), Buffer::Widen{});
      std::visit(
          [&]<typename Operation>(const Operation& operation) {
            if constexpr (std::is_constructible_v<Buffer::Step, Operation>)
              steps.emplace(steps.begin(), operation);
          },
          program_[id].operation);
    }
    return steps;
  }

  void Analyze() {
    for (size_t id = 0; id < values_.size(); ++id) {
      const prim::Instruction& instruction = program_.instructions[id];
      ValueState& value = values_[id];
      value.footprint = instruction.size.typical();
      if (instruction.As<prim::View>() != nullptr) {
        const prim::Id source = instruction.operands[0];
        value.is_constant = values_[source].is_constant;
        // What a broadcast repeats is small, and goes to memory rather than be repeated.
        const bool is_broadcast =
            instruction.size.typical() > (kMaxRecomputations * program_[source].size).typical();
        value.recompute_cost = is_broadcast ? 0 : values_[source].recompute_cost;
        value.footprint = std::min(value.footprint, values_[source].footprint);
      } else if (const auto* map = instruction.As<prim::Elementwise>()) {
        value.is_constant = program_.ConstantUnder(id) != nullptr;
        value.recompute_cost = CostOf(map->opcode);
        int64_t footprint = 0;
        for (const prim::Id operand : instruction.operands) {
          value.recompute_cost += values_[operand].recompute_cost;
          footprint += values_[operand].footprint;
        }
        value.footprint = std::min(value.footprint, footprint);
      } else {
        value.is_constant = program_.ConstantUnder(id) != nullptr;
        const bool is_assembled = instruction.As<prim::Assemble>() != nullptr;
        value.recompute_cost = is_assembled || IsInMemoryAlready(id) ? 0 : kMaxRecomputeCost + 1;
      }
    }
  }

  void BindResults() {
    for (int position = 0; position < std::ssize(program_.results); ++position) {
      const prim::Id id = program_.results[position];
      const int buffer = AddBuffer({.kind = Buffer::Kind::kResult, .position = position}, id);
      if (values_[id].buffer || IsInMemoryAlready(id)) {
        Fill(buffer, SymView::Dense({program_[id].size}), id);
      } else {
        values_[id].buffer = buffer;
      }
    }
    for (const prim::Id id : program_.guards) fused_.guards.push_back(BufferOf(id));
  }

  int AddBuffer(Buffer buffer, prim::Id id) {
    const SymInt bytes = program_[id].size * static_cast<int64_t>(ElementSize(program_[id].dtype));
    buffer.bytes = bytes.typical();
    if (!bytes.is_constant()) buffer.free_bytes = bytes;
    fused_.buffers.push_back(std::move(buffer));
    return static_cast<int>(fused_.buffers.size()) - 1;
  }

  // Asking for a value's buffer puts the value in memory.
  int BufferOf(prim::Id id) {
    if (values_[id].buffer) return *values_[id].buffer;
    const prim::Instruction& instruction = program_[id];
    if (instruction.As<prim::Words>())
      return values_[id].buffer.emplace(BufferOf(instruction.operands[0]));
    Buffer buffer;
    if (const auto* parameter = instruction.As<prim::Parameter>()) {
      buffer.kind = Buffer::Kind::kParameter;
      buffer.position = parameter->index;
    } else if (const auto* iota = instruction.As<prim::Iota>()) {
      buffer.kind = Buffer::Kind::kConstant;
      buffer.iota_start = iota->start;
    } else if (IsInMemoryAlready(id)) {
      buffer.kind = Buffer::Kind::kConstant;
      buffer.constant = program_.ConstantUnder(id)->value;
      buffer.derivation = DerivationOf(id);
    }
    return values_[id].buffer.emplace(AddBuffer(std::move(buffer), id));
  }

  // Starts a nest that stores a value, and returns that nest's demand on it.
  Demand StartNest(int buffer, const SymView& placement, prim::Id id) {
    NestDraft& draft = drafts_.emplace_back(buffer, placement, program_[id].source);
    return {&draft, NestDraft::kRoot, NestDraft::kRootIndex, Role::kEpilogue};
  }

  void Fill(int buffer, const SymView& placement, prim::Id id) {
    values_[id].demands.push_back(StartNest(buffer, placement, id));
  }

  ExprId Need(NestDraft& draft, prim::Id id, IndexId index, Role role) {
    for (const Demand& demand : values_[id].demands) {
      if (demand.draft == &draft && demand.role == role &&
          draft.index(demand.index) == draft.index(index)) {
        return demand.expr;
      }
    }
    return values_[id].demands.emplace_back(&draft, draft.Declare(), index, role).expr;
  }

  void Visit(prim::Id id) {
    const prim::Instruction& instruction = program_[id];
    const bool fuses = !values_[id].buffer && ShouldFuse(id);
    for (const Demand& demand : values_[id].demands) {
      if (fuses && Compute(id, demand)) continue;
      demand.draft->DefineLoad(demand.expr, {.dtype = instruction.dtype}, BufferOf(id),
                               demand.index);
    }
    if (!values_[id].buffer || IsInMemoryAlready(id)) return;

    if (const auto* assemble = instruction.As<prim::Assemble>()) {
      for (size_t i = instruction.operands.size(); i-- > 0;) {
        Fill(BufferOf(id), assemble->placements[i], instruction.operands[i]);
      }
    } else {
      // This can't fail: in a nest of its own, a value's index splits along any axes.
      Compute(id, StartNest(BufferOf(id), SymView::Dense({instruction.size}), id));
    }
  }

  bool ShouldFuse(prim::Id id) const {
    const prim::Instruction& instruction = program_[id];
    const std::vector<Demand>& demands = values_[id].demands;
    if (instruction.As<prim::View>() != nullptr) return true;
    if (std::ranges::any_of(demands, &Demand::is_matmul_operand)) return false;
    if (instruction.As<prim::Constant>() != nullptr) return instruction.size == 1;
    // A narrow constant is widened ahead only if it would otherwise be widened again and again.
    if (IsInMemoryAlready(id) && !program_.IsWidening(id)) return false;
    if (instruction.As<prim::Assemble>() != nullptr) return false;

    double evaluations = 0;
    for (const Demand& demand : demands) {
      if (demand.draft->expr_count() > kMaxExprsInNest) return false;
      evaluations +=
          static_cast<double>(demand.draft->Evaluations(demand.role == Role::kBody).typical());
    }
    const double repeats = evaluations / static_cast<double>(instruction.size.typical());
    if (NeedsReductionLoop(instruction)) {
      return repeats <= 1 && demands.size() == 1 && !demands[0].draft->has_reduction() &&
             !demands[0].draft->has_transform();
    }
    if (instruction.As<prim::Transform>() != nullptr) {
      return repeats <= 1 && std::ranges::none_of(demands, [](const Demand& demand) {
               return demand.draft->has_reduction();
             });
    }
    return repeats <= 1 || (options_.may_recompute && PaysToRecompute(id, repeats));
  }

  bool PaysToRecompute(prim::Id id, double repeats) const {
    const ValueState& value = values_[id];
    const int64_t size = program_[id].size.typical();
    if (size >= kMinExpandedSize && value.footprint <= size / kMinExpansion)
      return value.recompute_cost <= kMaxExpansionCost;
    return repeats <= kMaxRecomputations && value.recompute_cost <= kMaxRecomputeCost;
  }

  static bool NeedsReductionLoop(const prim::Instruction& instruction) {
    const auto* reduce = instruction.As<prim::Reduce>();
    return instruction.As<prim::MatMul>() != nullptr ||
           (reduce != nullptr &&
            !(reduce->extent.is_constant() && reduce->extent.typical() <= kMaxUnrolledReduction));
  }

  // Defines the demanded expression in terms of the instruction's operands, if the nest allows it.
  bool Compute(prim::Id id, const Demand& demand) {
    const prim::Instruction& instruction = program_[id];
    return std::visit(
        [&](const auto& operation) { return Compute(operation, instruction, demand); },
        instruction.operation);
  }

  // Any other operation is only ever loaded.
  static bool Compute(const auto& /*operation*/, const prim::Instruction&, const Demand&) {
    return false;
  }

  static bool Compute(const prim::Constant& constant, const prim::Instruction& instruction,
                      const Demand& demand) {
    Expr literal{.kind = Expr::Kind::kLiteral, .dtype = instruction.dtype};
    std::memcpy(&literal.literal_bits, constant.value.raw(), constant.value.byte_size());
    demand.draft->Define(demand.expr, std::move(literal));
    return true;
  }

  bool Compute(const prim::Elementwise& map, const prim::Instruction& instruction,
               const Demand& demand) {
    Expr apply{Expr::Kind::kApply, instruction.dtype, map.opcode};
    for (const prim::Id operand : instruction.operands) {
      apply.operands.push_back(Need(*demand.draft, operand, demand.index, demand.role));
    }
    demand.draft->Define(demand.expr, std::move(apply));
    return true;
  }

  bool Compute(const prim::View& view, const prim::Instruction& instruction, const Demand& demand) {
    NestDraft& draft = *demand.draft;
    const prim::Id source = instruction.operands[0];
    const std::optional<IndexId> index = draft.Through(demand.index, view.view);
    if (!index) return false;
    // A constant gets packed, whatever its layout.
    if (demand.role == Role::kRhs && !values_[source].is_constant &&
        draft.InnermostStride(*index) != 1) {
      return false;
    }
    draft.DefineAsAlias(demand.expr, Need(draft, source, *index, demand.role));
    return true;
  }

  bool Compute(const prim::Gather& gather, const prim::Instruction& instruction,
               const Demand& demand) {
    NestDraft& draft = *demand.draft;
    const SymDims dims = {gather.outer, program_[instruction.operands[1]].size, gather.inner};
    const std::optional<IndexId> pick = draft.Through(demand.index, {dims, {0, 1, 0}});
    const std::optional<IndexId> base =
        draft.Through(demand.index, {dims, {gather.choices * gather.inner, 0, 1}});
    if (!pick || !base) return false;
    Expr load{.dtype = instruction.dtype,
              .operands = {Need(draft, instruction.operands[1], *pick, demand.role)},
              .gather_stride = gather.inner};
    draft.DefineLoad(demand.expr, std::move(load), BufferOf(instruction.operands[0]), *base);
    return true;
  }

  bool Compute(const prim::Reduce& reduce, const prim::Instruction& instruction,
               const Demand& demand) {
    NestDraft& draft = *demand.draft;
    const prim::Id source = instruction.operands[0];
    if (NeedsReductionLoop(instruction)) {
      draft.AddReduction(reduce.extent, /*is_matmul=*/false, instruction.source);
      const IndexId index = draft.AlongReduction(draft.Scaled(demand.index, reduce.extent), 1);
      draft.Define(demand.expr, {Expr::Kind::kReduce,
                                 instruction.dtype,
                                 reduce.combiner,
                                 {Need(draft, source, index, Role::kBody)}});
      return true;
    }
    const auto term = [&](int64_t i) {
      return Need(draft, source, draft.Scaled(demand.index, reduce.extent, i), demand.role);
    };
    ExprId total = term(0);
    for (int64_t i = 1; i < reduce.extent.typical(); ++i) {
      const ExprId next = draft.Declare();
      draft.Define(next,
                   {Expr::Kind::kApply, instruction.dtype, reduce.combiner, {total, term(i)}});
      total = next;
    }
    draft.DefineAsAlias(demand.expr, total);
    return true;
  }

  bool Compute(const prim::MatMul& matmul, const prim::Instruction& instruction,
               const Demand& demand) {
    NestDraft& draft = *demand.draft;
    const auto& [batch, rows, k, columns, product] = matmul;
    const SymDims dims = {batch, rows, columns};
    const std::optional<IndexId> row = draft.Through(demand.index, {dims, {rows * k, k, 0}});
    const std::optional<IndexId> column = draft.Through(demand.index, {dims, {k * columns, 0, 1}});
    if (!row || !column || draft.InnermostStride(demand.index) != 1 ||
        draft.InnermostExtent().typical() < std::min(columns.typical(), kMinMatMulRow)) {
      return false;
    }
    draft.AddReduction(k, /*is_matmul=*/true, instruction.source);
    const ExprId term = draft.Declare();
    draft.Define(term,
                 {Expr::Kind::kApply,
                  instruction.dtype,
                  product,
                  {Need(draft, instruction.operands[0], draft.AlongReduction(*row, 1), Role::kLhs),
                   Need(draft, instruction.operands[1], draft.AlongReduction(*column, columns),
                        Role::kRhs)}});
    Expr sum{Expr::Kind::kReduce, instruction.dtype, prim::Opcode::kAdd, {term}};
    if (instruction.operands.size() > 2)
      sum.operands.push_back(Need(draft, instruction.operands[2], demand.index, Role::kEpilogue));
    draft.Define(demand.expr, std::move(sum));
    return true;
  }

  bool Compute(const prim::Transform& transform, const prim::Instruction& instruction,
               const Demand& demand) {
    NestDraft& draft = *demand.draft;
    const auto& [matrix, outer, inner] = transform;
    const int64_t inputs = matrix.columns * matrix.columns;
    const SymDims dims = {outer, matrix.rows * matrix.rows, inner};
    const std::optional<IndexId> element = draft.Through(demand.index, {dims, {0, 1, 0}});
    const std::optional<IndexId> square =
        draft.Through(demand.index, {dims, {inputs * inner, 0, 1}});
    if (!element || !square || draft.InnermostStride(*element) != 0 ||
        !AtMost(draft.Positions(*element), dims[1])) {
      return false;
    }
    Expr expr{.dtype = instruction.dtype, .matrix = matrix};
    for (int64_t i = 0; i < inputs; ++i) {
      expr.operands.push_back(
          Need(draft, instruction.operands[0], draft.Scaled(*square, 1, i * inner), demand.role));
    }
    draft.DefineTransform(demand.expr, std::move(expr), *element);
    return true;
  }

  const prim::Program& program_;
  const FusionOptions& options_;
  std::vector<ValueState> values_;
  // In the reverse of the order in which they run.
  std::deque<NestDraft> drafts_;
  NestProgram fused_;
};

}  // namespace

NestProgram Fuse(const prim::Program& program, const FusionOptions& options) {
  return Fuser(program, options).Run();
}

}  // namespace planish::jit
