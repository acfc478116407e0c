// One use of one op, with TensorFlow's answer.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/thread_pool.h"
#include "graph/module.h"
#include "ops/builtin_ops.h"
#include "ops/resource_table.h"
#include "tests/ops/expectation.h"

namespace planish {

// What an input becomes in a case's graph. A static input is always a constant.
enum class InputForm { kParameters, kConstants, kFirstParameterRestConstants };

// A main graph that returns every output of the op, and what to feed its parameters.
struct GoldenGraph {
  Module module;
  Node* node = nullptr;
  std::vector<Tensor> arguments;
};

struct GoldenCase : Expectation {
  // Fails if the op is unknown or its signature refuses the case, as it may for an error case.
  absl::StatusOr<GoldenGraph> Build(InputForm form, const OpRegistry& ops = BuiltinOps()) const;
  // As constant folding runs a node: every input is known at set-up.
  absl::StatusOr<std::vector<Tensor>> Evaluate(ThreadPool& pool, ResourceTable* resources = nullptr,
                                               const OpRegistry& ops = BuiltinOps()) const;

  std::string op;
  AttrMap attrs;
  std::vector<Tensor> inputs;
};

template <typename Tensors>
auto PointersTo(Tensors& tensors) {
  std::vector<decltype(tensors.data())> pointers;
  pointers.reserve(tensors.size());
  for (auto& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

}  // namespace planish
