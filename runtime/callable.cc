#include "runtime/callable.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/float_mode.h"
#include "core/status.h"
#include "runtime/exec/graph_runner.h"
#include "runtime/exec/resumable_once.h"
#include "runtime/layer_names.h"
#include "runtime/runnable.h"
#include "runtime/session_state.h"
#include "runtime/watch/run_watch.h"

namespace planish {
namespace {

// A selection, optimized for the values that its frozen variables had then.
class Optimized {
 public:
  static absl::StatusOr<std::shared_ptr<Optimized>> Make(
      SessionState& session, const Selection& selection,
      const ArithmeticOfLayer& arithmetic_of_layer, bool may_use_cache) {
    auto optimized = std::make_shared<Optimized>(session);
    const auto freeze = [&](const std::string& key) -> std::optional<Tensor> {
      const std::shared_ptr<Variable> variable = session.FindFreezable(key);
      return variable != nullptr ? variable->Freeze(optimized->stale_) : std::nullopt;
    };
    std::optional<SelectionOptimizer::Caching> caching;
    if (may_use_cache && session.cache)
      caching.emplace(*session.cache, session.pool, session.FreezableValues());
    SelectionOptimizer& optimizer = optimized->optimizer_;
    ASSIGN_OR_RETURN(optimized->module_, optimizer.Select(selection, freeze, caching));
    RETURN_IF_ERROR(CheckRunnable(*optimized->module_));
    const auto arithmetic_of = [&session, arithmetic_of_layer,
                                names = LayerNames(session.model.module)](const Node& node) {
      Arithmetic arithmetic = arithmetic_of_layer(names.Of(node));
      arithmetic.precision = session.compiler->PrecisionFor(arithmetic.precision);
      return arithmetic;
    };
    optimized->runner_.emplace(
        *optimized->module_,
        PlanningPolicy{
            std::bind_front(&SelectionOptimizer::Specialize, &optimizer), session.compiler.get(),
            session.options.jit_level(), arithmetic_of, &session.pool, session.cluster_watcher,
            &session.plan_budget.activity(), optimizer.code_store(),
            optimizer.MayCompileWhole() && session.compiler != nullptr, &session.planning_seconds});
    optimized->own_bytes_ = OwnBytes(*optimized->module_, session.model.module);
    return optimized;
  }

  explicit Optimized(const SessionState& session)
      : optimizer_(session.model, session.options, session.extensions, session.profiling) {}

  const Graph& graph() const { return module_->main; }
  const SelectionOptimizer& optimizer() const { return optimizer_; }
  ModuleRunner& runner() { return *runner_; }
  bool is_stale() const { return *stale_; }

  // Recursive functions have their plans here, and not in those of their callers.
  int64_t bytes() {
    Footprint total{own_bytes_};
    for (const auto& plan : runner_->PlansOfFunctions()) total += plan->footprint();
    return total.plan_bytes + total.arena_bytes;
  }

 private:
  const std::shared_ptr<Variable::StaleFlag> stale_ = std::make_shared<Variable::StaleFlag>(false);
  SelectionOptimizer optimizer_;
  std::optional<Module> module_;
  std::optional<ModuleRunner> runner_;
  int64_t own_bytes_ = 0;
};

absl::Status RunInContext(SessionState& session, const RunOptions& options,
                          absl::FunctionRef<absl::Status(const RunContext&)> run) {
  const ScopedKernelFloatMode float_mode;
  RunContext context{session.pool, &session.resources, 0, options.observer};
  if (session.profiling == 0 && options.trace_level == TraceLevel::kNone) return run(context);
  RunWatch watch(session.profiling, options.trace_level);
  context.observer = &watch;
  const absl::Cleanup even_if_interrupted = [&] {
    if (options.trace != nullptr) *options.trace = watch.TakeTrace();
    const Profile profile = watch.profile();
    const std::lock_guard lock(session.profile_mutex);
    session.profile += profile;
  };
  return run(context);
}

// Optimizes again when a frozen variable has changed, or the budget has taken its graph. Runs under
// way keep what they started with.
class SelectionCallable : public Callable, private PlanBudget::Keeper {
 public:
  SelectionCallable(SessionState& session, Selection selection, ArithmeticOfLayer arithmetic_of,
                    std::shared_ptr<Optimized> first)
      : session_(session),
        selection_(std::move(selection)),
        arithmetic_of_(std::move(arithmetic_of)),
        report_(first->optimizer().report()),
        optimized_(std::move(first)) {
    for (const Node* parameter : optimized_->graph().parameters()) {
      feed_types_.push_back(parameter->output()->type());
    }
    session_.plan_budget.Add(*this);
  }
  ~SelectionCallable() override { session_.plan_budget.Remove(*this); }

  const std::vector<TensorType>& feed_types() const override { return feed_types_; }
  const OptimizationReport& report() const override { return report_; }
  Reuse reuse() const override {
    const std::lock_guard lock(mutex_);
    return optimized_ != nullptr ? optimized_->optimizer().reuse() : Reuse();
  }
  int compiled_clusters() const override {
    const std::lock_guard lock(mutex_);
    return optimized_ != nullptr ? optimized_->runner().compiled_clusters() : 0;
  }

