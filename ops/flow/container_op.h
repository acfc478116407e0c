// The form of ops whose kernels learn nearly everything from a container, and so only at run time.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "ops/op.h"

namespace planish::flow {

// What the shape rule asks of one input.
struct RankCheck {
  static constexpr int kAtLeastVector = -1;

  int input;
  absl::string_view name;
  int rank;
};

struct ContainerOp {
  std::string signature;
  Traits traits = 0;
  std::vector<RankCheck> checks;
  // The shapes of the first outputs. Only a pass can know one that is missing or has no rank.
  std::vector<Shape> shapes;
  // The kernel must assign its outputs: none is allocated for it.
  KernelFactory kernel;
  std::string alias_of;
};

void Add(OpTable& ops, ContainerOp op);

// Kernels that need nothing from set-up, or only the dtype of output `index`.
KernelFactory Always(absl::Status (*run)(const KernelArgs&));
KernelFactory WithOutputDType(absl::Status (*run)(DType, const KernelArgs&), int index = 0);

// Assigns an output that may be an error instead.
absl::Status Assign(Tensor& output, absl::StatusOr<Tensor> value);

}  // namespace planish::flow
