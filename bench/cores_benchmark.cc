// How far a model's compiled code could scale, by its tasks and the cost model. Nothing is timed.
//
// Usage: cores_benchmark MODEL INPUTS.npz FETCH...

#include <algorithm>
#include <array>
#include <iostream>
#include <set>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "formats/load_model.h"
#include "formats/numpy/numpy.h"
#include "jit/codegen/object_code.h"
#include "jit/exec/launch_list.h"
#include "jit/transforms/pipeline.h"
#include "ops/builtin_ops.h"
#include "runtime/session.h"

namespace planish::jit {
namespace {

constexpr std::array kCores = {1, 16, 64};

// In nanoseconds.
struct Estimate {
  // With one nest or chain at a time, as they run.
  double in_turn = 0;
  // The least if independent ones ran side by side.
  double side_by_side = 0;
};

// Of one nest, or of all those of a chain.
double TimeOfStep(absl::Span<const Launch> step, int cores) {
  double work = 0;
  std::set<int64_t> strips;
  for (const Launch& launch : step) {
    work += launch.nanoseconds;
    if (launch.strip) strips.insert(launch.strip->index);
  }
  const int64_t items = strips.empty() ? step[0].tasks : std::ssize(strips);
  const int64_t workers =
      std::min({int64_t{cores}, items, static_cast<int64_t>(work / kMinChunkNanoseconds)});
  if (workers < 2) return work;
  return kMinChunkNanoseconds +
         work * static_cast<double>(CeilDiv(items, workers)) / static_cast<double>(items);
}

void AddCluster(const LaunchList& list, int cores, Estimate& estimate) {
  std::vector<double> written_at(list.buffers.size());
  double work = 0;
  for (absl::Span<const Launch> rest = list.launches; !rest.empty();) {
    const std::optional<Strip>& strip = rest[0].strip;
    const auto* end = std::find_if(rest.begin() + 1, rest.end(), [&](const Launch& launch) {
      return !strip || !launch.strip || launch.strip->chain != strip->chain;
    });
    const absl::Span<const Launch> step = rest.first(end - rest.begin());
    rest.remove_prefix(step.size());
    double start = 0;
    for (const Launch& launch : step) {
      work += launch.nanoseconds;
      for (int i = 0; i < std::ssize(launch.arguments); ++i) {
        if (i != launch.output) start = std::max(start, written_at[launch.arguments[i].buffer]);
      }
    }
    const double time = TimeOfStep(step, cores);
    estimate.in_turn += time;
    for (const Launch& launch : step) {
      double& written = written_at[launch.arguments[launch.output].buffer];
      written = std::max(written, start + time);
    }
  }
  estimate.side_by_side += std::max(work / cores, std::ranges::max(written_at));
}

// Schedules each cluster for each number of cores, and leaves its ops to their kernels.
class Estimator : public ClusterCompiler {
 public:
  explicit Estimator(std::array<Estimate, kCores.size()>& estimates) : estimates_(estimates) {}

  absl::StatusOr<std::unique_ptr<CompiledCluster>> Compile(const prim::Program& program,
                                                           CompileOptions options,
                                                           ThreadPool& /*pool*/) override {
    for (size_t i = 0; i < kCores.size(); ++i) {
      WeightCache weights;
      ASSIGN_OR_RETURN(const ScheduledProgram scheduled,
                       ScheduleProgram(program, options, HostTarget(), kCores[i], weights));
      AddCluster(ListLaunches(scheduled), kCores[i], estimates_[i]);
    }
    return nullptr;
  }

 private:
  std::array<Estimate, kCores.size()>& estimates_;
};

absl::Status Main(absl::Span<char* const> arguments) {
  if (arguments.size() < 3)
    return InvalidArgument("Usage: cores_benchmark MODEL INPUTS.npz FETCH...");
  ASSIGN_OR_RETURN(LoadedModel loaded, LoadModel(arguments[0], BuiltinOps()));
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> inputs, ReadNumpy(arguments[1]));
  std::array<Estimate, kCores.size()> estimates;
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(std::move(loaded.model), {.threads = 1},
                                 std::make_unique<Estimator>(estimates)));
  RETURN_IF_ERROR(session->Run(inputs, {arguments.begin() + 2, arguments.end()}).status());
  std::cout << "| Cores | Speed-up | With branches side by side |\n| ---: | ---: | ---: |\n";
  const double alone = estimates[0].in_turn;
  for (size_t i = 1; i < kCores.size(); ++i) {
    std::cout << absl::StrFormat("| %d | %.1f | %.1f |\n", kCores[i], alone / estimates[i].in_turn,
                                 alone / estimates[i].side_by_side);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace planish::jit

int main(int argc, char** argv) {
  const absl::Status status = planish::jit::Main(absl::MakeSpan(argv, argc).subspan(1));
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
