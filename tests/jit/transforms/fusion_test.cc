#include "jit/transforms/fusion.h"

#include "primitives/text/parser.h"
#include "tests/jit/stage_harness.h"
#include "tests/support/status_matchers.h"

namespace planish::jit {
namespace {

// Fusion works backwards, so it makes the buffers of the results first and of parameter 0 last.
void ExpectFusion(absl::string_view primitives, absl::string_view nests,
                  const FusionOptions& options = {}) {
  ASSERT_OK_AND_ASSIGN(const prim::Program program, prim::ParseProgram(primitives));
  ExpectNests(Fuse(program, options), nests);
}

TEST(FusionTest, ElementwiseChainWithABroadcastIsOneNest) {
  ExpectFusion(R"(program {
    %x = parameter 0 : float32[315]
    %bias = parameter 1 : float32[9]
    %biases = view(%bias) {dims = [35, 9], strides = [0, 1]} : float32[315]
    %sum = add(%x, %biases) : float32[315]
    %gate = logistic(%sum) : float32[315]
    %y = mul(%sum, %gate) : float32[315]
    return %y
  })",
               R"(
    %y = result 0 : 1260 bytes
    %bias = parameter 1 : 36 bytes
    %x = parameter 0 : 1260 bytes
    nest(%x, %bias, %y) {
      parallel i < 35, j < 9
      %a = load %x[9*i + j] : float32
      %b = load %bias[j] : float32
      %sum = add(%a, %b) : float32
      %gate = logistic(%sum) : float32
      %swish = mul(%sum, %gate) : float32
      store %y[9*i + j] = %swish
    })");
}

// A 3x3 filter from 8 channels to 16, over 10x12 pixels. A row of a window is 24 floats on end.
TEST(FusionTest, ConvolutionTakesItsEpilogueAndNeedsNoPatchBuffer) {
  ExpectFusion(R"(program {
    %image = parameter 0 : float32[960]
    %filter = parameter 1 : float32[1152]
    %patches = view(%image) {dims = [8, 10, 3, 24], strides = [96, 8, 96, 1]} : float32[5760]
    %conv = matmul(%patches, %filter) {batch = 1, rows = 80, k = 72, columns = 16}
        : float32[1280] from(3)
    %zero = constant float32[]{0} from(4)
    %zeros = view(%zero) {dims = [1280], strides = [0]} : float32[1280] from(4)
    %y = max(%conv, %zeros) : float32[1280] from(4)
    return %y
  })",
               R"(
    %y = result 0 : 5120 bytes
    %filter = parameter 1 : 4608 bytes
    %image = parameter 0 : 3840 bytes
    nest(%image, %filter, %y) matmul from(3) {
      parallel row < 8, column < 10, output < 16
      reduction dy < 3, k < 24
      %pixel = load %image[96*row + 8*column + 96*dy + k] : float32
      %weight = load %filter[output + 384*dy + 16*k] : float32
      %term = mul(%pixel, %weight) : float32
      %sum = reduce add(%term) : float32
      %zero = constant float32[]{0}
      %relu = max(%sum, %zero) : float32
      store %y[160*row + 16*column + output] = %relu
    })");
}

TEST(FusionTest, ProducersWriteStraightIntoAConcatenation) {
  ExpectFusion(R"(program {
    %x = parameter 0 : float32[120]
    %w = parameter 1 : float32[320]
    %xw = matmul(%x, %w) {batch = 1, rows = 6, k = 20, columns = 16} : float32[96]
    %y = assemble(%x, %xw) [
      {dims = [6, 20], strides = [36, 1]},
      {dims = [6, 16], strides = [36, 1], offset = 20}
    ] : float32[216]
    return %y
  })",
               R"(
    %y = result 0 : 864 bytes
    %w = parameter 1 : 1280 bytes
    %x = parameter 0 : 480 bytes
    nest(%x, %y) {
      parallel i < 6, j < 20
      %a = load %x[20*i + j] : float32
      store %y[36*i + j] = %a
    }
    nest(%x, %w, %y + 80 bytes) matmul {
      parallel i < 6, j < 16
      reduction k < 20
      %a = load %x[20*i + k] : float32
      %b = load %w[j + 16*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[20 + 36*i + j] = %sum
    })");
}

TEST(FusionTest, ATransposedLhsIsReadInPlaceAndATransposedRhsIsCopied) {
  ExpectFusion(R"(program {
    %x = parameter 0 : float32[320]
    %t = view(%x) {dims = [16, 20], strides = [1, 16]} : float32[320]
    %u = view(%x) {dims = [20, 16], strides = [1, 20]} : float32[320]
    %y = matmul(%t, %u) {batch = 1, rows = 16, k = 20, columns = 16} : float32[256]
    return %y
  })",
               R"(
    %y = result 0 : 1024 bytes
    %u = temporary : 1280 bytes
    %x = parameter 0 : 1280 bytes
    nest(%x, %u) {
      parallel k < 20, j < 16
      %a = load %x[k + 20*j] : float32
      store %u[16*k + j] = %a
    }
    nest(%x, %u, %y) matmul {
      parallel i < 16, j < 16
      reduction k < 20
      %a = load %x[i + 16*k] : float32
      %b = load %u[j + 16*k] : float32
      %term = mul(%a, %b) : float32
      %sum = reduce add(%term) : float32
      store %y[16*i + j] = %sum
    })");
}

