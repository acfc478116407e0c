#include "runtime/exec/graph_runner.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/free_memory.h"
#include "core/limits.h"
#include "core/status.h"
#include "core/weight_file.h"
#include "graph/copy_budget.h"
#include "ops/free_lowering.h"
#include "runtime/exec/cluster_kernel.h"
#include "runtime/exec/executor.h"
#include "runtime/exec/resumable_once.h"

namespace planish {
namespace {

// Shapes that get machine code of their own, before it is clear that they vary.
constexpr size_t kExactSpecializations = 3;
// After this many recent runs on shared code, a shape has earned its own.
constexpr int kRunsOfHotShape = 64;
// Beyond this, the strips of specialized code are worth its planning.
constexpr int64_t kMaxScratchOfFreeCode = int64_t{64} << 20;
constexpr size_t kMaxSpecializationsOfFunction = 32;
constexpr size_t kMaxSpecializations = 1024;
// With its kernel and its share of the code.
constexpr int64_t kBytesPerNode = 1 << 10;
// A plan on free code has only its launches.
constexpr int64_t kBytesPerFreeNode = 256;
// Such a plan is so quick to make again that a graph's get only this part of the budget.
constexpr int64_t kPartForPlansOnFreeCode = 32;
// Each miss costs a region a specialization, so after these it is like any other function.
constexpr int kMaxMissesOfFreeCode = 4;
// A build that was cut off holds a thread, and memory that is not counted yet.
constexpr size_t kSpecializationsThatMayBePaused = 32;
// How often a function must see a set of shapes before it is worth planning and compiling for.
constexpr int kRunsForOwnPlan = 4;
// Planning ahead recurses into nested functions.
constexpr int kMaxDepthAhead = 8;
constexpr int64_t kBaseSpecializedNodes = int64_t{1} << 18;
constexpr int64_t kSpecializedNodesPerNode = 4;
constexpr int64_t kPackedBytesWorthATrim = int64_t{2} << 20;

// Gives `module` the functions of `source` that its main graph can reach.
void CopyCallees(const Module& source, Module& module) {
  std::vector<const Graph*> pending = {&module.main};
  while (!pending.empty()) {
    const Graph* caller = pending.back();
    pending.pop_back();
    for (const Node& node : *caller) {
      ForEachCallee(node, [&](const std::string& name) {
        if (module.functions.contains(name)) return;
        const Function& function = source.functions.at(name);
        const auto copy =
            module.functions.emplace(name, Function{function.attrs, function.body.Clone()});
        pending.push_back(&copy.first->second.body);
      });
    }
  }
}

bool IsHeavy(const OpDef& op) { return op.Has(kSuperlinear); }

}  // namespace

int64_t OwnBytes(const Module& copy, const Module& source) {
  absl::flat_hash_set<const void*> seen;
  const auto count_new_constants = [&](const Module& module) {
    int64_t bytes = 0;
    for (const Graph* graph : module.Graphs()) {
      for (const Node& node : *graph) {
        const Tensor* value = node.Has(kConstant) ? node.output()->constant() : nullptr;
        if (value != nullptr && !IsInWeightFile(*value) && seen.insert(value->raw()).second)
          bytes += value->byte_size();
      }
    }
    return bytes;
  };
  count_new_constants(source);
  return count_new_constants(copy) + kBytesPerNode * copy.CountNodes();
}

struct GraphRunner::Specialization : KeptPlan {
  Specialization(Types types, bool vary) : argument_types(std::move(types)), shapes_vary(vary) {}

  bool IsFor(TypeSource type_of) const {
    for (size_t i = 0; i < argument_types.size(); ++i) {
      if (argument_types[i] != type_of(i)) return false;
    }
    return true;
  }

  uint64_t last_use() const override { return used_at; }

  Footprint footprint() override {
    if (bytes == 0) return {};
    Footprint total{bytes, executor->idle_bytes()};
    for (const auto& plan : PlansOfFunctions()) total += plan->footprint();
    return total;
  }

