// A call for fixed shapes. No Python code runs unless an argument is not yet an array in C order.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "api/model/feeds.h"
#include "api/model/interface.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"
#include "api/session/session.h"

namespace planish::python {
namespace {

// The memory of one call's inputs and then its outputs, and what keeps it in place.
struct Buffers {
  explicit Buffers(size_t count) : starts(count), views(count) {}

  absl::FixedArray<void*, 8> starts;
  absl::FixedArray<ArrayView, 8> views;
  // For the inputs that could not be used as they were.
  Borrower borrower;
  std::vector<Tensor> converted;
};

class PreparedCall {
 public:
  using FeedShapes = std::vector<std::pair<std::string, std::vector<int64_t>>>;

  PreparedCall(Session& session, const FeedShapes& feeds, const std::vector<std::string>& fetches,
               bool returns_tuple)
      : timeout_seconds_(session.timeout_seconds()),
        returns_tuple_(returns_tuple || fetches.size() != 1) {
    for (const auto& [name, dims] : feeds) feeds_.push_back(name);
    const Selection selection = ResolveKeys(session.model(), {feeds_, fetches});
    callable_ = WithoutGil([&] { return session.MakeCallable(selection); }, timeout_seconds_);
    inputs_ = callable_->feed_types();
    for (size_t i = 0; i < feeds.size(); ++i)
      inputs_[i].shape =
          OrRaise(WithContext(CheckedShape(feeds[i].second), "feed '", feeds_[i], "'"));
    idle_.push_back(TakeCall());

    for (const TensorType& type : inputs_) AddSlot(type);
    const nb::module_ numpy = nb::module_::import_("numpy");
    empty_ = numpy.attr("empty");
    for (const TensorType& type : idle_[0]->fetch_types()) {
      AddSlot(type);
      const nb::object dtype = numpy.attr("dtype")(NumpyName(type.dtype));
      outputs_.push_back({type, nb::make_tuple(ToTuple(type.shape), dtype)});
    }
  }

  nb::object Call(const nb::args& values, nb::handle out) {
    if (values.size() != inputs_.size())
      Raise(InvalidArgument("the call takes ", inputs_.size(), " inputs, not ", values.size()));
    Buffers buffers(inputs_.size() + outputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i) AddInput(i, values[i], buffers);
    nb::object results = returns_tuple_  ? AddOutputs(out, buffers)
                         : out.is_none() ? AddNewOutput(0, buffers)
                                         : AddGivenOutput(0, out, buffers);

    const absl::Span<void* const> starts = buffers.starts;
    std::unique_ptr<BoundCall> call = TakeCall();
    WithoutGil(
        [&] { return call->Run(starts.first(inputs_.size()), starts.last(outputs_.size())); },
        timeout_seconds_);
    idle_.push_back(std::move(call));
    return results;
  }

 private:
  struct Output {
    TensorType type;
    // For numpy.empty. Packing them once is cheaper than a call through nanobind.
    nb::tuple arguments;
  };

  void AddSlot(const TensorType& type) {
    if (!NumpyStorage(type.dtype))
      Raise(Unimplemented("a prepared call needs types that NumPy has, unlike ", type.ToString()));
    byte_sizes_.push_back(type.byte_size());
  }

  // Each thread that is in a call has its own. The GIL guards the idle ones.
  std::unique_ptr<BoundCall> TakeCall() {
    if (idle_.empty())
      return WithoutGil([&] { return callable_->Bind(inputs_); }, timeout_seconds_);
    std::unique_ptr<BoundCall> call = std::move(idle_.back());
    idle_.pop_back();
    return call;
  }

