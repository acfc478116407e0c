// One choice of feeds, fetches and targets, ready to run.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/free_type.h"
#include "formats/report/trace.h"
#include "runtime/selection_optimizer.h"

namespace planish {

class StepObserver;

struct RunOptions {
  TraceLevel trace_level = TraceLevel::kNone;
  // Gets the trace, even of a run that fails.
  Trace* trace = nullptr;
  // Watches a run that is neither traced nor profiled.
  StepObserver* observer = nullptr;
};

// A callable for one set of shapes, which runs on the caller's memory. If all shapes are known
// ahead, it allocates nothing after its first run. For one thread at a time.
class BoundCall {
 public:
  virtual ~BoundCall() = default;

  virtual const std::vector<TensorType>& fetch_types() const = 0;
  // A buffer for each feed and fetch. Those of the fetches overlap nothing.
  virtual absl::Status Run(absl::Span<const void* const> feeds,
                           absl::Span<void* const> fetches) = 0;
};

// It plans and compiles when it first meets a set of input shapes. Many threads may use it at once.
// Neither it nor what it gives may outlive its session.
class Callable {
 public:
  virtual ~Callable() = default;

  // What each feed must fit, in the selection's order.
  virtual const std::vector<TensorType>& feed_types() const = 0;
  // Reports the passes that ran before any shape was bound.
  virtual const OptimizationReport& report() const = 0;
  virtual Reuse reuse() const = 0;
  // Clusters compiled so far, over all shapes and called functions.
  virtual int compiled_clusters() const = 0;

  // Does for feeds of these types all that the first run would, with code of their own however many
  // shapes came before. Returns what the graph has become.
  virtual absl::StatusOr<std::shared_ptr<const Module>> Prepare(
      absl::Span<const TensorType> feeds) = 0;
  // Compiles the whole graph for all the types of a pattern, or says why it can't.
  virtual absl::Status PrepareFree(const ShapePattern& feeds) = 0;
  // Prepares too. Feeds and fetches must be plain data, of shapes that don't depend on values.
  virtual absl::StatusOr<std::unique_ptr<BoundCall>> Bind(std::vector<TensorType> feeds) = 0;

  // The fetches, in the selection's order. They own their elements.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds) { return Run(feeds, {}); }
  virtual absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                                  const RunOptions& options) = 0;
};

std::vector<TensorType> TypesOf(absl::Span<const Tensor> tensors);

// By name, with their values, so that runs which differ only in their order share a callable.
void SortFeeds(Selection& selection, std::vector<Tensor>& feeds);

// Takes a name of LayerNames.
using ArithmeticOfLayer = std::function<Arithmetic(const std::string& layer)>;

struct SessionState;
absl::StatusOr<std::unique_ptr<Callable>> NewCallable(SessionState& session, Selection selection,
                                                      ArithmeticOfLayer arithmetic_of);

}  // namespace planish
