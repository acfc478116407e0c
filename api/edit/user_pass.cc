#include "api/edit/user_pass.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "api/edit/user_code.h"
#include "core/status.h"
#include "graph/verifier.h"

namespace planish::edit {
namespace {

// A name goes into lists with commas and any letter case, and into the names of dumps.
bool IsValidName(const std::string& name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-' || c == '_';
  });
}

absl::StatusOr<bool> RunEdit(const UserPass& pass, Module& module) {
  const auto editor = std::make_shared<Editor>(module);
  const auto closer = ClosingAtExit(*editor);
  RETURN_IF_ERROR(CallUser([&] { return pass.edit(GraphRef(editor)); }));
  RETURN_IF_ERROR(editor->Settle());
  return editor->has_changed();
}

absl::StatusOr<bool> Run(const UserPass& pass, Module& module, PassContext& context) {
  ASSIGN_OR_RETURN(bool changed, ApplyUserRules(module, context, pass.rules));
  if (pass.edit) {
    ASSIGN_OR_RETURN(const bool edited, RunEdit(pass, module));
    changed |= edited;
  }
  if (changed) RETURN_IF_ERROR(Verify(module));
  return changed;
}

}  // namespace

absl::StatusOr<Pass> MakePass(UserPass pass) {
  if (!IsValidName(pass.name))
    return InvalidArgument("'", pass.name,
                           "' can't name a pass: use small letters, digits, - and _");
  const auto shared = std::make_shared<const UserPass>(std::move(pass));
  const auto run = [shared](Module& module, PassContext& context) {
    return WithContext(Run(*shared, module, context), "pass '", shared->name, "'");
  };
  return Pass{.name = shared->name,
              .is_enabled = true,
              .run = run,
              .rounding = shared->is_exact ? Rounding::kExact : Rounding::kChanged,
              .summary = "Comes from a plug-in"};
}

}  // namespace planish::edit
