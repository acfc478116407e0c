// What an op can tell passes about itself. Each trait is a promise that they rely on.
#pragma once

#include <cstdint>

namespace planish {

enum Trait : uint64_t {
  // The op's part in the IR.

  // Output 0 is the `value` attribute.
  kConstant = 1ULL << 0,
  // Stands for a tensor that the caller supplies: never folded or merged.
  kFeedable = 1ULL << 1,
  // Runs the function `f` once, on its inputs.
  kCall = 1ULL << 2,
  // Chooses among its functions, or repeats them. It has effects only if they do.
  kControlFlow = 1ULL << 3,
  // We don't know the op. It is kept as it came, and may have any effect.
  kOpaque = 1ULL << 4,

  // Effects and errors.

  // Two runs may differ, or a run matters apart from its outputs: never folded or merged.
  kStateful = 1ULL << 5,
  // Has no effect, and succeeds on any operands that its shape rule accepts, if memory suffices.
  kInfallible = 1ULL << 6,
  // Its one effect is to fail on bad values. Its output, if it has one, is its first input.
  kCheck = 1ULL << 7,

  // How the outputs' elements follow from the inputs'.

  // Broadcasts its inputs as NumPy does, and computes each element of its one output from the
  // elements in the same place, in a way that does not depend on the place.
  kElementwise = 1ULL << 8,
  // Output i is input i's elements in the same order, perhaps under another shape. No kernel runs.
  kView = 1ULL << 9,
  // A view that keeps the shapes too, and has no effect.
  kIdentity = 1ULL << 10,
  // Each output element is a copy of one from the inputs that share the output's type attribute.
  // The shapes, the attributes and the other inputs decide which.
  kMovesElements = 1ULL << 11,
  // Repeats its input, so the output may be far larger than what it takes to describe it.
  kRepeatsElements = 1ULL << 12,
  // Combines the elements of input 0 along the axes in input 1, and has `keep_dims`. A lone element
  // gives itself, but for the sign of a zero.
  kReduction = 1ULL << 13,
  // Reads only its inputs' shapes, so it folds once they are known.
  kReadsOnlyShapes = 1ULL << 14,
  // Its work grows faster than its operands, about as a matmul's does.
  kSuperlinear = 1ULL << 15,

  // Algebra.

  // The order of the inputs does not matter.
  kCommutative = 1ULL << 16,
  // f(f(x)) is x.
  kInvolution = 1ULL << 17,
  // f(f(x)) is f(x). For an op of two inputs, f(x, x) is x.
  kIdempotent = 1ULL << 18,

  // Shapes.

  // The shape rule copes with inputs of unknown rank. Other rules never see one.
  kAcceptsUnranked = 1ULL << 19,
  // Each output dimension is a constant, or a linear function of the inputs' dimensions, rounded.
  // One that copies an input's at large sizes therefore does so at every size.
  kLinearDims = 1ULL << 20,
  // The output's dimensions are the elements of the op's only static input.
  kShapeFromInput = 1ULL << 21,

  // Memory.

  // The kernel passes on tensors that exist already, so no output is allocated for it.
  kAssignsOutputs = 1ULL << 22,
  // A view here, but TensorFlow gives the output memory of its own.
  kCopiesInTensorFlow = 1ULL << 23,
  // TensorFlow overwrites input 0 with the output.
  kUpdatesInPlace = 1ULL << 24,
  // In TensorFlow a variable or container comes to share the memory of an input.
  kStoresTensor = 1ULL << 25,
  // In TensorFlow the output shares the memory of a variable, or of a container's item.
  kLoadsTensor = 1ULL << 26,

  // State.

  // Stands for a variable of the model. It has the attributes `dtype` and `shape`.
  kDeclaresVariable = 1ULL << 27,
  // Replaces the whole value of the variable in input 0 with input 1.
  kAssignsVariable = 1ULL << 28,
  // Stands for a lookup table.
  kDeclaresTable = 1ULL << 29,
  // Makes, reads or changes a TensorList or a TensorArray.
  kContainer = 1ULL << 30,

  // Lowering.

  // The lowering takes sizes from its arrays and not from its context, so they may be free. Those
  // of
  // elementwise ops must do so too.
  kFreeSizes = 1ULL << 31,
  // The same, and it reads its static inputs through Builder::KnownSizes, so they may be free too.
  kFreeOperands = 1ULL << 32,
};
using Traits = uint64_t;

// The traits that an op may have for only some attributes or types.
inline constexpr Traits kConditionalTraits = kInfallible | kElementwise;

}  // namespace planish
