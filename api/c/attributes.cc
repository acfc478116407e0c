// An operation's attributes.

#include <algorithm>
#include <string>

#include "api/c/shared_graph.h"
#include "api/c/status.h"
#include "api/c/tensor.h"

namespace planish::c {
namespace {

absl::StatusOr<const Attr*> Find(const TF_Operation& operation, const char* name) {
  if (const Attr* attr = operation.node->attrs().Find(name)) return attr;
  return InvalidArgument("operation '", operation.node->name(), "' has no attribute '", name, "'");
}

template <typename T>
absl::StatusOr<const T*> As(const Attr& attr, const char* name) {
  if (const T* value = attr.try_as<T>()) return value;
  return InvalidArgument("attribute '", name, "' is of another type: ", AttrKindName(attr.kind()));
}

template <typename T>
absl::StatusOr<const T*> FindAs(const TF_Operation& operation, const char* name) {
  ASSIGN_OR_RETURN(const Attr* attr, Find(operation, name));
  return As<T>(*attr, name);
}

template <typename T, typename Out>
absl::Status GetOne(const TF_Operation& operation, const char* name, Out& out) {
  ASSIGN_OR_RETURN(const T* value, FindAs<T>(operation, name));
  out = static_cast<Out>(*value);
  return absl::OkStatus();
}

template <typename T, typename Out>
absl::Status GetList(const TF_Operation& operation, const char* name, Out* out, int capacity) {
  ASSIGN_OR_RETURN(const Attr::List* list, FindAs<Attr::List>(operation, name));
  for (int i = 0; i < capacity && i < std::ssize(*list); ++i) {
    ASSIGN_OR_RETURN(const T* value, As<T>((*list)[i], name));
    out[i] = static_cast<Out>(*value);
  }
  return absl::OkStatus();
}

TF_AttrType TypeOf(AttrKind kind) {
  // In the order of AttrKind.
  constexpr TF_AttrType kTypes[] = {TF_ATTR_INT,  TF_ATTR_FLOAT, TF_ATTR_BOOL,   TF_ATTR_STRING,
                                    TF_ATTR_TYPE, TF_ATTR_SHAPE, TF_ATTR_TENSOR, TF_ATTR_FUNC};
  return kind < AttrKind::kOpaque ? kTypes[static_cast<int>(kind)] : TF_ATTR_PLACEHOLDER;
}

int64_t SizeOf(const Attr& attr) {
  if (const auto* text = attr.try_as<std::string>()) return std::ssize(*text);
  const auto* shape = attr.try_as<Shape>();
  return shape != nullptr && shape->has_rank() ? shape->rank() : -1;
}

TF_AttrMetadata Describe(const Attr& attr, const AttrSpec* spec) {
  const auto* list = attr.try_as<Attr::List>();
  if (list == nullptr) return {0, -1, TypeOf(attr.kind()), SizeOf(attr)};
  const AttrKind kind = !list->empty()    ? list->front().kind()
                        : spec != nullptr ? spec->kind
                                          : AttrKind::kInt;
  int64_t total = 0;
  for (const Attr& item : *list) total += std::max<int64_t>(SizeOf(item), 0);
  const bool has_size = kind == AttrKind::kString || kind == AttrKind::kShape;
  return {1, std::ssize(*list), TypeOf(kind), has_size ? total : -1};
}

}  // namespace
}  // namespace planish::c

using planish::c::FindAs;
using planish::c::Report;

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name,
                                            TF_Status* status) {
  const absl::StatusOr<const planish::Attr*> attr = planish::c::Find(*operation, name);
  Report(status, [&] { return attr.status(); });
  if (!attr.ok()) return {};
  return planish::c::Describe(**attr, operation->node->op().signature.FindAttr(name));
}

void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* value,
                               size_t capacity, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const std::string* text, FindAs<std::string>(*operation, name));
    text->copy(static_cast<char*>(value), capacity);
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** values,
                                   size_t* lengths, int capacity, void* storage,
                                   size_t storage_size, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto* list, FindAs<planish::Attr::List>(*operation, name));
    size_t used = 0;
    for (int i = 0; i < capacity && i < std::ssize(*list); ++i) {
      ASSIGN_OR_RETURN(const std::string* text, planish::c::As<std::string>((*list)[i], name));
      if (text->size() > storage_size - used)
        return planish::InvalidArgument("the storage is too small for attribute '", name, "'");
      values[i] = static_cast<char*>(storage) + used;
      lengths[i] = text->copy(static_cast<char*>(values[i]), text->size());
      used += lengths[i];
    }
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value,
                            TF_Status* status) {
  Report(status, [&] { return planish::c::GetOne<int64_t>(*operation, name, *value); });
}

void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values,
                                int capacity, TF_Status* status) {
  Report(status, [&] { return planish::c::GetList<int64_t>(*operation, name, values, capacity); });
}

void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value,
                              TF_Status* status) {
  Report(status, [&] { return planish::c::GetOne<float>(*operation, name, *value); });
}

void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values,
                                  int capacity, TF_Status* status) {
  Report(status, [&] { return planish::c::GetList<float>(*operation, name, values, capacity); });
}

void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value,
                             TF_Status* status) {
  Report(status, [&] { return planish::c::GetOne<bool>(*operation, name, *value); });
}

void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values,
                                 int capacity, TF_Status* status) {
  Report(status, [&] { return planish::c::GetList<bool>(*operation, name, values, capacity); });
}

void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value,
                             TF_Status* status) {
  Report(status, [&] { return planish::c::GetOne<planish::DType>(*operation, name, *value); });
}

void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values,
                                 int capacity, TF_Status* status) {
  Report(status,
         [&] { return planish::c::GetList<planish::DType>(*operation, name, values, capacity); });
}

void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims,
                              int capacity, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto* shape, FindAs<planish::Shape>(*operation, name));
    std::copy_n(shape->dims().begin(), std::min(capacity, shape->rank()), dims);
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** value,
                               TF_Status* status) {
  *value = nullptr;
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto* tensor, FindAs<planish::Tensor>(*operation, name));
    ASSIGN_OR_RETURN(std::unique_ptr<TF_Tensor> copy, planish::c::ToC(*tensor));
    *value = copy.release();
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims,
                                  int* num_dims, int capacity, int64_t* storage, int storage_size,
                                  TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto* list, FindAs<planish::Attr::List>(*operation, name));
    for (int i = 0; i < capacity && i < std::ssize(*list); ++i) {
      ASSIGN_OR_RETURN(const auto* shape, planish::c::As<planish::Shape>((*list)[i], name));
      num_dims[i] = shape->has_rank() ? shape->rank() : -1;
      dims[i] = storage;
      storage_size -= std::max(num_dims[i], 0);
      if (storage_size < 0) return planish::InvalidArgument("the storage is too small");
      storage = std::ranges::copy(shape->dims(), storage).out;
    }
    return absl::OkStatus();
  });
}

void TF_OperationGetAttrTensorList(TF_Operation* operation, const char* name, TF_Tensor** values,
                                   int capacity, TF_Status* status) {
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto* list, FindAs<planish::Attr::List>(*operation, name));
    std::vector<std::unique_ptr<TF_Tensor>> copies;
    for (int i = 0; i < capacity && i < std::ssize(*list); ++i) {
      ASSIGN_OR_RETURN(const auto* tensor, planish::c::As<planish::Tensor>((*list)[i], name));
      ASSIGN_OR_RETURN(copies.emplace_back(), planish::c::ToC(*tensor));
    }
    std::ranges::transform(copies, values, [](auto& copy) { return copy.release(); });
    return absl::OkStatus();
  });
}
