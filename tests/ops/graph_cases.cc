#include "tests/ops/graph_cases.h"

#include "core/status.h"
#include "formats/tensorflow/graph_def/graph_def.h"

namespace planish {
namespace {

constexpr char kDataFolder[] = "tests/ops/graphs/data";

absl::Status ParseNames(Scanner& scanner, std::vector<std::string>& names) {
  return scanner.ReadList("(", ")", [&]() -> absl::Status {
    ASSIGN_OR_RETURN(names.emplace_back(), scanner.ReadWordOrQuoted());
    return absl::OkStatus();
  });
}

absl::Status ParseRun(Scanner& scanner, GraphRun& run) {
  RETURN_IF_ERROR(scanner.Expect("feed"));
  RETURN_IF_ERROR(scanner.ReadList("(", ")", [&]() -> absl::Status {
    NamedTensor& feed = run.feeds.emplace_back();
    ASSIGN_OR_RETURN(feed.first, scanner.ReadQuoted());
    RETURN_IF_ERROR(scanner.Expect("="));
    ASSIGN_OR_RETURN(feed.second, ParseCaseInput(scanner));
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(scanner.Expect("fetch"));
  RETURN_IF_ERROR(ParseNames(scanner, run.fetches));
  if (scanner.Consume("target")) RETURN_IF_ERROR(ParseNames(scanner, run.targets));
  return ParseExpectation(scanner, run);
}

// A line opens a case, or adds a run to the last one.
absl::Status ParseLine(Scanner& scanner, const std::string& location,
                       std::vector<GraphCase>& cases) {
  if (scanner.Consume("case")) {
    GraphCase& opened = cases.emplace_back(GraphCase{location.substr(0, location.find('.'))});
    ASSIGN_OR_RETURN(opened.name, scanner.ReadWord());
    return ParseNames(scanner, opened.ops);
  }
  if (cases.empty()) return scanner.Error("expected a case");
  return ParseRun(scanner, cases.back().runs.emplace_back(GraphRun{{location}}));
}

}  // namespace

absl::StatusOr<Module> GraphCase::Load(const OpRegistry& registry) const {
  const std::string path = absl::StrCat(kDataFolder, "/", family, ".npz");
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> graphs, ReadNumpy(path));
  for (const auto& [key, graph] : graphs) {
    if (key == name) return ParseGraphDef(std::string(graph.bytes()), registry);
  }
  return NotFound(path, " has no graph ", name);
}

const std::vector<GraphCase>& GraphCases() {
  static const std::vector<GraphCase> all = [] {
    std::vector<GraphCase> cases;
    ParseDataFiles(kDataFolder, [&](Scanner& scanner, const std::string& location) {
      return ParseLine(scanner, location, cases);
    });
    return cases;
  }();
  return all;
}

}  // namespace planish
