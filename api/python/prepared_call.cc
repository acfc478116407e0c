// A call for fixed shapes. No Python code runs unless an argument needs converting.

#include <algorithm>
#include <utility>

#include "absl/container/fixed_array.h"
#include "api/python/functions.h"
#include "api/python/gil.h"
#include "api/python/arrays.h"

namespace planish::python {
namespace {

// What an array must be.
struct Slot {
  TensorType type;
  Ref dtype;
  // For numpy.empty.
  Ref arguments;
};

bool Overlap(const View& a, const View& b) {
  const auto start = [](const View& view) { return reinterpret_cast<uintptr_t>(view->buf); };
  return start(a) < start(b) + b->len && start(b) < start(a) + a->len;
}

class PreparedCall {
 public:
  // `helper` is a planish._prepared.Helper.
  PreparedCall(std::shared_ptr<OpenCallable> open, std::vector<TensorType> feeds, const Ref& helper)
      : open_(std::move(open)),
        feeds_(std::move(feeds)),
        helper_(Ref::Share(helper.get())),
        empty_(PyObject_GetAttrString(helper.get(), "empty")) {
    idle_.push_back(TakeCall());
    for (const TensorType& type : feeds_) inputs_.push_back(SlotFor(type));
    for (const TensorType& type : idle_[0]->fetch_types()) outputs_.push_back(SlotFor(type));
  }

  Ref Call(PyObject* arguments, PyObject* keywords) {
    const size_t count = inputs_.size();
    if (PyTuple_Size(arguments) != std::ssize(inputs_))
      Raise(InvalidArgument("the call takes ", count, " inputs, not ", PyTuple_Size(arguments)));
    absl::FixedArray<View, 8> views(count + outputs_.size());
    for (size_t i = 0; i < count; ++i) OpenInput(i, PyTuple_GetItem(arguments, i), views[i]);
    Ref results = keywords != nullptr && PyDict_Size(keywords) > 0
                      ? GivenOutputs(keywords, absl::MakeSpan(views))
                      : NewOutputs(absl::MakeSpan(views).subspan(count));
    absl::FixedArray<void*, 8> buffers(views.size());
    for (size_t i = 0; i < views.size(); ++i) buffers[i] = views[i]->buf;

    std::unique_ptr<BoundCall> call = TakeCall();
    WithoutGil(
        [&] {
          return call->Run({buffers.data(), count}, {buffers.data() + count, outputs_.size()});
        },
        timeout_seconds_);
    idle_.push_back(std::move(call));
    return is_single_ ? Ref::Share(PyTuple_GetItem(results.get(), 0)) : std::move(results);
  }

 private:
  // Each thread that is in a call has its own. The GIL guards the idle ones.
  std::unique_ptr<BoundCall> TakeCall() {
    if (idle_.empty())
      return WithoutGil([&] { return open_->callable->Bind(feeds_); }, timeout_seconds_);
    std::unique_ptr<BoundCall> call = std::move(idle_.back());
    idle_.pop_back();
    return call;
  }

  Slot SlotFor(const TensorType& type) const {
    Ref dtype(PyObject_CallMethod(helper_.get(), "dtype", "i", static_cast<int>(type.dtype)));
    Ref arguments = Tuple(ToPython(type.shape), dtype);
    return {type, std::move(dtype), std::move(arguments)};
  }

  bool TryOpen(PyObject* array, const Slot& slot, int flags, View& view) const {
    PyObject* dtype = PyObject_GetAttr(array, dtype_name_.get());
    const bool fits = dtype != nullptr &&
                      PyObject_RichCompareBool(dtype, slot.dtype.get(), Py_EQ) == 1 &&
                      view.Open(array, flags | PyBUF_ND);
    Py_XDECREF(dtype);
    if (!fits) PyErr_Clear();
    return fits &&
           std::ranges::equal(slot.type.shape.dims(), absl::MakeSpan(view->shape, view->ndim)) &&
           reinterpret_cast<uintptr_t>(view->buf) % ElementSize(slot.type.dtype) == 0;
  }

