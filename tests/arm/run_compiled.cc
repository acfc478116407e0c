// Runs a compiled file in the runtime-only library, and prints how many clusters it had code for.
// Usage: run_compiled MODEL INPUTS.npz OUTPUTS.npz [SIGNATURE]

#include <iostream>

#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "planish/session.h"

namespace planish {
namespace {

template <typename T>
absl::StatusOr<T> Checked(v1::Result<T> result) {
  if (!result.ok()) return Internal(result.status().message());
  return *std::move(result);
}

absl::Status Run(absl::Span<char* const> words) {
  ASSIGN_OR_RETURN(const v1::Model model, Checked(v1::Model::LoadCompiled(words[0])));
  ASSIGN_OR_RETURN(const v1::Session session, Checked(v1::Session::Create(model)));
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> arrays, ReadNumpy(words[1]));
  std::map<std::string, v1::Tensor> inputs;
  for (const auto& [key, array] : arrays) {
    const Dims& dims = array.shape().dims();
    inputs[key] = {static_cast<v1::DType>(array.dtype()), {dims.begin(), dims.end()}, array.raw()};
  }
  ASSIGN_OR_RETURN(const auto outputs,
                   Checked(session.Call(words.size() > 3 ? words[3] : "serving_default", inputs)));
  std::vector<NamedTensor> results;
  results.reserve(outputs.size());
  for (const auto& [key, output] : outputs) {
    results.emplace_back(key, Tensor::Wrap(static_cast<DType>(output.dtype()),
                                           Shape(output.shape()), const_cast<void*>(output.raw())));
  }
  std::cout << session.stored_clusters() << "\n";
  return WriteNpz(results, words[2]);
}

}  // namespace
}  // namespace planish

int main(int argc, char** argv) {
  const absl::Status status = planish::Run(absl::MakeSpan(argv + 1, argc - 1));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
