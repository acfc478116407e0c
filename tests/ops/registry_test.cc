// Checks the table of built-in ops against TensorFlow's registry and the cases.

#include <map>
#include <set>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/file.h"
#include "graph/text/attr_syntax.h"
#include "ops/builtin_ops.h"
#include "tests/ops/golden_cases.h"
#include "tests/ops/graph_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

bool IsOurs(const OpDef& op) { return absl::StartsWith(op.name(), "_"); }

std::string Spell(const std::vector<ArgSpec>& args) {
  return absl::StrJoin(args, ", ", [](std::string* out, const ArgSpec& arg) {
    absl::StrAppend(out, arg.name, ": ", arg.count_attr, arg.count_attr.empty() ? "" : " * ");
    if (!arg.type_list_attr.empty()) return absl::StrAppend(out, "list(", arg.type_list_attr, ")");
    absl::StrAppend(out, arg.type_attr.empty() ? DTypeName(arg.dtype) : arg.type_attr);
  });
}

// Everything but the order of the attributes, and `static`, which TensorFlow lacks.
std::string Spell(const Signature& signature) {
  std::set<std::string> attrs;
  for (const AttrSpec& attr : signature.attrs) {
    attrs.insert(absl::StrCat(attr.name, ": ", attr.is_list ? "list of " : "",
                              AttrKindName(attr.kind),
                              attr.default_value ? " = " + PrintAttr(*attr.default_value) : ""));
  }
  return absl::StrCat(signature.name, "(", Spell(signature.inputs), ") -> (",
                      Spell(signature.outputs), ") {", absl::StrJoin(attrs, ", "), "}");
}

void ExpectAgreement(const OpDef& op, absl::string_view tensorflow) {
  SCOPED_TRACE(op.name());
  EXPECT_EQ(op.Has(kCommutative), absl::ConsumeSuffix(&tensorflow, " commutative"));
  // TensorFlow 1's variable and table ops are kept in order by their reference input, which the IR
  // lacks.
  const bool takes_reference = absl::StrContains(tensorflow, "(ref:") ||
                               absl::StrContains(tensorflow, "(table_handle:string");
  // Only a session knows which files the model may read, so none is read by folding.
  const bool reads_files = op.name() == "ReadFile";
  // Whether a call, a conditional or a loop has effects depends on its functions.
  EXPECT_EQ(op.Has(kStateful),
            (absl::ConsumeSuffix(&tensorflow, " stateful") && !op.Has(kCall | kControlFlow)) ||
                takes_reference || reads_files);
  ASSERT_OK_AND_ASSIGN(const Signature expected, Signature::Parse(tensorflow));
  EXPECT_EQ(Spell(op.signature), Spell(expected));
}

TEST(RegistryTest, EveryOpRegisters) { EXPECT_OK(BuiltinOpTable().status()); }

TEST(RegistryTest, SignaturesAreTensorFlows) {
  ASSERT_OK_AND_ASSIGN(const std::string text, ReadFile("tests/ops/golden/tensorflow_ops.txt"));
  std::map<absl::string_view, absl::string_view> lines;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    lines[line.substr(0, line.find('('))] = line;
  }
  for (const OpDef* op : BuiltinOps().List()) {
    if (IsOurs(*op)) continue;
    ASSERT_TRUE(lines.contains(op->name())) << "TensorFlow has no op " << op->name();
    ExpectAgreement(*op, lines[op->name()]);
  }
}

TEST(RegistryTest, EveryOpHasACase) {
  std::set<std::string> in_graphs;
  for (const GraphCase& graph : GraphCases()) in_graphs.insert(graph.ops.begin(), graph.ops.end());
  for (const OpDef* op : BuiltinOps().List()) {
    if (IsOurs(*op) || in_graphs.contains(op->name())) continue;
    // It never runs, and tests/frontends checks what it becomes.
    if (op->Is("XlaCallModule")) continue;
    EXPECT_FALSE(GoldenCasesOf(op->name()).empty())
        << op->name() << " is in no golden case and no whole-graph case";
  }
}

}  // namespace
}  // namespace planish
