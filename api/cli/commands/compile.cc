// planish compile: the optimized model and its machine code, in one file.

#include "api/compile/compile.h"

#include <iostream>
#include <utility>

#include "absl/strings/str_join.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/compiled_shapes.h"
#include "api/cli/output/precision_report.h"
#include "api/cli/output/report.h"
#include "api/cli/output/watchers.h"
#include "api/cli/steps/files.h"
#include "api/cli/steps/inputs.h"
#include "api/cli/steps/loading.h"
#include "core/status.h"

namespace planish::cli {
namespace {

absl::StatusOr<CompileRequest> RequestOf(const Arguments& arguments) {
  ASSIGN_OR_RETURN(Watchers watchers, MakeWatchers(arguments));
  CompileRequest request{.choice = static_cast<const Choice&>(arguments),
                         .shapes = arguments.declared_shapes,
                         .targets = arguments.targets,
                         .prepack = arguments.prepack,
                         .pass_watcher = std::move(watchers.passes),
                         .cluster_watcher = std::move(watchers.clusters),
                         .search_progress = ShowSearchProgress};
  if (arguments.inputs.empty() && arguments.input_files.empty()) return request;
  request.bind_inputs = [&arguments](const Module& module, const Interface& interface) {
    // The interface is what --feed chose.
    Arguments whole = arguments;
    whole.feeds = {};
    return BindInputs(whole, module, interface, interface.outputs, MissingValues::kFail);
  };
  return request;
}

std::string ToText(const CompileReport& report) {
  std::vector<Row> rows = {{"Size", FormatBytes(report.bytes)},
                           {"Targets", absl::StrJoin(report.targets, ", ")},
                           {"Compiled clusters", absl::StrCat(report.clusters)}};
  for (const CompiledShapes& shapes : report.shapes) rows.push_back(RowOf(shapes));
  for (const auto& [signature, reason] : report.gaps)
    rows.push_back({"No code for", absl::StrCat(signature, ": ", reason)});
  return FormatTable("ll", rows) + FormatPrecisions(report.precisions);
}

}  // namespace

absl::Status Compile(const Arguments& arguments) {
  ASSIGN_OR_RETURN(LoadedModel loaded, Load(arguments));
  ASSIGN_OR_RETURN(const CompileRequest request,
                   WithContext(RequestOf(arguments), arguments.model));
  ASSIGN_OR_RETURN(const CompileReport report,
                   CompileToFile(std::move(loaded), arguments.model, request, arguments.settings,
                                 DestinationAt(arguments.output, arguments)));
  std::cout << (arguments.json ? ToJson(report).ToString() : ToText(report));
  return absl::OkStatus();
}

}  // namespace planish::cli
