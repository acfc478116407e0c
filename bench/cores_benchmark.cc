// How far a model's compiled code could scale, by its tasks and the cost model. Nothing is timed.
//
// Usage: cores_benchmark MODEL INPUTS.npz FETCH...

#include <algorithm>
#include <array>
#include <iostream>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "frontends/load_model.h"
#include "jit/codegen/object_code.h"
#include "jit/exec/steps.h"
#include "jit/transforms/pipeline.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"

namespace planish::jit {
namespace {

constexpr std::array kCores = {1, 16, 64};

using Nanoseconds = std::array<double, kCores.size()>;

double TimeOf(const Step& step, const LaunchList& list, int cores) {
  const int64_t items =
      step.is_one_nest() ? list.launches[step.strips[0][0]].tasks : std::ssize(step.strips);
  const int64_t workers = std::min(
      {int64_t{cores}, items, static_cast<int64_t>(step.nanoseconds / kMinChunkNanoseconds)});
  if (workers < 2) return step.nanoseconds;
  return kMinChunkNanoseconds + step.nanoseconds * static_cast<double>(CeilDiv(items, workers)) /
                                    static_cast<double>(items);
}

// Schedules each cluster for each number of cores, and leaves its ops to their kernels.
class Estimator : public ClusterCompiler {
 public:
  explicit Estimator(Nanoseconds& estimates) : estimates_(estimates) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& /*pool*/) override {
    for (size_t i = 0; i < kCores.size(); ++i) {
      WeightCache weights;
      ASSIGN_OR_RETURN(const ScheduledProgram scheduled,
                       ScheduleProgram(program, options, HostTarget(), kCores[i], weights));
      const LaunchList list = ListLaunches(scheduled);
      for (const Step& step : GroupIntoSteps(list, kCores[i]))
        estimates_[i] += TimeOf(step, list, kCores[i]);
    }
    return nullptr;
  }

 private:
  Nanoseconds& estimates_;
};

absl::Status Main(absl::Span<char* const> arguments) {
  if (arguments.size() < 3)
    return InvalidArgument("Usage: cores_benchmark MODEL INPUTS.npz FETCH...");
  ASSIGN_OR_RETURN(LoadedModel loaded, LoadModel(arguments[0], BuiltinOps()));
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> inputs, ReadNumpy(arguments[1]));
  Nanoseconds estimates = {};
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(std::move(loaded.model), {.threads = 1},
                                 std::make_unique<Estimator>(estimates)));
  RETURN_IF_ERROR(session->Run(inputs, {arguments.begin() + 2, arguments.end()}).status());
  for (size_t i = 1; i < kCores.size(); ++i)
    std::cout << absl::StrFormat("%d cores: %.1f times as fast as one\n", kCores[i],
                                 estimates[0] / estimates[i]);
  return absl::OkStatus();
}

}  // namespace
}  // namespace planish::jit

int main(int argc, char** argv) {
  const absl::Status status = planish::jit::Main(absl::MakeSpan(argv, argc).subspan(1));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