  absl::StatusOr<std::shared_ptr<const Module>> Prepare(
      absl::Span<const TensorType> feeds) override {
    ASSIGN_OR_RETURN(const std::shared_ptr<const Planned> planned, PlanFor(feeds));
    return std::shared_ptr<const Module>(planned, planned->main.module.get());
  }

  absl::Status PrepareFree(const ShapePattern& feeds) override {
    RETURN_IF_ERROR(CheckFeedCount(feeds.size()));
    for (size_t i = 0; i < feeds.size(); ++i)
      RETURN_IF_ERROR(CheckFeed(i, feeds[i].At(SymInt::TypicalSymbols())));
    ASSIGN_OR_RETURN(const std::shared_ptr<Optimized> optimized, Current());
    return optimized->runner().main().PrepareFree(feeds);
  }

  absl::StatusOr<std::unique_ptr<BoundCall>> Bind(std::vector<TensorType> feeds) override {
    auto call = std::make_unique<Call>(*this, std::move(feeds));
    RETURN_IF_ERROR(call->Refresh());
    return call;
  }

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                          const RunOptions& options) override {
    RETURN_IF_ERROR(CheckFeedCount(feeds.size()));
    for (size_t i = 0; i < feeds.size(); ++i) {
      RETURN_IF_ERROR(CheckFeed(i, feeds[i].type()));
      RETURN_IF_ERROR(PanicOn(feeds[i], "feed", selection_.feeds[i]));
    }
    ASSIGN_OR_RETURN(const std::shared_ptr<Optimized> optimized, Current());
    std::vector<Tensor> fetches(selection_.fetches.size());
    RETURN_IF_ERROR(RunInContext(session_, options, [&](const RunContext& context) {
      return optimized->runner().main().Call(PointersTo(feeds), PointersTo(absl::MakeSpan(fetches)),
                                             context);
    }));
    session_.plan_budget.Enforce();
    // No step gives a constant.
    for (size_t i = 0; i < fetches.size(); ++i) {
      RETURN_IF_ERROR(PanicOn(fetches[i], "fetch", selection_.fetches[i]));
    }
    return fetches;
  }

 private:
  using Renewal = Resumable<absl::StatusOr<std::shared_ptr<Optimized>>>;

  struct Planned {
    std::shared_ptr<Optimized> optimized;
    GraphRunner::Prepared main;
  };

  class Call : public BoundCall {
   public:
    Call(SelectionCallable& owner, std::vector<TensorType> feeds)
        : owner_(owner), feed_types_(std::move(feeds)) {}

    const std::vector<TensorType>& fetch_types() const override { return fetch_types_; }

    absl::Status Run(absl::Span<const void* const> feeds,
                     absl::Span<void* const> fetches) override {
      RETURN_IF_ERROR(CheckBuffers(feeds, feed_types_, "input"));
      RETURN_IF_ERROR(CheckBuffers(fetches, fetch_types_, "output"));
      if (planned_->optimized->is_stale()) RETURN_IF_ERROR(Refresh());
      return RunInContext(owner_.session_, {}, [&](const RunContext& context) {
        return bound_->Run(feeds, fetches, context);
      });
    }

    absl::Status Refresh() {
      ASSIGN_OR_RETURN(std::shared_ptr<const Planned> planned, owner_.PlanFor(feed_types_));
      const Plan& plan = planned->main.executor->plan();
      std::vector<TensorType> types;
      for (const Plan::Result& result : plan.results) {
        RETURN_IF_ERROR(
            CheckFitsBuffer(types.emplace_back(plan.slots[result.slot].type), *result.name));
      }
      for (size_t i = 0; i < feed_types_.size(); ++i) {
        RETURN_IF_ERROR(CheckFitsBuffer(feed_types_[i], owner_.selection_.feeds[i]));
      }
      if (planned_ != nullptr && types != fetch_types_) {
        return FailedPrecondition("a variable has changed the shapes of the results");
      }
      fetch_types_ = std::move(types);
      bound_.emplace(*planned->main.executor);
      planned_ = std::move(planned);
      return absl::OkStatus();
    }

   private:
    static absl::Status CheckBuffers(absl::Span<const void* const> buffers,
                                     const std::vector<TensorType>& types, const char* role) {
      if (buffers.size() != types.size())
        return InvalidArgument("the call takes ", types.size(), " ", role, "s, not ",
                               buffers.size());
      for (size_t i = 0; i < buffers.size(); ++i) {
        if (buffers[i] == nullptr && types[i].byte_size() > 0)
          return InvalidArgument(role, " ", i, " is null");
      }
      return absl::OkStatus();
    }

    static absl::Status CheckFitsBuffer(const TensorType& type, const std::string& name) {
      if (type.is_static() && IsPlainData(type.dtype)) return absl::OkStatus();
      return InvalidArgument("'", name, "' is ", type.ToString(),
                             ", but a prepared call needs numbers of a size that is known ahead");
    }

