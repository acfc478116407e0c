// planish run: a model's outputs, into a file or summarized.

#include <cmath>
#include <iostream>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/precision_report.h"
#include "api/cli/output/results.h"
#include "api/cli/output/reuse_report.h"
#include "api/cli/steps/observations.h"
#include "api/cli/steps/prepared_model.h"
#include "api/report/precision_json.h"
#include "api/report/tensor_json.h"
#include "core/status.h"
#include "formats/numpy/numpy.h"
#include "runtime/compare/numbers.h"

namespace planish::cli {
namespace {

std::string FormatElement(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) {
    constexpr size_t kMaxLength = 60;
    const std::string& text = tensor.data<std::string>()[index];
    return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, kMaxLength)), "\"",
                        text.size() > kMaxLength ? "..." : "");
  }
  const Number number = NumberAt(tensor, index);
  if (tensor.dtype() == DType::kBool) return number.real() != 0 ? "true" : "false";
  if (IsComplex(tensor.dtype())) return absl::StrFormat("%g%+gj", number.real(), number.imag());
  return IsFloat(tensor.dtype()) ? absl::StrFormat("%g", number.real())
                                 : absl::StrFormat("%.0f", number.real());
}

// As many items as fit a line.
std::string FormatLine(int64_t count, absl::FunctionRef<std::string(int64_t)> item) {
  constexpr size_t kWidth = 80;
  std::string line;
  for (int64_t i = 0; i < count; ++i) {
    if (line.size() >= kWidth) return line + "...";
    absl::StrAppend(&line, item(i), " ");
  }
  return line;
}

// The index in [begin, end) of the largest element times `sign`. A NaN wins, so that it shows.
int64_t FindExtreme(const Tensor& tensor, int64_t begin, int64_t end, int sign) {
  int64_t best = begin;
  for (int64_t i = begin; i < end; ++i) {
    const long double value = NumberAt(tensor, i).real();
    if (std::isnan(value)) return i;
    if (sign * value > sign * NumberAt(tensor, best).real()) best = i;
  }
  return best;
}

std::string Summarize(const NamedTensor& result) {
  const Tensor& tensor = result.second;
  const auto element = [&](int64_t index) { return FormatElement(tensor, index); };
  std::vector<Row> rows = {{"values", FormatLine(tensor.size(), element)}};
  if (tensor.size() > 1 && (IsFloat(tensor.dtype()) || IsInteger(tensor.dtype()))) {
    rows.push_back(
        {"range", absl::StrCat(element(FindExtreme(tensor, 0, tensor.size(), -1)), " to ",
                               element(FindExtreme(tensor, 0, tensor.size(), 1)))});
  }
  // A batch of scores: the place of each row's largest is a classifier's answer.
  if (IsFloat(tensor.dtype()) && tensor.shape().rank() == 2 && tensor.shape()[1] > 1) {
    const int64_t width = tensor.shape()[1];
    rows.push_back({"argmax", FormatLine(tensor.shape()[0], [&](int64_t row) {
                      return absl::StrCat(FindExtreme(tensor, row * width, (row + 1) * width, 1) %
                                          width);
                    })});
  }
  return absl::StrCat(result.first, "  ", tensor.type().ToString(), "\n",
                      FormatTable("ll", rows, "  "));
}

Json ToJson(const std::vector<NamedTensor>& results, const PreparedModel& model,
            const Observations& observations) {
  std::vector<Json> outputs;
  outputs.reserve(results.size());
  for (const auto& [name, tensor] : results) {
    outputs.push_back(Json::Object(DescribeTensor(name, tensor.type())));
  }
  const Callable& callable = *model.callable;
  Json::Members report = {{"outputs", Json::Array(outputs)},
                          {"compiled_clusters", callable.compiled_clusters()},
                          {"stored_clusters", model.session->stored_clusters()},
                          {"reuse", DescribeReuse(callable.reuse())},
                          {"precisions", DescribePrecisions(model.precisions)}};
  report.insert(report.end(), observations.json.begin(), observations.json.end());
  return Json::Object(report);
}

}  // namespace

absl::Status Run(const Arguments& arguments) {
  ASSIGN_OR_RETURN(PreparedModel model, PrepareModel(arguments, MissingValues::kFail));
  ASSIGN_OR_RETURN(const std::vector<Tensor> values, model.Run());
  std::vector<NamedTensor> results;
  results.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) results.emplace_back(model.outputs[i].key, values[i]);

  ASSIGN_OR_RETURN(const Observations observations, TakeObservations(arguments, model));
  ASSIGN_OR_RETURN(const std::vector<NamedTensor> unwritten, WriteResults(arguments, results));
  if (arguments.json) {
    std::cout << ToJson(results, model, observations).ToString();
    return absl::OkStatus();
  }
  for (const NamedTensor& result : unwritten) std::cout << Summarize(result);
  std::cout << FormatTable("ll", ListReuse(model.callable->reuse()))
            << FormatPrecisions(model.precisions) << observations.text;
  return absl::OkStatus();
}

}  // namespace planish::cli
