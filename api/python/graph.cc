// planish.Graph, planish.Node and planish.Value. They keep the GIL, which guards the editor.

#include <map>
#include <string>
#include <vector>

#include "api/edit/editor.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/formulas.h"
#include "api/python/gil.h"

namespace planish::python {
namespace {

using edit::GraphRef;
using edit::NodeRef;

// Binds a method that takes nothing, and gives handles or an error.
template <auto kMethod, typename Ref>
auto Raising(const Ref& self) {
  return OrRaise((self.*kMethod)());
}

template <auto kMethod, typename Ref>
std::vector<ValueExpr> Values(const Ref& self) {
  const std::vector<edit::ValueRef> refs = Raising<kMethod>(self);
  return {refs.begin(), refs.end()};
}

const Value& Get(const ValueExpr& value) { return *OrRaise(value.ref().Get()); }

std::string Describe(const NodeRef& ref) {
  const absl::StatusOr<Node*> node = ref.Get();
  return node.ok() ? absl::StrCat("<Node ", (*node)->name(), " (", (*node)->op().name(), ")>")
                   : "<stale Node>";
}

std::string DescribeValue(const ValueExpr& handle) {
  const absl::StatusOr<Value*> value = handle.ref().Get();
  if (!value.ok()) return "<stale Value>";
  return absl::StrCat("<Value ", (*value)->node()->name(), ":", (*value)->index(), " ",
                      (*value)->type().ToString(), ">");
}

void BindValue(nb::class_<ValueExpr, edit::Expr>& type) {
  type.def_prop_ro("node", [](const ValueExpr& self) { return self.ref().node(); })
      .def_prop_ro("index", [](const ValueExpr& self) { return self.ref().index(); })
      .def_prop_ro(
          "dtype", [](const ValueExpr& self) { return ToDType(Get(self).dtype()); },
          "NumPy's dtype, or else a name such as 'string' or 'resource'.")
      .def_prop_ro(
          "shape", [](const ValueExpr& self) { return ToTuple(Get(self).shape()); },
          nb::sig("def shape(self) -> tuple[int | None, ...] | None"))
      .def_prop_ro(
          "constant",
          [](const ValueExpr& self) {
            const Tensor* tensor = Get(self).constant();
            return nb::borrow<nb::any>(tensor != nullptr ? ToReadOnlyArray(*tensor) : nb::none());
          },
          "A Const's elements, which are not copied, or else None.")
      .def_prop_ro("users", [](const ValueExpr& self) { return OrRaise(self.ref().users()); })
      .def(
          "__eq__",
          [](const ValueExpr& self, nb::handle other) {
            return nb::isinstance<ValueExpr>(other) &&
                   self.ref() == nb::cast<const ValueExpr&>(other).ref();
          },
          nb::arg().none())
      .def("__hash__", [](const ValueExpr& self) { return self.ref().node().id(); })
      .def("__repr__", DescribeValue);
}

void BindNode(nb::class_<NodeRef>& type) {
  type.def_prop_ro("name", [](const NodeRef& self) { return OrRaise(self.Get())->name(); })
      .def_prop_ro("op", [](const NodeRef& self) { return OrRaise(self.Get())->op().name(); })
      .def_prop_ro("attrs", [](const NodeRef& self) { return ToDict(OrRaise(self.attrs())); })
      .def_prop_ro("inputs", Values<&NodeRef::inputs, NodeRef>)
      .def_prop_ro("outputs", Values<&NodeRef::outputs, NodeRef>)
      .def_prop_ro("control_inputs", Raising<&NodeRef::control_inputs, NodeRef>)
      .def_prop_ro("callees", Raising<&NodeRef::callees, NodeRef>,
                   "The functions that it calls, as keys of Graph.functions.")
      .def(
          "__eq__",
          [](const NodeRef& self, nb::handle other) {
            return nb::isinstance<NodeRef>(other) && self == nb::cast<const NodeRef&>(other);
          },
          nb::arg().none())
      .def("__hash__", &NodeRef::id)
      .def("__repr__", Describe);
}

nb::object Commit(const GraphRef& graph) {
  return CallPython("planish._model", "edited", nb::cast(OrRaise(graph.Commit())));
}

void BindGraphMethods(nb::class_<GraphRef>& type) {
  type.def_prop_ro("nodes", Raising<&GraphRef::nodes, GraphRef>,
                   "Each comes after those that it reads.")
      .def_prop_ro("inputs", Values<&GraphRef::inputs, GraphRef>)
      .def_prop_ro("outputs", Values<&GraphRef::outputs, GraphRef>)
      .def_prop_ro("functions", Raising<&GraphRef::functions, GraphRef>,
                   "The bodies of all the model's functions, by name.")
      .def(
          "find_node",
          [](const GraphRef& self, const std::string& name) {
            return OrRaise(self.FindNode(name));
          },
          "name"_a)
      .def(
          "find_value",
          [](const GraphRef& self, const std::string& name) {
            return ValueExpr(OrRaise(self.FindValue(name)));
          },
          "name"_a, "Takes 'node' or 'node:port'.")
      .def(
          "add",
          [](const GraphRef& self, nb::handle expr, const std::string& name) {
            return ValueExpr(OrRaise(self.Add(ToExpr(expr), name)));
          },
          "expr"_a, "name"_a = "",
          "Adds the formula's nodes. A name goes to the last, and keeps it even if unused.")
      .def(
          "replace",
          [](const GraphRef& self, const ValueExpr& old, nb::handle replacement) {
            return ValueExpr(OrRaise(self.Replace(old.ref(), ToExpr(replacement))));
          },
          "old"_a, "replacement"_a,
          "Whatever read `old` now reads the replacement, which may itself read `old`.")
      .def(
          "set_input",
          [](const GraphRef& self, const NodeRef& node, int index, nb::handle input) {
            OrRaise(self.SetInput(node, index, ToExpr(input)));
          },
          "node"_a, "index"_a, "input"_a)
      .def(
          "erase", [](const GraphRef& self, const NodeRef& node) { OrRaise(self.Erase(node)); },
          "node"_a, "No node may read it.")
      .def("commit", Commit, nb::sig("def commit(self) -> planish._model.Model"),
           "The model as it now stands, without the nodes that the edits have left unused.");
}

}  // namespace

void BindGraph(nb::module_& module) {
  // All three come first, since their methods mention one another.
  nb::class_<ValueExpr, edit::Expr> value(module, "Value", "One output of a node.");
  nb::class_<NodeRef> node(module, "Node");
  nb::class_<GraphRef> graph(module, "Graph",
                             "A model's main graph, or the body of one of its functions.");
  BindValue(value);
  BindNode(node);
  BindGraphMethods(graph);
}

}  // namespace planish::python