  void ReleaseFrames(size_t kept) override {
    if (bytes == 0) return;
    executor->ReleaseFrames(kept);
    for (const auto& plan : PlansOfFunctions()) plan->ReleaseFrames(kept);
  }

  std::vector<std::shared_ptr<KeptPlan>> PlansOfFunctions() {
    return functions ? functions->PlansOfFunctions() : std::vector<std::shared_ptr<KeptPlan>>();
  }

  const Types argument_types;
  const bool shapes_vary;
  const bool is_general = !std::ranges::all_of(argument_types, &TensorType::is_static);
  absl::Status status;
  std::shared_ptr<const FreeGraph> free;
  std::optional<Module> module;
  std::optional<ModuleRunner> functions;
  std::optional<Executor> executor;
  // Not 0 once there is an executor.
  std::atomic<int64_t> bytes = 0;
  std::atomic<bool> is_on_free_code = false;
  std::atomic<uint64_t> used_at = 0;
  // Outside the cache's lock, so that other shapes keep running meanwhile.
  ResumableOnce built;
};

GraphRunner::GraphRunner(const Graph& graph, ModuleRunner& owner, Role role)
    : graph_(graph), owner_(owner), role_(role) {
  for (const Node* parameter : graph.parameters()) {
    declared_types_.push_back(parameter->output()->type());
  }
  const PlanningPolicy& policy = owner.root_.policy_;
  if (!policy.compiles_free_sizes) return;
  const OpRegistry& ops = *owner.module_.ops;
  if (role == Role::kMain) {
    free_.emplace(graph, ops, policy, policy.compiler->stored_patterns());
    owner.has_fast_general_plan_ = policy.compiler->makes_code() && owner.module_.HasOp(IsHeavy) &&
                                   !HasOnlyFreeLowerings(graph);
  } else if (role == Role::kRegion && policy.compiler->makes_code()) {
    free_.emplace(graph, ops, policy, absl::Span<const ShapePattern>());
  }
}

GraphRunner::~GraphRunner() = default;

absl::StatusOr<std::shared_ptr<GraphRunner::Specialization>> GraphRunner::SpecializationFor(
    TypeSource type_of, bool is_declared) {
  ASSIGN_OR_RETURN(std::shared_ptr<Specialization> found, Choose(type_of, is_declared));
  NoteUse(*found);
  found->built.Run([this, &wanted = *found] {
    const WorkStopwatch planning;
    wanted.status = Build(wanted);
    if (role_ == Role::kMain && owner_.policy_.planning_seconds != nullptr)
      *owner_.policy_.planning_seconds += planning.seconds();
  });
  if (!found->status.ok()) Forget(*found);
  if (role_ == Role::kMain && found->is_general &&
      (!found->status.ok() || found->module->main.HasOp(IsHeavy))) {
    // The general plan is no match for one that knows the shapes.
    owner_.has_fast_general_plan_ = false;
    return SpecializationFor(type_of, is_declared);
  }
  RETURN_IF_ERROR(found->status);
  return found;
}

absl::StatusOr<std::shared_ptr<GraphRunner::Specialization>> GraphRunner::Choose(TypeSource type_of,
                                                                                 bool is_declared) {
  const std::lock_guard lock(mutex_);
  runs_.Tick();
  const auto entry =
      std::ranges::find_if(cache_, [&](const auto& known) { return known->IsFor(type_of); });
  if (entry != cache_.end()) {
    const Types& types = (*entry)->argument_types;
    if ((*entry)->shapes_vary && GetsExactCode(types, is_declared, runs_.Count(types))) {
      ++exact_specializations_;
      *entry = std::make_shared<Specialization>(types, /*vary=*/false);
    }
    if (entry == cache_.begin()) return *entry;
    cache_.splice(cache_.begin(), cache_, entry);
    return cache_.front();
  }
  Types types;
  for (size_t i = 0; i < declared_types_.size(); ++i) {
    types.push_back(type_of(i));
    if (types[i].shape.IsCompatibleWith(declared_types_[i].shape)) continue;
    return InvalidArgument("argument '", graph_.parameters()[i]->name(), "' must be ",
                           declared_types_[i].ToString(), ", not ", types[i].ToString());
  }
  const int runs = runs_.Count(types);
  const bool is_exact = GetsExactCode(types, is_declared, runs);
  if (!SharesGeneralPlan(is_exact, runs)) {
    if (role_ == Role::kMain && !owner_.has_fast_general_plan_) general_ = nullptr;
    exact_specializations_ += is_exact ? 1 : 0;
    cache_.push_front(std::make_shared<Specialization>(std::move(types), !is_exact));
    Trim();
    return cache_.front();
  }
  if (general_ == nullptr) general_ = std::make_shared<Specialization>(declared_types_, false);
  return general_;
}

void GraphRunner::Trim() {
  if (cache_.size() > (role_ == Role::kMain ? kMaxSpecializations : kMaxSpecializationsOfFunction))
    cache_.pop_back();
  size_t position = 0;
  int64_t room = limits::plan_bytes.value() / kPartForPlansOnFreeCode;
  cache_.remove_if([&](const std::shared_ptr<Specialization>& each) {
    ++position;
    if (each->is_on_free_code) return (room -= each->bytes) < 0 && position > kPlansAlwaysKept;
    return position > kSpecializationsThatMayBePaused && each->bytes == 0;
  });
}

void GraphRunner::NoteUse(Specialization& specialization) const {
  // Only the root has a policy, and the plans of functions go with their caller's.
  PlanActivity* activity = role_ == Role::kMain ? owner_.policy_.activity : nullptr;
  if (activity == nullptr) return;
  const uint64_t last = specialization.used_at;
  if (last == 0 || last != activity->clock) specialization.used_at = ++activity->clock;
}

std::vector<std::shared_ptr<KeptPlan>> GraphRunner::plans() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<KeptPlan>> plans(cache_.begin(), cache_.end());
  if (general_ != nullptr) plans.push_back(general_);
  return plans;
}

