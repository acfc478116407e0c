#include "runtime/exec/shape_pattern.h"

#include <algorithm>
#include <map>

namespace planish {
namespace {

// How one dimension changes from the first example to each.
Dims ChangesOf(absl::Span<const std::vector<TensorType>> examples, size_t argument, int axis) {
  Dims changes;
  for (const std::vector<TensorType>& example : examples)
    changes.push_back(example[argument].shape[axis] - examples[0][argument].shape[axis]);
  return changes;
}

}  // namespace

std::optional<ShapePattern> Generalize(absl::Span<const std::vector<TensorType>> examples) {
  const std::vector<TensorType>& first = examples[0];
  const auto are_alike = [](const TensorType& a, const TensorType& b) {
    return a.is_static() && a.dtype == b.dtype && a.shape.rank() == b.shape.rank();
  };
  for (const std::vector<TensorType>& example : examples) {
    if (!std::ranges::equal(example, first, are_alike)) return std::nullopt;
  }

  struct Symbol {
    int index;
    // It stands for the least of its dimensions, which is this in the first example.
    int64_t value;
  };
  std::map<Dims, Symbol> symbols;
  for (size_t i = 0; i < first.size(); ++i) {
    for (int axis = 0; axis < first[i].shape.rank(); ++axis) {
      const Dims changes = ChangesOf(examples, i, axis);
      if (changes == Dims(changes.size())) continue;
      const Symbol next{static_cast<int>(symbols.size()), first[i].shape[axis]};
      Symbol& symbol = symbols.try_emplace(changes, next).first->second;
      symbol.value = std::min(symbol.value, next.value);
    }
  }
  if (std::ssize(symbols) > SymInt::kMaxSymbols) return std::nullopt;

  ShapePattern pattern;
  for (size_t i = 0; i < first.size(); ++i) {
    SymDims& dims = pattern.emplace_back(FreeType{first[i].dtype, first[i].shape.dims()}).dims;
    for (int axis = 0; axis < first[i].shape.rank(); ++axis) {
      const auto symbol = symbols.find(ChangesOf(examples, i, axis));
      if (symbol != symbols.end())
        dims[axis] += SymInt::Symbol(symbol->second.index) - symbol->second.value;
    }
  }
  return pattern;
}

std::optional<Dims> Match(const ShapePattern& pattern, absl::Span<const TensorType> types) {
  if (pattern.size() != types.size()) return std::nullopt;
  const Dims zeros(SymInt::kMaxSymbols);
  Dims symbols(SymInt::kMaxSymbols, 1);
  for (size_t i = 0; i < types.size(); ++i) {
    const SymDims& dims = pattern[i].dims;
    if (!types[i].is_static() || types[i].shape.rank() != std::ssize(dims)) return std::nullopt;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      if (!dims[axis].is_constant())
        symbols[dims[axis].terms()[0].symbols[0]] = types[i].shape[axis] - dims[axis].At(zeros);
    }
  }
  const auto gives = [&](const FreeType& free, const TensorType& type) {
    return free.At(symbols) == type;
  };
  const bool fits = std::ranges::min(symbols) >= 1 && std::ranges::equal(pattern, types, gives);
  return fits ? std::optional(symbols) : std::nullopt;
}

}  // namespace planish
