// Checks what the built-in ops promise to passes against what their kernels and shape rules do. The
// golden cases supply valid uses of each op.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "graph/inference.h"
#include "ops/builtin_ops.h"
#include "tests/ops/golden_cases.h"
#include "tests/ops/run_op.h"
#include "tests/support/status_matchers.h"

namespace planish {
namespace {

using Tensors = std::vector<Tensor>;

constexpr DType kDTypes[] = {
    DType::kFloat32, DType::kFloat64,   DType::kFloat16,   DType::kBFloat16, DType::kInt8,
    DType::kInt16,   DType::kInt32,     DType::kInt64,     DType::kUInt8,    DType::kUInt16,
    DType::kUInt32,  DType::kUInt64,    DType::kBool,      DType::kString,   DType::kQInt8,
    DType::kQInt32,  DType::kComplex64, DType::kComplex128};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kAwkwardNumbers[] = {
    0, -1, 1, 2.5, -0.0, -128, 7, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};
constexpr int64_t kAwkwardCount = std::size(kAwkwardNumbers);

// Strings become empty, and quantized numbers zero.
Tensor Converted(const Tensor& numbers, DType dtype) {
  if (const auto cast = RunOp("Cast", {{"DstT", dtype}}, {numbers}); cast.ok()) return cast->at(0);
  Tensor blank = Tensor::Allocate(dtype, numbers.shape()).value();
  if (IsPlainData(dtype)) std::fill_n(blank.mutable_raw(), blank.byte_size(), std::byte{0});
  return blank;
}

Tensor Awkward(DType dtype, const Shape& shape) {
  std::vector<double> numbers(shape.num_elements());
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = kAwkwardNumbers[i % kAwkwardCount];
  return Converted(Tensor::Of<double>(shape, numbers), dtype);
}

Tensor ElementOf(const Tensor& tensor, int64_t index) {
  return RunOp("Gather", {}, {tensor.Reshaped({tensor.size()}), Tensor::Scalar(index)})->at(0);
}

// A use of an op that its signature accepts.
class Use {
 public:
  static std::optional<Use> Of(GoldenCase golden) {
    absl::StatusOr<GoldenGraph> graph = golden.Build(InputForm::kConstants);
    return graph.ok() ? std::optional(Use(std::move(golden), *std::move(graph))) : std::nullopt;
  }

  const Node& node() const { return *graph_.node; }
  const GoldenCase& golden() const { return golden_; }
  const Tensors& inputs() const { return golden_.inputs; }
  std::vector<Port> ports() const { return *node().op().signature.InputPorts(node().attrs()); }
  bool PassesShapeRule() const { return InferTypes(node(), OperandsOf(node())).ok(); }

  absl::StatusOr<Tensors> Run() const { return RunOn(inputs()); }
  absl::StatusOr<Tensors> RunOn(const Tensors& tensors) const {
    return RunOp(golden_.op, golden_.attrs, tensors);
  }

  // Fills the inputs that are not static with awkward values, of `dtype` if their type is free.
  std::optional<Use> Retyped(DType dtype) const {
    GoldenCase changed = golden_;
    const std::vector<Port> input_ports = ports();
    for (size_t i = 0; i < input_ports.size(); ++i) {
      const ArgSpec& arg = *input_ports[i].arg;
      if (arg.is_static) continue;
      changed.attrs.Erase(arg.type_attr);
      changed.inputs[i] =
          Awkward(arg.type_attr.empty() ? inputs()[i].dtype() : dtype, inputs()[i].shape());
    }
    absl::StrAppend(&changed.name, " as ", DTypeName(dtype));
    return Of(std::move(changed));
  }

  // Gives input i all the awkward values along axis i, so that broadcasting makes every
  // combination.
  Tensors Crossed() const {
    Tensors crossed;
    for (Dims dims = {kAwkwardCount}; const Tensor& input : inputs()) {
      crossed.push_back(Awkward(input.dtype(), Shape(dims)));
      dims.push_back(1);
    }
    return crossed;
  }

 private:
  Use(GoldenCase golden, GoldenGraph graph)
      : golden_(std::move(golden)), graph_(std::move(graph)) {}

