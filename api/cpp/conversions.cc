#include "api/cpp/conversions.h"

#include <algorithm>
#include <optional>

#include "core/limits.h"

namespace planish {
namespace {

template <typename Public, typename Private>
std::vector<Public> ListOf(const Attr::List& list) {
  std::vector<Public> values;
  for (const Attr& item : list) values.push_back(static_cast<Public>(item.as<Private>()));
  return values;
}

std::optional<v1::Attr> ToPublic(const Attr::List& list) {
  const AttrKind kind = list.empty() ? AttrKind::kInt : list[0].kind();
  if (kind == AttrKind::kInt) return ListOf<int64_t, int64_t>(list);
  if (kind == AttrKind::kFloat) return ListOf<double, float>(list);
  if (kind == AttrKind::kString) return ListOf<std::string, std::string>(list);
  if (kind == AttrKind::kType) return ListOf<v1::DType, DType>(list);
  return std::nullopt;
}

std::optional<v1::Attr> ToPublic(const Attr& attr) {
  if (const auto* number = attr.try_as<int64_t>()) return *number;
  if (const auto* number = attr.try_as<float>()) return double{*number};
  if (const auto* flag = attr.try_as<bool>()) return *flag;
  if (const auto* text = attr.try_as<std::string>()) return *text;
  if (const auto* dtype = attr.try_as<DType>()) return planish::ToPublic(*dtype);
  if (const auto* shape = attr.try_as<Shape>()) return planish::ToPublic(*shape);
  if (const auto* tensor = attr.try_as<Tensor>()) return planish::ToPublic(*tensor);
  if (const auto* list = attr.try_as<Attr::List>()) return ToPublic(*list);
  return std::nullopt;
}

struct AttrConverter {
  using Result = absl::StatusOr<Attr>;

  Result operator()(int64_t number) const { return Attr(number); }
  Result operator()(double number) const { return Attr(static_cast<float>(number)); }
  Result operator()(bool flag) const { return Attr(flag); }
  Result operator()(const std::string& text) const { return Attr(text); }
  Result operator()(v1::DType dtype) const { return Attr(FromPublic(dtype)); }
  Result operator()(const v1::Tensor& tensor) const {
    ASSIGN_OR_RETURN(const Tensor borrowed, FromPublic(tensor));
    return borrowed.Clone();
  }
  template <typename T>
  Result operator()(const std::vector<T>& values) const {
    Attr::List list;
    for (const T& value : values) list.push_back(*(*this)(value));
    return Attr(std::move(list));
  }
};

}  // namespace

absl::Status FromPublic(const v1::Status& status) {
  return {static_cast<absl::StatusCode>(status.code()), status.message()};
}

v1::Shape ToPublic(const Shape& shape) { return {shape.dims().begin(), shape.dims().end()}; }

absl::StatusOr<Shape> FromPublic(const v1::Shape& shape) { return CheckedShape(shape); }

v1::Tensor ToPublic(const Tensor& tensor) {
  return {ToPublic(tensor.dtype()), ToPublic(tensor.shape()), tensor.raw(), tensor.owner()};
}

absl::StatusOr<Tensor> FromPublic(const v1::Tensor& tensor) {
  ASSIGN_OR_RETURN(Shape shape, FromPublic(tensor.shape()));
  const TensorType type{FromPublic(tensor.dtype()), std::move(shape)};
  if (!IsPlainData(type.dtype) && type.dtype != DType::kString)
    return InvalidArgument("the tensor holds neither numbers nor strings");
  if (!type.is_static() || type.shape.num_elements() != tensor.size()) {
    return InvalidArgument("the tensor is ", type.ToString(), ", but has ", tensor.size(),
                           " values");
  }
  if (tensor.raw() == nullptr && tensor.size() > 0)
    return InvalidArgument("the tensor's data is null");
  return Tensor::Wrap(type.dtype, type.shape, const_cast<void*>(tensor.raw()));
}

absl::StatusOr<std::map<std::string, Tensor>> FromPublic(
    const std::map<std::string, v1::Tensor>& tensors) {
  std::map<std::string, Tensor> borrowed;
  for (const auto& [name, tensor] : tensors) {
    ASSIGN_OR_RETURN(borrowed[name], WithContext(FromPublic(tensor), "'", name, "'"));
  }
  return borrowed;
}

v1::TensorInfo ToPublic(std::string name, const TensorType& type) {
  v1::TensorInfo info{std::move(name), ToPublic(type.dtype)};
  if (type.shape.has_rank()) info.shape = ToPublic(type.shape);
  return info;
}

v1::Attrs ToPublic(const AttrMap& attrs) {
  v1::Attrs converted;
  for (const auto& [name, attr] : attrs) {
    if (std::optional<v1::Attr> value = ToPublic(attr)) converted.emplace(name, *std::move(value));
  }
  return converted;
}

absl::StatusOr<AttrMap> FromPublic(const v1::Attrs& attrs) {
  AttrMap converted;
  for (const auto& [name, attr] : attrs) {
    ASSIGN_OR_RETURN(Attr value,
                     WithContext(std::visit(AttrConverter(), attr), "attribute '", name, "'"));
    converted.Set(name, std::move(value));
  }
  return converted;
}

}  // namespace planish
