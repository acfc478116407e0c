#include "primitives/text/printer.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "primitives/opcode_rules.h"
#include "primitives/text/syntax.h"

namespace planish::prim {
namespace {

struct OperationPrinter {
  std::string operator()(const Parameter& parameter) const {
    return absl::StrCat("parameter ", parameter.index);
  }
  std::string operator()(const Constant& constant) const {
    return "constant " + PrintConstant(constant.value, max_elements);
  }
  std::string operator()(const Elementwise& map) const {
    return absl::StrCat(OpcodeName(map.opcode), operands);
  }
  std::string operator()(const View& view) const {
    return absl::StrCat("view", operands, " ", PrintView(view.view));
  }
  std::string operator()(const Assemble& assemble) const {
    const auto print = [](std::string* out, const SymView& view) { *out += PrintView(view); };
    return absl::StrCat("assemble", operands, " [\n    ",
                        absl::StrJoin(assemble.placements, ",\n    ", print), "\n  ]");
  }
  std::string operator()(const Reduce& reduce) const {
    const auto& [combiner, extent] = reduce;
    return absl::StrCat("reduce ", OpcodeName(combiner), operands, " {extent = ", extent.ToString(),
                        "}");
  }
  std::string operator()(const MatMul& matmul) const {
    const auto& [batch, rows, k, columns, product] = matmul;
    return absl::StrCat(
        "matmul", operands, " {batch = ", batch.ToString(), ", rows = ", rows.ToString(),
        ", k = ", k.ToString(), ", columns = ", columns.ToString(),
        IsDot(product) ? absl::StrCat(", product = ", OpcodeName(product)) : "", "}");
  }
  std::string operator()(const Gather& gather) const {
    const auto& [outer, choices, inner] = gather;
    return absl::StrCat("gather", operands, " {outer = ", outer.ToString(),
                        ", choices = ", choices.ToString(), ", inner = ", inner, "}");
  }
  std::string operator()(const Transform& transform) const {
    return absl::StrCat("transform", operands, " ", PrintTransform(transform));
  }
  std::string operator()(const Words& /*words*/) const { return "words" + operands; }
  std::string operator()(const Encode& encode) const {
    return absl::StrCat("encode", operands, " ", PrintEncode(encode));
  }
  std::string operator()(const Decode& decode) const {
    return absl::StrCat("decode", operands, " ", PrintDecode(decode));
  }
  std::string operator()(const Iota& iota) const {
    return absl::StrCat("iota {start = ", iota.start.ToString(), "}");
  }

  std::string operands;
  int64_t max_elements;
};

}  // namespace

std::string PrintProgram(const Program& program, const PrintOptions& options) {
  std::string text = "program {\n";
  std::optional<int> described;
  for (Id id = 0; id < std::ssize(program.instructions); ++id) {
    const auto& [operation, operands, dtype, size, source] = program[id];
    if (options.describe_source && !program[id].As<Parameter>() &&
        std::exchange(described, source) != source) {
      absl::StrAppend(&text, "  ", PrintComment(options.describe_source(source)), "\n");
    }
    const OperationPrinter printer{PrintOperands(operands), options.max_elements};
    absl::StrAppend(&text, "  %", id, " = ", std::visit(printer, operation));
    if (!program[id].As<Constant>())
      absl::StrAppend(&text, " : ", DTypeName(dtype), "[", size.ToString(), "]");
    absl::StrAppend(&text, options.describe_source ? "" : PrintSource(source), "\n");
  }
  for (const Id guard : program.guards) absl::StrAppend(&text, "  guard %", guard, "\n");
  for (const SymInt& slack : program.assumptions)
    absl::StrAppend(&text, "  assume ", slack.ToString(), "\n");
  absl::StrAppend(&text, "  return", program.results.empty() ? "" : " %",
                  absl::StrJoin(program.results, ", %"), "\n}\n");
  return text;
}

}  // namespace planish::prim
