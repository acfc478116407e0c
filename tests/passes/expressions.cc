#include "tests/passes/expressions.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "graph/text/attr_syntax.h"
#include "graph/text/parser.h"
#include "ops/builtin_ops.h"
#include "passes/control/relax_control_edges.h"
#include "passes/pass_manager.h"

namespace planish {
namespace {

// Writes a line of the text form for each node.
class Flattener {
 public:
  explicit Flattener(absl::string_view text) : rest_(text) {}

  std::string Body() {
    const std::string results = Operands();
    EXPECT_EQ(rest_, "");
    return absl::StrCat(lines_, "return ", results);
  }

 private:
  std::string Operands() {
    std::vector<std::string> names;
    do {
      names.push_back(Operand());
    } while (Consume(","));
    return absl::StrJoin(names, ", ");
  }

  std::string Operand() {
    if (Consume("%")) return "%" + Word();
    if (Consume("[")) {
      const std::string numbers = Until(']');
      const int64_t count = numbers.empty() ? 0 : std::ranges::count(numbers, ',') + 1;
      return Constant(absl::StrCat("int32[", count, "]{", numbers, "}"));
    }
    const std::string word = Word();
    if (Consume("(")) return Operation(word);
    if (Consume("[")) return Constant(absl::StrCat(word, "[", Until('}'), "}"));
    if (word == "true" || word == "false") return Constant("bool[]{" + word + "}");
    return Constant((absl::StrContains(word, '.') ? "float32[]{" : "int32[]{") + word + "}");
  }

  std::string Operation(const std::string& op) {
    std::string text = absl::StrCat(op, "(", Operands());
    absl::StrAppend(&text, Until(')'), ")");
    if (Consume("after(")) {
      absl::StrAppend(&text, " after(", Operands());
      absl::StrAppend(&text, Until(')'), ")");
    }
    if (Consume("{")) absl::StrAppend(&text, " {", Until('}'), "}");
    const std::string name = Define(text);
    return Consume(":") ? absl::StrCat(name, ":", Word()) : name;
  }

  std::string Constant(const std::string& tensor) {
    return Define("Const() {value = " + tensor + "}");
  }

  std::string Define(const std::string& text) {
    const auto [entry, is_new] = names_.try_emplace(text, absl::StrCat("%n", names_.size()));
    if (is_new) absl::StrAppend(&lines_, entry->second, " = ", text, "\n");
    return entry->second;
  }

  bool Consume(absl::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  std::string Word() { return Take(rest_.find_first_of("([]){}, \n")); }

  std::string Until(char end) {
    std::string text = Take(rest_.find(end));
    EXPECT_TRUE(Consume(std::string(1, end)));
    return text;
  }

  std::string Take(size_t length) {
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(text.size());
    return text;
  }

  absl::string_view rest_;
  std::map<std::string, std::string> names_;
  std::string lines_;
};

std::string Spell(const Node& node);

std::string SpellOperands(const Node& node) {
  return absl::StrJoin(node.inputs(), ", ", [](std::string* out, const Value* input) {
    *out += Spell(*input->node());
    if (input->index() > 0) absl::StrAppend(out, ":", input->index());
  });
}

std::string Spell(const Node& node) {
  if (node.num_inputs() == 0 && !node.Has(kConstant)) return "%" + node.name();
  std::string text = node.Has(kConstant) ? PrintTensor(*node.output()->constant())
                                         : absl::StrCat(node.op().name(), "(", SpellOperands(node),
                                                        ")", PrintAttrs(node.attrs()));
  for (const Node* source : node.control_inputs()) text += " after " + Spell(*source);
  return text;
}

}  // namespace

ExpressionTest::ExpressionTest(PassFunction pass) {
  Use([pass = std::move(pass)](
          Module& module, const PipelineContext& context) -> absl::StatusOr<OptimizationReport> {
    PassManager manager(module, context);
    RETURN_IF_ERROR(
        manager.Run({{"tested", true, pass}, {"relax-control-edges", true, RelaxControlEdges}})
            .status());
    return std::move(manager).Finish();
  });
}

void ExpressionTest::Given(absl::string_view parameters, absl::string_view functions) {
  parameters_ = std::string(parameters);
  functions_ = std::string(functions);
}

void ExpressionTest::Becomes(absl::string_view before, absl::string_view after) {
  SCOPED_TRACE(before);
  ASSERT_OK(Run(TextOf(before)));
  ASSERT_OK_AND_ASSIGN(const Module expected, ParseModule(TextOf(after), BuiltinOps()));
  EXPECT_EQ(SpellOperands(*module().main.return_node()),
            SpellOperands(*expected.main.return_node()));
}

void ExpressionTest::Stays(absl::string_view expression, absl::string_view reason) {
  Becomes(expression, expression);
  EXPECT_THAT(Refusals(), testing::HasSubstr(std::string(reason))) << expression;
}

std::string ExpressionTest::TextOf(absl::string_view expressions) const {
  return absl::StrCat("graph(", parameters_, ") {\n", Flattener(expressions).Body(), "\n}\n",
                      functions_);
}

}  // namespace planish
