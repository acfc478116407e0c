// Runs a model.
#pragma once

#include <atomic>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "planish/model.h"
#include "planish/options.h"
#include "planish/status.h"
#include "planish/tensor.h"

namespace planish::v1 {

enum class TraceLevel { kNone = 0, kSoftware = 1, kHardware = 2, kFull = 3 };

struct Trace {
  // For Perfetto.
  std::string chrome_json;
  // TensorFlow's message, in binary.
  std::string run_metadata;
};

struct RunOptions {
  // Nodes to run for their effects.
  std::vector<std::string> targets;
  // Either stops the run, and the compiling for it, which the next run resumes. The default timeout
  // is the session's.
  std::optional<double> timeout_seconds;
  const std::atomic<bool>* cancel = nullptr;
  // If set, it gets the run's trace.
  Trace* trace = nullptr;
  TraceLevel trace_level = TraceLevel::kSoftware;
};

// A run for fixed shapes, on the caller's buffers. After its first call it allocates nothing,
// unless the graph has shapes that depend on data, loops or strings, or runs on a host's thread
// pool. It is for one thread at a time; each thread may have its own. It keeps its session alive.
class PreparedCall {
 public:
  PreparedCall(PreparedCall&&) noexcept;
  PreparedCall& operator=(PreparedCall&&) noexcept;
  ~PreparedCall();

  // In the order of Prepare's arguments. Every shape is fully known.
  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;

  // A buffer for each, aligned for its elements. An output must overlap no other buffer.
  Status Run(const void* const* inputs, size_t num_inputs, void* const* outputs,
             size_t num_outputs);
  Status Run(std::initializer_list<const void*> inputs, std::initializer_list<void*> outputs) {
    return Run(inputs.begin(), inputs.size(), outputs.begin(), outputs.size());
  }

 private:
  friend class Session;
  struct Impl;

  explicit PreparedCall(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// Holds a model's variables and compiled code. Copies share them, and many threads may use it at
// once, on one copy of the weights. A failed run leaves it usable.
//
// A name is a key of the default signature, or a tensor's: "node" or "node:port".
class Session {
 public:
  static Result<Session> Create(const Model& model, const Options& options = {});

  // The first run on each set of shapes optimizes and compiles.
  Result<std::vector<Tensor>> Run(const std::vector<std::pair<std::string, Tensor>>& feeds,
                                  const std::vector<std::string>& fetches,
                                  const RunOptions& options = {}) const;
  // Both maps go by the signature's keys.
  Result<std::map<std::string, Tensor>> Call(const std::string& signature,
                                             const std::map<std::string, Tensor>& inputs,
                                             const RunOptions& options = {}) const;
  // Feeds and fetches must be numbers, of shapes that don't depend on values.
  Result<PreparedCall> Prepare(const std::vector<std::pair<std::string, Shape>>& feeds,
                               const std::vector<std::string>& fetches) const;

  // JSON, of the runs since the last call, with the tables that the profiling mode asks for.
  Result<std::string> TakeProfile() const;
  // How many clusters so far have run on a compiled model's own code.
  int stored_clusters() const;
  // The time so far in planning and compiling for new input shapes.
  double prepare_ms() const;
  // JSON: what Options::max_error chose for each layer, or null.
  Result<std::string> Precisions() const;

 private:
  struct Impl;

  explicit Session(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<Impl> impl_;
};

}  // namespace planish::v1
