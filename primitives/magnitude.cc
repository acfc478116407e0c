#include "primitives/magnitude.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/container/flat_hash_map.h"

namespace planish::prim {
namespace {

using enum Opcode;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
// So far from overflow that rounding can be ignored.
constexpr double kMaxModerate = 0x1p100;
// These keep the analysis short.
constexpr int kMaxDepth = 128;
constexpr int64_t kMaxScannedElements = 1 << 16;

// Bounds absolute values. One that may be NaN is unbounded.
class Bounds {
 public:
  explicit Bounds(const Program& program) : program_(program) {}

  double Of(Id id, int depth = 0) {
    if (const auto found = known_.find(id); found != known_.end()) return found->second;
    const double bound = depth < kMaxDepth ? Derive(program_[id], depth) : kUnbounded;
    return known_[id] = bound <= kMaxModerate ? bound : kUnbounded;
  }

 private:
  static double OfConstant(const Tensor& value) {
    if (value.dtype() != DType::kFloat32 || value.size() > kMaxScannedElements) return kUnbounded;
    double bound = 0;
    for (const double x : value.values<float>())
      bound = std::max(bound, std::isnan(x) ? kUnbounded : std::abs(x));
    return bound;
  }

  double Derive(const Instruction& instruction, int depth) {
    if (!IsFloat(instruction.dtype))
      return std::ldexp(1, 8 * static_cast<int>(ElementSize(instruction.dtype)));
    if (instruction.dtype != DType::kFloat32) return kUnbounded;
    if (const auto* constant = instruction.As<Constant>()) return OfConstant(constant->value);
    const auto operand = [&](size_t i) { return Of(instruction.operands[i], depth + 1); };
    const auto largest_operand = [&](size_t first = 0) {
      double bound = 0;
      for (size_t i = first; i < instruction.operands.size(); ++i)
        bound = std::max(bound, operand(i));
      return bound;
    };
    const auto count = [](const SymInt& terms) {
      return static_cast<double>(terms.is_constant() ? terms.typical() : INT64_MAX);
    };
    if (instruction.As<View>() || instruction.As<Assemble>()) return largest_operand();
    if (const auto* reduce = instruction.As<Reduce>(); reduce && reduce->combiner != kMul)
      return operand(0) * (reduce->combiner == kAdd ? count(reduce->extent) : 1);
    if (const auto* matmul = instruction.As<MatMul>(); matmul && matmul->product == kMul)
      return operand(0) * operand(1) * count(matmul->k);
    const auto* map = instruction.As<Elementwise>();
    if (map == nullptr) return kUnbounded;
    switch (map->opcode) {
      case kNeg:
      case kAbs:
      case kConvert:
      case kMax:
      case kMin:
        return largest_operand();
      case kSelect:
        return largest_operand(1);
      case kFloor:
      case kCeil:
      case kRoundToEven:
        return operand(0) + 1;
      case kAdd:
      case kSub:
        return operand(0) + operand(1);
      case kMul:
        return operand(0) * operand(1);
      case kDiv:
        return IsUniform(instruction.operands[1]) && operand(1) < kUnbounded &&
                       operand(1) > 1 / kMaxModerate
                   ? operand(0) / operand(1)
                   : kUnbounded;
      default:
        return kUnbounded;
    }
  }

  // Whether its bound is the size of each element.
  bool IsUniform(Id id) const {
    if (program_[id].As<View>()) id = program_[id].operands[0];
    return program_[id].As<Constant>() != nullptr && program_[id].size == 1;
  }

  const Program& program_;
  absl::flat_hash_map<Id, double> known_;
};

}  // namespace

bool IsAlwaysModerate(const Program& program, Id id) { return Bounds(program).Of(id) < kUnbounded; }

}  // namespace planish::prim
