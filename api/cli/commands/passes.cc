// planish passes: what there is to enable, disable or order.

#include <iostream>
#include <string>
#include <vector>

#include "api/cli/commands/commands.h"
#include "api/cli/output/report.h"
#include "core/status.h"
#include "passes/pass_choice.h"

namespace planish::cli {

absl::Status Passes(const Arguments& arguments) {
  const OptimizerOptions& options = arguments.settings.session.optimizer;
  ASSIGN_OR_RETURN(const PassList list,
                   ChoosePasses(BuiltinPasses(options), options, &arguments.settings.plugins.passes,
                                Purpose::kSession));
  std::vector<Row> rows = {{"Pass", "Runs", "Rounding", "In exports", "What it does"}};
  std::vector<Json> items;
  const auto yes_or_no = [](bool answer) { return answer ? "yes" : "no"; };
  for (const auto* phase : {&list.opening, &list.simplifying, &list.specializing, &list.lowering}) {
    const bool is_portable = phase == &list.opening || phase == &list.simplifying;
    for (const Pass& pass : *phase) {
      const bool is_exact = pass.rounding == Rounding::kExact;
      rows.push_back({std::string(pass.name), yes_or_no(pass.RunsUnder(options)),
                      is_exact ? "exact" : "changes", yes_or_no(is_portable),
                      std::string(pass.summary)});
      items.push_back(Json::Object({{"name", std::string(pass.name)},
                                    {"runs", pass.RunsUnder(options)},
                                    {"exact", is_exact},
                                    {"portable", is_portable},
                                    {"summary", std::string(pass.summary)}}));
    }
  }
  std::cout << (arguments.json ? Json::Object({{"passes", Json::Array(items)}}).ToString()
                               : FormatTable("lllll", rows));
  return absl::OkStatus();
}

}  // namespace planish::cli
