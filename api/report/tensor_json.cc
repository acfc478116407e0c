#include "api/report/tensor_json.h"

#include <vector>

namespace planish {
namespace {

Json DescribeInput(const std::string& key, const DeclaredType& input) {
  std::vector<Json> names(input.type.shape.rank(), Json(nullptr));
  for (size_t axis = 0; axis < input.names.size(); ++axis) {
    if (!input.names[axis].empty()) names[axis] = Json(input.names[axis]);
  }
  Json::Members members = DescribeTensor(key, input.type);
  members.emplace_back("dimension_names", Json::Array(names));
  return Json::Object(members);
}

}  // namespace

Json::Members DescribeTensor(const std::string& name, const TensorType& type) {
  std::vector<Json> dims;
  for (const int64_t size : type.shape.dims()) {
    dims.push_back(size == kUnknownDim ? Json(nullptr) : Json(size));
  }
  return {{"name", name},
          {"dtype", DTypeName(type.dtype)},
          {"shape", type.shape.has_rank() ? Json::Array(dims) : Json(nullptr)}};
}

Json DescribeCompiledShapes(absl::Span<const CompiledShapes> sets) {
  std::vector<Json> items;
  for (const auto& [signature, inputs] : sets) {
    std::vector<Json> tensors;
    tensors.reserve(inputs.size());
    for (const auto& [key, input] : inputs) tensors.push_back(DescribeInput(key, input));
    items.push_back(Json::Object({{"signature", signature}, {"inputs", Json::Array(tensors)}}));
  }
  return Json::Array(items);
}

}  // namespace planish
