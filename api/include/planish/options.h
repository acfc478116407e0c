// How a model is optimized and run.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planish/pass.h"
#include "planish/status.h"
#include "planish/tensor.h"

namespace planish::v1 {

enum class OptLevel { kL0 = -1, kL1 = 0 };
enum class JitLevel { kOff = -1, kDefault = 0, kOn1 = 1, kOn2 = 2 };
enum class Precision { kFloat32, kInt16, kBFloat16, kInt8 };

// The host's own threads, in place of those that a session would start.
struct ThreadPool {
  // How many may work on one run, the calling thread among them.
  int threads = 1;
  // Runs the task some time, on any thread. No run waits for a task that has not started, so the
  // pool's own threads may call the session.
  std::function<void(std::function<void()> task)> schedule;
};

// Runs the original and the optimized model, and fails, naming the pass, if their results differ.
struct Verify {
  // For the default signature. Without any, each signature runs on generated ones.
  std::map<std::string, Tensor> inputs = {};
  // Of an output's largest value. The default is 1e-4, and under strict math the same bits.
  std::optional<double> tolerance = std::nullopt;
};

// Each field means what the command line's flag of that name does.
struct Options {
  // A ConfigProto, binary or text, or OptimizerOptions as text. The other fields change it.
  std::string config;
  std::optional<OptLevel> opt_level;
  std::optional<JitLevel> jit;
  bool cse = false;
  bool constant_folding = false;
  bool function_inlining = false;
  bool strict_math = false;
  std::optional<int64_t> max_folded_constant_bytes;
  std::vector<std::string> enable_passes;
  std::vector<std::string> disable_passes;

  // The next four are for sessions.
  std::optional<int> threads;
  std::optional<ThreadPool> thread_pool;
  // Such as "NAN_PANIC" or "OPERATIONS,BANDWIDTH".
  std::string profiling_mode;
  std::string cache;

  // Either stops Model::Optimize, or Session::Create with the model's initializers. The timeout
  // then bounds each call of the session that brings none of its own.
  std::optional<double> timeout_seconds;
  const std::atomic<bool>* cancel = nullptr;

  // Inputs, by a signature's key or a tensor's name, to make constant or to fix to a shape. They
  // change the session, or the result of Model::Optimize, and not the model. A value is converted
  // to the input's dtype and copied.
  std::map<std::string, Tensor> pin;
  std::map<std::string, Shape> shape;
  bool drop_asserts = false;
  // Just these run, once each and in this order.
  std::vector<std::string> passes;
  std::optional<int64_t> max_folded_growth_bytes;
  // For Model::Optimize.
  std::optional<int64_t> max_frozen_bytes;
  // For sessions.
  std::optional<int64_t> max_cache_bytes;
  std::optional<Precision> precision;
  // In place of `precision`. Each row of a tensor is a sample of its input.
  std::optional<double> max_error;
  std::map<std::string, Tensor> samples;
  // These two are for Model::Optimize. The host's passes run once each, before the built-in ones
  // that simplify, unless `passes` gives them another place.
  std::vector<Pass> custom_passes;
  std::optional<Verify> verify;
};

// Changes a bound on what any model in this process may take, such as "total_bytes" or "nodes".
Status SetLimit(const std::string& name, int64_t value);

}  // namespace planish::v1
