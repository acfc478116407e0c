#include "jit/transforms/reduction_split.h"

#include "tests/jit/stage_harness.h"
#include "tests/support/edited_text.h"

namespace planish::jit {
namespace {

auto Split(absl::string_view target) {
  return [=](NestProgram& program) { SplitLongReductions(program, TargetNamed(target)); };
}

// On x86-64-v3 a quarter of the second-level cache holds two typical panels of K = 682.
constexpr absl::string_view kMatMul = R"(
  %x = parameter 0 : 174592 bytes
  %w = parameter 1 : 87296 bytes
  %y = result 0 : 2048 bytes
  nest(%x, %w, %y) matmul {
    parallel i < 32, j < 16
    reduction k < 1364
    %a = load %x[1364*i + k] : float32
    %b = load %w[j + 16*k] : float32
    %term = mul(%a, %b) : float32
    %sum = reduce add(%term) : float32
    %activation = tanh(%sum) : float32
    store %y[16*i + j] = %activation
  })";

TEST(ReductionSplitTest, PartsOfKAreMultiplesOfFourAndOnlyTheLastHasTheEpilogue) {
  ExpectRewrite(Split("x86-64-v3"), kMatMul, R"(
    %x = parameter 0 : 174592 bytes
    %w = parameter 1 : 87296 bytes
    %y = result 0 : 2048 bytes
    %partial = temporary : 2048 bytes
    nest(%x, %w, %partial) matmul {
      parallel i < 32, j < 16
      reduction k < 684
      %a = load %x[1364*i + k] : float32
      %b = load %w[j + 16*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %partial[16*i + j] = %sum
    }
    nest(%x + 2736 bytes, %w + 43776 bytes, %y, %partial) matmul {
      parallel i < 32, j < 16
      reduction k < 680
      %a = load %x[684 + 1364*i + k] : float32
      %b = load %w[10944 + j + 16*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      %earlier = load %partial[16*i + j] : float32
      %total = add(%earlier, %sum) : float32
      %activation = tanh(%total) : float32
      store %y[16*i + j] = %activation
    })");
}

TEST(ReductionSplitTest, AMatMulStaysWholeIfItFitsTheCacheOrHasFewRows) {
  ExpectUnchanged(Split("x86-64-v4"), kMatMul);
  // The LHS would not fit beside panels of this K.
  const std::string longer =
      Edited(Edited(Edited(kMatMul, "1364", "2728"), "87296", "174592"), "2048", "1024");
  ExpectUnchanged(Split("x86-64-v3"), Edited(longer, "i < 32", "i < 16"));
}

// Two expressions for each of 2^26 terms are twice the work that one tile may do.
TEST(ReductionSplitTest, AnyReductionIsCutIfItWouldKeepARunFromStopping) {
  ExpectRewrite(Split("x86-64-v3"), R"(
    %x = parameter 0 : 67108864 bytes
    %y = result 0 : 1 bytes
    nest(%x, %y) {
      parallel i < 1
      reduction k < 67108864
      %a = load %x[k] : uint8
      %top = reduce max(%a) : uint8
      store %y[i] = %top
    })",
                R"(
    %x = parameter 0 : 67108864 bytes
    %y = result 0 : 1 bytes
    %partial = temporary : 1 bytes
    nest(%x, %partial) {
      parallel i < 1
      reduction k < 33554432
      %a = load %x[k] : uint8
      %top = reduce max(%a) : uint8
      store %partial[i] = %top
    }
    nest(%x + 33554432 bytes, %y, %partial) {
      parallel i < 1
      reduction k < 33554432
      %a = load %x[33554432 + k] : uint8
      %top = reduce max(%a) : uint8
      %earlier = load %partial[i] : uint8
      %total = max(%earlier, %top) : uint8
      store %y[i] = %total
    })");
}

}  // namespace
}  // namespace planish::jit
