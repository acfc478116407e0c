// Checks each op's kernel, shape rule and lowering against the golden cases.

#include <algorithm>
#include <string>
#include <vector>

#include "core/float_mode.h"
#include "ops/evaluate.h"
#include "ops/lower.h"
#include "tests/ops/golden_cases.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using Outputs = absl::StatusOr<std::vector<Tensor>>;

// As a plan runs a node: only static inputs are known at set-up, and memory holds old data.
Outputs RunPlanned(const GoldenCase& golden, ThreadPool& pool) {
  constexpr std::byte kGarbage{0xfb};
  ASSIGN_OR_RETURN(const GoldenGraph built, golden.Build(InputForm::kParameters));
  if (built.node->Has(kView)) return golden.Evaluate(pool);
  const OperandList operands = OperandsOf(*built.node);
  ASSIGN_OR_RETURN(const TypeVector types, InferTypes(*built.node, operands));
  NoCallees callees;
  const ScopedKernelFloatMode float_mode;
  ASSIGN_OR_RETURN(const Kernel kernel, MakeKernel(*built.node, operands, types, callees));

  std::vector<Tensor> outputs(types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (!types[i].is_static()) continue;
    ASSIGN_OR_RETURN(outputs[i], Tensor::Allocate(types[i].dtype, types[i].shape));
    if (IsPlainData(types[i].dtype)) {
      std::fill_n(outputs[i].mutable_raw(), outputs[i].byte_size(), kGarbage);
    } else {
      std::fill_n(outputs[i].mutable_data<std::string>(), outputs[i].size(), "garbage");
    }
  }
  ASSIGN_OR_RETURN(const auto scratch, AllocateBuffer(kernel.scratch_bytes));
  std::fill_n(scratch.get(), kernel.scratch_bytes, kGarbage);
  RETURN_IF_ERROR(
      kernel.run({PointersTo(golden.inputs), PointersTo(outputs), scratch.get(), {pool}}));
  return outputs;
}

// The shape itself, then with each dimension unknown, with all unknown, and without a rank.
std::vector<Shape> Blurred(const Shape& shape) {
  std::vector<Shape> shapes = {shape};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    Dims dims = shape.dims();
    dims[axis] = kUnknownDim;
    shapes.emplace_back(dims);
  }
  shapes.push_back(Shape::OfRank(shape.rank()));
  shapes.push_back(Shape::Unranked());
  return shapes;
}

// Ways to know less of one operand, while the others' values are known and while they are not.
std::vector<OperandList> PartlyKnown(const OperandList& known) {
  OperandList without_values;
  OperandList only_ranks;
  OperandList only_dtypes;
  for (const Operand& operand : known) {
    without_values.push_back({operand.type});
    only_ranks.push_back({{operand.type.dtype, Shape::OfRank(operand.type.shape.rank())}});
    only_dtypes.push_back({{operand.type.dtype}});
  }
  std::vector<OperandList> variants = {only_dtypes};
  for (const OperandList& others : {known, without_values, only_ranks}) {
    for (size_t i = 0; i < known.size(); ++i) {
      variants.emplace_back(others)[i] = known[i];
      for (const Shape& shape : Blurred(known[i].type.shape)) {
        variants.emplace_back(others)[i] = {{known[i].type.dtype, shape}};
      }
    }
  }
  return variants;
}

std::string Describe(const OperandList& operands) {
  std::string text;
  for (const Operand& operand : operands) {
    absl::StrAppend(&text, " ", operand.type.ToString(), operand.value != nullptr ? "=known" : "");
  }
  return text;
}

void CheckShapeRule(const GoldenCase& golden, const Node& node) {
  for (const OperandList& operands : PartlyKnown(OperandsOf(node))) {
    const absl::StatusOr<TypeVector> types = InferTypes(node, operands);
    if (golden.error) continue;  // It may see the error or not, but must not crash.
    ASSERT_OK(types) << Describe(operands);
    ASSERT_EQ(types->size(), golden.expected.size());
    for (size_t i = 0; i < types->size(); ++i) {
      ASSERT_TRUE((*types)[i].shape.IsCompatibleWith(golden.expected[i].type.shape))
          << "output " << i << " is " << (*types)[i].ToString() << " given" << Describe(operands);
    }
  }
}

class GoldenTest : public testing::TestWithParam<std::string> {};

TEST_P(GoldenTest, KernelGivesTensorFlowsAnswer) {
  for (const int threads : {1, 3}) {
    ThreadPool pool(threads);
    for (const GoldenCase& golden : GoldenCasesOf(GetParam())) {
      EXPECT_TRUE(golden.Matches(golden.Evaluate(pool))) << "threads: " << threads;
      EXPECT_TRUE(golden.Matches(RunPlanned(golden, pool))) << "planned, threads: " << threads;
    }
  }
}

TEST_P(GoldenTest, ShapeRuleCopesWithPartlyKnownInputs) {
  for (const GoldenCase& golden : GoldenCasesOf(GetParam())) {
    SCOPED_TRACE(golden.name);
    const absl::StatusOr<GoldenGraph> built = golden.Build(InputForm::kConstants);
    ASSERT_TRUE(built.ok() || golden.error) << built.status();
    if (built.ok()) CheckShapeRule(golden, *built->node);
  }
}

// The compiler's tests check the values.
TEST_P(GoldenTest, LoweringHasTheRightTypesOrDeclines) {
  for (const GoldenCase& golden : GoldenCasesOf(GetParam())) {
    if (golden.error) continue;
    ASSERT_OK_AND_ASSIGN(const GoldenGraph built, golden.Build(InputForm::kParameters));
    const absl::Status status = LowerGraph(built.module.main).status();
    EXPECT_TRUE(status.ok() || absl::IsUnimplemented(status)) << golden.name << ": " << status;
  }
}

INSTANTIATE_TEST_SUITE_P(Ops, GoldenTest, testing::ValuesIn(GoldenOps()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace planish
