// An Einsum equation, bound to the shapes of its operands.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/shape.h"
#include "core/sym_view.h"

namespace planish {

// A label is the code of its character. The axes under an ellipsis get numbers beyond those.
using Labels = Dims;

// An array with one label an axis.
struct LabelledArray {
  // Whether the elements differ along the label, which they don't where the array is broadcast.
  bool Varies(int64_t label) const;

  Labels labels;
  SymDims dims;
};

class EinsumEquation {
 public:
  // The shapes need a rank, but their dimensions may be unknown.
  static absl::StatusOr<EinsumEquation> Bind(absl::string_view text,
                                             absl::Span<const Shape> shapes);

  const std::vector<LabelledArray>& inputs() const { return inputs_; }
  const LabelledArray& output() const { return output_; }

  // Replaces the sizes of the inputs, which were their typical ones.
  void SetFreeDims(absl::Span<const SymDims> inputs);

  void SwapInputs() { std::ranges::reverse(inputs_); }

  SymDims DimsOf(const Labels& labels) const;
  // The array's elements with one axis for each of `labels`. A label that the array repeats runs
  // along its diagonal.
  SymView View(const LabelledArray& array, const Labels& labels) const;

 private:
  absl::Status BindInput(absl::string_view subscripts, const Shape& shape);
  absl::Status BindOutput(absl::string_view subscripts);

  std::vector<LabelledArray> inputs_;
  LabelledArray output_;
  std::vector<SymInt> label_sizes_;
  Shape ellipsis_;
};

}  // namespace planish