  void OpenInput(size_t position, PyObject* value, View& view) const {
    const Slot& slot = inputs_[position];
    if (TryOpen(value, slot, 0, view)) return;
    const Ref array(PyObject_CallMethod(helper_.get(), "convert", "nO", position, value));
    if (!TryOpen(array.get(), slot, 0, view))
      Raise(InvalidArgument("feed '", open_->feeds[position], "' must be ", slot.type.ToString()));
  }

  Ref NewOutputs(absl::Span<View> views) const {
    Ref arrays = TupleOf(outputs_, [&](const Slot& slot) {
      return Ref(PyObject_Call(empty_.get(), slot.arguments.get(), nullptr));
    });
    for (size_t i = 0; i < views.size(); ++i) {
      if (!views[i].Open(PyTuple_GetItem(arrays.get(), i), PyBUF_WRITABLE)) throw PythonError();
    }
    return arrays;
  }

  // `views` has the inputs' first.
  Ref GivenOutputs(PyObject* keywords, absl::Span<View> views) const {
    PyObject* out = PyDict_GetItemWithError(keywords, out_name_.get());
    if (out == nullptr || PyDict_Size(keywords) > 1)
      Raise(InvalidArgument("the only keyword is `out`"));
    if (out == Py_None) return NewOutputs(views.subspan(inputs_.size()));
    Ref arrays(is_single_ ? PyTuple_Pack(1, out) : PySequence_Tuple(out));
    if (PyTuple_Size(arrays.get()) != std::ssize(outputs_))
      Raise(InvalidArgument("`out` must hold ", outputs_.size(), " arrays"));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const auto earlier = views.first(inputs_.size() + i);
      View& view = views[earlier.size()];
      if (!TryOpen(PyTuple_GetItem(arrays.get(), i), outputs_[i], PyBUF_WRITABLE, view) ||
          std::ranges::any_of(earlier, [&](const View& other) { return Overlap(view, other); })) {
        Raise(InvalidArgument("output ", i, " must be a writable ", outputs_[i].type.ToString(),
                              " in C order, which overlaps no other argument"));
      }
    }
    return arrays;
  }

  const std::shared_ptr<OpenCallable> open_;
  const std::optional<double> timeout_seconds_ = open_->owner->session->timeout_seconds();
  const std::vector<TensorType> feeds_;
  const Ref helper_;
  const Ref empty_;
  const bool is_single_ = ToBool(Ref(PyObject_GetAttrString(helper_.get(), "is_single")));
  const Ref dtype_name_{PyUnicode_InternFromString("dtype")};
  const Ref out_name_{PyUnicode_InternFromString("out")};
  std::vector<Slot> inputs_;
  std::vector<Slot> outputs_;
  std::vector<std::unique_ptr<BoundCall>> idle_;
};

PyObject* CallInstance(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return Boundary([&] { return Instance<PreparedCall>::Of(self).Call(arguments, keywords); });
}

}  // namespace

Ref Bind(Arguments arguments) {
  static PyObject* const type = Instance<PreparedCall>::DefineType(
      "planish.PreparedCall", {Py_tp_call, reinterpret_cast<void*>(CallInstance)});
  const std::shared_ptr<OpenCallable>& open = Unwrap<OpenCallable>(arguments[0]);
  std::vector<TensorType> feeds = open->callable->feed_types();
  const std::vector<Ref> shapes = Items(arguments[1]);
  for (size_t i = 0; i < std::min(feeds.size(), shapes.size()); ++i)
    feeds[i].shape = ToShape(shapes[i]);
  return Instance<PreparedCall>::Make(
      type, std::make_unique<PreparedCall>(open, std::move(feeds), arguments[2]));
}

}  // namespace planish::python
