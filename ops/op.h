// One op in one place: signature, traits, shape rule, kernel and lowering.
#pragma once

#include <functional>
#include <initializer_list>
#include <vector>

#include "absl/status/status.h"
#include "graph/op_def.h"
#include "ops/kernel.h"
#include "primitives/builder.h"

namespace planish {

// Every shape is static, and the shape rule has accepted them. Where the arrays have free sizes,
// the shapes and the static inputs' values are the typical ones.
class LoweringContext : public OpContext {
 public:
  LoweringContext(const OpContext& context, prim::Builder& builder,
                  absl::Span<const prim::Array> inputs)
      : OpContext(context), builder_(builder), arrays_(inputs) {}

  prim::Builder& builder() const { return builder_; }
  absl::Span<const prim::Array> inputs() const { return arrays_; }
  const prim::Array& input(int index) const { return arrays_[index]; }
  // The elements of a static input.
  SymDims SizesIn(int index) const {
    return builder_.KnownSizes(arrays_[index]).value_or(input_value(index)->ToInts());
  }

 private:
  prim::Builder& builder_;
  absl::Span<const prim::Array> arrays_;
};

// Expresses the op in primitives: one array an output, which need only have the right number of
// elements, or with free sizes the right dimensions apart from ones. To decline, it calls Refuse on
// the builder and may return nothing.
using Lowering = std::function<std::vector<prim::Array>(const LoweringContext&)>;

struct OpSpec {
  // In the syntax of Signature::Parse.
  std::string signature;
  Traits traits = 0;
  ShapeRule shape;
  // Constants and views need neither of these.
  KernelFactory kernel;
  Lowering lower;
  // These are optional, and OpDef explains them.
  TraitRule trait_rule;
  NeutralOperand neutral_operand = nullptr;
  // An op that was added earlier.
  std::string alias_of;
};

// Every definition in a registry that an OpTable filled is an Op.
struct Op : OpDef {
  KernelFactory make_kernel;
  Lowering lower;
};

class OpTable {
 public:
  void Add(OpSpec spec);
  // Ops that those of the calling group are made of, or that passes turn them into. A build for
  // given models keeps them with the group.
  void Needs(std::initializer_list<absl::string_view> names) {
    needed_.insert(needed_.end(), names);
  }
  void MarkPartial() { registry_.MarkPartial(); }

  // The first bad signature, repeated name, unknown alias, or trait that the signature rules out.
  const absl::Status& status() const { return status_; }
  const OpRegistry& registry() const { return registry_; }
  absl::Span<const absl::string_view> needed() const { return needed_; }

 private:
  OpRegistry registry_;
  std::vector<absl::string_view> needed_;
  absl::Status status_;
};

// Adds the ops of one file. A build has all of them or none.
using OpGroup = void (*)(OpTable& ops);

}  // namespace planish
