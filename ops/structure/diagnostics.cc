// Ops through which a model speaks: assertions, and printing.

#include <iostream>
#include <memory>
#include <string>

#include "absl/strings/match.h"
#include "core/status.h"
#include "ops/resource_table.h"
#include "ops/structure/print_count.h"
#include "ops/structure/register.h"

namespace planish {
namespace {

// "[1 2 3...]", as TensorFlow writes it.
std::string Summarize(const Tensor& tensor, int64_t limit) {
  std::string text = "[";
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (i == limit) return text + "...]";
    if (i > 0) text += " ";
    if (tensor.dtype() == DType::kString) {
      text += tensor.data<std::string>()[i];
    } else if (!VisitType(NativeTypes{}, tensor.dtype(),
                          [&]<typename T>(T) { absl::StrAppend(&text, +tensor.data<T>()[i]); })) {
      text += "?";
    }
  }
  return text + "]";
}

absl::Status AssertShape(OpContext& op) {
  if (op.input_shape(0).rank() == 0) return absl::OkStatus();
  return InvalidArgument("the condition must be a scalar, not ", op.input_shape(0).ToString());
}

absl::StatusOr<Kernel> AssertKernel(const KernelSetup& op) {
  return Kernel{[limit = op.attrs().Int("summarize")](const KernelArgs& args) {
    if (*args.input(0).data<bool>()) return absl::OkStatus();
    std::string message = "assertion failed:";
    for (const Tensor* data : args.inputs().subspan(1))
      absl::StrAppend(&message, " ", Summarize(*data, limit));
    return InvalidArgument(message);
  }};
}

absl::Status PrintShape(OpContext& op) {
  op.set_output_shape(0, op.input_shape(0));
  return absl::OkStatus();
}

absl::StatusOr<Kernel> PrintKernel(const KernelSetup& op) {
  return Kernel{[key = absl::StrCat("print:", op.origin().ToString()),
                 prefix = op.attrs().String("message"), first_n = op.attrs().Int("first_n"),
                 limit = op.attrs().Int("summarize")](const KernelArgs& args) {
    args.output().CopyFrom(args.input(0));
    if (ResourceTable* resources = args.context().resources; first_n >= 0 && resources != nullptr) {
      const ObjectRef count =
          resources->FindOrCreate(key, [] { return std::make_shared<PrintCount>(); });
      if (static_cast<PrintCount&>(*count).runs++ >= first_n) return absl::OkStatus();
    }
    std::string line = prefix;
    for (const Tensor* data : args.inputs().subspan(1)) line += Summarize(*data, limit);
    std::cerr << line + "\n";
    return absl::OkStatus();
  }};
}

absl::Status PrintV2Shape(OpContext& op) {
  if (op.input_shape(0).rank() == 0) return absl::OkStatus();
  return InvalidArgument("the input must be a scalar, not ", op.input_shape(0).ToString());
}

// Unlike TensorFlow, we don't let a model choose a file to write.
absl::StatusOr<Kernel> PrintV2Kernel(const KernelSetup& op) {
  const std::string& name = op.attrs().String("output_stream");
  if (name != "stdout" && name != "stderr" && !absl::StartsWith(name, "log(")) {
    return InvalidArgument("output_stream must be stdout, stderr or a log, not '", name, "'");
  }
  std::ostream* stream = name == "stdout" ? &std::cout : &std::cerr;
  return Kernel{[stream, end = op.attrs().String("end")](const KernelArgs& args) {
    *stream << *args.input(0).data<std::string>() + end << std::flush;
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterDiagnosticOps(OpTable& ops) {
  ops.Add({.signature = "Assert(condition: bool, data: list(T)) -> () {summarize: int = 3}",
           .traits = kStateful | kCheck,
           .shape = AssertShape,
           .kernel = AssertKernel});
  ops.Add({.signature = R"(Print(input: T, data: list(U)) -> (output: T)
               {message: string = "", first_n: int = -1, summarize: int = 3})",
           .traits = kStateful,
           .shape = PrintShape,
           .kernel = PrintKernel});
  ops.Add(
      {.signature =
           R"(PrintV2(input: string) -> () {output_stream: string = "stderr", end: string = "\n"})",
       .traits = kStateful,
       .shape = PrintV2Shape,
       .kernel = PrintV2Kernel});
}

}  // namespace planish
