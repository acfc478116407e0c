// Python's objects from C++, through the stable ABI. A failed call throws PythonError.
#pragma once

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <typeinfo>
#include <utility>
#include <vector>

#include "api/model/guard.h"

namespace planish::python {

// Python's error indicator is set.
struct PythonError {};

// An exiting interpreter ends a daemon thread by unwinding it, without the GIL. Destructors must
// then leave Python's objects alone.
inline bool IsInterpreterAlive() { return Py_IsInitialized() != 0; }

// An owned reference.
class Ref {
 public:
  // Takes over what a call returned.
  explicit Ref(PyObject* object) : object_(object) {
    if (object == nullptr) throw PythonError();
  }
  static Ref Share(PyObject* object) { return Ref(Py_XNewRef(object)); }
  static Ref None() { return Share(Py_None); }

  PyObject* get() const { return object_.get(); }
  PyObject* release() { return object_.release(); }

 private:
  struct Decrement {
    void operator()(PyObject* object) const {
      if (IsInterpreterAlive()) Py_DECREF(object);
    }
  };
  std::unique_ptr<PyObject, Decrement> object_;
};

// Raises the package's exception for it, unless an exception is on its way already.
[[noreturn]] void Raise(const absl::Status& error);

inline void Check(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}
template <typename T>
T Check(absl::StatusOr<T> result) {
  if (!result.ok()) Raise(result.status());
  return *std::move(result);
}

// What Python calls, around `work` that returns a Ref.
template <typename Work>
PyObject* Boundary(Work work) {
  try {
    return work().release();
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

// The positional arguments of a call.
using Arguments = const std::vector<Ref>&;

std::vector<Ref> Items(const Ref& iterable);
// Of a dictionary; nothing if it is absent or None.
std::optional<Ref> Entry(const Ref& dictionary, const char* key);

// From str or bytes. Bytes that are not UTF-8 travel as os.fsdecode has them.
std::string ToString(const Ref& text);
std::vector<std::string> ToStrings(const Ref& texts);
int64_t ToInt(const Ref& number);
double ToDouble(const Ref& number);
bool ToBool(const Ref& value);

Ref Str(absl::string_view text);
Ref Bytes(absl::string_view bytes);
Ref Int(int64_t number);

template <typename... Refs>
Ref Tuple(const Refs&... items) {
  return Ref(PyTuple_Pack(sizeof...(items), items.get()...));
}

template <typename Range, typename Convert>
Ref TupleOf(Range&& range, Convert convert) {
  Ref tuple(PyTuple_New(std::ssize(range)));
  Py_ssize_t position = 0;
  for (auto& item : range) PyTuple_SetItem(tuple.get(), position++, convert(item).release());
  return tuple;
}

// An object that Python can only hold and hand back.
template <typename T>
Ref Wrap(std::shared_ptr<T> value) {
  auto holder = std::make_unique<std::shared_ptr<T>>(std::move(value));
  Ref capsule(PyCapsule_New(holder.get(), typeid(T).name(), [](PyObject* self) {
    delete static_cast<std::shared_ptr<T>*>(PyCapsule_GetPointer(self, typeid(T).name()));
  }));
  std::ignore = holder.release();
  return capsule;
}

template <typename T>
const std::shared_ptr<T>& Unwrap(const Ref& capsule) {
  void* holder = PyCapsule_GetPointer(capsule.get(), typeid(T).name());
  if (holder == nullptr) throw PythonError();
  return *static_cast<std::shared_ptr<T>*>(holder);
}

// An object of a type of ours, which holds a T.
template <typename T>
struct Instance {
  static T& Of(PyObject* self) { return *reinterpret_cast<Instance*>(self)->value; }

  static PyObject* DefineType(const char* name, PyType_Slot behaviour) {
    const auto destroy = +[](PyObject* self) {
      PyTypeObject* type = Py_TYPE(self);
      delete &Of(self);
      PyObject_Free(self);
      Py_DECREF(type);
    };
    PyType_Slot slots[] = {behaviour, {Py_tp_dealloc, reinterpret_cast<void*>(destroy)}, {}};
    PyType_Spec spec = {name, sizeof(Instance), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return Ref(PyType_FromSpec(&spec)).release();
  }

  static Ref Make(PyObject* type, std::unique_ptr<T> value) {
    Ref self(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type), 0));
    reinterpret_cast<Instance*>(self.get())->value = value.release();
    return self;
  }

  PyObject base;
  T* value;
};

}  // namespace planish::python
