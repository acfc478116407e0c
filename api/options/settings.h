// What a user's options add up to.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "api/options/plugins.h"
#include "core/options.h"
#include "core/tensor.h"
#include "frontends/load_model.h"
#include "runtime/cache/folder.h"

namespace planish {

// The interface that the options came through, which decides how a message spells them.
enum class Dialect { kCommandLine, kCpp, kC, kPython };

// An input that is to become a constant.
struct Pin {
  // For a value such as text, whose meaning depends on the type of the tensor that it is for.
  using Parser = std::function<absl::StatusOr<Tensor>(const TensorType&)>;

  // A signature's input key, or else a tensor's name.
  std::string name;
  // A tensor may borrow its elements, since pinning copies them.
  std::variant<Tensor, Parser> value;
};

// An input, named as in a Pin, and its shape, which may have free dimensions.
using NamedShape = std::pair<std::string, Shape>;

// Arrays for inputs that are named as in a Pin: those in the file at `path`, or without one
// `arrays`, which may borrow their elements.
struct Samples {
  std::vector<std::pair<std::string, Tensor>> arrays;
  std::string path;
};

struct Settings {
  static constexpr int kMaxThreads = 1024;
  // Protobuf's limit, less room for the graph around the constants.
  static constexpr int64_t kDefaultMaxFrozenBytes = int64_t{2000} << 20;

  Dialect dialect = Dialect::kCpp;
  LoadOptions load;
  std::vector<NamedShape> shapes;
  std::vector<Pin> pins;
  SessionOptions session;
  // Both or neither.
  std::optional<double> max_error;
  std::optional<Samples> samples;
  // Its path is empty if there is no cache.
  CacheFolder cache;
  int64_t max_frozen_bytes = kDefaultMaxFrozenBytes;
  // The `timeout` option, which bounds loading and optimizing too. A config's timeout does not, and
  // is only in `session`.
  std::optional<double> timeout_seconds;
  Plugins plugins;
};

}  // namespace planish