bool GraphRunner::Forget(const KeptPlan& plan) {
  const std::lock_guard lock(mutex_);
  const bool is_general = general_.get() == &plan;
  if (is_general) general_ = nullptr;
  const bool was_kept =
      is_general || cache_.remove_if([&](const auto& each) { return each.get() == &plan; }) > 0;
  return was_kept && cache_.empty() && general_ == nullptr;
}

bool GraphRunner::GetsExactCode(const Types& types, bool is_declared, int runs) const {
  const ClusterCompiler* compiler = owner_.root_.policy_.compiler;
  if (compiler != nullptr && compiler->Expects(types)) return true;
  const bool has_earned_it = is_declared || runs >= kRunsOfHotShape;
  if (free_ && free_->IsStored(types)) return has_earned_it && compiler->makes_code();
  // A region's shapes are known to vary.
  const size_t early = role_ == Role::kRegion && MayUseFreeCode() ? 1 : kExactSpecializations;
  return has_earned_it || exact_specializations_ < early;
}

bool GraphRunner::MayUseFreeCode() const {
  return free_ && (role_ == Role::kMain || misses_of_free_code_ < kMaxMissesOfFreeCode);
}

bool GraphRunner::SharesGeneralPlan(bool is_exact, int runs) const {
  if (role_ == Role::kMain) return !is_exact && owner_.has_fast_general_plan_;
  if (cache_.empty() || MayUseFreeCode()) return false;
  const auto is_specialized = [](const auto& each) { return !each->is_on_free_code; };
  return runs < kRunsForOwnPlan || std::cmp_equal(std::ranges::count_if(cache_, is_specialized),
                                                  kMaxSpecializationsOfFunction);
}

