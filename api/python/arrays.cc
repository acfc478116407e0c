#include "api/python/arrays.h"

#include <nanobind/ndarray.h>
#include <string_view>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "api/model/feeds.h"
#include "api/python/gil.h"

namespace planish::python {
namespace {

// Copying this much costs less than making an array that owns a tensor.
constexpr int64_t kMaxCopiedBytes = 32 << 10;

// The most common first.
constexpr DType kNumpyDTypes[] = {
    DType::kFloat32, DType::kInt32,   DType::kInt64,     DType::kFloat64,   DType::kUInt8,
    DType::kBool,    DType::kFloat16, DType::kInt8,      DType::kInt16,     DType::kUInt16,
    DType::kUInt32,  DType::kUInt64,  DType::kComplex64, DType::kComplex128};

// NumPy's objects, which are never released.
struct Numpy {
  // They are looked up on first use, since the stub is generated where NumPy may be absent.
  static const Numpy& Get() {
    // The GIL guards it. A static's own guard could deadlock with the GIL.
    static const Numpy* numpy = nullptr;
    if (numpy == nullptr) numpy = new Numpy(nb::module_::import_("numpy"));
    return *numpy;
  }

  explicit Numpy(const nb::module_& numpy) : ndarray(nb::getattr(numpy, "ndarray").release()) {
    std::ranges::transform(kNumpyDTypes, dtypes, [&](DType dtype) {
      return numpy.attr("dtype")(DTypeName(dtype)).release();
    });
    object_dtype = numpy.attr("dtype")("object").release();
    empty = nb::getattr(numpy, "empty").release();
  }

  PyTypeObject* ndarray_type() const { return reinterpret_cast<PyTypeObject*>(ndarray.ptr()); }

  DType DTypeOf(nb::handle array) const {
    const nb::object dtype = nb::getattr(array, dtype_name);
    const nb::handle* found = std::ranges::find(dtypes, dtype.ptr(), &nb::handle::ptr);
    // An unpickled array has a dtype object of its own.
    if (found == std::end(dtypes))
      found = std::ranges::find_if(dtypes, [&](nb::handle each) { return each.equal(dtype); });
    return found != std::end(dtypes) ? kNumpyDTypes[found - dtypes] : DType::kUnknown;
  }

  nb::handle ObjectFor(DType dtype) const {
    const std::optional<DType> storage = NumpyStorage(dtype);
    return storage ? dtypes[std::ranges::find(kNumpyDTypes, *storage) - kNumpyDTypes]
                   : object_dtype;
  }