  GoldenCase golden_;
  GoldenGraph graph_;
};

// The op's golden cases that succeed and are small.
std::vector<Use> ValidUsesOf(const OpDef& op) {
  constexpr int64_t kMaxElements = 4096;
  const auto is_small = [](const Tensor& input) { return input.size() <= kMaxElements; };
  std::vector<Use> uses;
  for (const GoldenCase& golden : GoldenCasesOf(op.name())) {
    if (!golden.error && std::ranges::all_of(golden.inputs, is_small))
      uses.push_back(*Use::Of(golden));
  }
  return uses;
}

// The first few of those in every type, whether there is a kernel for it or not.
std::vector<Use> RetypedUsesOf(const OpDef& op) {
  constexpr size_t kMaxCases = 3;
  const std::vector<Use> valid = ValidUsesOf(op);
  std::vector<Use> uses;
  for (const Use& use : absl::MakeSpan(valid).subspan(0, kMaxCases)) {
    for (const DType dtype : kDTypes) {
      if (std::optional<Use> retyped = use.Retyped(dtype)) uses.push_back(*std::move(retyped));
    }
  }
  return uses;
}

// Calls `check` for those uses of each op that have the trait. Returns the ops that had some.
std::set<std::string> ForEachUse(Trait trait, std::vector<Use> (*uses_of)(const OpDef&),
                                 absl::FunctionRef<void(const Use&)> check) {
  std::set<std::string> checked;
  for (const OpDef* op : BuiltinOps().List()) {
    if (!op->Has(trait) && !((trait & kConditionalTraits) != 0 && op->trait_rule)) continue;
    for (const Use& use : uses_of(*op)) {
      if (!use.node().Has(trait)) continue;
      SCOPED_TRACE(use.golden().name);
      check(use);
      checked.insert(op->name());
    }
    // Const has no golden case.
    EXPECT_TRUE(!op->Has(trait) || op->Has(kConstant) || checked.contains(op->name()))
        << op->name() << " is unchecked";
  }
  return checked;
}

using testing::Contains;
using testing::IsSupersetOf;

TEST(TraitsTest, InfallibleOpsHaveNoErrorThatTheShapeRuleMisses) {
  int errors = 0;
  for (const std::string& op : GoldenOps()) {
    for (const GoldenCase& golden : GoldenCasesOf(op)) {
      const std::optional<Use> use = golden.error ? Use::Of(golden) : std::nullopt;
      if (!use || !use->node().Has(kInfallible)) continue;
      EXPECT_FALSE(use->PassesShapeRule()) << golden.name << " fails with " << *golden.error;
      ++errors;
    }
  }
  EXPECT_GT(errors, 50);
}

TEST(TraitsTest, InfallibleOpsAcceptAnyValues) {
  const auto checked = ForEachUse(kInfallible, RetypedUsesOf, [](const Use& use) {
    EXPECT_FALSE(use.node().Has(kStateful));
    if (!use.PassesShapeRule()) return;
    EXPECT_OK(use.Run());
    if (use.node().Has(kElementwise)) EXPECT_OK(use.RunOn(use.Crossed()));
  });
  EXPECT_THAT(checked, IsSupersetOf({"Cast", "Div", "Equal", "Exp", "MatMul", "Pow", "Sum"}));
}

TEST(TraitsTest, ElementwiseOpsBroadcastAndTakeEachElementAlone) {
  const auto checked = ForEachUse(kElementwise, RetypedUsesOf, [](const Use& use) {
    const Tensors inputs = use.Crossed();
    const absl::StatusOr<Tensors> whole = use.RunOn(inputs);
    if (!whole.ok()) return;
    ASSERT_EQ(whole->at(0).shape(), Shape(Dims(inputs.size(), kAwkwardCount)));
    const int64_t stride = whole->at(0).size() / kAwkwardCount * 2 + 1;
    for (int64_t place = 0; place < whole->at(0).size(); place += stride) {
      Tensors elements;
      for (int64_t rest = place; const Tensor& input : inputs) {
        elements.push_back(ElementOf(input, rest % kAwkwardCount));
        rest /= kAwkwardCount;
      }
      ASSERT_OK_AND_ASSIGN(const Tensors alone, use.RunOn(elements));
      EXPECT_TRUE(TensorsMatch(alone[0], ElementOf(whole->at(0), place), kExact)) << place;
    }
  });
  EXPECT_THAT(checked, Contains("Equal"));
}

TEST(TraitsTest, ElementwiseOpsAcceptExactlyTheShapesThatBroadcast) {
  ForEachUse(kElementwise, ValidUsesOf, [](const Use& use) {
    OperandList operands = OperandsOf(use.node());
    for (Operand& operand : operands) operand = {{operand.type.dtype, {3}}};
    operands[0].type.shape = {2, 1};
    ASSERT_OK_AND_ASSIGN(const TypeVector types, InferTypes(use.node(), operands));
    EXPECT_EQ(types[0].shape, Shape({2, operands.size() > 1 ? 3 : 1}));
    operands[0].type.shape = {2};
    EXPECT_EQ(InferTypes(use.node(), operands).ok(), operands.size() == 1);
  });
}

TEST(TraitsTest, IdentitiesGiveTheirInputs) {
  ForEachUse(kIdentity, ValidUsesOf, [](const Use& use) {
    EXPECT_TRUE(use.node().Has(kView) && !use.node().Has(kStateful));
    ASSERT_OK_AND_ASSIGN(const Tensors outputs, use.Run());
    EXPECT_EQ(outputs, use.inputs());
  });
}

// On the positions of the elements in place of the elements, the op tells where each comes from.
TEST(TraitsTest, MovedElementsAreCopies) {
  ForEachUse(kMovesElements, ValidUsesOf, [](const Use& use) {
    const std::string& type_attr = use.node().op().signature.outputs[0].type_attr;
    ASSERT_FALSE(type_attr.empty() || use.node().Has(kStateful));
    const std::vector<Port> ports = use.ports();
    GoldenCase on_positions = use.golden();
    on_positions.attrs.Erase(type_attr);
    Tensors sources;
    // From 1, so that a zero that the op makes up is no position.
    int64_t next = 1;
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].arg->type_attr != type_attr) continue;
      const Tensor& input = use.inputs()[i];
      std::vector<int64_t> positions(input.size());
      std::iota(positions.begin(), positions.end(), std::exchange(next, next + input.size()));
      on_positions.inputs[i] = Tensor::Of<int64_t>(input.shape(), positions);
      sources.push_back(input.Reshaped({input.size()}));
    }
    sources.push_back(Tensor::Scalar(0));
    ASSERT_OK_AND_ASSIGN(const Tensors joined, RunOp("ConcatV2", {}, sources));
    ASSERT_OK_AND_ASSIGN(const Tensors outputs, use.Run());
    ASSERT_OK_AND_ASSIGN(const Tensors moved, Use::Of(on_positions)->Run());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor indices = RunOp("Sub", {}, {moved[i], Tensor::Scalar<int64_t>(1)})->at(0);
      ASSERT_OK_AND_ASSIGN(const Tensors expected, RunOp("Gather", {}, {joined[0], indices}));
      EXPECT_EQ(outputs[i], expected[0]);
    }
  });
}

