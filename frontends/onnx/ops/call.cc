#include "frontends/onnx/ops/call.h"

#include <algorithm>

namespace planish::onnx {

Expr Call::input(size_t index) const {
  Require(static_cast<bool>(optional(index)), "input ", index, " is missing");
  return inputs_[index];
}

Exprs Call::inputs(size_t first) const {
  Exprs rest;
  for (size_t i = first; i < inputs_.size(); ++i) rest.push_back(input(i));
  return rest;
}

std::string Call::Choice(absl::string_view name,
                         std::initializer_list<absl::string_view> known) const {
  std::string value = Get<std::string>(name, std::string(*known.begin()));
  if (std::ranges::count(known, value) == 0) Refuse(name, "=", value);
  return value;
}

DType Call::Type(absl::string_view name, std::optional<DType> otherwise) const {
  if (otherwise && !Flag(name)) return *otherwise;
  return RequireDType(static_cast<ElementType>(Int(name)));
}

Expr Call::IntsOrInput(absl::string_view name, int since, size_t index) const {
  const Dims* attribute = Find<Dims>(name);
  Require(opset_ >= since ? attribute == nullptr : !optional(index), "in opset ", opset_, ", '",
          name, "' is an ", opset_ >= since ? "input" : "attribute");
  return attribute != nullptr ? emitter_.Ints(*attribute) : optional(index);
}

Exprs Call::Inline(absl::string_view name, const Exprs& arguments) const {
  return inliner_(Subgraph(name), arguments);
}

DType RequireDType(ElementType type) {
  if (DTypeOf(type) == DType::kUnknown) Refuse(NameOf(type));
  return DTypeOf(type);
}

}  // namespace planish::onnx