  nb::handle ndarray;
  nb::handle empty;
  nb::handle object_dtype;
  nb::handle dtype_name = PyUnicode_InternFromString("dtype");
  nb::handle dtypes[std::size(kNumpyDTypes)];
};

// From an array in C order of NumPy's own bytes, or of objects that are all bytes or str.
std::optional<Tensor> TryCopyStrings(nb::handle array) {
  if (!PyObject_TypeCheck(array.ptr(), Numpy::Get().ndarray_type())) return std::nullopt;
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_CONTIG_RO | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  const absl::Cleanup release = [&] { PyBuffer_Release(&buffer); };
  const absl::string_view format = buffer.format;
  if (format != "O" && !absl::EndsWith(format, "s")) return std::nullopt;
  const Shape shape = OrRaise(CheckedShape(DimSpan(buffer.shape, buffer.ndim)));
  Tensor tensor = OrRaise(Tensor::Allocate(DType::kString, shape));
  std::string* texts = tensor.mutable_data<std::string>();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (format != "O") {
      const std::string_view padded(static_cast<const char*>(buffer.buf) + i * buffer.itemsize,
                                    buffer.itemsize);
      texts[i] = padded.substr(0, padded.find_last_not_of('\0') + 1);
    } else if (!nb::try_cast(nb::handle(static_cast<PyObject**>(buffer.buf)[i]), texts[i])) {
      return std::nullopt;
    }
  }
  return tensor;
}

Tensor CopyStrings(const std::string& feed, nb::handle value) {
  std::optional<Tensor> tensor = TryCopyStrings(value);
  if (!tensor) tensor = TryCopyStrings(CallPython("planish._arrays", "as_strings", value));
  if (!tensor)
    Raise(InvalidArgument("feed '", feed, "': the model takes strings, as bytes or str"));
  return *std::move(tensor);
}

nb::object EmptyLike(const Tensor& tensor) {
  const Numpy& numpy = Numpy::Get();
  return numpy.empty(ToTuple(tensor.shape()), numpy.ObjectFor(tensor.dtype()));
}

nb::object StringArray(const Tensor& tensor) {
  nb::object array = EmptyLike(tensor);
  auto** objects = static_cast<PyObject**>(DataOfNewArray(array));
  for (int64_t i = 0; i < tensor.size(); ++i)
    Py_XDECREF(std::exchange(objects[i], ToBytes(tensor.data<std::string>()[i]).release().ptr()));
  return array;
}

// NumPy gets bytes and a dtype. From a typed buffer it would make int64 into numpy.longlong.
nb::object NumberArray(Tensor tensor, Sharing sharing) {
  if (sharing == Sharing::kIfLarge && tensor.byte_size() <= kMaxCopiedBytes) {
    nb::object array = EmptyLike(tensor);
    std::copy_n(tensor.raw(), tensor.byte_size(), static_cast<std::byte*>(DataOfNewArray(array)));
    return array;
  }
  auto owned = std::make_unique<Tensor>(std::move(tensor));
  const nb::capsule owner(owned.get(),
                          [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  Tensor& held = *owned.release();
  const nb::ndarray<nb::array_api, uint8_t> bytes(held.mutable_raw(),
                                                  {static_cast<size_t>(held.byte_size())}, owner);
  return Numpy::Get().ndarray(ToTuple(held.shape()), Numpy::Get().ObjectFor(held.dtype()), bytes);
}

}  // namespace

std::optional<DType> NumpyStorage(DType dtype) {
  switch (dtype) {
    case DType::kQInt8:
      return DType::kInt8;
    case DType::kQUInt8:
      return DType::kUInt8;
    case DType::kQInt16:
      return DType::kInt16;
    case DType::kQUInt16:
      return DType::kUInt16;
    case DType::kQInt32:
      return DType::kInt32;
    default:
      if (std::ranges::find(kNumpyDTypes, dtype) == std::end(kNumpyDTypes)) return std::nullopt;
      return dtype;
  }
}

std::optional<std::string> NumpyName(DType dtype) {
  if (dtype == DType::kString) return "object";
  if (dtype == DType::kBFloat16) return "float32";
  const std::optional<DType> storage = NumpyStorage(dtype);
  return storage ? std::optional(DTypeName(*storage)) : std::nullopt;
}

bool ArrayView::Open(nb::handle value, bool writable) {
  const Numpy& numpy = Numpy::Get();
  if (!PyObject_TypeCheck(value.ptr(), numpy.ndarray_type())) return false;
  dtype_ = numpy.DTypeOf(value);
  if (dtype_ == DType::kUnknown) return false;
  if (PyObject_GetBuffer(value.ptr(), &buffer_, writable ? PyBUF_CONTIG : PyBUF_CONTIG_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  const auto is_aligned = [&](size_t to) { return reinterpret_cast<uintptr_t>(data()) % to == 0; };
  return is_aligned(buffer_.itemsize) || buffer_.len == 0 ||
         (IsComplex(dtype_) && is_aligned(buffer_.itemsize / 2));
}

// NumPy's C ABI, in versions 1 and 2, fixes how an array starts. It is cheaper than a view.
void* DataOfNewArray(nb::handle array) {
  struct ArrayStart {
    PyObject header;
    void* data;
  };
  return reinterpret_cast<const ArrayStart*>(array.ptr())->data;
}

bool ArrayView::Holds(const TensorType& type) const {
  return (dtype_ == type.dtype || dtype_ == NumpyStorage(type.dtype)) &&
         std::ranges::equal(dims(), type.shape.dims());
}

std::optional<Tensor> Borrower::TryBorrow(nb::handle value, DType wanted) {
  ArrayView& view = views_.emplace_front();
  if (!view.Open(value)) return std::nullopt;
  return Tensor::Wrap(view.dtype() == NumpyStorage(wanted) ? wanted : view.dtype(),
                      OrRaise(CheckedShape(view.dims())), view.data());
}

Tensor Borrower::Borrow(const std::string& feed, nb::handle value, DType wanted) {
  if (wanted == DType::kString) return CopyStrings(feed, value);
  if (std::optional<Tensor> tensor = TryBorrow(value, wanted)) return *std::move(tensor);
  const nb::object array = CallPython(
      "planish._arrays", wanted == DType::kUnknown ? "as_either" : "as_numbers", feed, value);
  std::optional<Tensor> tensor = TryBorrow(array, wanted);
  return tensor ? *std::move(tensor) : CopyStrings(feed, array);
}

nb::object ToArray(Tensor tensor, Sharing sharing) {
  if (tensor.dtype() == DType::kBFloat16) tensor = OrRaise(ConvertFeed(tensor, DType::kFloat32));
  const bool is_scalar = tensor.shape().is_scalar();
  nb::object array = tensor.dtype() == DType::kString ? StringArray(tensor)
                                                      : NumberArray(std::move(tensor), sharing);
  if (is_scalar) return array[nb::tuple()];
  return array;
}

nb::object ToTuple(const Shape& shape) {
  if (!shape.has_rank()) return nb::none();
  nb::tuple_builder dims(shape.rank());
  for (const int64_t size : shape.dims()) dims.put(size < 0 ? std::nullopt : std::optional(size));
  return dims.commit();
}

}  // namespace planish::python