TEST(TraitsTest, AReductionOfOneElementGivesIt) {
  ForEachUse(kReduction, RetypedUsesOf, [](const Use& use) {
    const DType dtype = use.inputs()[0].dtype();
    const Tensor x = Converted(Tensor::Vector<double>({-3, 0, 1, 100}), dtype);
    const absl::StatusOr<Tensors> y =
        RunOp(use.golden().op, {{"keep_dims", false}}, {x.Reshaped({4, 1}), Tensor::Scalar(1)});
    if (y.ok()) EXPECT_EQ(y->at(0), x);
  });
}

TEST(TraitsTest, InvolutionsUndoThemselves) {
  ForEachUse(kInvolution, RetypedUsesOf, [](const Use& use) {
    const Tensors x = use.Crossed();
    const absl::StatusOr<Tensors> once = use.RunOn(x);
    if (once.ok()) EXPECT_TRUE(TensorsMatch(use.RunOn(*once)->at(0), x[0], kExact));
  });
}

TEST(TraitsTest, IdempotentOpsHaveNothingLeftToDo) {
  ForEachUse(kIdempotent, RetypedUsesOf, [](const Use& use) {
    const Tensors x(use.inputs().size(), use.Crossed()[0]);
    const absl::StatusOr<Tensors> once = use.RunOn(x);
    if (!once.ok()) return;
    const Tensor again = x.size() == 1 ? use.RunOn(*once)->at(0) : x[0];
    EXPECT_TRUE(TensorsMatch(again, once->at(0), kExact));
  });
}

