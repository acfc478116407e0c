// The few primitives that every compilable op lowers to: all that a cluster compiler sees.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/precision.h"
#include "core/sym_view.h"
#include "core/tensor.h"

namespace planish::prim {

// Operations on single elements. Integer arithmetic wraps, and 16-bit floats have none.
enum class Opcode {
  kNeg,
  kAbs,
  kNot,
  kSqrt,
  kFloor,
  kCeil,
  kRoundToEven,
  // Within a few ULPs.
  kExp,
  kExpm1,
  kLog,
  kLog1p,
  kTanh,
  kLogistic,
  kAtan,
  // Of angles up to kMaxAngle, infinity and NaN.
  kSin,
  kCos,
  // For float32 only.
  kErf,
  kErfc,
  // Far cheaper. Its logarithm is within 3e-4 (1 + x^4) of erfc's.
  kCoarseErfc,
  // As x86 does it: a float goes to a narrow integer through int32, to uint32 through int64, and
  // one that is NaN or out of that range becomes its lowest value. A 16-bit float converts only to
  // float32, and from float32 by rounding to the nearest, or to even on a tie.
  kConvert,
  // To another type of the same size, keeping the bits.
  kBitcast,
  // From float32 to the nearest int32, or to any if there is none.
  kToInt32,

  kAdd,
  kSub,
  kMul,
  // For integers these truncate and never trap: a zero divisor gives an unspecified result.
  kDiv,
  // Has the first operand's sign. For floats it is exact, if they are as Builder::Remainder guards.
  kRem,
  // NaN if either operand is; the first operand on a tie.
  kMax,
  kMin,
  kAnd,
  kOr,
  kXor,
  // Of an unsigned integer, by less than its width.
  kShiftRight,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  // The dot product of what two int32 words hold: two int16 each, giving an int32; four uint8 and
  // four int8, giving an int32; two bfloat16 each, giving a float32.
  kDotInt16,
  kDotInt8,
  kDotBFloat16,

  kSelect,
  // a * b + c of floats, rounded once or twice.
  kMulAdd,
  // kDotInt8 of the first two, plus the third.
  kDotInt8Add,
};

inline constexpr double kMaxAngle = 0x1p40;

// An instruction's position in its program. It stands for the instruction's result, a dense array.
using Id = int;

struct Parameter {
  int index;
};

struct Constant {
  Tensor value;
};

// Every operand has as many elements as the result.
struct Elementwise {
  Opcode opcode;
};

// The elements that `view` selects from the operand.
struct View {
  SymView view;

  bool operator==(const View& other) const = default;
};

// Operand i fills the elements of the result that `placements[i]` selects; each is filled once.
struct Assemble {
  std::vector<SymView> placements;
};

// Combines each run of `extent` consecutive elements of the operand, in any order.
struct Reduce {
  Opcode combiner;
  SymInt extent;
};

// The LHS [batch, rows, k] times the RHS [batch, k, columns], summed in any order. A third operand
// has an int32 for each result: its sum may stop anywhere after that many terms.
struct MatMul {
  SymInt batch, rows, k, columns;
  // kMul for floats, or a dot for words.
  Opcode product = Opcode::kMul;
};

// Picks from [outer, choices, inner] along the middle axis, by int64 indices that are in range.
struct Gather {
  SymInt outer, choices;
  int64_t inner;
};

// A few coefficients that are known when compiling.
struct Matrix {
  double operator()(int64_t row, int64_t column) const { return values[row * columns + column]; }

  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<double> values;

  bool operator==(const Matrix& other) const = default;
};

// Turns each square x of [outer, columns, columns, inner] into matrix x matrix'. A zero coefficient
// leaves its term out, even an infinite one.
struct Transform {
  Matrix matrix;
  SymInt outer;
  int64_t inner;

  bool operator==(const Transform& other) const = default;
};

// The operand's bytes, as int32 words.
struct Words {};

// A narrow form of constant float32 weights [batch, taps, channels, columns]. A code times its
// column's scale stands for a weight. In int8, weights may also be codes already, which need no
// scales: int8 ones stay as they are, and uint8 ones lose 128.
struct Encode {
  enum class Part {
    // [batch, taps, words, columns], where a word holds the codes of consecutive channels.
    kWords,
    // [batch, columns] each: the scales, and the sums of the codes.
    kScales,
    kSums,
    // [batch, columns] each: the calibration's means times the weights, and times what rounding
    // took from the weights.
    kMeanResults,
    kMeanErrors,
    // For a table, whose rows have scales of their own: a code for each weight, and those scales.
    kRowCodes,
    kRowScales,
  };

  Precision precision;
  Part part;
  int64_t batch, taps, channels, columns;
  // Each row of weights is first divided by its factor.
  Calibration calibration;

  bool operator==(const Encode& other) const = default;
};

// The float32 weights that a constant of uint8 codes stands for.
struct Decode {
  // One for each code.
  std::vector<float> values;

  bool operator==(const Decode& other) const = default;
};

// The int64 numbers from `start` on, for a program in which those or their count are free.
struct Iota {
  SymInt start;
};

struct Instruction {
  using Operation = std::variant<Parameter, Constant, Elementwise, View, Assemble, Reduce, MatMul,
                                 Gather, Transform, Words, Encode, Decode, Iota>;

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&operation);
  }

  Operation operation;
  absl::InlinedVector<Id, 2> operands;
  DType dtype;
  SymInt size;
  // The id of the node that this came from.
  int source = 0;
};

struct Program {
  const Instruction& operator[](Id id) const { return instructions[id]; }

  // Whether the instruction converts to float32 from a smaller type, and keeps every value.
  bool IsWidening(Id id) const;
  // The constant that the instruction is, or that views, widenings, transforms, encodings and
  // decodings make it of.
  const Constant* ConstantUnder(Id id) const;
  // For each instruction, whether it is one of `roots` or those need it.
  std::vector<bool> Needs(absl::Span<const Id> roots) const;

  // Each follows its operands. Some may be unused.
  std::vector<Instruction> instructions;
  std::vector<Id> results;
  // Single bools. If one is false the results mean nothing, and the ops' own kernels must run
  // instead: to report an error, or for values that a fast algorithm would get wrong.
  std::vector<Id> guards;
  // The program is only for those values of the symbols at which none of these is negative.
  std::vector<SymInt> assumptions;
};

}  // namespace planish::prim
