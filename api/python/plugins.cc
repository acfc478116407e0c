#include "api/python/plugins.h"

#include <memory>
#include <optional>
#include <tuple>
#include <utility>

#include "api/edit/user_ops.h"
#include "api/edit/user_pass.h"
#include "api/python/bindings.h"
#include "api/python/formulas.h"
#include "api/python/gil.h"

namespace planish::python {
namespace {

using Callable = nb::typed<nb::callable, nb::any(...)>;
// A function and the number of its parameters.
using Counted = std::pair<Callable, int>;
// The name, the pattern, the replacement and the condition.
using PackedRule = std::tuple<std::string, Counted, Counted, std::optional<Counted>>;
// The name, the rules, the function that edits, and whether it is exact.
using PackedPass = std::tuple<std::string, std::vector<PackedRule>, std::optional<Callable>, bool>;
// The signature and the decomposition.
using PackedOp = std::pair<std::string, Callable>;

// Runs `work` with the GIL. Its exception stays set, so that the caller's Raise passes it on with
// its traceback, and the status only ends the work in between.
template <typename Work>
auto WithGil(Work work) -> decltype(work()) {
  const nb::gil_scoped_acquire gil;
  if (!gil || PyErr_Occurred() != nullptr) return absl::CancelledError("interrupted");
  try {
    return work();
  } catch (nb::python_error& error) {
    const std::string name = nb::type_name(error.type()).c_str();
    error.restore();
    return absl::UnknownError("it raised " + name);
  }
}

// A Python function that C++ may copy and drop without the GIL.
class Function {
 public:
  explicit Function(const nb::callable& callable)
      : callable_(callable.inc_ref().ptr(), [](PyObject* object) {
          if (const nb::gil_scoped_acquire gil; gil) Py_DECREF(object);
        }) {}

  // It needs the GIL.
  nb::object operator()(const nb::object& arguments) const {
    return CallObject(callable_.get(), nb::tuple(arguments));
  }

 private:
  std::shared_ptr<PyObject> callable_;
};

nb::list ToList(absl::Span<const edit::Expr> wildcards) {
  nb::list list;
  for (const edit::Expr& wildcard : wildcards) list.append(nb::cast(wildcard, nb::rv_policy::copy));
  return list;
}

nb::list ToList(absl::Span<const edit::ValueRef> values) {
  nb::list list;
  for (const edit::ValueRef& value : values) list.append(ValueExpr(value));
  return list;
}

template <typename Return, typename Argument>
void Adapt(const Counted& given, edit::UserFunction<Return, Argument>& adapted) {
  adapted.arity = given.second;
  adapted.call = [function = Function(given.first)](absl::Span<const Argument> arguments) {
    return WithGil([&]() -> absl::StatusOr<Return> {
      const nb::object result = function(ToList(arguments));
      if constexpr (std::is_same_v<Return, bool>) {
        const int truth = PyObject_IsTrue(result.ptr());
        if (truth < 0) throw nb::python_error();
        return truth == 1;
      } else {
        if (result.is_none()) return InvalidArgument("a function of it returned None");
        return ToExpr(result);
      }
    });
  };
}

edit::UserPass Adapt(const PackedPass& given) {
  const auto& [name, rules, edits, is_exact] = given;
  edit::UserPass pass{.name = name, .is_exact = is_exact};
  for (const auto& [rule_name, pattern, replacement, condition] : rules) {
    edit::UserRule& rule = pass.rules.emplace_back(edit::UserRule{rule_name});
    Adapt(pattern, rule.pattern);
    Adapt(replacement, rule.replacement);
    if (condition) Adapt(*condition, rule.condition);
  }
  if (!edits) return pass;
  pass.edit = [function = Function(*edits)](edit::GraphRef graph) {
    return WithGil([&] {
      function(nb::make_tuple(std::move(graph)));
      return absl::OkStatus();
    });
  };
  return pass;
}

edit::UserOp Adapt(const PackedOp& given) {
  using Exprs = std::vector<edit::Expr>;
  const auto decompose = [function = Function(given.second)](
                             absl::Span<const edit::ValueRef> inputs, const AttrMap& attrs) {
    return WithGil([&]() -> absl::StatusOr<Exprs> {
      Exprs exprs;
      for (const nb::handle output : function(nb::make_tuple(ToList(inputs), ToDict(attrs))))
        exprs.push_back(ToExpr(output));
      return exprs;
    });
  };
  return {given.first, decompose};
}

Plugins MakePlugins(const std::vector<PackedPass>& passes, const std::vector<PackedOp>& ops) {
  Plugins plugins;
  for (const PackedPass& pass : passes)
    plugins.passes.push_back(OrRaise(edit::MakePass(Adapt(pass))));
  std::vector<edit::UserOp> adapted;
  adapted.reserve(ops.size());
  for (const PackedOp& op : ops) adapted.push_back(Adapt(op));
  plugins.expander = OrRaise(edit::MakeExpander(std::move(adapted)));
  return plugins;
}

}  // namespace

absl::StatusOr<Plugins> LoadPluginFiles(const std::vector<std::string>& paths) {
  return WithContext(WithGil([&]() -> absl::StatusOr<Plugins> {
                       return nb::cast<Plugins>(CallPython("planish._plugins", "load", paths));
                     }),
                     "--plugin");
}

void BindPlugins(nb::module_& module) {
  nb::class_<Plugins>(module, "Plugins").def(nb::new_(&MakePlugins), "passes"_a, "ops"_a);
}

}  // namespace planish::python
