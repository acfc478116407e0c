// One node of an ONNX graph, as its translation sees it.
#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "formats/onnx/model.h"
#include "frontends/emit/arrays.h"
#include "frontends/emit/control.h"

namespace planish::onnx {

using namespace emit;  // NOLINT(google-build-using-namespace): translations are written in it.

class Call {
 public:
  using Inliner = absl::FunctionRef<Exprs(const Graph&, const Exprs&)>;

  Call(Emitter& emitter, const Node& node, int64_t opset, Exprs inputs, bool has_four_bits,
       std::map<absl::string_view, const Attribute*> attributes, Inliner inliner)
      : emitter_(emitter),
        node_(node),
        opset_(opset),
        inputs_(std::move(inputs)),
        has_four_bits_(has_four_bits),
        attributes_(std::move(attributes)),
        inliner_(inliner) {}

  Emitter& emitter() const { return emitter_; }
  int64_t opset() const { return opset_; }

  // Fails if it is left out.
  Expr input(size_t index = 0) const;
  // None if it is left out.
  Expr optional(size_t index) const { return index < inputs_.size() ? inputs_[index] : Expr(); }
  // From `first` on. None may be left out.
  Exprs inputs(size_t first = 0) const;
  // Whether an input of bytes is a constant of four-bit integers in the model.
  bool has_four_bits() const { return has_four_bits_; }
  int64_t num_outputs() const { return std::ssize(node_.outputs); }
  bool wants(int output) const { return output < num_outputs() && !node_.outputs[output].empty(); }

  // Null if the node lacks it. Fails if it is of another kind.
  template <typename T>
  const T* Find(absl::string_view name) const {
    const auto found = attributes_.find(name);
    if (found == attributes_.end()) return nullptr;
    Require(std::holds_alternative<T>(*found->second), "attribute '", name,
            "' is of the wrong kind");
    return &std::get<T>(*found->second);
  }
  template <typename T>
  T Get(absl::string_view name, std::optional<T> otherwise = {}) const {
    if (const T* value = Find<T>(name)) return *value;
    if (!otherwise) Fail("attribute '", name, "' is missing");
    return *std::move(otherwise);
  }
  int64_t Int(absl::string_view name, std::optional<int64_t> otherwise = {}) const {
    return Get(name, otherwise);
  }
  bool Flag(absl::string_view name, bool otherwise = false) const {
    return Int(name, otherwise ? 1 : 0) != 0;
  }
  double Float(absl::string_view name, std::optional<float> otherwise = {}) const {
    return Get(name, otherwise);
  }
  Dims Ints(absl::string_view name, std::optional<Dims> otherwise = {}) const {
    return Get(name, std::move(otherwise));
  }
  // A string that must be among `known`. The first of those is its default.
  std::string Choice(absl::string_view name, std::initializer_list<absl::string_view> known) const;
  DType Type(absl::string_view name, std::optional<DType> otherwise = {}) const;

  // What was an attribute until opset `since`, and is input `index` from then on. It may be none.
  Expr IntsOrInput(absl::string_view name, int since, size_t index) const;

  // Adds the nodes of the graph in that attribute, and returns its outputs.
  Exprs Inline(absl::string_view name, const Exprs& arguments) const;
  const Graph& Subgraph(absl::string_view name) const {
    return *Get<std::shared_ptr<const Graph>>(name);
  }

 private:
  Emitter& emitter_;
  const Node& node_;
  int64_t opset_;
  Exprs inputs_;
  bool has_four_bits_;
  std::map<absl::string_view, const Attribute*> attributes_;
  Inliner inliner_;
};

// Refuses a type that we lack.
DType RequireDType(ElementType type);

struct Translation {
  // With its domain, unless that is ONNX's own: "com.microsoft.Gelu".
  absl::string_view op;
  // It serves from this opset on, up to the op's next entry.
  int since;
  // Those that it knows, between spaces. A node with any other is refused.
  absl::string_view attributes;
  // The results that the node does not want may be none, or be missing.
  std::function<Results(const Call&)> translate;
  // Whether it takes constants of four-bit integers.
  bool takes_four_bits = false;
};
using Translations = std::vector<Translation>;

}  // namespace planish::onnx
