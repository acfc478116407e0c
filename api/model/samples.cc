#include "api/model/samples.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/status.h"
#include "formats/numpy/numpy.h"

namespace planish {
namespace {

// Half are held out, and fewer than four say nothing of how their errors spread.
constexpr int64_t kMinSamples = 8;
// Small samples run in batches, since narrow arithmetic passes over a product that is too small.
constexpr int64_t kMaxBatch = 16;
constexpr int64_t kMaxElementsOfBatch = 512;

// An input whose array has a row for each sample.
struct Column {
  int64_t rows() const { return array.shape()[0]; }
  int64_t row_size() const { return array.size() / rows(); }
  bool has_whole_values() const { return shape.has_rank() && array.shape().rank() > shape.rank(); }

  // How many samples the model takes at once, unless it leaves that free.
  std::optional<int64_t> FixedBatch() const {
    if (has_whole_values()) return 1;
    return shape.has_rank() && shape[0] > 0 ? std::optional(shape[0]) : std::nullopt;
  }

  absl::StatusOr<Tensor> Slice(int64_t first, int64_t count) const {
    Dims dims = array.shape().dims();
    dims[0] = count;
    if (has_whole_values() && count == 1) dims.erase(dims.begin());
    ASSIGN_OR_RETURN(Tensor slice, Tensor::Allocate(array.dtype(), Shape(dims)));
    slice.CopyFrom(array, first * row_size(), 0, slice.size());
    return slice;
  }

  size_t input;
  Tensor array;
  // What the model takes.
  Shape shape;
};

int64_t ChooseBatch(const std::vector<Column>& columns) {
  int64_t batch = std::min(kMaxBatch, columns[0].rows() / kMinSamples);
  for (const Column& column : columns) {
    if (const std::optional<int64_t> fixed = column.FixedBatch()) return *fixed;
    batch = std::min(batch, kMaxElementsOfBatch / std::max<int64_t>(column.row_size(), 1));
  }
  return std::max<int64_t>(batch, 1);
}

absl::Status CheckCount(int64_t samples, int64_t needed) {
  if (samples >= needed) return absl::OkStatus();
  return InvalidArgument("it takes at least ", needed, " samples to hold half of them out, not ",
                         samples, "; each row of an array is one");
}

}  // namespace

absl::StatusOr<std::vector<Input>> ReadSamples(const Samples& samples, const Interface& interface,
                                               const Graph& graph) {
  std::vector<NamedTensor> arrays = samples.arrays;
  if (!samples.path.empty()) {
    ASSIGN_OR_RETURN(arrays, ReadNumpy(samples.path));
  }
  if (IsOneUnnamedArray(arrays, graph)) {
    if (interface.inputs.size() != 1)
      return InvalidArgument("the array has no name, and the model has no single input");
    arrays[0].first = interface.inputs[0].key;
  }
  std::vector<Input> inputs;
  for (auto& [name, array] : arrays) {
    ASSIGN_OR_RETURN(Endpoint endpoint, interface.FindInput(name, graph));
    inputs.push_back({std::move(endpoint), std::move(array), samples.path});
  }
  return inputs;
}

absl::StatusOr<SampleBatches> SplitIntoRuns(const BoundRun& all, size_t count,
                                            absl::Span<const TensorType> types) {
  std::vector<Column> columns;
  for (size_t i = 0; i < count; ++i) {
    const Input& input = all.inputs[i];
    if (input.value.shape().is_scalar()) continue;
    // Only the signature may know the shape of an inner tensor.
    const Shape& shape = types[i].shape.has_rank() ? types[i].shape : input.endpoint.type.shape;
    columns.push_back({i, input.value, shape});
    if (columns.back().rows() == columns[0].rows()) continue;
    return InvalidArgument("'", all.inputs[columns[0].input].endpoint.key, "' has ",
                           columns[0].rows(), " samples, but '", input.endpoint.key, "' has ",
                           columns.back().rows());
  }
  const int64_t samples = columns.empty() ? 0 : columns[0].rows();
  RETURN_IF_ERROR(CheckCount(samples, kMinSamples));
  const int64_t batch = ChooseBatch(columns);
  RETURN_IF_ERROR(CheckCount(samples, Product({2, batch})));

  SampleBatches runs{.samples_per_run = batch};
  BoundRun run = all;
  for (int64_t first = 0; first + batch <= samples; first += batch) {
    for (const Column& column : columns) {
      ASSIGN_OR_RETURN(run.inputs[column.input].value, column.Slice(first, batch));
    }
    ASSIGN_OR_RETURN(runs.feeds.emplace_back(), run.FitFeeds(types, "samples"));
  }
  return runs;
}

}  // namespace planish
