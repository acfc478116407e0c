// Loads a model of one input and one output, answers a file of requests in order, and prints the
// seconds that all of it took and the peak memory in bytes. bench/varying_lengths.py runs it.

#include <iostream>
#include <string>
#include <vector>

#include "api/cli/output/report.h"
#include "core/status.h"
#include "core/stopwatch.h"
#include "formats/load_model.h"
#include "formats/numpy/numpy.h"
#include "jit/compiler.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"

namespace planish {
namespace {

// So that the answers don't count towards the memory, only the last few are kept.
constexpr size_t kKeptAnswers = 20;

absl::Status Serve(const std::string& model, const Selection& selection,
                   const std::string& requests_path, const std::string& answers_path) {
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> requests, ReadNumpy(requests_path));
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(LoadedModel loaded, LoadModel(model, BuiltinOps()));
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(std::move(loaded.model), {.optimizer = OptimizerOptions::Best()},
                                 MakeJitCompiler()));
  ASSIGN_OR_RETURN(Callable * callable, session->MakeCallable(selection));
  std::vector<NamedTensor> answers;
  for (size_t i = 0; i < requests.size(); ++i) {
    ASSIGN_OR_RETURN(const std::vector<Tensor> fetches, callable->Run({requests[i].second}));
    if (i + kKeptAnswers >= requests.size()) answers.emplace_back(requests[i].first, fetches[0]);
  }
  std::cout << stopwatch.seconds() << ' ' << cli::PeakBytes() << '\n';
  return WriteNpz(answers, answers_path);
}

}  // namespace
}  // namespace planish

int main(int argc, char** argv) {
  if (argc != 6) {
    std::cerr << "Usage: serve_requests MODEL FEED FETCH REQUESTS.npz ANSWERS.npz\n";
    return 2;
  }
  const absl::Status status = planish::Serve(argv[1], {{argv[2]}, {argv[3]}}, argv[4], argv[5]);
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
