// What passes know of an op: its signature, its traits, its shape rule and its aliases.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "graph/attr.h"
#include "graph/signature.h"
#include "graph/traits.h"

namespace planish {

class Node;

// What is known of one input: its type, and its value if that is known too.
struct Operand {
  TensorType type;
  const Tensor* value = nullptr;
};

// One use of an op, as its shape rule, kernel set-up and lowering see it. The attributes are
// complete, and the inputs' number and dtypes match the signature.
class OpContext {
 public:
  OpContext(const AttrMap& attrs, absl::Span<const Operand> inputs, absl::Span<TensorType> outputs)
      : attrs_(attrs), inputs_(inputs), outputs_(outputs) {}

  const AttrMap& attrs() const { return attrs_; }

  int num_inputs() const { return static_cast<int>(inputs_.size()); }
  DType input_dtype(int index) const { return inputs_[index].type.dtype; }
  const Shape& input_shape(int index) const { return inputs_[index].type.shape; }
  // Null if unknown. When a kernel is set up or an op lowered, every `static` input is known.
  const Tensor* input_value(int index) const { return inputs_[index].value; }

  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  DType output_dtype(int index = 0) const { return outputs_[index].dtype; }
  const Shape& output_shape(int index = 0) const { return outputs_[index].shape; }
  // For the shape rule. An output that it leaves alone has unknown rank.
  void set_output_shape(int index, Shape shape) { outputs_[index].shape = std::move(shape); }

 private:
  const AttrMap& attrs_;
  absl::Span<const Operand> inputs_;
  absl::Span<TensorType> outputs_;
};

// Says what it can of the outputs' shapes, and rejects attributes, shapes and static inputs that
// are certainly wrong. It runs again on the actual shapes before any kernel does, so it is the one
// place for such checks.
using ShapeRule = std::function<absl::Status(OpContext&)>;

// Those of kConditionalTraits that hold for one node of the op.
using TraitRule = std::function<Traits(const Node&)>;

// The number that, as operand `side` of a binary op on `dtype`, makes it give its other operand.
using NeutralOperand = std::optional<double> (*)(DType dtype, int side);

struct OpDef {
  virtual ~OpDef() = default;

  const std::string& name() const { return signature.name; }
  // Whether this is the op of that name, or an alias of it.
  bool Is(absl::string_view op_name) const {
    return name() == op_name || std::ranges::find(aliases, op_name) != aliases.end();
  }
  // Whether every node of the op has one of the traits. Node::Has also asks `trait_rule`.
  bool Has(Traits any_of) const { return (traits & any_of) != 0; }

  Signature signature;
  Traits traits = 0;
  TraitRule trait_rule;
  // Without one, a node keeps the output shapes that it was given.
  ShapeRule shape_rule;
  NeutralOperand neutral_operand = nullptr;
  // The other versions of the op, such as AddV2 for Add. They agree on every use that both accept,
  // so one rule serves them all. The registry fills this in.
  std::vector<std::string> aliases;
};

// The definition of one opaque node. In a function body TensorFlow names outputs as
// "argument:index" and their positions follow from a signature that we lack, so `output_names`
// holds those in use.
struct OpaqueOpDef : OpDef {
  explicit OpaqueOpDef(std::string op_name, std::vector<std::string> names = {});

  std::vector<std::string> output_names;
};

class OpRegistry {
 public:
  // The op becomes an alias of `alias_of`, if that is given, and of its aliases.
  absl::Status Add(std::unique_ptr<OpDef> op, absl::string_view alias_of = {});
  // Null for an unknown op.
  const OpDef* Find(absl::string_view name) const;
  // In order of name.
  std::vector<const OpDef*> List() const;

  // Whether the build leaves out some built-in ops. A rewrite that names one then does not apply.
  bool is_partial() const { return is_partial_; }
  void MarkPartial() { is_partial_ = true; }

 private:
  absl::flat_hash_map<std::string, std::unique_ptr<OpDef>> ops_;
  bool is_partial_ = false;
};

}  // namespace planish