TEST(FusionTest, AProducerAndAShortReductionJoinALongOne) {
  ExpectFusion(R"(program {
    %x = parameter 0 : float32[2400]
    %pairs = reduce max(%x) {extent = 2} : float32[1200]
    %e = exp(%pairs) : float32[1200]
    %y = reduce add(%e) {extent = 40} : float32[30]
    return %y
  })",
               R"(
    %y = result 0 : 120 bytes
    %x = parameter 0 : 9600 bytes
    nest(%x, %y) {
      parallel i < 30
      reduction k < 40
      %even = load %x[80*i + 2*k] : float32
      %odd = load %x[1 + 80*i + 2*k] : float32
      %larger = max(%even, %odd) : float32
      %e = exp(%larger) : float32
      %sum = reduce add(%e) : float32
      store %y[i] = %sum
    })");
}

TEST(FusionTest, ABroadcastValueIsComputedOnce) {
  ExpectFusion(R"(program {
    %x = parameter 0 : float32[40]
    %negated = neg(%x) : float32[40]
    %y = view(%negated) {dims = [30, 40], strides = [0, 1]} : float32[1200]
    return %y
  })",
               R"(
    %y = result 0 : 4800 bytes
    %negated = temporary : 160 bytes
    %x = parameter 0 : 160 bytes
    nest(%x, %negated) {
      parallel j < 40
      %a = load %x[j] : float32
      %b = neg(%a) : float32
      store %negated[j] = %b
    }
    nest(%negated, %y) {
      parallel i < 30, j < 40
      %b = load %negated[j] : float32
      store %y[40*i + j] = %b
    })",
               {.may_recompute = true});
}

constexpr absl::string_view kValueWithTwoUsers = R"(program {
  %x = parameter 0 : float32[100]
  %size = abs(%x) : float32[100]
  %sum = reduce add(%size) {extent = 100} : float32[1]
  %top = reduce max(%size) {extent = 100} : float32[1]
  return %sum, %top
})";

TEST(FusionTest, AValueWithTwoUsersGoesToMemory) {
  ExpectFusion(kValueWithTwoUsers, R"(
    %sum = result 0 : 4 bytes
    %top = result 1 : 4 bytes
    %size = temporary : 400 bytes
    %x = parameter 0 : 400 bytes
    nest(%x, %size) {
      parallel i < 100
      %a = load %x[i] : float32
      %b = abs(%a) : float32
      store %size[i] = %b
    }
    nest(%size, %sum) {
      parallel i < 1
      reduction k < 100
      %b = load %size[100*i + k] : float32
      %c = reduce add(%b) : float32
      store %sum[i] = %c
    }
    nest(%size, %top) {
      parallel i < 1
      reduction k < 100
      %b = load %size[100*i + k] : float32
      %c = reduce max(%b) : float32
      store %top[i] = %c
    })");
}

TEST(FusionTest, ACheapValueIsRecomputedIfThatIsAllowed) {
  ExpectFusion(kValueWithTwoUsers, R"(
    %sum = result 0 : 4 bytes
    %top = result 1 : 4 bytes
    %x = parameter 0 : 400 bytes
    nest(%x, %sum) {
      parallel i < 1
      reduction k < 100
      %a = load %x[100*i + k] : float32
      %b = abs(%a) : float32
      %c = reduce add(%b) : float32
      store %sum[i] = %c
    }
    nest(%x, %top) {
      parallel i < 1
      reduction k < 100
      %a = load %x[100*i + k] : float32
      %b = abs(%a) : float32
      %c = reduce max(%b) : float32
      store %top[i] = %c
    })",
               {.may_recompute = true});
}

TEST(FusionTest, AGatherIsALoadAndAGuardGetsABuffer) {
  ExpectFusion(R"(program {
    %table = parameter 0 : float32[800]
    %ids = parameter 1 : int32[5]
    %are_valid = parameter 2 : bool[5]
    %all_valid = reduce and(%are_valid) {extent = 5} : bool[1]
    %picks = convert(%ids) : int64[5]
    %y = gather(%table, %picks) {outer = 1, choices = 100, inner = 8} : float32[40]
    guard %all_valid
    return %y
  })",
               R"(
    %y = result 0 : 160 bytes
    %all_valid = temporary : 1 bytes
    %table = parameter 0 : 3200 bytes
    %picks = temporary : 40 bytes
    %are_valid = parameter 2 : 5 bytes
    %ids = parameter 1 : 20 bytes
    nest(%are_valid, %all_valid) {
      parallel i < 1
      reduction k < 5
      %is_valid = load %are_valid[5*i + k] : bool
      %all = reduce and(%is_valid) : bool
      store %all_valid[i] = %all
    }
    nest(%ids, %picks) {
      parallel i < 5
      %id = load %ids[i] : int32
      %pick = convert(%id) : int64
      store %picks[i] = %pick
    }
    nest(%picks, %table, %y) {
      parallel i < 5, j < 8
      %pick = load %picks[i] : int64
      %element = load %table[j + 8*%pick] : float32
      store %y[8*i + j] = %element
    }
    guard %all_valid)");
}

}  // namespace
}  // namespace planish::jit
