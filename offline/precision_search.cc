#include "offline/precision_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "core/status.h"
#include "offline/calibrator.h"
#include "offline/layer_costs.h"

namespace planish {
namespace {

using enum Precision;
// The feeds, or the outputs, of each of several runs.
using Runs = std::vector<std::vector<Tensor>>;
using RunSpan = absl::Span<const std::vector<Tensor>>;

// Ranking the layers takes two trials for each, so those get no more samples than cost this much:
// about a tenth of a second.
constexpr double kMaxCostOfProbe = 4e9;
constexpr absl::string_view kCalibrating = "Calibrating int8";

bool HasState(const Module& module) {
  return std::ranges::any_of(module.Graphs(), [](const Graph* graph) {
    return std::ranges::any_of(graph->Operations(), [](const Node* node) {
      return node->Has(kStateful) && !node->Has(kCheck | kCall);
    });
  });
}

// Runs the model in one choice of precisions after another, each time from its first state.
class Trials {
 public:
  explicit Trials(const PrecisionSearch& search) : search_(search) {}

  absl::StatusOr<Runs> Run(const PrecisionChoice& choice, RunSpan runs) {
    if (must_restart_) {
      last_ = nullptr;
      ASSIGN_OR_RETURN(session_, search_.start_session());
    }
    ASSIGN_OR_RETURN(last_, Compile(choice));
    Runs outputs;
    for (const std::vector<Tensor>& feeds : runs) {
      ASSIGN_OR_RETURN(outputs.emplace_back(), last_->Run(feeds));
    }
    return outputs;
  }

  // Spares later trials the compiling and packing that they have in common with this choice.
  absl::Status KeepCompiled(const PrecisionChoice& choice) {
    if (must_restart_) return absl::OkStatus();
    ASSIGN_OR_RETURN(kept_.emplace_back(), Compile(choice));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::unique_ptr<Callable>> Compile(const PrecisionChoice& choice) {
    OptimizerOptions options;
    choice.ApplyTo(options);
    ASSIGN_OR_RETURN(
        std::unique_ptr<Callable> variant,
        session_->MakeVariant(search_.selection,
                              std::bind_front(&OptimizerOptions::ArithmeticOf, options)));
    ASSIGN_OR_RETURN(const auto module, variant->Prepare(TypesOf(search_.runs.front())));
    must_restart_ = HasState(*module);
    return variant;
  }

  const PrecisionSearch& search_;
  bool must_restart_ = true;
  std::unique_ptr<Session> session_;
  // The compiler's caches hold only the code and weights that some variant still uses.
  std::vector<std::unique_ptr<Callable>> kept_;
  std::unique_ptr<Callable> last_;
};

// Puts the steps that narrow one layer each in a row, the best first, and takes as many as pass.
class Searcher {
 public:
  explicit Searcher(const PrecisionSearch& search) : search_(search), trials_(search) {
    for (size_t i = 0; i < search.runs.size(); ++i)
      (i % 2 == 0 ? searched_ : held_out_).feeds.push_back(search.runs[i]);
  }

  absl::StatusOr<PrecisionChoice> Run() {
    RETURN_IF_ERROR(RunInFloat32());
    RETURN_IF_ERROR(StudyLayers());
    RETURN_IF_ERROR(DropCalibrationsUnlessTheyHelp());
    ASSIGN_OR_RETURN(PrecisionChoice choice, search_.max_error ? MeetBound() : MeasureInt8());
    choice.max_error = search_.max_error;
    choice.searched_samples = std::ssize(searched_.feeds) * search_.samples_per_run;
    choice.held_out_samples = std::ssize(held_out_.feeds) * search_.samples_per_run;
    return choice;
  }

 private:
  struct Half {
    Runs feeds;
    Runs reference;
  };

  struct Step {
    size_t layer;
    Precision precision;
    // With no other layer narrow.
    std::optional<double> error;
    // The cost that it saves, for each unit of squared error. The layers' squared errors roughly
    // add.
    double merit = 0;
  };

  absl::Status RunInFloat32() {
    for (Half* half : {&searched_, &held_out_}) {
      ASSIGN_OR_RETURN(half->reference, trials_.Run({}, half->feeds));
      RETURN_IF_ERROR(CheckMeasurable(half->reference));
    }
    Report("Running in float32", 1, 1);
    return absl::OkStatus();
  }

