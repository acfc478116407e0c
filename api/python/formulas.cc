#include "api/python/formulas.h"

#include <string>
#include <utility>

#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"

namespace planish::python {
namespace {

using edit::Expr;

bool IsSequence(nb::handle value) {
  return nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value);
}

// `value` has been through planish.ops, which leaves only these types.
Attr ToAttr(const std::string& name, nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value)) return nb::cast<int64_t>(value);
  if (nb::isinstance<nb::float_>(value)) return static_cast<float>(nb::cast<double>(value));
  if (std::string text; nb::try_cast(value, text)) return text;
  if (value.is_none()) return Shape::Unranked();
  if (!IsSequence(value)) return OrRaise(Borrower().Borrow(name, value, DType::kUnknown).Clone());
  Attr::List items;
  for (const nb::handle item : value) items.push_back(ToAttr(name, item));
  return items;
}

// Null if Python has no form for it.
nb::object FromAttr(const Attr& attr) {
  if (const auto* number = attr.try_as<int64_t>()) return nb::cast(*number);
  if (const auto* number = attr.try_as<float>()) return nb::cast(*number);
  if (const auto* flag = attr.try_as<bool>()) return nb::cast(*flag);
  if (const auto* text = attr.try_as<std::string>()) return nb::cast(*text);
  if (const auto* dtype = attr.try_as<DType>()) return ToDType(*dtype);
  if (const auto* shape = attr.try_as<Shape>()) return ToTuple(*shape);
  if (const auto* tensor = attr.try_as<Tensor>()) {
    // NumPy's scalar would be taken back as a number or a string.
    if (!tensor->shape().is_scalar()) return ToReadOnlyArray(*tensor);
    const nb::object one = ToReadOnlyArray(tensor->Reshaped({1}));
    return one.is_none() ? one : one.attr("reshape")(nb::tuple());
  }
  const auto* list = attr.try_as<Attr::List>();
  if (list == nullptr) return {};
  nb::list items;
  for (const Attr& item : *list) {
    const nb::object converted = FromAttr(item);
    if (!converted.is_valid()) return {};
    items.append(converted);
  }
  return std::move(items);
}

Expr Apply(std::string op, const nb::typed<nb::tuple, nb::any, nb::ellipsis>& inputs,
           const nb::typed<nb::dict, nb::str, nb::any>& attrs) {
  std::vector<Expr> operands;
  for (const nb::handle input : inputs) operands.push_back(ToExpr(input));
  AttrMap converted;
  for (const auto [key, value] : attrs) {
    const auto name = nb::cast<std::string>(key);
    converted.Set(name, ToAttr(name, value));
  }
  return OrRaise(Expr::Apply(std::move(op), std::move(operands), std::move(converted)));
}

void BindOperator(nb::class_<Expr>& type, const char* name, const char* reflected, const char* op) {
  type.def(name, [op](const Expr& self, nb::handle other) {
    return OrRaise(Expr::Apply(op, {self, ToExpr(other)}, {}));
  });
  type.def(reflected, [op](const Expr& self, nb::handle other) {
    return OrRaise(Expr::Apply(op, {ToExpr(other), self}, {}));
  });
}

}  // namespace

Expr ToExpr(nb::handle value) {
  if (nb::isinstance<Expr>(value)) return nb::cast<const Expr&>(value);
  if (PyFloat_CheckExact(value.ptr()))
    return OrRaise(Expr::Numbers(Tensor::Scalar(nb::cast<double>(value))));
  if (int64_t whole = 0; PyLong_CheckExact(value.ptr()) && nb::try_cast(value, whole))
    return OrRaise(Expr::Numbers(Tensor::Scalar(whole)));
  Borrower borrower;
  const Tensor tensor = borrower.Borrow(
      "constant", CallPython("planish._arrays", "as_constant", value), DType::kUnknown);
  return OrRaise(nb::hasattr(value, "dtype") ? Expr::Constant(tensor) : Expr::Numbers(tensor));
}

nb::typed<nb::dict, nb::str, nb::any> ToDict(const AttrMap& attrs) {
  nb::dict dictionary;
  for (const auto& [name, attr] : attrs) {
    const nb::object value = FromAttr(attr);
    if (value.is_valid()) dictionary[nb::cast(name)] = value;
  }
  return dictionary;
}

nb::object ToDType(DType dtype) {
  nb::object name = nb::cast(DTypeName(dtype));
  return NumpyStorage(dtype) == dtype ? nb::module_::import_("numpy").attr("dtype")(name) : name;
}

nb::object ToReadOnlyArray(const Tensor& tensor) {
  if (!NumpyName(tensor.dtype())) return nb::none();
  nb::object array = ToArray(tensor, Sharing::kAlways);
  if (!tensor.shape().is_scalar()) array.attr("setflags")("write"_a = false);
  return array;
}

void BindFormulas(nb::module_& module) {
  nb::class_<Expr> type(module, "Expr",
                        "A formula over ops, constants and a graph's values. It is in no graph.");
  BindOperator(type, "__add__", "__radd__", "AddV2");
  BindOperator(type, "__sub__", "__rsub__", "Sub");
  BindOperator(type, "__mul__", "__rmul__", "Mul");
  BindOperator(type, "__truediv__", "__rtruediv__", "RealDiv");
  type.def("__neg__", [](const Expr& self) { return OrRaise(Expr::Apply("Neg", {self}, {})); });
  type.def(
      "output", [](const Expr& self, int index) { return OrRaise(self.Output(index)); }, "index"_a,
      "Another output of the same op.");
  // So that `array * formula` is one formula, and not an array of them.
  type.attr("__array_ufunc__") = nb::none();
  module.def("apply", Apply, "op"_a, "inputs"_a, "attrs"_a);
}

}  // namespace planish::python
