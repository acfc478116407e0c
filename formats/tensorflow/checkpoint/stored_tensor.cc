#include "formats/tensorflow/checkpoint/stored_tensor.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/strided_copy.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {
namespace {

absl::StatusOr<Region> ParseRegion(const std::string& shape_and_slice, const Shape& stored) {
  if (shape_and_slice.empty()) return Region::Whole(stored);
  const auto malformed = [&] { return InvalidArgument("'", shape_and_slice, "' is not a slice"); };
  const std::vector<absl::string_view> words = absl::StrSplit(shape_and_slice, ' ');
  Dims dims(words.size() - 1);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!absl::SimpleAtoi(words[i], &dims[i])) return malformed();
  }
  if (dims != stored.dims()) {
    return InvalidArgument("the checkpoint has shape ", stored.ToString(), ", but the model wants ",
                           "a slice of shape ", Shape(dims).ToString());
  }
  proto::TensorSliceProto slice;
  for (const absl::string_view text : absl::StrSplit(words.back(), ':', absl::SkipEmpty())) {
    proto::TensorSliceProto::Extent& extent = *slice.add_extent();
    if (text == "-") continue;
    const std::pair<absl::string_view, absl::string_view> numbers = absl::StrSplit(text, ',');
    int64_t start = 0;
    int64_t length = 0;
    if (!absl::SimpleAtoi(numbers.first, &start) || !absl::SimpleAtoi(numbers.second, &length)) {
      return malformed();
    }
    extent.set_start(start);
    extent.set_length(length);
  }
  return Region::Decode(slice, stored);
}

Region Intersection(const Region& a, const Region& b) {
  Region both;
  for (size_t axis = 0; axis < a.start.size(); ++axis) {
    const int64_t start = std::max(a.start[axis], b.start[axis]);
    const int64_t end = std::min(a.start[axis] + a.size[axis], b.start[axis] + b.size[axis]);
    both.start.push_back(start);
    both.size.push_back(std::max<int64_t>(end - start, 0));
  }
  return both;
}

// Selects `part` from a dense array that holds `whole`.
StridedView ViewOf(const Region& part, const Region& whole) {
  StridedView view = StridedView::Dense(whole.size);
  for (int axis = 0; axis < view.rank(); ++axis) {
    view = view.Sliced(axis, part.start[axis] - whole.start[axis], part.size[axis]);
  }
  return view;
}

}  // namespace

absl::StatusOr<Region> Region::Decode(const proto::TensorSliceProto& slice, const Shape& shape) {
  const auto misfit = [&] { return DataLoss("a slice does not fit shape ", shape.ToString()); };
  if (slice.extent_size() != shape.rank()) return misfit();
  Region region = Whole(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const proto::TensorSliceProto::Extent& extent = slice.extent(axis);
    if (!extent.has_length()) continue;
    if (extent.start() < 0 || extent.length() < 0 ||
        extent.length() > shape[axis] - extent.start()) {
      return misfit();
    }
    region.start[axis] = extent.start();
    region.size[axis] = extent.length();
  }
  return region;
}

absl::StatusOr<Tensor> StoredTensor::Read(const std::string& shape_and_slice,
                                          Residence residence) const {
  if (!IsPlainData(type.dtype) && type.dtype != DType::kString) {
    return Unimplemented("a stored ", DTypeName(type.dtype), " can't be read");
  }
  ASSIGN_OR_RETURN(const Region wanted, ParseRegion(shape_and_slice, type.shape));
  std::vector<const Piece*> sources;
  int64_t covered = 0;
  for (const Piece& piece : pieces) {
    if (piece.region == wanted) return piece.read(residence);
    const Region part = Intersection(piece.region, wanted);
    if (Product(part.size) == 0) continue;
    for (const Piece* earlier : sources) {
      if (Product(Intersection(earlier->region, part).size) > 0) {
        return DataLoss("its stored slices overlap");
      }
    }
    sources.push_back(&piece);
    covered += Product(part.size);
  }
  if (covered != Product(wanted.size)) return DataLoss("its stored slices leave a gap");

  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(type.dtype, Shape(wanted.size)));
  for (const Piece* piece : sources) {
    ASSIGN_OR_RETURN(const Tensor source, piece->read(Residence::kMemory));
    const Region part = Intersection(piece->region, wanted);
    StridedCopy(ViewOf(part, piece->region), ViewOf(part, wanted)).Run(source, tensor);
  }
  return tensor;
}

absl::StatusOr<TensorType> DecodeStoredType(proto::DataType dtype,
                                            const proto::TensorShapeProto& shape) {
  TensorType type{static_cast<DType>(dtype)};
  ASSIGN_OR_RETURN(type.shape, DecodeShape(shape));
  if (!type.shape.is_static() || type.shape.num_elements() == INT64_MAX) {
    return DataLoss("no tensor has shape ", type.shape.ToString());
  }
  return type;
}

std::string ShardSuffix(int shard, int num_shards) {
  return absl::StrFormat("-%05d-of-%05d", shard, num_shards);
}

}  // namespace planish