  void AddInput(size_t index, nb::handle value, Buffers& buffers) const {
    const TensorType& type = inputs_[index];
    if (ArrayView& view = buffers.views[index]; view.Open(value) && view.Holds(type)) {
      buffers.starts[index] = view.data();
      return;
    }
    const std::string& name = feeds_[index];
    Tensor& feed = buffers.converted.emplace_back(buffers.borrower.Borrow(name, value, type.dtype));
    if (feed.shape() != type.shape)
      Raise(InvalidArgument("feed '", name, "' must be ", type.ToString()));
    WithoutGil([&] { return ConvertFeeds({&name, 1}, {&type, 1}, {&feed, 1}); });
    buffers.starts[index] = feed.mutable_raw();
  }

  nb::object AddNewOutput(size_t index, Buffers& buffers) const {
    nb::object array =
        nb::steal(PyObject_Call(empty_.ptr(), outputs_[index].arguments.ptr(), nullptr));
    if (!array.is_valid()) throw nb::python_error();
    buffers.starts[inputs_.size() + index] = DataOfNewArray(array);
    return array;
  }

  bool OverlapsEarlier(size_t slot, const void* start, const Buffers& buffers) const {
    const auto begin = reinterpret_cast<uintptr_t>(start);
    for (size_t i = 0; i < slot; ++i) {
      const auto other = reinterpret_cast<uintptr_t>(buffers.starts[i]);
      if (begin < other + byte_sizes_[i] && other < begin + byte_sizes_[slot]) return true;
    }
    return false;
  }

  nb::object AddGivenOutput(size_t index, nb::handle array, Buffers& buffers) const {
    const TensorType& type = outputs_[index].type;
    const size_t slot = inputs_.size() + index;
    ArrayView& view = buffers.views[slot];
    if (!view.Open(array, /*writable=*/true) || !view.Holds(type) ||
        OverlapsEarlier(slot, view.data(), buffers)) {
      Raise(InvalidArgument("output ", index, " must be a writable ", type.ToString(),
                            " in C order, which overlaps no other argument"));
    }
    buffers.starts[slot] = view.data();
    return nb::borrow(array);
  }

  nb::object AddOutputs(nb::handle out, Buffers& buffers) const {
    if (out.is_none()) {
      nb::tuple_builder arrays(outputs_.size());
      for (size_t i = 0; i < outputs_.size(); ++i) arrays.put(AddNewOutput(i, buffers));
      return arrays.commit();
    }
    nb::tuple arrays(out);
    if (arrays.size() != outputs_.size())
      Raise(InvalidArgument("`out` must hold ", outputs_.size(), " arrays"));
    for (size_t i = 0; i < outputs_.size(); ++i) AddGivenOutput(i, arrays[i], buffers);
    return arrays;
  }

  const std::optional<double> timeout_seconds_;
  const bool returns_tuple_;
  Callable* callable_;
  std::vector<std::string> feeds_;
  std::vector<TensorType> inputs_;
  std::vector<Output> outputs_;
  // The size of each input, and then of each output.
  std::vector<size_t> byte_sizes_;
  nb::object empty_;
  std::vector<std::unique_ptr<BoundCall>> idle_;
};

// The result is a function, which Python calls more cheaply than an object with __call__.
nb::any Prepare(ModelSession& open, const PreparedCall::FeedShapes& feeds,
                const std::vector<std::string>& fetches, bool returns_tuple) {
  struct Closure {
    // The session must outlive the call, so it comes first.
    nb::object session;
    PreparedCall call;
  };
  auto closure = std::make_unique<Closure>(
      Closure{nb::find(open), {*open.session, feeds, fetches, returns_tuple}});
  return nb::borrow<nb::any>(nb::cpp_function(
      [closure = std::move(closure)](const nb::args& inputs, nb::handle out) {
        return closure->call.Call(inputs, out);
      },
      nb::name("prepared_call"), "inputs"_a, "out"_a = nb::none()));
}

}  // namespace

void BindPreparedCall(nb::module_& module) {
  module.def("prepare", Prepare, "session"_a, "feeds"_a, "fetches"_a, "returns_tuple"_a);
}

}  // namespace planish::python
