// Starting a session, running it, and asking about it.

#include "api/model/sessions.h"

#include <algorithm>
#include <utility>

#include "api/model/interface.h"
#include "api/python/functions.h"
#include "api/python/gil.h"
#include "api/python/arrays.h"
#include "api/report/profile_json.h"
#include "core/option_names.h"
#include "runtime/compare/numbers.h"

namespace planish::python {
namespace {

Session& SessionOf(const Ref& capsule) { return *Unwrap<OpenSession>(capsule)->session; }

std::optional<double> TimeoutOf(const Ref& given, const OpenSession& open) {
  return given.get() != Py_None ? ToDouble(given) : open.session->timeout_seconds();
}

absl::StatusOr<std::vector<Tensor>> ConvertAndRun(const OpenCallable& open,
                                                  std::vector<Tensor> feeds,
                                                  const RunOptions& options) {
  const std::vector<TensorType>& types = open.callable->feed_types();
  for (size_t i = 0; i < std::min(feeds.size(), types.size()); ++i) {
    if (feeds[i].dtype() == types[i].dtype) continue;
    ASSIGN_OR_RETURN(
        feeds[i], WithContext(ConvertFeed(feeds[i], types[i].dtype), "feed '", open.feeds[i], "'"));
  }
  ASSIGN_OR_RETURN(std::vector<Tensor> results, open.callable->Run(feeds, options));
  for (Tensor& result : results) {
    ASSIGN_OR_RETURN(result, Unshared(std::move(result)));
  }
  return results;
}

Ref Describe(const Trace& trace) {
  if (trace.level == TraceLevel::kNone) return Ref::None();
  return Tuple(Str(SerializeChromeTrace(trace)), Bytes(Check(SerializeRunMetadata(trace))),
               TupleOf(trace.notes, Str));
}

}  // namespace

Ref NewSession(Arguments arguments) {
  const LoadedModel& loaded = *Unwrap<LoadedModel>(arguments[0]);
  const SessionOptions options = ToOptions(arguments[1]);
  auto open = std::make_shared<OpenSession>();
  open->session =
      WithoutGil([&] { return StartSession(loaded.model.Clone(), loaded.source, options); },
                 options.timeout_seconds);
  if (const std::optional<Ref> cache = Entry(arguments[1], "cache"))
    open->session->UseCache({ToString(*cache)});
  return Wrap(std::move(open));
}

Ref HasOutputs(Arguments arguments) {
  const Model& model = SessionOf(arguments[0]).model();
  const Graph& graph = model.module.main;
  const Selection selection = ResolveKeys(model, {.fetches = {ToString(arguments[1])}});
  const auto node = std::ranges::find(graph, selection.fetches[0], &Node::name);
  return Ref(PyBool_FromLong(node == graph.end() || node->num_outputs() > 0 || node->Has(kOpaque)));
}

Ref Select(Arguments arguments) {
  const std::shared_ptr<OpenSession>& open = Unwrap<OpenSession>(arguments[0]);
  const Model& model = open->session->model();
  std::vector<std::string> feeds = ToStrings(arguments[1]);
  const Selection selection =
      ResolveKeys(model, {feeds, ToStrings(arguments[2]), ToStrings(arguments[3])});
  Callable* callable = WithoutGil([&] { return open->session->MakeCallable(selection); },
                                  TimeoutOf(arguments[4], *open));
  return Tuple(Wrap(std::make_shared<OpenCallable>(OpenCallable{open, callable, std::move(feeds)})),
               TupleOf(callable->feed_types(),
                       [](const TensorType& type) { return Int(static_cast<int>(type.dtype)); }));
}

Ref Run(Arguments arguments) {
  const OpenCallable& open = *Unwrap<OpenCallable>(arguments[0]);
  Borrower borrower;
  std::vector<Tensor> feeds;
  for (const Ref& value : Items(arguments[1])) feeds.push_back(borrower.Borrow(value));
  Trace trace;
  RunOptions options{.trace = &trace};
  if (arguments[3].get() != Py_None) {
    const std::string name = ToString(arguments[3]);
    const absl::StatusOr<TraceLevel> level = ParseTraceLevel(name);
    if (!level.ok()) Raise(InvalidArgument("level '", name, "' ", level.status().message()));
    options.trace_level = *level;
  }
  std::vector<Tensor> results =
      WithoutGil([&] { return ConvertAndRun(open, std::move(feeds), options); },
                 TimeoutOf(arguments[2], *open.owner));
  return Tuple(TupleOf(results, [](Tensor& result) { return ToPython(std::move(result)); }),
               Describe(trace));
}

Ref TakeProfile(Arguments arguments) {
  Session& session = SessionOf(arguments[0]);
  return Str(
      DescribeProfile(session.TakeProfile(), session.profiling(), session.module()).ToLine());
}

Ref StoredClusters(Arguments arguments) { return Int(SessionOf(arguments[0]).stored_clusters()); }

}  // namespace planish::python
