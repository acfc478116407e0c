#include "runtime/compare/numbers.h"

#include "runtime/compare/storage.h"

namespace planish {

Number NumberAt(const Tensor& tensor, int64_t index) {
  Number number;
  VisitStorage(tensor.dtype(), [&]<typename T>(T) { number = Widen(tensor.data<T>()[index]); });
  return number;
}

}  // namespace planish
