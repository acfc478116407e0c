#include "ops/quantized/widened_op.h"

#include <array>
#include <cmath>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "core/status.h"
#include "ops/support/loop.h"
#include "ops/support/scratch.h"

namespace planish::quantized {
namespace {

constexpr DType kWide = DType::kFloat64;
// Keeps a whole average from being rounded down to the code below by its last bit.
constexpr double kRoundingSlack = 1e-10;

// The plain op that one use of a quantized op stands for.
struct PlainUse {
  static absl::StatusOr<PlainUse> Of(const OpContext& op, const Op* plain) {
    if (plain == nullptr) return Internal("the plain op was not registered first");
    PlainUse use{op.attrs()};
    use.attrs.Set("T", kWide);
    RETURN_IF_ERROR(plain->signature.CompleteAttrs(use.attrs));
    ASSIGN_OR_RETURN(const std::vector<Port> ports, plain->signature.InputPorts(use.attrs));
    for (int i = 0; i < std::ssize(ports); ++i) {
      const bool is_widened = ports[i].dtype == kWide;
      use.inputs.push_back(
          {{ports[i].dtype, op.input_shape(i)}, is_widened ? nullptr : op.input_value(i)});
    }
    use.output = {kWide, op.output_shape()};
    return use;
  }

  OpContext context() { return {attrs, inputs, absl::MakeSpan(&output, 1)}; }

  AttrMap attrs;
  std::vector<Operand> inputs;
  TensorType output;
};

void Widen(const Tensor& codes, const std::function<int64_t(int32_t)>& recode, double* wide,
           ThreadPool& pool) {
  VisitCodeType(codes.dtype(), [&]<typename T>(T) {
    std::array<double, 256> table{};
    for (int byte = 0; sizeof(T) == 1 && byte < 256; ++byte) {
      table[byte] = static_cast<double>(recode(static_cast<T>(byte)));
    }
    pool.ParallelFor(codes.size(), kVectorMathCost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T code = codes.data<T>()[i];
        wide[i] =
            sizeof(T) == 1 ? table[static_cast<uint8_t>(code)] : static_cast<double>(recode(code));
      }
    });
  });
}

// A sum that is too large wraps, as in TensorFlow's 32-bit arithmetic.
void Narrow(const double* wide, Tensor& codes, ThreadPool& pool) {
  VisitCodeType(codes.dtype(), [&]<typename T>(T) {
    T* narrow = codes.mutable_data<T>();
    pool.ParallelFor(codes.size(), kVectorMathCost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        narrow[i] = static_cast<T>(Saturated<int64_t>(std::floor(wide[i] + kRoundingSlack)));
      }
    });
  });
}

struct WidenedKernel {
  absl::Status operator()(const KernelArgs& args) const {
    ASSIGN_OR_RETURN(const Recoding recoding, recode(args));
    absl::InlinedVector<const Tensor*, 4> inputs(args.inputs().begin(),
                                                 args.inputs().begin() + plain_inputs);
    absl::InlinedVector<Tensor, 2> tensors(widened.size());
    for (size_t i = 0; i < widened.size(); ++i) {
      const auto& [index, temporary] = widened[i];
      tensors[i] = temporary.tensor(args);
      Widen(args.input(index), recoding.inputs[i], tensors[i].mutable_data<double>(), args.pool());
      inputs[index] = &tensors[i];
    }
    Tensor wide = result.tensor(args);
    Tensor* const output = &wide;
    RETURN_IF_ERROR(plain.run(KernelArgs(inputs, {&output, 1}, args.scratch(), args.context())));
    Narrow(wide.data<double>(), args.output(), args.pool());
    recoding.output.Write(args);
    return absl::OkStatus();
  }

  decltype(WidenedOp::recode) recode;
  Kernel plain;
  size_t plain_inputs = 0;
  // Each quantized input's index, and its stand-in.
  std::vector<std::pair<int, Temporary>> widened;
  Temporary result;
};

absl::StatusOr<Kernel> MakeKernel(const KernelSetup& op, const Op* plain, WidenedKernel kernel) {
  RETURN_IF_ERROR(CheckQuantized(op.output_dtype()));
  ASSIGN_OR_RETURN(PlainUse use, PlainUse::Of(op, plain));
  NoCallees callees;
  ASSIGN_OR_RETURN(kernel.plain,
                   plain->make_kernel(KernelSetup(use.context(), op.origin(), callees)));
  kernel.plain_inputs = use.inputs.size();
  ScratchLayout scratch(kernel.plain.scratch_bytes);
  for (int i = 0; i < std::ssize(use.inputs); ++i) {
    if (use.inputs[i].type.dtype != kWide) continue;
    RETURN_IF_ERROR(CheckQuantized(op.input_dtype(i)));
    kernel.widened.emplace_back(i, scratch.Add(kWide, op.input_shape(i).dims()));
  }
  kernel.result = scratch.Add(kWide, op.output_shape().dims());
  return Kernel{std::move(kernel), scratch.bytes()};
}

}  // namespace

const Op* FindPlain(const OpTable& ops, absl::string_view name) {
  return static_cast<const Op*>(ops.registry().Find(name));
}

Symbol LowerPlain(const LoweringContext& op, const Op& plain, const Symbol& input) {
  PlainUse use = *PlainUse::Of(op, &plain);
  use.inputs[0].type.dtype = use.output.dtype = input.dtype();
  const std::vector<prim::Array> results =
      plain.lower(LoweringContext(use.context(), op.builder(), {&input.array(), 1}));
  if (results.empty()) return input;
  const Symbol result(op.builder(), results[0]);
  return IsFloat(input.dtype()) ? Floor(result + kRoundingSlack) : result;
}

ShapeRule PlainShape(const OpTable& ops, absl::string_view plain_name) {
  return [plain = FindPlain(ops, plain_name)](OpContext& op) {
    ASSIGN_OR_RETURN(PlainUse use, PlainUse::Of(op, plain));
    OpContext context = use.context();
    RETURN_IF_ERROR(plain->shape_rule(context));
    op.set_output_shape(0, use.output.shape);
    return RangeShapes(op, context.num_inputs(), op.num_inputs());
  };
}

void Add(OpTable& ops, WidenedOp op) {
  ops.Add({.signature = std::move(op.signature),
           .traits = FindPlain(ops, op.plain_name)->traits & kSuperlinear,
           .shape = PlainShape(ops, op.plain_name),
           .kernel = [plain = FindPlain(ops, op.plain_name), recode = std::move(op.recode)](
                         const KernelSetup& setup) { return MakeKernel(setup, plain, {recode}); },
           .lower = std::move(op.lower)});
}

}  // namespace planish::quantized