    SelectionCallable& owner_;
    const std::vector<TensorType> feed_types_;
    std::vector<TensorType> fetch_types_;
    std::shared_ptr<const Planned> planned_;
    std::optional<Executor::Bound> bound_;
  };

  absl::StatusOr<std::shared_ptr<const Planned>> PlanFor(absl::Span<const TensorType> feeds) {
    RETURN_IF_ERROR(CheckFeedCount(feeds.size()));
    for (size_t i = 0; i < feeds.size(); ++i) RETURN_IF_ERROR(CheckFeed(i, feeds[i]));
    auto planned = std::make_shared<Planned>();
    ASSIGN_OR_RETURN(planned->optimized, Current());
    ASSIGN_OR_RETURN(planned->main, planned->optimized->runner().main().Prepare(feeds));
    session_.plan_budget.Enforce();
    return planned;
  }

  Holdings holdings() override {
    const std::lock_guard lock(mutex_);
    if (optimized_ == nullptr) return {};
    return {optimized_, optimized_->bytes(), optimized_->runner().main().plans()};
  }

  void Forget(const KeptPlan& plan) override {
    const std::lock_guard lock(mutex_);
    if (optimized_ != nullptr && optimized_->runner().main().Forget(plan)) optimized_ = nullptr;
  }

  // A variable may change again while the optimizer works or is paused.
  absl::StatusOr<std::shared_ptr<Optimized>> Current() {
    std::unique_lock lock(mutex_);
    while (optimized_ == nullptr || optimized_->is_stale()) {
      if (renewal_ == nullptr) renewal_ = std::make_shared<Renewal>();
      const std::shared_ptr<Renewal> renewal = renewal_;
      lock.unlock();
      const auto& renewed = renewal->Get([this] {
        return Optimized::Make(session_, selection_, arithmetic_of_, /*may_use_cache=*/false);
      });
      lock.lock();
      if (renewal != renewal_) continue;
      renewal_ = nullptr;
      ASSIGN_OR_RETURN(optimized_, renewed);
    }
    return optimized_;
  }

  absl::Status CheckFeedCount(size_t count) const {
    if (count == feed_types_.size()) return absl::OkStatus();
    return InvalidArgument("expected ", feed_types_.size(), " feeds, not ", count);
  }

  absl::Status CheckFeed(size_t position, const TensorType& type) const {
    const TensorType& wanted = feed_types_[position];
    const bool dtype_fits = wanted.dtype == type.dtype || wanted.dtype == DType::kUnknown;
    if (dtype_fits && type.is_static() && wanted.shape.IsCompatibleWith(type.shape)) {
      return absl::OkStatus();
    }
    return InvalidArgument("feed '", selection_.feeds[position], "' has the wrong ",
                           dtype_fits ? "shape" : "dtype", ": it is ", type.ToString(),
                           ", but the model takes ", wanted.ToString());
  }

  absl::Status PanicOn(const Tensor& tensor, const char* role, const std::string& name) const {
    if ((session_.profiling & kAnyPanic) == 0) return absl::OkStatus();
    return CheckValues(tensor, absl::StrCat(role, " '", name, "'"), session_.profiling);
  }

  SessionState& session_;
  const Selection selection_;
  const ArithmeticOfLayer arithmetic_of_;
  const OptimizationReport report_;
  std::vector<TensorType> feed_types_;

  mutable std::mutex mutex_;
  // Null while the budget has no room for it.
  std::shared_ptr<Optimized> optimized_;
  std::shared_ptr<Renewal> renewal_;
};

}  // namespace

std::vector<TensorType> TypesOf(absl::Span<const Tensor> tensors) {
  std::vector<TensorType> types;
  for (const Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

void SortFeeds(Selection& selection, std::vector<Tensor>& feeds) {
  if (std::ranges::is_sorted(selection.feeds)) return;
  std::vector<std::pair<std::string, Tensor>> pairs;
  pairs.reserve(feeds.size());
  for (size_t i = 0; i < feeds.size(); ++i)
    pairs.emplace_back(std::move(selection.feeds[i]), std::move(feeds[i]));
  std::ranges::sort(pairs, {}, &std::pair<std::string, Tensor>::first);
  for (size_t i = 0; i < feeds.size(); ++i)
    std::tie(selection.feeds[i], feeds[i]) = std::move(pairs[i]);
}

absl::StatusOr<std::unique_ptr<Callable>> NewCallable(SessionState& session, Selection selection,
                                                      ArithmeticOfLayer arithmetic_of) {
  ASSIGN_OR_RETURN(std::shared_ptr<Optimized> optimized,
                   Optimized::Make(session, selection, arithmetic_of, /*may_use_cache=*/true));
  return std::make_unique<SelectionCallable>(session, std::move(selection),
                                             std::move(arithmetic_of), std::move(optimized));
}

}  // namespace planish
