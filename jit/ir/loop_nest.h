// The unit of code generation: one expression, evaluated and stored at each point of a loop nest.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/tensor.h"
#include "jit/ir/affine.h"
#include "primitives/opcode_rules.h"
#include "primitives/program.h"

namespace planish::jit {

// Memory that nests read and write.
struct Buffer {
  enum class Kind {
    kParameter,
    kResult,
    kConstant,
    kTemporary,
    // A temporary of one strip.
    kLocal,
  };

  // To float32, from a smaller type.
  struct Widen {
    bool operator==(const Widen& other) const = default;
  };
  using Step = std::variant<prim::View, Widen, prim::Transform, prim::Encode, prim::Decode>;

  Kind kind = Kind::kTemporary;
  int64_t bytes = 0;
  int position = 0;  // Among the parameters or results.
  Tensor constant;
  // The buffer stands for what these make of `constant`, one after another. That is computed last,
  // and not at all if another cluster has it.
  std::vector<Step> derivation;

  // In a program with free sizes. `bytes` is then only typical.
  std::optional<SymInt> free_bytes;
  // Set for a constant that holds a prim::Iota, and gets its value along with the sizes.
  std::optional<SymInt> iota_start;
};

// A pointer that a nest receives. Equal nests share code, whatever their arguments point to.
struct Argument {
  int buffer;
  int64_t byte_offset;
};

struct Access {
  int argument = 0;
  Affine index;
  // If not 0 the memory is packed: tile t of the vector loop starts at t times this, and is padded
  // to whole vectors.
  int64_t tile_stride = 0;
  // Null unless the offset or a stride is free. Those of `index` are then only typical.
  std::shared_ptr<const SymAffine> free_index;
};

struct Expr {
  enum class Kind {
    kLiteral,
    // With an operand, adds its value times `gather_stride` to the position.
    kLoad,
    kApply,
    // Combines its operand over the reduction loops, by `opcode`. That of a matmul may have a
    // second, an int32 from outside those loops: the sum may stop anywhere after that many terms.
    kReduce,
    // Element `access.index` of matrix x matrix', where the operands are the elements of x.
    kTransform,
  };

  bool has_index() const { return kind == Kind::kLoad || kind == Kind::kTransform; }
  bool has_limit() const { return kind == Kind::kReduce && operands.size() > 1; }

  Kind kind = Kind::kLiteral;
  DType dtype = DType::kUnknown;
  prim::Opcode opcode = prim::Opcode::kAdd;
  absl::InlinedVector<int, 3> operands;
  uint64_t literal_bits = 0;
  Access access;
  int64_t gather_stride = 0;
  prim::Matrix matrix;
};

// The nests of a strip run one after another on one thread, and a chain's strips in any order.
struct Strip {
  int chain;
  int64_t index;

  bool operator==(const Strip& other) const = default;
};

// The position in LoopNest::exprs of a load or a transform, or the nest's store_id().
using AccessId = int;

// for each point of the parallel loops: store = exprs.back()
//
// At most one expression is a reduction. What it combines is the nest's body, and the rest is its
// epilogue.
struct LoopNest {
  int loop_count() const { return static_cast<int>(extents.size()); }
  bool IsReductionLoop(int loop) const { return loop >= parallel_loops; }
  bool has_free_sizes() const { return !free_extents.empty(); }
  bool HasFreeExtent(int loop) const {
    return has_free_sizes() && !free_extents[loop].is_constant();
  }
  // Null if the nest has no reduction.
  const Expr* reduction() const;
  int reduction_id() const { return static_cast<int>(reduction() - exprs.data()); }
  // For each expression, whether it is `root` or that needs it.
  std::vector<bool> Needs(int root) const;
  // Whether each expression belongs to the body.
  std::vector<bool> BodyMask() const;
  // Whether the expression's value can change along the loop.
  bool Varies(int expr, int loop) const;
  // Whether the loop chooses coefficients, which only straight-line code can know.
  bool MustUnroll(int loop) const;
  bool HasMathFunction() const;
  // Whether each term of its reduction is a chain of multiply-adds or of dots.
  bool SumsChains() const;
  DType WidestFloat() const;
  int BufferOf(const Access& access) const { return arguments[access.argument].buffer; }

  AccessId store_id() const { return static_cast<AccessId>(exprs.size()); }
  const Access& access(AccessId id) const { return id == store_id() ? store : exprs[id].access; }
  DType DTypeOf(AccessId id) const { return (id == store_id() ? exprs.back() : exprs[id]).dtype; }
  // The loads in order, then the store.
  std::vector<AccessId> MemoryAccesses() const;

  // The parallel loops, of which there is at least one, then the reduction loops; outermost first.
  Dims extents;
  int parallel_loops = 0;
  // Each follows its operands.
  std::vector<Expr> exprs;
  Access store;
  // One for each buffer that it touches.
  std::vector<Argument> arguments;
  // The body is a product or a dot of two loads, and the first does not vary along the last
  // parallel loop. The second may be converted first.
  bool is_matmul = false;
  // The id of the node that does most of the work.
  int source = 0;
  std::optional<Strip> strip;
  // Empty unless an extent or an address is free. `extents` are then those that it is scheduled
  // for.
  SymDims free_extents;
};

// The loads of a matmul's body.
struct MatMulOperands {
  explicit MatMulOperands(const LoopNest& nest);

  AccessId lhs;
  AccessId rhs;
};

// Whether no free size decides which elements a matmul's RHS has, so that it can be packed ahead.
bool HasFixedRhs(const LoopNest& matmul);

// A cluster as nests that run one after another.
struct NestProgram {
  std::vector<Buffer> buffers;
  std::vector<LoopNest> nests;
  // Buffers of one bool each, which must all end up true.
  std::vector<int> guards;
};

// The names that the text form and the verifiers use: "%in0" or "%tmp3"; "i1" or "k0"; "%2" or
// "store".
std::string BufferName(absl::Span<const Buffer> buffers, int buffer);
std::string LoopName(const LoopNest& nest, int loop);
std::string AccessName(const LoopNest& nest, AccessId id);

}  // namespace planish::jit
