// Between Python's values and the formulas, handles and attributes of the graph API.
#pragma once

#include <vector>

#include "api/edit/expr.h"
#include "api/python/casters.h"

namespace planish::python {

// planish.Value, which is a formula too.
struct ValueExpr : edit::Expr {
  explicit ValueExpr(const edit::ValueRef& value) : Expr(value) {}
  const edit::ValueRef& ref() const { return *try_as<edit::ValueRef>(); }
};

// Takes a formula, an array, or numbers and strings in any nesting of lists.
edit::Expr ToExpr(nb::handle value);

// Leaves out functions, and what the importer could not read.
nb::typed<nb::dict, nb::str, nb::any> ToDict(const AttrMap& attrs);

// NumPy's dtype if it has one of the same name, or else the name.
nb::object ToDType(DType dtype);
// It shares the elements. None if NumPy can't hold them.
nb::object ToReadOnlyArray(const Tensor& tensor);

}  // namespace planish::python
