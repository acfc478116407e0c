#include "passes/constants/grid.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "passes/constants/evaluate_ahead.h"
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

constexpr int kMaxSteps = 255;
// Of the largest number. A level and the step that it reveals have each been rounded a few times.
constexpr double kTolerance = 0x1p-22;
// So many samples of a range meet each of 256 levels, and show a finer grid for what it is.
constexpr int kSamples = 1024;
constexpr int kMaxMoves = 16;

// The node's input, if the node only passes some of its elements on, and perhaps zeros.
const Value* PassedOn(const Value& value) {
  const Node& node = *value.node();
  if (node.Has(kView)) return node.input(value.index());
  if (!node.Has(kMovesElements) && !node.Is("Relu") && !node.Is("MaxPool") && !node.Is("Pad"))
    return nullptr;
  const bool has_one_source = node.input(0)->dtype() == value.dtype() &&
                              std::ranges::count(node.inputs(), value.dtype(), &Value::dtype) == 1;
  return has_one_source ? node.input(0) : nullptr;
}

// What the node rounds, if it rounds all elements alike over a range that does not depend on them.
const Value* RoundedBy(const Node& node) {
  const auto has_one_range = [](const Node& each) {
    return each.attrs().Find("axis") == nullptr || each.attrs().Int("axis") == -1;
  };
  if (node.Is("FakeQuantWithMinMaxArgs") || node.Is("FakeQuantWithMinMaxVars"))
    return node.input(0);
  if (node.Is("Dequantize")) {
    const Node& source = *node.input(0)->node();
    const bool is_pair = source.Is("QuantizeV2") && has_one_range(source) && has_one_range(node);
    return is_pair ? source.input(0) : nullptr;
  }
  if (node.Is("QuantizeAndDequantize"))
    return node.attrs().Bool("range_given") ? node.input(0) : nullptr;
  const bool is_versioned = node.Is("QuantizeAndDequantizeV2") ||
                            node.Is("QuantizeAndDequantizeV3") ||
                            node.Is("QuantizeAndDequantizeV4");
  return is_versioned && node.attrs().Bool("range_given") && has_one_range(node) ? node.input(0)
                                                                                 : nullptr;
}

// A range that is measured from the input would be measured from a probe too.
bool HasConstantRange(const Node& node, Rewrite& rewrite) {
  if (node.Is("Dequantize")) {
    const Node& source = *node.input(0)->node();
    const auto is_fixed = [&](const Value* bound) {
      return bound->node() == &source || EvaluateAhead(bound, rewrite).has_value();
    };
    return std::ranges::all_of(node.inputs().subspan(1), is_fixed) &&
           HasConstantRange(source, rewrite);
  }
  return std::ranges::all_of(node.inputs().subspan(1), [&](const Value* bound) {
    return EvaluateAhead(bound, rewrite).has_value();
  });
}

// (Cast(bytes) - zero_point) * step, as ONNX's DequantizeLinear becomes.
std::optional<Grid> GridOfScaledBytes(const Value& value) {
  const Node* node = value.node();
  const auto take_operand = [&](absl::string_view op) -> std::optional<double> {
    const std::optional<double> operand =
        node->Is(op) ? UniformValue(node->input(1)) : std::nullopt;
    if (operand) node = node->input(0)->node();
    return operand;
  };
  const std::optional<double> step = take_operand("Mul");
  const double zero_point = take_operand("Sub").value_or(0);
  if (!step || !node->Is("Cast") || value.dtype() != DType::kFloat32) return std::nullopt;
  const DType codes = node->input(0)->dtype();
  const double lowest = (codes == DType::kInt8 ? INT8_MIN : 0) - zero_point;
  const bool is_byte = codes == DType::kInt8 || codes == DType::kUInt8;
  if (!is_byte || lowest != std::trunc(lowest) || lowest > 0 || lowest < -kMaxSteps)
    return std::nullopt;
  return Grid{*step, static_cast<int>(lowest), static_cast<int>(lowest) + kMaxSteps};
}

}  // namespace

std::optional<Grid> FindGrid(absl::Span<const float> numbers) {
  float lowest = 0;
  float highest = 0;
  for (const float x : numbers) {
    if (!std::isfinite(x)) return std::nullopt;
    lowest = std::min(lowest, x);
    highest = std::max(highest, x);
  }
  const double largest = std::max(-lowest, highest);
  if (largest == 0) return Grid{1, 0, 0};
  // The largest is some whole number of steps. A wrong guess fails within a few numbers.
  for (int steps = 1; steps <= kMaxSteps; ++steps) {
    Grid grid{.step = largest / steps};
    const auto is_on_grid = [&](float x) {
      const int level = grid.LevelOf(x);
      return level == 0 ? x == 0 : std::abs(x - level * grid.step) <= kTolerance * largest;
    };
    if (!std::ranges::all_of(numbers, is_on_grid)) continue;
    grid.lowest = grid.LevelOf(lowest);
    grid.highest = grid.LevelOf(highest);
    return grid.highest - grid.lowest <= kMaxSteps ? std::optional(grid) : std::nullopt;
  }
  return std::nullopt;
}

// The ops differ in how they place their levels, so their own kernels are asked.
std::optional<Grid> GridOfActivation(const Value* value, Rewrite& rewrite) {
  for (int moves = 0; moves < kMaxMoves && PassedOn(*value) != nullptr; ++moves)
    value = PassedOn(*value);
  if (const std::optional<Grid> grid = GridOfScaledBytes(*value)) return grid;
  const Value* input = RoundedBy(*value->node());
  if (input == nullptr || value->dtype() != DType::kFloat32 ||
      !HasConstantRange(*value->node(), rewrite)) {
    return std::nullopt;
  }
  const auto round = [&](absl::Span<const float> numbers) {
    return EvaluateAhead(value, rewrite, {input, Tensor::Vector(numbers)});
  };
  constexpr float kLargest = std::numeric_limits<float>::max();
  const std::optional<Tensor> ends = round({-kLargest, kLargest});
  if (!ends) return std::nullopt;
  std::vector<float> samples = {-kLargest, kLargest};
  for (int i = 0; i < kSamples; ++i) {
    samples.push_back(std::lerp(ends->data<float>()[0], ends->data<float>()[1],
                                static_cast<float>(i) / kSamples));
  }
  const std::optional<Tensor> levels = round(samples);
  return levels ? FindGrid(levels->values<float>()) : std::nullopt;
}

}  // namespace planish
