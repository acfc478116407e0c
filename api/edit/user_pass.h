// A user's pass, as one that the pipeline can run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/edit/editor.h"
#include "api/edit/rules.h"
#include "passes/pass.h"

namespace planish::edit {

// The public header pass.h says what each part means.
struct UserPass {
  std::string name;
  std::vector<UserRule> rules;
  std::function<absl::Status(GraphRef)> edit;
  bool is_exact = false;
};

// The result owns the name that it views, and verifies the module after each change.
absl::StatusOr<Pass> MakePass(UserPass pass);

}  // namespace planish::edit