  absl::Status StudyLayers() {
    ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, search_.start_session());
    const LayerNames names(session->module());
    CostCounter counter(names, search_.jit_level);
    Calibrator calibrator(names, *search_.compiler);
    const auto visitor_of = [&](const Graph& cluster) -> absl::StatusOr<ClusterVisitor> {
      ASSIGN_OR_RETURN(const ClusterVisitor count, counter.VisitorOf(cluster));
      ASSIGN_OR_RETURN(const ClusterVisitor calibrate, calibrator.VisitorOf(cluster));
      return [count, calibrate](const KernelArgs& args) {
        RETURN_IF_ERROR(count(args));
        return calibrate(args);
      };
    };
    RETURN_IF_ERROR(VisitClusterRuns(*session, search_.selection, searched_.feeds, visitor_of));
    layers_ = counter.layers();
    for (const LayerCost& layer : layers_) {
      float32_cost_ += layer.float32;
      calibrations_.push_back(calibrator.CalibrationOf(layer.name));
    }
    Report(kCalibrating, 1, 2);
    return absl::OkStatus();
  }

  // They would flatter the samples that they come from, so the others decide.
  absl::Status DropCalibrationsUnlessTheyHelp() {
    ASSIGN_OR_RETURN(const OutputError with, Measure(AllInInt8(), held_out_));
    ASSIGN_OR_RETURN(const OutputError without, Measure({.others = kInt8}, held_out_));
    if (!(with.overall < without.overall)) std::ranges::fill(calibrations_, Calibration{});
    Report(kCalibrating, 2, 2);
    return absl::OkStatus();
  }

  absl::StatusOr<PrecisionChoice> MeasureInt8() {
    PrecisionChoice choice = AllInInt8();
    ASSIGN_OR_RETURN(choice.error, Measure(choice, held_out_));
    return choice;
  }

  absl::StatusOr<PrecisionChoice> MeetBound() {
    RETURN_IF_ERROR(ProbeLayers());
    ASSIGN_OR_RETURN(const size_t known_to_pass, RankSteps());
    ASSIGN_OR_RETURN(const size_t passing, Bisect(known_to_pass));
    return BackOff(passing);
  }

  absl::Status ProbeLayers() {
    for (size_t i = 0; i < layers_.size(); ++i) {
      steps_.push_back({i, kInt16});
      if (layers_[i].int8 < layers_[i].int16) steps_.push_back({i, kInt8});
    }
    for (const PrecisionChoice& choice :
         std::vector<PrecisionChoice>{{}, {.others = kInt16}, AllInInt8()})
      RETURN_IF_ERROR(trials_.KeepCompiled(choice));
    const double share = std::min(kMaxCostOfProbe / float32_cost_, 1.0);
    const auto runs = static_cast<size_t>(std::ceil(share * std::ssize(searched_.feeds)));
    for (size_t i = 0; i < steps_.size(); ++i) {
      Step& step = steps_[i];
      ASSIGN_OR_RETURN(const OutputError error, Measure(ChoiceOf({&step, 1}), searched_, runs));
      step.error = error.overall;
      const LayerCost& cost = layers_[step.layer];
      const double saved =
          cost.In(step.precision == kInt8 ? kInt16 : kFloat32) - cost.In(step.precision);
      step.merit = error.overall > 0 ? saved / (error.overall * error.overall)
                                     : std::numeric_limits<double>::infinity();
      Report("Measuring each layer", i + 1, steps_.size());
    }
    return absl::OkStatus();
  }

  // If int16 passes throughout, its steps come first, so that the choice is never slower than that.
  // Returns how many steps are known to pass.
  absl::StatusOr<size_t> RankSteps() {
    std::ranges::stable_sort(steps_, std::greater(), &Step::merit);
    std::vector<Step> steps = steps_;
    const size_t count = layers_.size();
    std::ranges::stable_partition(steps, [](const Step& step) { return step.precision == kInt16; });
    ASSIGN_OR_RETURN(const OutputError error,
                     Measure(ChoiceOf(absl::MakeSpan(steps).first(count)), searched_));
    if (!Passes(error)) return 0;
    steps_ = std::move(steps);
    return count;
  }

