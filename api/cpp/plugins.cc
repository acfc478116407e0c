#include "api/cpp/plugins.h"

#include <utility>
#include <vector>

#include "api/cpp/conversions.h"
#include "api/cpp/handles.h"
#include "api/edit/user_ops.h"
#include "api/edit/user_pass.h"

namespace planish {
namespace {

using v1::Handles;

absl::StatusOr<edit::Expr> Unwrap(const v1::Expr& expr) { return Handles::Unwrap(expr); }
bool Unwrap(bool holds) { return holds; }

template <typename Return, typename Argument, typename Function>
void Adapt(const Function& given, edit::UserFunction<Return, Argument>& adapted) {
  if (!given.call) return;
  adapted.arity = static_cast<int>(given.arity);
  adapted.call = [call = given.call](absl::Span<const Argument> arguments) {
    return Unwrap(call(Handles::WrapEach(arguments)));
  };
}

edit::UserPass Adapt(const v1::Pass& given) {
  edit::UserPass pass{.name = given.name, .is_exact = given.is_exact};
  for (const v1::Rule& rule : given.rules) {
    edit::UserRule& adapted = pass.rules.emplace_back(edit::UserRule{rule.name});
    Adapt(rule.pattern, adapted.pattern);
    Adapt(rule.replacement, adapted.replacement);
    Adapt(rule.condition, adapted.condition);
  }
  if (given.edit) {
    pass.edit = [call = given.edit](const edit::GraphRef& graph) {
      return FromPublic(call(Handles::Wrap(graph, nullptr)));
    };
  }
  return pass;
}

}  // namespace

absl::StatusOr<Plugins> PluginsOf(const v1::Options& options) {
  Plugins plugins;
  for (const v1::Pass& given : options.custom_passes) {
    ASSIGN_OR_RETURN(plugins.passes.emplace_back(), edit::MakePass(Adapt(given)));
  }
  return plugins;
}

absl::StatusOr<Plugins> PluginsOf(const v1::LoadOptions& options) {
  std::vector<edit::UserOp> ops;
  for (const v1::CustomOp& op : options.custom_ops) {
    if (!op.decomposition) continue;
    if (op.compute || op.shapes || op.is_stateful || op.is_elementwise)
      return InvalidArgument("custom op ", op.signature, " has a decomposition, and needs no more");
    const auto decompose = [call = op.decomposition](absl::Span<const edit::ValueRef> inputs,
                                                     const AttrMap& attrs) {
      return Handles::UnwrapEach(call(Handles::WrapEach(inputs), ToPublic(attrs)));
    };
    ops.push_back({op.signature, decompose});
  }
  ASSIGN_OR_RETURN(Expander expander, edit::MakeExpander(std::move(ops)));
  return Plugins{.expander = std::move(expander)};
}

}  // namespace planish