absl::Status GraphRunner::Specialize(Specialization& specialization) {
  const WorkStopwatch specializing;
  Module& module = *specialization.module;
  CopyCallees(owner_.module_, module);
  if (const auto& specialize = owner_.root_.policy_.specialize) {
    std::vector<Shape> shapes;
    for (const TensorType& type : specialization.argument_types) shapes.push_back(type.shape);
    RETURN_IF_ERROR(specialize(module, shapes, specialization.shapes_vary));
  }
  specialization.functions.emplace(module, owner_);
  if (owner_.budget_ != nullptr) {
    owner_.budget_->nodes -= WeightInNodes(module);
    owner_.budget_->seconds -= specializing.seconds();
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> GraphRunner::BuildOnFreeCode(Specialization& specialization) {
  const PlanningPolicy& policy = owner_.root_.policy_;
  const absl::StatusOr<std::shared_ptr<const FreeGraph>> free =
      free_->Find(specialization.argument_types);
  if (!free.ok()) return false;
  std::optional<Plan> plan;
  if (*free != nullptr) {
    const int64_t max_scratch = policy.compiler->makes_code() ? kMaxScratchOfFreeCode : INT64_MAX;
    ASSIGN_OR_RETURN(plan, (*free)->PlanFor(specialization.argument_types, max_scratch,
                                            specialization.module->main, owner_));
  }
  if (!plan) {
    if (role_ == Role::kRegion && ++misses_of_free_code_ == kMaxMissesOfFreeCode)
      owner_.root_.has_fast_general_plan_ = false;
    return false;
  }
  specialization.free = *free;
  specialization.executor.emplace(*std::move(plan), owner_, policy.activity);
  specialization.bytes = 1 + kBytesPerFreeNode * graph_.num_operations();
  specialization.is_on_free_code = true;
  if (policy.activity != nullptr) policy.activity->has_grown = true;
  ++owner_.root_.compiled_clusters_;
  return true;
}

absl::Status GraphRunner::Build(Specialization& specialization) {
  // An attempt that was unwound may have left these.
  specialization.executor.reset();
  specialization.functions.reset();
  Module& module = specialization.module.emplace(*owner_.module_.ops);
  if (specialization.shapes_vary && MayUseFreeCode()) {
    ASSIGN_OR_RETURN(const bool is_built, BuildOnFreeCode(specialization));
    if (is_built) return absl::OkStatus();
  }
  module.main = graph_.Clone();
  module.main.EraseUnreachable();
  for (size_t i = 0; i < specialization.argument_types.size(); ++i) {
    module.main.parameters()[i]->output()->set_type(specialization.argument_types[i]);
  }
  if (owner_.MaySpecialize()) RETURN_IF_ERROR(Specialize(specialization));
  ModuleRunner& functions = specialization.functions ? *specialization.functions : owner_;

  PlanActivity* const activity = owner_.root_.policy_.activity;
  const int64_t bytes_before = LiveBufferBytes();
  const WorkStopwatch compiling;
  const auto compile = [&](const Node& cluster) -> absl::StatusOr<ClusterKernels> {
    if (compiling.seconds() >= static_cast<double>(limits::compile_seconds.value()))
      return KernelsOf(functions.module_, cluster, nullptr);
    absl::StatusOr<ClusterKernels> kernels = MakeClusterKernels(
        functions.module_, cluster, owner_.root_.policy_, specialization.shapes_vary);
    if (kernels.ok() && kernels->compiled.run) ++owner_.root_.compiled_clusters_;
    return kernels;
  };
  ASSIGN_OR_RETURN(Plan plan, MakePlan(module.main, functions, compile));
  specialization.executor.emplace(std::move(plan), functions, activity);
  if (free_ && !specialization.shapes_vary && !specialization.is_general)
    free_->AddExample(specialization.argument_types);
  specialization.bytes = 1 + (specialization.functions ? OwnBytes(module, owner_.module_) : 0);
  if (activity != nullptr) activity->has_grown = true;
  // Packing leaves gaps between the panels, where their intermediate forms were.
  if (LiveBufferBytes() - bytes_before >= kPackedBytesWorthATrim) ReturnFreeMemory();
  return absl::OkStatus();
}

absl::StatusOr<GraphRunner::Prepared> GraphRunner::Prepare(absl::Span<const TensorType> types) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Specialization> found,
                   SpecializationFor([&](size_t i) -> auto& { return types[i]; },
                                     /*is_declared=*/true));
  return Prepared{{found, &*found->module}, {found, &*found->executor}};
}

