#include "core/object.h"

#include <utility>

#include "core/release_object.h"
#include "core/status.h"

namespace planish {

Tensor HandleTo(DType dtype, ObjectRef object) {
  struct Element {
    ~Element() { ReleaseObject(std::move(object)); }
    ObjectRef object;
  };
  auto element = std::make_shared<Element>();
  element->object = std::move(object);
  void* data = &element->object;
  return Tensor::Wrap(dtype, {}, data, std::move(element));
}

absl::Status NotAHandleTo(absl::string_view kind, const Tensor& tensor) {
  if (!IsHandle(tensor.dtype()) || tensor.size() != 1) {
    return InvalidArgument("expected a ", kind, ", not a tensor ", tensor.type().ToString());
  }
  const Object* object = tensor.data<ObjectRef>()->get();
  return InvalidArgument("expected a ", kind, ", not a ",
                         object != nullptr ? object->kind() : "handle to nothing");
}

}  // namespace planish
