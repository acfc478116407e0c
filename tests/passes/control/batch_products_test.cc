#include "passes/control/batch_products.h"

#include "tests/passes/harness.h"

namespace planish {
namespace {

class BatchProductsTest : public PassTest {
 protected:
  void SetUp() override { UsePass("batch-products", BatchProducts); }
};

TEST_F(BatchProductsTest, MultipliesAllStepsAtOnce) {
  ExpectRewrite(R"(graph(%x: float32[2,1,2]) {
    %w = Const() {value = float32[1,2]{1, 2}}
    %steps = Unpack(%x) {num = 2}
    %b = MatMul(%steps:1, %w) {transpose_b = true}
    %a = MatMul(%steps, %w) {transpose_b = true}
    return %a, %b
  })",
                R"(graph(%x: float32[2,1,2]) {
    %w = Const() {value = float32[1,2]{1, 2}}
    %b = BatchMatMulV2(%x, %w) {adj_y = true}
    %b_1 = Unpack(%b) {num = 2}
    return %b_1, %b_1:1
  })");
}

TEST_F(BatchProductsTest, ComputesNoProductThatWasNotAskedFor) {
  ExpectUnchanged(R"(graph(%x: float32[3,1,2]) {
    %w = Const() {value = float32[2,1]{1, 2}}
    %v = Const() {value = float32[2,1]{3, 4}}
    %steps = Unpack(%x) {num = 3}
    %a = MatMul(%steps, %w)
    %b = MatMul(%steps:1, %w)
    %c = MatMul(%steps:2, %v)
    return %a, %b, %c
  })");
}

}  // namespace
}  // namespace planish
