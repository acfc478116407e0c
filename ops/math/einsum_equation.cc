#include "ops/math/einsum_equation.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "ops/support/broadcast.h"

namespace planish {
namespace {

constexpr absl::string_view kEllipsis = "...";
// The label of the last axis under an ellipsis. Those before it count upwards.
constexpr int64_t kLastEllipsisLabel = 256;

int64_t NamedAxes(absl::string_view subscripts) {
  return std::ssize(subscripts) - std::ranges::count(subscripts, '.');
}

absl::StatusOr<Labels> ReadLabels(absl::string_view subscripts, int64_t ellipsis_rank) {
  const size_t ellipsis = subscripts.find(kEllipsis);
  if (std::ranges::count(subscripts, '.') != (ellipsis == absl::string_view::npos ? 0 : 3)) {
    return InvalidArgument("the dots in '", subscripts, "' must form one ellipsis");
  }
  Labels labels;
  for (size_t i = 0; i < subscripts.size(); ++i) {
    if (subscripts[i] != '.') labels.push_back(static_cast<unsigned char>(subscripts[i]));
    if (i != ellipsis) continue;
    for (int64_t axis = ellipsis_rank; axis-- > 0;) labels.push_back(kLastEllipsisLabel + axis);
  }
  return labels;
}

}  // namespace

bool LabelledArray::Varies(int64_t label) const {
  const auto axis = std::ranges::find(labels, label);
  return axis != labels.end() && dims[axis - labels.begin()] != 1;
}

absl::StatusOr<EinsumEquation> EinsumEquation::Bind(absl::string_view text,
                                                    absl::Span<const Shape> shapes) {
  const std::vector<absl::string_view> sides = absl::StrSplit(text, "->");
  if (sides.size() != 2) return InvalidArgument("there must be exactly one '->'");
  const std::vector<absl::string_view> operands = absl::StrSplit(sides[0], ',');
  if (operands.size() > 2) return InvalidArgument("there must be one or two operands");
  if (operands.size() != shapes.size()) {
    return InvalidArgument("it has ", operands.size(), " operands, but there are ", shapes.size(),
                           " inputs");
  }
  EinsumEquation equation;
  equation.label_sizes_.assign(kLastEllipsisLabel, kUnknownDim);
  for (size_t i = 0; i < shapes.size(); ++i) {
    RETURN_IF_ERROR(equation.BindInput(operands[i], shapes[i]));
  }
  const Dims& broadcast = equation.ellipsis_.dims();
  equation.label_sizes_.insert(equation.label_sizes_.end(), broadcast.rbegin(), broadcast.rend());
  RETURN_IF_ERROR(equation.BindOutput(sides[1]));
  return equation;
}

absl::Status EinsumEquation::BindInput(absl::string_view subscripts, const Shape& shape) {
  ASSIGN_OR_RETURN(
      Labels labels,
      ReadLabels(subscripts, std::max<int64_t>(shape.rank() - NamedAxes(subscripts), 0)));
  if (std::ssize(labels) != shape.rank()) {
    return InvalidArgument("'", subscripts, "' does not fit the shape ", shape.ToString());
  }
  Dims ellipsis;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (labels[axis] >= kLastEllipsisLabel) {
      ellipsis.push_back(shape[axis]);
      continue;
    }
    const int64_t size = label_sizes_[labels[axis]].typical();
    if (!Shape{size}.IsCompatibleWith({shape[axis]})) {
      return InvalidArgument("label '", std::string(1, static_cast<char>(labels[axis])),
                             "' has both size ", size, " and size ", shape[axis]);
    }
    label_sizes_[labels[axis]] = std::max(size, shape[axis]);
  }
  ASSIGN_OR_RETURN(ellipsis_, BroadcastShapes(ellipsis_, Shape(ellipsis)));
  inputs_.push_back({std::move(labels), shape.dims()});
  return absl::OkStatus();
}

absl::Status EinsumEquation::BindOutput(absl::string_view subscripts) {
  if (ellipsis_.rank() > 0 && !absl::StrContains(subscripts, kEllipsis)) {
    return InvalidArgument("the output needs an ellipsis for the dimensions ",
                           ellipsis_.ToString());
  }
  ASSIGN_OR_RETURN(output_.labels, ReadLabels(subscripts, ellipsis_.rank()));
  for (const int64_t label : output_.labels) {
    const auto has_label = [&](const LabelledArray& input) {
      return std::ranges::count(input.labels, label) > 0;
    };
    if (std::ranges::any_of(inputs_, has_label)) continue;
    return InvalidArgument("the output's label '", std::string(1, static_cast<char>(label)),
                           "' is in no input");
  }
  output_.dims = DimsOf(output_.labels);
  return absl::OkStatus();
}

void EinsumEquation::SetFreeDims(absl::Span<const SymDims> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs_[i].dims = inputs[i];
    for (size_t axis = 0; axis < inputs[i].size(); ++axis) {
      if (inputs[i][axis] != 1) label_sizes_[inputs_[i].labels[axis]] = inputs[i][axis];
    }
  }
  output_.dims = DimsOf(output_.labels);
}

SymDims EinsumEquation::DimsOf(const Labels& labels) const {
  SymDims dims;
  for (const int64_t label : labels) dims.push_back(label_sizes_[label]);
  return dims;
}

SymView EinsumEquation::View(const LabelledArray& array, const Labels& labels) const {
  const SymDims strides = array.dims.strides();
  SymView view{DimsOf(labels), SymDims(labels.size())};
  for (size_t i = 0; i < labels.size(); ++i) {
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      if (array.labels[axis] == labels[i] && array.dims[axis] != 1)
        view.strides[i] += strides[axis];
    }
  }
  return view;
}

}  // namespace planish
