// planish.impact

#include "api/impact/impact.h"

#include "api/impact/impact_json.h"
#include "api/impact/page.h"
#include "api/model/generated_input.h"
#include "api/model/interface.h"
#include "api/python/functions.h"
#include "api/python/gil.h"
#include "api/python/arrays.h"
#include "runtime/compare/numbers.h"

namespace planish::python {
namespace {

// A feed without a value gets a generated one.
absl::Status FitFeeds(Workload& workload, const SessionOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session,
                   Session::Load(workload.model.Clone(), AsWritten(options), nullptr));
  ASSIGN_OR_RETURN(const Callable* callable, session->MakeCallable(workload.selection));
  for (size_t i = 0; i < workload.feeds.size(); ++i) {
    const TensorType& type = callable->feed_types()[i];
    Tensor& feed = workload.feeds[i];
    ASSIGN_OR_RETURN(feed, WithContext(feed.has_value() ? ConvertFeed(feed, type.dtype)
                                                        : GenerateInput(type, "inputs"),
                                       "input '", workload.selection.feeds[i], "'"));
  }
  return absl::OkStatus();
}

}  // namespace

Ref MeasureImpact(Arguments arguments) {
  const Model& model = Unwrap<LoadedModel>(arguments[0])->model;
  Workload workload{model.Clone(),
                    ResolveKeys(model, {ToStrings(arguments[1]), ToStrings(arguments[3])})};
  Borrower borrower;
  for (const Ref& value : Items(arguments[2]))
    workload.feeds.push_back(value.get() == Py_None ? Tensor() : borrower.Borrow(value));
  const SessionOptions options = ToOptions(arguments[4]);
  const double seconds = ToDouble(arguments[5]);
  const std::string title = ToString(arguments[6]);

  std::string page;
  const Impact impact = WithoutGil([&]() -> absl::StatusOr<Impact> {
    RETURN_IF_ERROR(FitFeeds(workload, options));
    ASSIGN_OR_RETURN(Impact measured, planish::MeasureImpact(workload, options, seconds));
    if (!title.empty()) {
      ASSIGN_OR_RETURN(page, MakeImpactPage(title, measured, workload, options));
    }
    return measured;
  });
  return Tuple(Str(ToJson(impact).ToLine()), Bytes(page));
}

}  // namespace planish::python
