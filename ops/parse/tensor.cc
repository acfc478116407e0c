// ParseTensor and SerializeTensor.

#include <string>
#include <vector>

#include "core/status.h"
#include "formats/tensorflow/graph_def/serialized_tensor.h"
#include "ops/array/shape_rules.h"
#include "ops/parse/register.h"
#include "ops/string/map_strings.h"
#include "ops/support/allocating.h"

namespace planish::parse {
namespace {

TensorsOr Parse(const AttrMap& attrs, const KernelArgs& args) {
  ASSIGN_OR_RETURN(const Tensor tensor, DeserializeTensor(strings::ScalarString(args.input(0))));
  if (tensor.dtype() == attrs.Type("out_type")) return std::vector{tensor};
  return InvalidArgument("the tensor holds ", DTypeName(tensor.dtype()), ", not ",
                         DTypeName(attrs.Type("out_type")));
}

absl::Status RunSerialize(const KernelArgs& args) {
  ASSIGN_OR_RETURN(*args.output().mutable_data<std::string>(), SerializeTensor(args.input(0)));
  return absl::OkStatus();
}

}  // namespace

void RegisterTensorOps(OpTable& ops) {
  ops.Add({.signature = "ParseTensor(serialized: string) -> (output: out_type)",
           .shape = [](OpContext& op) { return array::CheckRank(op, 0, "the input", 0); },
           .kernel = AllocatingKernel(Parse)});
  ops.Add({.signature = "SerializeTensor(tensor: T) -> (serialized: string)",
           .traits = kAcceptsUnranked,
           .shape = [](OpContext& op) { return array::SetOutputDims(op, {}); },
           .kernel = [](const KernelSetup& /*op*/) { return Kernel{RunSerialize}; }});
}

}  // namespace planish::parse
