// Flattens the nested Python arguments and results of a saved function, and gives each leaf a key.
#pragma once

#include <string>
#include <vector>

#include "core/tensor.h"
#include "formats/proto/structure.pb.h"

namespace planish {

// A value that is no list, tuple or dictionary. It points into the message that it came from.
struct Leaf {
  // Whether it stands for tensors. Any other value was fixed when the function was traced.
  bool is_spec() const;
  // How many tensors it stands for.
  int64_t CountTensors() const;
  // Unknown unless this is the spec of one dense tensor.
  TensorType type() const;
  // A Python value as Python spells it, or a spec's type, such as "float32[?,3]".
  std::string ToString() const;

  // Such as "state/0/h".
  std::string key;
  const proto::StructuredValue* value;
  // What Python passes if the caller leaves the argument out, or null.
  const proto::StructuredValue* default_value = nullptr;
};

// Both give the leaves in the order of tf.nest.flatten, which is that of the function's tensors.

// `arguments` is the pair of positional and keyword arguments. A key starts with the parameter's
// name, unless all tensors are in one dictionary.
std::vector<Leaf> FlattenArguments(const proto::StructuredValue& arguments,
                                   const proto::FunctionSpec& spec);
// Results without names are "output_0", "output_1" and so on, as in TensorFlow's signatures.
std::vector<Leaf> FlattenResults(const proto::StructuredValue& results);

}  // namespace planish
