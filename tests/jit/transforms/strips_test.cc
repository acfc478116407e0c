#include "jit/transforms/strips.h"

#include "tests/jit/stage_harness.h"
#include "tests/support/edited_text.h"

namespace planish::jit {
namespace {

auto Strips(absl::string_view target, bool shapes_vary = false) {
  return [=](NestProgram& program) {
    FormStrips(program, TargetNamed(target), /*threads=*/1, shapes_vary);
  };
}

// Writing %t touches 512 KiB, all of x86-64-v3's second-level cache. Half of that fits well.
constexpr absl::string_view kRowSums = R"(
  %x = parameter 0 : 262144 bytes
  %t = temporary : 262144 bytes
  %y = result 0 : 1024 bytes
  nest(%x, %t) {
    parallel n < 65536
    %a = load %x[n] : float32
    %e = exp(%a) : float32
    store %t[n] = %e
  }
  nest(%t, %y) {
    parallel row < 256
    reduction k < 256
    %e = load %t[256*row + k] : float32
    %sum = reduce add(%e) : float32
    store %y[row] = %sum
  })";

TEST(StripsTest, EachStripMakesTheRowsThatItUses) {
  ExpectRewrite(Strips("x86-64-v3"), kRowSums, R"(
    %x = parameter 0 : 262144 bytes
    %t = temporary : 262144 bytes
    %y = result 0 : 1024 bytes
    %bottom = local : 131072 bytes
    %top = local : 131072 bytes
    nest(%x, %top) strip 0 of chain 1 {
      parallel n < 32768
      %a = load %x[n] : float32
      %e = exp(%a) : float32
      store %top[n] = %e
    }
    nest(%top, %y) strip 0 of chain 1 {
      parallel row < 128
      reduction k < 256
      %e = load %top[256*row + k] : float32
      %sum = reduce add(%e) : float32
      store %y[row] = %sum
    }
    nest(%x + 131072 bytes, %bottom) strip 1 of chain 1 {
      parallel n < 32768
      %a = load %x[32768 + n] : float32
      %e = exp(%a) : float32
      store %bottom[n] = %e
    }
    nest(%bottom, %y + 512 bytes) strip 1 of chain 1 {
      parallel row < 128
      reduction k < 256
      %e = load %bottom[256*row + k] : float32
      %sum = reduce add(%e) : float32
      store %y[128 + row] = %sum
    })");
}

TEST(StripsTest, ElementsThatTwoStripsNeedAreComputedByBoth) {
  ExpectRewrite(Strips("x86-64-v3"), R"(
    %x = parameter 0 : 65552 bytes
    %t = temporary : 262208 bytes
    %y = result 0 : 65536 bytes
    nest(%x, %t) {
      parallel n < 65552
      %a = load %x[n] : int8
      %b = convert(%a) : float32
      store %t[n] = %b
    }
    nest(%t, %y) {
      parallel n < 65536
      %here = load %t[n] : float32
      %ahead = load %t[16 + n] : float32
      %rises = less(%here, %ahead) : bool
      store %y[n] = %rises
    })",
                R"(
    %x = parameter 0 : 65552 bytes
    %t = temporary : 262208 bytes
    %y = result 0 : 65536 bytes
    %second = local : 131136 bytes
    %first = local : 131136 bytes
    nest(%x, %first) strip 0 of chain 1 {
      parallel n < 32784
      %a = load %x[n] : int8
      %b = convert(%a) : float32
      store %first[n] = %b
    }
    nest(%first, %y) strip 0 of chain 1 {
      parallel n < 32768
      %here = load %first[n] : float32
      %ahead = load %first[16 + n] : float32
      %rises = less(%here, %ahead) : bool
      store %y[n] = %rises
    }
    nest(%x + 32768 bytes, %second) strip 1 of chain 1 {
      parallel n < 32784
      %a = load %x[32768 + n] : int8
      %b = convert(%a) : float32
      store %second[n] = %b
    }
    nest(%second, %y + 32768 bytes) strip 1 of chain 1 {
      parallel n < 32768
      %here = load %second[n] : float32
      %ahead = load %second[16 + n] : float32
      %rises = less(%here, %ahead) : bool
      store %y[32768 + n] = %rises
    })");
}

TEST(StripsTest, NoneFormIfTheCacheIsLargeEnoughOrShapesVary) {
  ExpectUnchanged(Strips("x86-64-v4"), kRowSums);
  ExpectUnchanged(Strips("x86-64-v3", /*shapes_vary=*/true), kRowSums);
}

TEST(StripsTest, AResultOrATableToGatherFromStaysWhole) {
  ExpectUnchanged(Strips("x86-64-v3"), Edited(kRowSums, "temporary", "result 1"));
  ExpectUnchanged(Strips("x86-64-v3"),
                  Edited(kRowSums, "%e = load %t[256*row + k]",
                         "%pick = constant int64[]{0}  %e = load %t[256*row + k + %pick]"));
}

}  // namespace
}  // namespace planish::jit
