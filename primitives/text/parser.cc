#include "primitives/text/parser.h"

#include <string>
#include <utility>

#include "core/status.h"
#include "primitives/text/syntax.h"
#include "primitives/verifier.h"

namespace planish::prim {
namespace {

class ProgramParser {
 public:
  explicit ProgramParser(absl::string_view text) : in_(text) {}

  absl::StatusOr<Program> Run() {
    Program program;
    in_.Expect("program");
    in_.Expect("{");
    while (in_.Peek("%")) {
      const std::string name = in_.ReadName();
      in_.Expect("=");
      program.instructions.push_back(ReadInstruction());
      in_.Define(name, names_);
    }
    while (in_.Consume("guard")) program.guards.push_back(in_.ReadUse(names_));
    while (in_.Consume("assume")) program.assumptions.push_back(in_.ReadSize());
    in_.Expect("return");
    for (bool more = in_.Peek("%"); more; more = in_.Consume(",")) {
      program.results.push_back(in_.ReadUse(names_));
    }
    in_.Expect("}");
    in_.ExpectEnd();
    RETURN_IF_ERROR(in_.status());
    RETURN_IF_ERROR(Verify(program));
    return program;
  }

 private:
  Instruction ReadInstruction() {
    Instruction instruction{};
    instruction.operation = ReadOperation(instruction.operands);
    if (const auto* constant = instruction.As<Constant>()) {
      instruction.dtype = constant->value.dtype();
      instruction.size = constant->value.size();
    } else {
      in_.Expect(":");
      instruction.dtype = in_.ReadDType();
      in_.Expect("[");
      instruction.size = in_.ReadSize();
      in_.Expect("]");
    }
    instruction.source = in_.ReadSource();
    return instruction;
  }

  Instruction::Operation ReadOperation(absl::InlinedVector<Id, 2>& operands) {
    const auto read_operands = [&] {
      in_.ReadList("(", ")", [&] { operands.push_back(in_.ReadUse(names_)); });
      return true;
    };
    const auto calls = [&](absl::string_view name) { return in_.Consume(name) && read_operands(); };
    const auto field = [&](absl::string_view opening, absl::string_view name) {
      return in_.Field(opening, name).ReadSize();
    };

    if (in_.Consume("parameter")) return Parameter{in_.ReadIndex()};
    if (in_.Consume("constant")) return Constant{in_.ReadConstant()};
    if (calls("view")) return View{in_.ReadView()};
    if (calls("transform")) return in_.ReadTransform();
    if (in_.Consume("iota")) return Closed(Iota{field("{", "start")});
    if (calls("words")) return Words{};
    if (calls("encode")) return in_.ReadEncode();
    if (calls("decode")) return in_.ReadDecode();
    if (calls("assemble")) {
      Assemble assemble;
      in_.ReadList("[", "]", [&] { assemble.placements.push_back(in_.ReadView()); });
      return assemble;
    }
    if (calls("matmul")) {
      MatMul matmul{field("{", "batch"), field(",", "rows"), field(",", "k"),
                    field(",", "columns")};
      if (in_.Peek(",")) matmul.product = in_.Field(",", "product").ReadOpcode();
      return Closed(matmul);
    }
    if (calls("gather"))
      return Closed(
          Gather{field("{", "outer"), field(",", "choices"), in_.Field(",", "inner").ReadInt()});
    const bool reduces = in_.Consume("reduce");
    const Opcode opcode = in_.ReadOpcode();
    read_operands();
    if (reduces) return Closed(Reduce{opcode, field("{", "extent")});
    return Elementwise{opcode};
  }

  // Reads the brace after the last field.
  template <typename Fields>
  Fields Closed(Fields fields) {
    in_.Expect("}");
    return fields;
  }

  TextReader in_;
  TextReader::Names names_;
};

}  // namespace

absl::StatusOr<Program> ParseProgram(absl::string_view text) { return ProgramParser(text).Run(); }

}  // namespace planish::prim
