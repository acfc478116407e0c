#include "jit/codegen/dump.h"

#include <string>
#include <vector>

#include "core/status.h"
#include "jit/codegen/object_code.h"
#include "jit/schedule/code_key.h"
#include "jit/text/printer.h"
#include "primitives/text/printer.h"

namespace planish::jit {
namespace {

// Weights would bury the code.
constexpr int64_t kMaxDumpedElements = 16;

}  // namespace

absl::Status DumpPrimitives(const prim::Program& program, const CompileOptions& options) {
  if (!options.dump) return absl::OkStatus();
  return options.dump("prim", PrintProgram(program, {kMaxDumpedElements, options.describe_source}));
}

absl::Status DumpCode(const ScheduledProgram& program, const Target& target,
                      const CompileOptions& options, absl::string_view target_name) {
  if (!options.dump) return absl::OkStatus();
  const auto dump = [&](absl::string_view kind, absl::string_view text) {
    return options.dump(absl::StrCat(target_name, target_name.empty() ? "" : ".", kind), text);
  };

  // A function is named for the first nest that has its code.
  const DistinctNests distinct(program.nests);
  std::vector<NamedNest> functions;
  functions.reserve(distinct.firsts.size());
  for (const int nest : distinct.firsts) {
    functions.push_back({absl::StrCat("nest", nest), &program.nests[nest]});
  }
  const auto describe = [&](int nest) {
    const int first = distinct.firsts[distinct.groups[nest]];
    return absl::StrCat(options.describe_source(program.nests[nest].nest.source),
                        first != nest ? absl::StrCat(", with the code of nest ", first) : "");
  };
  RETURN_IF_ERROR(dump("nests", PrintNests(program, {.max_elements = kMaxDumpedElements,
                                                     .describe_nest = describe})));
  ASSIGN_OR_RETURN(const CodeListings code, CompileToText(functions, target));
  RETURN_IF_ERROR(dump("ll", code.llvm_ir));
  return dump("s", code.assembly);
}

}  // namespace planish::jit
