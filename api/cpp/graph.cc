#include "planish/graph.h"

#include <utility>

#include "api/cpp/conversions.h"
#include "api/cpp/handles.h"
#include "api/cpp/model_impl.h"

namespace planish::v1 {
namespace {

// A stale handle has none.
template <typename Ref>
auto AllOrNone(const absl::StatusOr<std::vector<Ref>>& refs) {
  return Handles::WrapEach<Ref>(refs.ok() ? *refs : absl::Span<const Ref>());
}

// `work` returns a reference or an error.
template <typename Handle, typename Work>
Result<Handle> HandleFrom(Work work) {
  return PublicResult<Handle>([&]() -> absl::StatusOr<Handle> {
    ASSIGN_OR_RETURN(const auto ref, work());
    return Handles::Wrap(ref);
  });
}

const planish::Value* Peek(const Value& value) {
  return Handles::RefOf(value).Get().value_or(nullptr);
}

}  // namespace

Status Value::status() const { return ToPublic(Handles::RefOf(*this).Get().status()); }
Node Value::node() const { return Handles::Wrap(Handles::RefOf(*this).node()); }
int Value::index() const { return Handles::RefOf(*this).index(); }

DType Value::dtype() const {
  const planish::Value* value = Peek(*this);
  return value != nullptr ? ToPublic(value->dtype()) : DType::kUnknown;
}

std::optional<Shape> Value::shape() const {
  const planish::Value* value = Peek(*this);
  if (value == nullptr || !value->shape().has_rank()) return std::nullopt;
  return ToPublic(value->shape());
}

std::optional<Tensor> Value::constant() const {
  const planish::Value* value = Peek(*this);
  if (value == nullptr || value->constant() == nullptr) return std::nullopt;
  return ToPublic(*value->constant());
}

std::vector<Node> Value::users() const { return AllOrNone(Handles::RefOf(*this).users()); }

bool Value::operator==(const Value& other) const {
  return Handles::RefOf(*this) == Handles::RefOf(other);
}

Status Node::status() const { return ToPublic(impl_->ref.Get().status()); }

std::string Node::name() const {
  const auto node = impl_->ref.Get();
  return node.ok() ? (*node)->name() : "";
}

std::string Node::op() const {
  const auto node = impl_->ref.Get();
  return node.ok() ? (*node)->op().name() : "";
}

Attrs Node::attrs() const { return ToPublic(impl_->ref.attrs().value_or(AttrMap())); }
std::vector<Value> Node::inputs() const { return AllOrNone(impl_->ref.inputs()); }
std::vector<Value> Node::outputs() const { return AllOrNone(impl_->ref.outputs()); }
std::vector<Node> Node::control_inputs() const { return AllOrNone(impl_->ref.control_inputs()); }

std::vector<std::string> Node::callees() const {
  return impl_->ref.callees().value_or(std::vector<std::string>());
}

bool Node::operator==(const Node& other) const { return impl_->ref == other.impl_->ref; }

Status Graph::status() const { return ToPublic(impl_->ref.status()); }
std::vector<Node> Graph::nodes() const { return AllOrNone(impl_->ref.nodes()); }
std::vector<Value> Graph::inputs() const { return AllOrNone(impl_->ref.inputs()); }
std::vector<Value> Graph::outputs() const { return AllOrNone(impl_->ref.outputs()); }

std::map<std::string, Graph> Graph::functions() const {
  std::map<std::string, Graph> bodies;
  if (const auto refs = impl_->ref.functions(); refs.ok()) {
    for (const auto& [name, body] : *refs) bodies.emplace(name, Handles::Wrap(body, impl_->ops));
  }
  return bodies;
}

Result<Node> Graph::FindNode(const std::string& name) const {
  return HandleFrom<Node>([&] { return impl_->ref.FindNode(name); });
}

Result<Value> Graph::FindValue(const std::string& name) const {
  return HandleFrom<Value>([&] { return impl_->ref.FindValue(name); });
}

Result<Value> Graph::Add(const Expr& expr, const std::string& name) {
  return HandleFrom<Value>([&]() -> absl::StatusOr<edit::ValueRef> {
    ASSIGN_OR_RETURN(const edit::Expr formula, Handles::Unwrap(expr));
    return impl_->ref.Add(formula, name);
  });
}

Result<Value> Graph::Replace(const Value& old, const Expr& replacement) {
  return HandleFrom<Value>([&]() -> absl::StatusOr<edit::ValueRef> {
    ASSIGN_OR_RETURN(const edit::Expr formula, Handles::Unwrap(replacement));
    return impl_->ref.Replace(Handles::RefOf(old), formula);
  });
}

Status Graph::SetInput(const Node& node, int index, const Expr& input) {
  return ToPublic(Guarded([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const edit::Expr formula, Handles::Unwrap(input));
    return impl_->ref.SetInput(Handles::RefOf(node), index, formula);
  }));
}

Status Graph::Erase(const Node& node) {
  return ToPublic(Guarded([&] { return impl_->ref.Erase(Handles::RefOf(node)); }));
}

Result<Model> Graph::Commit() const {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    ASSIGN_OR_RETURN(LoadedModel edited, impl_->ref.Commit());
    return Model::Impl::Make(impl_->ops, std::move(edited), /*is_whole=*/false);
  });
}

}  // namespace planish::v1