absl::Status GraphRunner::PrepareFree(const ShapePattern& pattern) {
  return free_ ? free_->Declare(pattern) : Unimplemented("the options rule that out");
}

absl::Status GraphRunner::PlanAhead() {
  // The root has the recursive functions, and one of them may be in the middle of being planned.
  const bool is_safe =
      owner_.depth_ > 0 && owner_.depth_ <= kMaxDepthAhead && owner_.MaySpecialize();
  if (!is_safe || !std::ranges::all_of(declared_types_, &TensorType::is_static)) {
    return absl::OkStatus();
  }
  return SpecializationFor([&](size_t i) -> auto& { return declared_types_[i]; },
                           /*is_declared=*/true)
      .status();
}

absl::Status GraphRunner::Call(absl::Span<const Tensor* const> arguments,
                               absl::Span<Tensor* const> results, const RunContext& context) {
  return Run([&](size_t i) -> auto& { return arguments[i]->type(); },
             [&](int i, Tensor& slot) { slot = *arguments[i]; }, results, context);
}

absl::Status GraphRunner::CallConsuming(absl::Span<Tensor> arguments,
                                        absl::Span<Tensor* const> results,
                                        const RunContext& context) {
  return Run([&](size_t i) -> auto& { return arguments[i].type(); },
             [&](int i, Tensor& slot) { slot = std::move(arguments[i]); }, results, context);
}

absl::Status GraphRunner::Run(TypeSource type_of, absl::FunctionRef<void(int, Tensor&)> argument,
                              absl::Span<Tensor* const> results, const RunContext& context) {
  RETURN_IF_ERROR(limits::call_depth.Check(context.call_depth, "the depth of calls"));
  ASSIGN_OR_RETURN(const std::shared_ptr<Specialization> specialization,
                   SpecializationFor(type_of, /*is_declared=*/false));
  RunContext inner = context;
  ++inner.call_depth;
  return specialization->executor->Run(argument, results, inner);
}

ModuleRunner::Budget::Budget(const Module& root)
    : nodes(kBaseSpecializedNodes + kSpecializedNodesPerNode * WeightInNodes(root)),
      seconds(static_cast<double>(limits::compile_seconds.value())) {}

ModuleRunner::ModuleRunner(const Module& module, PlanningPolicy policy)
    : module_(module),
      policy_(std::move(policy)),
      main_(module.main, *this, GraphRunner::Role::kMain) {}

ModuleRunner::ModuleRunner(const Module& module, ModuleRunner& parent)
    : module_(module),
      calls_(std::in_place, module),
      root_(parent.root_),
      depth_(parent.depth_ + 1),
      budget_(parent.budget_ ? parent.budget_ : std::make_shared<Budget>(root_.module_)),
      main_(module.main, *this, GraphRunner::Role::kFunction) {}

std::vector<std::shared_ptr<KeptPlan>> ModuleRunner::PlansOfFunctions() {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<KeptPlan>> plans;
  for (auto& [name, function] : functions_)
    std::ranges::move(function.plans(), std::back_inserter(plans));
  return plans;
}

bool ModuleRunner::MaySpecialize() const {
  return budget_ == nullptr || (budget_->nodes > 0 && budget_->seconds > 0);
}

absl::StatusOr<Callee*> ModuleRunner::Find(const FunctionRef& function) {
  // No pass specializes a recursive function for its callers, so all its levels can share plans.
  if (calls_.has_value() && calls_->IsRecursive(function.name)) return root_.Find(function);
  const Function* definition = module_.FindFunction(function.name);
  if (definition == nullptr) return NotFound("function '", function.name, "' is missing");
  using enum GraphRunner::Role;
  const GraphRunner::Role role = definition->attrs.HasFlag("_deferred") ? kRegion : kFunction;
  const std::lock_guard lock(mutex_);
  return &functions_.try_emplace(function.name, definition->body, *this, role).first->second;
}

}  // namespace planish
