// Ops that the host program brings.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "planish/attr.h"
#include "planish/graph.h"
#include "planish/status.h"
#include "planish/tensor.h"

namespace planish::v1 {

// One run of a custom op. What it gives is valid until that returns.
class OpCall {
 public:
  // Those of the signature, with their defaults filled in.
  virtual const Attrs& attrs() const = 0;

  virtual int num_inputs() const = 0;
  virtual DType input_dtype(int index) const = 0;
  virtual const Shape& input_shape(int index) const = 0;
  virtual int64_t input_size(int index) const = 0;
  virtual const void* raw_input(int index) const = 0;
  // Null if the elements are of another type.
  template <typename T>
  const T* input(int index) const {
    return input_dtype(index) == DTypeOf<T>() ? static_cast<const T*>(raw_input(index)) : nullptr;
  }

  // An op without `shapes` calls this first, for each output.
  virtual Status AllocateOutput(int index, const Shape& shape) = 0;
  virtual DType output_dtype(int index) const = 0;
  // Uninitialized.
  virtual void* raw_output(int index) = 0;
  template <typename T>
  T* output(int index) {
    return output_dtype(index) == DTypeOf<T>() ? static_cast<T*>(raw_output(index)) : nullptr;
  }

  // Covers [0, count) on the session's threads, if at `nanoseconds` an index that pays.
  virtual void ParallelFor(int64_t count, double nanoseconds,
                           const std::function<void(int64_t begin, int64_t end)>& body) = 0;

 protected:
  ~OpCall() = default;
};

struct CustomOp {
  // With the names of its REGISTER_OP, as in
  //   "Addons>Softshrink"(features: T) -> (activations: T) {lower: float = -0.5}
  std::string signature;
  // The outputs' shapes, from the inputs' fully known ones. Leave it out if they depend on data.
  std::function<Result<std::vector<Shape>>(const Attrs&, const std::vector<Shape>& inputs)> shapes;
  // Many threads may call it at once.
  std::function<Status(OpCall&)> compute;
  // Keeps it from being folded or merged.
  bool is_stateful = false;
  // Promises that each element of its one output follows from the inputs' elements in the same
  // place, and from nothing else, so that the optimizer may move transposes past it. It then takes
  // no `shapes`: the inputs are broadcast as in NumPy, and `compute` gets all in the output's
  // shape.
  bool is_elementwise = false;
  // In place of all but the signature: the outputs as formulas over built-in ops. Loading a model
  // puts them where the op was, so they are optimized, compiled and saved like the rest.
  std::function<std::vector<Expr>(const std::vector<Value>& inputs, const Attrs&)> decomposition;
};

}  // namespace planish::v1
