#include "api/compile/declared_feeds.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "graph/names.h"

namespace planish {
namespace {

bool Names(const std::string& name, const Endpoint& input) {
  return name == input.key || TensorName::Parse(name) == TensorName::Parse(input.tensor);
}

absl::StatusOr<std::vector<DeclaredType>> FeedsOf(const Endpoint& input,
                                                  absl::Span<const DeclaredShape> shapes) {
  std::vector<DeclaredType> feeds;
  for (const auto& [name, shape, names] : shapes) {
    if (!Names(name, input)) continue;
    const std::optional<Shape> merged = shape.MergedWith(input.type.shape);
    if (!merged) {
      return InvalidArgument(name, "=", shape.ToString(), ": the model takes ",
                             input.type.shape.ToString());
    }
    for (int axis = 0; axis < merged->rank(); ++axis) {
      if (names[axis].empty() || (*merged)[axis] == kUnknownDim) continue;
      return InvalidArgument(name, ": '", names[axis], "' can't be free, since the model takes ",
                             input.type.shape.ToString());
    }
    feeds.push_back({{input.type.dtype, *merged}, names});
  }
  return feeds;
}

bool HasFreeBatch(const Shape& shape) { return shape.rank() > 0 && shape[0] == kUnknownDim; }

// For an input without a shape. `declared` has the feed of each input that has one.
DeclaredType Following(const Endpoint& input, const EntryPoint& signature,
                       absl::Span<const std::optional<DeclaredType>> declared) {
  const Shape& shape =
      input.default_value.has_value() ? input.default_value.shape() : input.type.shape;
  DeclaredType feed{{input.type.dtype, shape}, std::vector<std::string>(shape.rank())};
  for (size_t i = declared.size(); i-- > 0;) {
    const Shape& other = signature.inputs[i].type.shape;
    if (!declared[i] || !shape.has_rank()) continue;
    if (other == shape) return {{input.type.dtype, declared[i]->type.shape}, declared[i]->names};
    if (!HasFreeBatch(shape) || !HasFreeBatch(other)) continue;
    Dims dims = shape.dims();
    dims[0] = declared[i]->type.shape[0];
    feed.type.shape = Shape(dims);
    feed.names[0] = declared[i]->names[0];
  }
  return feed;
}

}  // namespace

bool FeedSet::has_names() const {
  return std::ranges::any_of(feeds, [](const DeclaredType& feed) {
    return std::ranges::count(feed.names, "") < std::ssize(feed.names);
  });
}

std::vector<TensorType> FeedSet::Exact() const {
  std::vector<TensorType> types;
  for (const DeclaredType& feed : feeds) {
    Dims dims = feed.type.shape.dims();
    std::ranges::replace(dims, kUnknownDim, 1);
    types.push_back({feed.type.dtype, Shape(dims)});
  }
  return types;
}

absl::StatusOr<ShapePattern> FeedSet::Pattern() const {
  ShapePattern pattern;
  for (const TensorType& type : Exact()) pattern.push_back({type.dtype, type.shape.dims()});
  std::map<std::string, int> symbols;
  for (size_t i = 0; i < feeds.size(); ++i) {
    for (size_t axis = 0; axis < feeds[i].names.size(); ++axis) {
      if (feeds[i].names[axis].empty()) continue;
      const int symbol = symbols.try_emplace(feeds[i].names[axis], symbols.size()).first->second;
      if (symbol == SymInt::kMaxSymbols)
        return InvalidArgument("at most ", symbol, " dimensions may be free");
      pattern[i].dims[axis] = SymInt::Symbol(symbol);
    }
  }
  return pattern;
}

absl::StatusOr<std::vector<FeedSet>> DeclaredFeeds(absl::Span<const DeclaredShape> shapes,
                                                   const EntryPoint& signature) {
  std::vector<std::vector<DeclaredType>> by_input;
  size_t count = 1;
  for (const Endpoint& input : signature.inputs) {
    ASSIGN_OR_RETURN(by_input.emplace_back(), FeedsOf(input, shapes));
    count = std::max(count, by_input.back().size());
  }
  std::vector<FeedSet> sets(count);
  for (size_t set = 0; set < count; ++set) {
    std::vector<std::optional<DeclaredType>> declared;
    declared.reserve(by_input.size());
    for (const std::vector<DeclaredType>& feeds : by_input)
      declared.push_back(feeds.empty() ? std::nullopt
                                       : std::optional(feeds[std::min(set, feeds.size() - 1)]));
    for (size_t i = 0; i < declared.size(); ++i) {
      sets[set].feeds.push_back(declared[i] ? *declared[i]
                                            : Following(signature.inputs[i], signature, declared));
      if (!sets[set].feeds.back().type.shape.has_rank()) return std::vector<FeedSet>();
    }
  }
  return sets;
}

FeedSet WithFreeDimensions(FeedSet set, const EntryPoint& signature, int count) {
  for (size_t i = 0; i < set.feeds.size(); ++i) {
    const Shape& shape = signature.inputs[i].type.shape;
    const auto first_alike = std::ranges::find(
        signature.inputs, shape, [](const Endpoint& input) { return input.type.shape; });
    int named = 0;
    for (int axis = 0; axis < shape.rank() && named < count; ++axis) {
      if (shape[axis] != kUnknownDim) continue;
      set.feeds[i].names[axis] = named++ == 0 ? "batch" : absl::StrCat(first_alike->key, "_", axis);
    }
  }
  return set;
}

absl::Status CheckShapesAreForInputs(absl::Span<const DeclaredShape> shapes, const Model& model) {
  for (const auto& [name, shape, names] : shapes) {
    std::set<std::string> keys;
    bool is_known = false;
    for (const auto& [key, signature] : model.signatures) {
      for (const Endpoint& input : signature.inputs) {
        keys.insert(input.key);
        is_known |= Names(name, input);
      }
    }
    if (is_known) continue;
    return NotFound("there is no input '", name, "'; the model has ",
                    keys.empty() ? "none" : absl::StrJoin(keys, ", "));
  }
  return absl::OkStatus();
}

}  // namespace planish
