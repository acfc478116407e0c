// A matmul's tile must stay in registers: one that spills runs five times slower.

#include <array>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "jit/codegen/object_code.h"
#include "jit/text/printer.h"
#include "jit/transforms/pipeline.h"
#include "llvm-c/Disassembler.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/TargetSelect.h"
#include "primitives/builder.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

std::vector<std::string> Disassemble(const std::string& object, const jit::Target& target) {
  LLVMInitializeX86Disassembler();
  LLVMDisasmContextRef context =
      LLVMCreateDisasmCPU(target.triple.c_str(), target.cpu.c_str(), nullptr, 0, nullptr, nullptr);
  const auto file = llvm::cantFail(llvm::object::ObjectFile::createObjectFile({object, "nest"}));
  std::vector<std::string> instructions;
  for (const llvm::object::SectionRef& section : file->sections()) {
    if (!section.isText()) continue;
    const llvm::StringRef contents = llvm::cantFail(section.getContents());
    std::vector<uint8_t> code(contents.begin(), contents.end());
    std::array<char, 256> text;
    for (size_t at = 0, size = 1; at < code.size() && size > 0; at += size) {
      size =
          LLVMDisasmInstruction(context, &code[at], code.size() - at, at, text.data(), text.size());
      instructions.emplace_back(text.data());
    }
  }
  LLVMDisasmDispose(context);
  return instructions;
}

prim::Program MatMulOf(int64_t rows, int64_t k, int64_t columns) {
  prim::Builder b;
  const prim::Array weights =
      b.Constant(Tensor::Of<float>({k, columns}, std::vector<float>(k * columns)));
  const prim::Array product = b.MatMul(b.Parameter(DType::kFloat32, {rows, k}), weights);
  return std::move(b).Finish({product});
}

TEST(SpillTest, NoTileOfAMatMulPutsAVectorOnTheStack) {
  for (const jit::Target& target :
       {jit::Target{"x86_64-linux-gnu", "znver3", "", {32, 16}},
        jit::Target{"x86_64-linux-gnu", "icelake-server", "", {64, 32}}}) {
    for (int64_t vectors = 1; vectors <= 7; ++vectors) {
      // The tallest tile of that width, and sizes that leave the scheduler little other choice.
      const int64_t rows = (target.resources.vector_registers - 1) / vectors - 1;
      for (const int64_t k : {96, 420}) {
        jit::WeightCache weights;
        const prim::Program program =
            MatMulOf(rows * 17, k, vectors * target.resources.vector_bytes / 4 * 11);
        ASSERT_OK_AND_ASSIGN(const jit::ScheduledProgram scheduled,
                             jit::ScheduleProgram(program, {}, target, 1, weights));
        const jit::ScheduledNest& nest = scheduled.nests.back();
        ASSERT_OK_AND_ASSIGN(const std::string object,
                             jit::CompileToObject({{"nest", &nest}}, target));
        int fmas = 0;
        int spills = 0;
        for (const std::string& instruction : Disassemble(object, target)) {
          fmas += absl::StrContains(instruction, "vfmadd");
          spills += absl::StrContains(instruction, "mm") && absl::StrContains(instruction, "%rsp");
        }
        EXPECT_GT(fmas, 0);
        EXPECT_EQ(spills, 0) << PrintNests(scheduled, {.max_elements = 0}) << "on " << target.cpu;
      }
    }
  }
}

}  // namespace
}  // namespace planish