TEST(TraitsTest, NeutralOperandsChangeNothing) {
  int checked = 0;
  for (const OpDef* op : BuiltinOps().List()) {
    if (op->neutral_operand == nullptr) continue;
    for (const Use& use : RetypedUsesOf(*op)) {
      const Tensor x = use.Crossed()[0];
      // Passes know no uniform value of these types.
      if (IsComplex(x.dtype()) || x.dtype() == DType::kString) continue;
      for (const int side : {0, 1}) {
        const std::optional<double> neutral = op->neutral_operand(x.dtype(), side);
        if (!neutral) continue;
        Tensors operands = {x, x};
        operands[side] = Converted(Tensor::Scalar(*neutral), x.dtype());
        const absl::StatusOr<Tensors> y = use.RunOn(operands);
        if (!y.ok()) continue;
        EXPECT_TRUE(TensorsMatch(y->at(0), x, kExact)) << use.golden().name << ", side " << side;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(TraitsTest, AShapeFromAnInputIsThatInput) {
  ForEachUse(kShapeFromInput, ValidUsesOf, [](const Use& use) {
    const std::vector<ArgSpec>& args = use.node().op().signature.inputs;
    ASSERT_EQ(std::ranges::count(args, true, &ArgSpec::is_static), 1);
    ASSERT_TRUE(std::ranges::none_of(args, &ArgSpec::is_list));
    const auto index = std::ranges::find_if(args, &ArgSpec::is_static) - args.begin();
    EXPECT_EQ(use.node().output()->shape(), Shape(use.inputs()[index].ToInts()));
  });
}

// The output types when every dimension of `old_size` has `new_size`, in the inputs that are not
// static.
absl::StatusOr<TypeVector> TypesAfterResizing(const Use& use, int64_t old_size, int64_t new_size) {
  OperandList operands = OperandsOf(use.node());
  const std::vector<Port> ports = use.ports();
  for (size_t i = 0; i < operands.size(); ++i) {
    if (ports[i].arg->is_static) continue;
    Dims dims = operands[i].type.shape.dims();
    std::ranges::replace(dims, old_size, new_size);
    operands[i] = {{operands[i].type.dtype, Shape(dims)}};
  }
  return InferTypes(use.node(), operands);
}

TEST(TraitsTest, ADimensionThatCopiesLargeSizesCopiesSmallOnes) {
  constexpr int64_t kLarge[] = {10007, 30011};
  int copies = 0;
  const auto check_size = [&](const Use& use, int64_t size) {
    const absl::StatusOr<TypeVector> first = TypesAfterResizing(use, size, kLarge[0]);
    const absl::StatusOr<TypeVector> second = TypesAfterResizing(use, size, kLarge[1]);
    const absl::StatusOr<TypeVector> unknown = TypesAfterResizing(use, size, kUnknownDim);
    if (!first.ok() || !second.ok() || !unknown.ok()) return;
    // Passes follow dimensions only where they know the rank, and a Squeeze's may depend on a size.
    if (!std::ranges::all_of(*unknown, &Shape::has_rank, &TensorType::shape)) return;
    for (const int64_t small : {0, 1, 2, 3, 8}) {
      const absl::StatusOr<TypeVector> types = TypesAfterResizing(use, size, small);
      for (size_t i = 0; types.ok() && i < types->size(); ++i) {
        ASSERT_EQ((*types)[i].shape.rank(), (*first)[i].shape.rank()) << size << " as " << small;
        for (int axis = 0; axis < (*first)[i].shape.rank(); ++axis) {
          if ((*first)[i].shape[axis] != kLarge[0] || (*second)[i].shape[axis] != kLarge[1])
            continue;
          EXPECT_EQ((*types)[i].shape[axis], small) << "output " << i << ", in place of " << size;
          ++copies;
        }
      }
    }
  };
  ForEachUse(kLinearDims, ValidUsesOf, [&](const Use& use) {
    std::set<int64_t> sizes;
    for (const Tensor& input : use.inputs())
      sizes.insert(input.shape().dims().begin(), input.shape().dims().end());
    for (const int64_t size : sizes) check_size(use, size);
  });
  EXPECT_GT(copies, 1000);
}

TEST(TraitsTest, AliasesAgreeOnWhatBothAccept) {
  std::set<std::string> checked;
  for (const OpDef* op : BuiltinOps().List()) {
    if (op->aliases.empty()) continue;
    for (const Use& use : ValidUsesOf(*op)) {
      for (const std::string& alias : op->aliases) {
        const absl::StatusOr<Tensors> other = RunOp(alias, use.golden().attrs, use.inputs());
        if (!other.ok()) continue;
        EXPECT_TRUE(TensorsMatch(other->at(0), use.Run()->at(0), kExact)) << use.golden().name;
        checked.insert(op->name());
      }
    }
  }
  EXPECT_THAT(checked,
              IsSupersetOf({"Add", "AddV2", "BatchMatMul", "BatchMatMulV3", "FusedBatchNormV2"}));
}

TEST(TraitsTest, AnAliasMustBeOfAKnownOp) {
  OpTable ops;
  ops.Add({.signature = "PlusV2(x: T, y: T) -> (z: T)", .alias_of = "Pluss"});
  EXPECT_ERROR(ops.status(), "PlusV2 is an alias of unknown op Pluss");
}

}  // namespace
}  // namespace planish
