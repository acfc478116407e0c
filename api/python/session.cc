// Starting a session, running it, and asking about it.

#include "api/session/session.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/strip.h"
#include "api/model/binding.h"
#include "api/model/feeds.h"
#include "api/model/interface.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"
#include "api/report/precision_json.h"
#include "api/report/profile_json.h"
#include "core/option_names.h"
#include "graph/needed_nodes.h"

namespace planish::python {
namespace {

using Names = std::vector<std::string>;
// The Chrome trace as JSON, TensorFlow's RunMetadata, and the notes.
using PackedTrace = std::tuple<std::string, nb::bytes, Names>;

// One choice of feeds and fetches, as Session.run takes them.
struct Runner {
  const Session& session;
  Callable& callable;
  Names feeds;
  // For each fetch. One without a value is only run, and gives None.
  std::vector<bool> has_value;
};

struct SignatureRunner {
  SignatureRunner(ModelSession& open, const std::string& key)
      : session(*open.session), key(key), signature(open.signatures.at(key)) {
    for (const Endpoint& input : signature.inputs) input_keys.push_back(input.key);
    for (const Endpoint& output : signature.outputs) output_keys.push_back(nb::cast(output.key));
  }

  Session& session;
  std::string key;
  const EntryPoint& signature;
  Names input_keys;
  std::vector<nb::object> output_keys;
  // Made by the first call, so that its timeout covers that too.
  std::atomic<Callable*> callable = nullptr;
};

ModelSession Open(const LoadedModel& loaded, const Settings& settings) {
  return WithoutGil([&] { return OpenSession(loaded, settings); },
                    settings.session.timeout_seconds);
}

bool HasOutputs(const Model& model, const std::string& fetch) {
  const Graph& graph = model.module.main;
  const Selection selection = ResolveKeys(model, {.fetches = {fetch}});
  const auto node = std::ranges::find(graph, selection.fetches[0], &Node::name);
  return node == graph.end() || node->num_outputs() > 0 || node->Has(kOpaque);
}

Runner MakeRunner(ModelSession& open, const Names& feeds, const Names& fetches,
                  std::optional<double> timeout) {
  Session& session = *open.session;
  Selection selection{.feeds = feeds};
  std::vector<bool> has_value;
  for (const std::string& fetch : fetches) {
    absl::string_view name = fetch;
    has_value.push_back(!absl::ConsumePrefix(&name, "^") && HasOutputs(session.model(), fetch));
    (has_value.back() ? selection.fetches : selection.targets).emplace_back(name);
  }
  Callable* callable =
      WithoutGil([&] { return session.MakeCallable(ResolveKeys(session.model(), selection)); },
                 TimeoutOfCall(timeout, session.timeout_seconds()));
  return {session, *callable, feeds, std::move(has_value)};
}

// The results are the caller's to write.
absl::StatusOr<std::vector<Tensor>> ConvertAndRun(Callable& callable, const Names& names,
                                                  std::vector<Tensor> feeds,
                                                  const RunOptions& options = {}) {
  RETURN_IF_ERROR(ConvertFeeds(names, callable.feed_types(), absl::MakeSpan(feeds)));
  ASSIGN_OR_RETURN(std::vector<Tensor> results, callable.Run(feeds, options));
  for (Tensor& result : results) {
    ASSIGN_OR_RETURN(result, Unshared(std::move(result)));
  }
  return results;
}

std::optional<PackedTrace> Pack(const Trace& trace) {
  if (trace.level == TraceLevel::kNone) return std::nullopt;
  return PackedTrace(SerializeChromeTrace(trace), ToBytes(OrRaise(SerializeRunMetadata(trace))),
                     trace.notes);
}

using Results = nb::typed<nb::list, nb::any>;

Results RunWith(const Runner& runner, absl::Span<const nb::object> values,
                std::optional<double> timeout, const RunOptions& options) {
  const std::vector<TensorType>& types = runner.callable.feed_types();
  if (values.size() != types.size()) Raise(InvalidArgument("it takes ", types.size(), " feeds"));
  Borrower borrower;
  std::vector<Tensor> feeds;
  feeds.reserve(types.size());
  for (size_t i = 0; i < types.size(); ++i)
    feeds.push_back(borrower.Borrow(runner.feeds[i], values[i], types[i].dtype));
  std::vector<Tensor> results = WithoutGil(
      [&] { return ConvertAndRun(runner.callable, runner.feeds, std::move(feeds), options); },
      TimeoutOfCall(timeout, runner.session.timeout_seconds()));
  nb::list arrays;
  auto result = results.begin();
  for (const bool has_value : runner.has_value)
    arrays.append(has_value ? ToArray(std::move(*result++)) : nb::none());
  return arrays;
}

std::pair<Results, std::optional<PackedTrace>> Run(const Runner& runner,
                                                   const std::vector<nb::object>& values,
                                                   std::optional<double> timeout,
                                                   const std::optional<std::string>& trace_level) {
  Trace trace;
  RunOptions options{.trace = &trace};
  if (trace_level) {
    options.trace_level =
        OrRaise(WithContext(ParseTraceLevel(*trace_level), "level '", *trace_level, "'"));
  }
  Results results = RunWith(runner, values, timeout, options);
  return {std::move(results), Pack(trace)};
}

Results RunPlainly(const Runner& runner, const nb::typed<nb::dict, nb::any, nb::any>& feeds) {
  absl::InlinedVector<nb::object, 8> values;
  for (const auto [name, value] : feeds) values.push_back(nb::borrow(value));
  return RunWith(runner, values, std::nullopt, {});
}

using Keyed = nb::typed<nb::dict, nb::str, nb::any>;

Keyed Call(SignatureRunner& runner, const Keyed& inputs) {
  const EntryPoint& signature = runner.signature;
  Borrower borrower;
  absl::InlinedVector<NamedTensor, 4> arguments;
  for (const auto [input_key, value] : inputs) {
    const auto name = nb::cast<std::string>(input_key);
    const auto input = std::ranges::find(signature.inputs, name, &Endpoint::key);
    const DType wanted = input != signature.inputs.end() ? input->type.dtype : DType::kUnknown;
    arguments.push_back({name, borrower.Borrow(name, value, wanted)});
  }
  std::vector<Tensor> results = WithoutGil(
      [&]() -> absl::StatusOr<std::vector<Tensor>> {
        ASSIGN_OR_RETURN(std::vector<Tensor> feeds,
                         BindSignature(runner.key, signature, arguments));
        if (runner.callable == nullptr) {
          ASSIGN_OR_RETURN(runner.callable, runner.session.MakeCallable(SelectionOf(signature)));
        }
        return ConvertAndRun(*runner.callable, runner.input_keys, std::move(feeds));
      },
      runner.session.timeout_seconds());
  nb::dict outputs;
  for (size_t i = 0; i < results.size(); ++i)
    outputs[runner.output_keys[i]] = ToArray(std::move(results[i]));
  return outputs;
}

std::string ChooseSignature(const ModelSession& open, const std::optional<std::string>& wanted) {
  std::string key = wanted.value_or(DefaultKey(open.signatures));
  OrRaise(CheckHasSignature(open.signatures, key));
  return key;
}

std::string TakeProfile(ModelSession& open) {
  Session& session = *open.session;
  return DescribeProfile(session.TakeProfile(), session.profiling(), session.module()).ToLine();
}

}  // namespace

void BindSession(nb::module_& module) {
  nb::class_<Endpoint>(module, "Endpoint")
      .def_ro("key", &Endpoint::key)
      .def_ro("tensor", &Endpoint::tensor)
      .def_prop_ro("dtype", [](const Endpoint& self) { return NumpyName(self.type.dtype); })
      .def_prop_ro(
          "shape", [](const Endpoint& self) { return ToTuple(self.type.shape); },
          nb::sig("def shape(self) -> tuple[int | None, ...] | None"));
  nb::class_<EntryPoint>(module, "EntryPoint")
      .def_ro("inputs", &EntryPoint::inputs)
      .def_ro("outputs", &EntryPoint::outputs);
  nb::class_<Runner>(module, "Runner")
      .def("run", Run, "values"_a, "timeout"_a.none(), "trace_level"_a.none(),
           "Returns a value for each fetch, and the trace if there is one.")
      .def("run_plainly", RunPlainly,
           "Takes a dictionary whose values are in the order of the feeds.");
  nb::class_<ModelSession>(module, "Session")
      .def(nb::new_(&Open), "model"_a, "settings"_a)
      .def_ro("signatures", &ModelSession::signatures)
      .def_prop_ro("prepare_ms",
                   [](const ModelSession& self) { return self.session->prepare_ms(); })
      .def_prop_ro("stored_clusters",
                   [](const ModelSession& self) { return self.session->stored_clusters(); })
      .def_prop_ro(
          "precisions",
          [](const ModelSession& self) { return DescribePrecisions(self.precisions).ToLine(); })
      .def("choose_signature", ChooseSignature, "key"_a.none())
      .def("make_runner", MakeRunner, "feeds"_a, "fetches"_a, "timeout"_a.none(),
           nb::keep_alive<0, 1>(), "A fetch that begins with a caret is a node to run.")
      .def("take_profile", TakeProfile);
  nb::class_<SignatureRunner>(module, "SignatureRunner")
      .def(nb::init<ModelSession&, const std::string&>(), "session"_a, "key"_a,
           nb::keep_alive<1, 2>())
      .def("call", Call, "inputs"_a);
}

}  // namespace planish::python
