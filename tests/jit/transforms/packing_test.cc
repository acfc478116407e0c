#include "jit/transforms/packing.h"

#include "jit/text/parser.h"
#include "tests/jit/stage_harness.h"
#include "tests/support/edited_text.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

void ExpectPacking(absl::string_view before, absl::string_view after) {
  ASSERT_OK_AND_ASSIGN(ScheduledProgram program, ParseScheduledNests(before));
  WeightCache cache;
  ASSERT_OK(PackMatMuls(program, TargetNamed("x86-64-v3"), cache));
  ExpectNests(program, after);
}

// Five columns in tiles of three: the second panel is moved back to start at column 2.
TEST(PackingTest, WeightsBecomePanelsThatArePaddedToWholeVectors) {
  ExpectPacking(R"(
    %x = parameter 0 : 8 bytes
    %w = constant float32[2,5]{10, 11, 12, 13, 14,
                               20, 21, 22, 23, 24} : 40 bytes
    %y = result 0 : 20 bytes
    nest(%x, %w, %y) matmul {
      parallel j < 5
      reduction k < 2
      %a = load %x[k] : float32
      %b = load %w[j + 5*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[j] = %sum
    } schedule { vectorize j by 4  tile j by 3  task_order j })",
                R"(
    %x = parameter 0 : 8 bytes
    %w = constant float32[2,5]{10, 11, 12, 13, 14,
                               20, 21, 22, 23, 24} : 40 bytes
    %y = result 0 : 20 bytes
    %panels = constant float32[16]{10, 11, 12, 0,  20, 21, 22, 0,
                                   12, 13, 14, 0,  22, 23, 24, 0} : 64 bytes
    nest(%x, %panels, %y) matmul {
      parallel j < 5
      reduction k < 2
      %a = load %x[k] : float32
      %b = load %panels[j + 4*k] packed(8) : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[j] = %sum
    } schedule { vectorize j by 4  tile j by 3  task_order j })");
}

// Eight tiles of rows each read the whole RHS, which is twice the first-level cache.
constexpr absl::string_view kRunTimeRhs = R"(
  %x = parameter 0 : 49152 bytes
  %w = parameter 1 : 65536 bytes
  %y = result 0 : 12288 bytes
  nest(%x, %w, %y) matmul {
    parallel i < 48, j < 64
    reduction k < 256
    %a = load %x[256*i + k] : float32
    %b = load %w[j + 64*k] : float32
    %term = mul(%a, %b) : float32
    %sum = reduce add(%term) : float32
    store %y[64*i + j] = %sum
  } schedule { vectorize j by 8  tile i by 6, j by 16  task_order i, j  prefetch rhs 32 bytes })";

// A task of the copy has at most 8,000 elements, so there are three.
TEST(PackingTest, AnRhsThatIsReadOftenIsPackedByANestOfItsOwn) {
  ExpectPacking(kRunTimeRhs, R"(
    %x = parameter 0 : 49152 bytes
    %w = parameter 1 : 65536 bytes
    %y = result 0 : 12288 bytes
    %panels = temporary : 65536 bytes
    nest(%w, %panels) {
      parallel k < 256, j < 64
      %b = load %w[64*k + j] : float32
      store %panels[16*k + j] packed(4096) = %b
    } schedule { vectorize j by 8  tile j by 16  block k by 86, j by 4  task_order k, j }
    nest(%x, %panels, %y) matmul {
      parallel i < 48, j < 64
      reduction k < 256
      %a = load %x[256*i + k] : float32
      %b = load %panels[j + 16*k] packed(4096) : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[64*i + j] = %sum
    } schedule { vectorize j by 8  tile i by 6, j by 16  task_order i, j  prefetch rhs 32 bytes })");
}

TEST(PackingTest, AnRhsThatIsReadSeldomStaysAndHasNoPanelToPrefetch) {
  const std::string seven_tiles = Edited(kRunTimeRhs, "i by 6", "i by 7");
  ExpectPacking(seven_tiles, Edited(seven_tiles, "prefetch rhs 32 bytes", ""));
}

}  // namespace
}  // namespace planish::jit
