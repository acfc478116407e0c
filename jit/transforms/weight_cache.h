// Shares the forms that weights take between clusters, shapes and sessions.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jit/ir/loop_nest.h"
#include "jit/transforms/panel_layout.h"

namespace planish::jit {

// What is done to weights, in this order.
struct WeightForm {
  bool operator==(const WeightForm& other) const = default;

  std::vector<Buffer::Step> derivation;
  std::optional<PanelLayout> panels;
};

// It keeps nothing alive: a form lasts while some cluster holds it. Thread-safe.
class WeightCache {
 public:
  using Maker = absl::FunctionRef<absl::StatusOr<Tensor>()>;

  // A form that some cluster holds.
  struct Entry {
    // As a vector. By holding them an entry keeps them from changing, and others from coming to lie
    // at their address.
    Tensor weights;
    WeightForm form;
    Tensor result;
  };

  static const std::shared_ptr<WeightCache>& OfProcess();

  // Calls `make` unless equal weights have this form already. Threads never wait for each other's
  // work, so two may both call it; they get one result.
  absl::StatusOr<Tensor> Get(const Tensor& weights, const WeightForm& form, Maker make);

  std::vector<Entry> Contents();

 private:
  using Entries = std::vector<std::shared_ptr<Entry>>;

  Entries Find(size_t hash, const WeightForm& form) const;
  void Add(size_t hash, const std::shared_ptr<Entry>& entry);

  std::mutex mutex_;
  // By the hash of the weights.
  std::multimap<size_t, std::weak_ptr<Entry>> entries_;
  size_t size_after_sweep_ = 0;
};

}  // namespace planish::jit
