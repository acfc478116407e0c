// Conditionals, loops and lists. A body may use any expression from around it.
#pragma once

#include "frontends/emit/sizes.h"

namespace planish::emit {

using Branch = std::function<Exprs()>;
using Step = absl::FunctionRef<Exprs(const Exprs&)>;

// Takes the last branch if the index is out of range. With a known one, it adds only that branch.
Exprs Case(Expr index, const std::vector<Branch>& branches);
Exprs If(Expr condition, const Branch& then, const Branch& otherwise);

// `step` gives the next state. It is called again with vaguer shapes until they fit every trip.
Exprs While(const Exprs& state, absl::FunctionRef<Expr(const Exprs&)> goes_on, Step step);

// As While, for `count` trips. `step` is given the trip's number, an int32.
Exprs For(const Size& count, const Exprs& state,
          absl::FunctionRef<Exprs(Expr trip, const Exprs&)> step, Emitter& emitter);

// Calls `step` with the state and one row of each sequence. It returns the next state, and then a
// row of each result. This returns the last state, and then the results.
Exprs Scan(const Exprs& state, const Exprs& sequences, Step step);

// The types of what `build` returns. It adds nothing to the graph.
std::vector<TensorType> TypesOf(Emitter& emitter, absl::FunctionRef<Exprs()> build);

Expr EmptyList(Emitter& emitter, DType dtype);
Expr Appended(Expr list, Expr item);
Size LengthOf(Expr list);
Expr ItemOf(Expr list, Expr index);
// Its `count` items along a new first axis. Without any, their unknown dimensions are 0.
Expr Stacked(Expr list, const Size& count);

}  // namespace planish::emit