  // The most steps that pass on the searched samples, given that `passing` do.
  absl::StatusOr<size_t> Bisect(size_t passing) {
    size_t failing = steps_.size() + 1;
    const auto trials_left = [&] {
      return static_cast<size_t>(std::bit_width(failing - passing - 1));
    };
    for (const size_t total = trials_left(); trials_left() > 0;) {
      const size_t middle = (passing + failing) / 2;
      ASSIGN_OR_RETURN(const OutputError error, Measure(FirstSteps(middle), searched_));
      (Passes(error) ? passing : failing) = middle;
      Report("Choosing precisions", total - trials_left(), total);
    }
    return passing;
  }

  // The samples that were held out can only take steps back. Float32 always passes.
  absl::StatusOr<PrecisionChoice> BackOff(size_t count) {
    constexpr absl::string_view kStage = "Checking on held-out samples";
    Report(kStage, 0, 1);
    PrecisionChoice choice = FirstSteps(count);
    for (size_t stride = 1; count > 0; stride *= 2) {
      ASSIGN_OR_RETURN(choice.error, Measure(choice, held_out_));
      if (Passes(choice.error)) break;
      // No stride skips the choice that has as many steps as int16.
      const size_t floor = count > layers_.size() ? layers_.size() : 0;
      count -= std::min(stride, count - floor);
      choice = FirstSteps(count);
    }
    Report(kStage, 1, 1);
    return choice;
  }

  PrecisionChoice AllInInt8() const {
    std::vector<Step> steps(layers_.size());
    for (size_t i = 0; i < steps.size(); ++i)
      steps[i] = {i, layers_[i].int8 < layers_[i].int16 ? kInt8 : kInt16};
    PrecisionChoice choice = ChoiceOf(steps);
    choice.others = kInt8;
    return choice;
  }

  PrecisionChoice FirstSteps(size_t count) const {
    return ChoiceOf(absl::MakeSpan(steps_).first(count));
  }

  PrecisionChoice ChoiceOf(absl::Span<const Step> steps) const {
    PrecisionChoice choice;
    for (const LayerCost& layer : layers_) choice.layers.push_back({layer.name});
    for (const Step& step : steps) {
      PrecisionChoice::Layer& layer = choice.layers[step.layer];
      if (step.precision < layer.precision) continue;
      const LayerCost& cost = layers_[step.layer];
      layer = {layer.name, step.precision, step.error,
               (cost.float32 - cost.In(step.precision)) / float32_cost_};
      if (step.precision == kInt8) layer.calibration = calibrations_[step.layer];
    }
    // Only where every layer that was measured bears int16 is it likely that the others do.
    const auto wide =
        std::ranges::count(choice.layers, kFloat32, &PrecisionChoice::Layer::precision);
    if (!layers_.empty() && wide == 0) choice.others = kInt16;
    return choice;
  }

  absl::StatusOr<OutputError> Measure(const PrecisionChoice& choice, const Half& half,
                                      size_t max_runs = RunSpan::npos) {
    ASSIGN_OR_RETURN(const Runs outputs,
                     trials_.Run(choice, RunSpan(half.feeds).subspan(0, max_runs)));
    return MeasureError(half.reference, outputs, search_.samples_per_run);
  }

  bool Passes(const OutputError& error) const { return error.ceiling <= *search_.max_error; }

  void Report(absl::string_view stage, size_t done, size_t total) const {
    if (search_.progress) search_.progress(stage, static_cast<int>(done), static_cast<int>(total));
  }

  const PrecisionSearch& search_;
  Trials trials_;
  Half searched_;
  Half held_out_;
  std::vector<LayerCost> layers_;
  // One for each layer.
  std::vector<Calibration> calibrations_;
  double float32_cost_ = 0;
  std::vector<Step> steps_;
};

}  // namespace

void PrecisionChoice::ApplyTo(OptimizerOptions& options) const {
  options.precision = others;
  options.layers.clear();
  for (const Layer& layer : layers) {
    if (layer.precision != others || !layer.calibration.means.empty())
      options.layers[layer.name] = {layer.precision, layer.calibration};
  }
}

absl::StatusOr<PrecisionChoice> ChoosePrecisions(const PrecisionSearch& search) {
  return Searcher(search).Run();
}

}  // namespace planish
