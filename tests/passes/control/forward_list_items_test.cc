#include "passes/control/forward_list_items.h"

#include "absl/strings/substitute.h"
#include "tests/passes/harness.h"

namespace planish {
namespace {

class ForwardListItemsTest : public PassTest {
 protected:
  void SetUp() override { UsePass("forward-list-items", ForwardListItems); }

  // Reads row 1 of %x, writes it at 0 and `item` at `index` of a list of two, and stacks that.
  static std::string Graph(const char* index, const char* item) {
    return absl::Substitute(
        R"(graph(%x: float32[2,3], %p: float32[3], %q: float32[4], %i: int32[]) {
      %shape = Const() {value = int32[1]{3}}
      %zero = Const() {value = int32[]{0}}
      %one = Const() {value = int32[]{1}}
      %two = Const() {value = int32[]{2}}
      %rows = TensorListFromTensor(%x, %shape)
      %row = TensorListGetItem(%rows, %one, %shape) {element_dtype = float32} : float32[3]
      %empty = TensorListReserve(%shape, %two) {element_dtype = float32}
      %a = TensorListSetItem(%empty, %zero, %row)
      %b = TensorListSetItem(%a, $0, $1)
      %y = TensorListStack(%b, %shape) {element_dtype = float32}
      return %y
    })",
        index, item);
  }
};

TEST_F(ForwardListItemsTest, LeavesNoListWhereAllIndicesAreConstant) {
  ExpectRewrite(Graph("%one", "%p"),
                R"(graph(%x: float32[2,3], %p: float32[3], %q: float32[4], %i: int32[]) {
    %rows = Unpack(%x) {num = 2}
    %y = Pack(%rows:1, %p)
    return %y
  })");
}

TEST_F(ForwardListItemsTest, KeepsAListThatIsIncompleteOrMayFail) {
  for (const auto& [index, item] :
       {std::pair("%i", "%p"), {"%zero", "%p"}, {"%two", "%p"}, {"%one", "%q"}}) {
    ASSERT_OK(Run(Graph(index, item)));
    EXPECT_THAT(Ops(), testing::EndsWith("TensorListSetItem TensorListSetItem TensorListStack"))
        << index << " " << item;
  }
}

}  // namespace
}  // namespace planish
