// DecodeCSV: records in the format of RFC 4180 to one tensor a column.

#include <algorithm>
#include <functional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "ops/string/map_strings.h"
#include "ops/string/numbers.h"
#include "ops/string/register.h"
#include "ops/support/irregular/element_runs.h"

namespace planish::strings {
namespace {

// `rest` starts after the opening quote, and is left after the closing one.
absl::StatusOr<std::string> TakeQuotedField(absl::string_view& rest, char delimiter) {
  std::string field;
  while (true) {
    const size_t quote = rest.find('"');
    if (quote == absl::string_view::npos) return InvalidArgument("a quoted field does not end");
    field.append(rest.data(), quote);
    rest.remove_prefix(quote + 1);
    if (rest.empty() || rest.front() == delimiter) return field;
    if (!absl::ConsumePrefix(&rest, "\"")) {
      return InvalidArgument("a quote inside a field must be doubled");
    }
    field += '"';
  }
}

using Fields = absl::InlinedVector<std::string, 16>;

class CsvFormat {
 public:
  explicit CsvFormat(const AttrMap& attrs)
      : delimiter_(attrs.String("field_delim")[0]),
        has_quotes_(attrs.Bool("use_quote_delim")),
        missing_(attrs.String("na_value")),
        columns_(attrs.Ints("select_cols")) {}

  absl::Status Decode(const KernelArgs& args, int64_t record) const {
    ASSIGN_OR_RETURN(const Fields fields,
                     SelectedFields(args.input(0).data<std::string>()[record]));
    if (fields.size() != args.outputs().size()) {
      return InvalidArgument("expected ", args.outputs().size(), " fields, not ", fields.size());
    }
    for (int i = 0; i < std::ssize(fields); ++i) {
      const Tensor& fallback = args.input(1 + i);
      if (!fields[i].empty() && fields[i] != missing_) {
        RETURN_IF_ERROR(WithContext(ParseElement(fields[i], args.output(i), record), "field ", i));
      } else if (fallback.size() == 1) {
        args.output(i).CopyFrom(fallback, 0, record, 1);
      } else {
        return InvalidArgument("field ", i, " is required but missing");
      }
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::string> TakeField(absl::string_view& rest) const {
    if (has_quotes_ && absl::ConsumePrefix(&rest, "\"")) return TakeQuotedField(rest, delimiter_);
    const absl::string_view field = rest.substr(0, rest.find(delimiter_));
    if (std::ranges::any_of(
            field, [&](char c) { return c == '\r' || c == '\n' || (c == '"' && has_quotes_); })) {
      return InvalidArgument("an unquoted field holds a quote or a line break");
    }
    rest.remove_prefix(field.size());
    return std::string(field);
  }

  // Reads no further than the last selected column.
  absl::StatusOr<Fields> SelectedFields(absl::string_view record) const {
    Fields fields;
    int64_t column = 0;
    const auto wants_more = [&] { return columns_.empty() || fields.size() < columns_.size(); };
    const auto offer = [&](std::string field) {
      if (columns_.empty() || columns_[fields.size()] == column) fields.push_back(std::move(field));
      ++column;
    };
    for (absl::string_view rest = record; !rest.empty() && wants_more();
         rest = rest.substr(!rest.empty())) {
      if (rest.front() == '\n' || rest.front() == '\r') continue;
      ASSIGN_OR_RETURN(std::string field, TakeField(rest));
      offer(std::move(field));
    }
    if (!record.empty() && record.back() == delimiter_ && wants_more()) offer("");
    return fields;
  }

  char delimiter_;
  bool has_quotes_;
  std::string missing_;
  Dims columns_;
};

absl::Status CsvShape(OpContext& op) {
  if (const std::string& delimiter = op.attrs().String("field_delim"); delimiter.size() != 1) {
    return InvalidArgument("field_delim must be one character, not ", Quoted(delimiter));
  }
  if (const Dims columns = op.attrs().Ints("select_cols"); !columns.empty()) {
    if (std::ssize(columns) != op.num_outputs() || columns[0] < 0 ||
        std::ranges::adjacent_find(columns, std::greater_equal{}) != columns.end()) {
      return InvalidArgument("select_cols must list ", op.num_outputs(),
                             " columns in rising order");
    }
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    const Shape& fallback = op.input_shape(1 + i);
    if (fallback.rank() > 1 || fallback.num_elements() > 1) {
      return InvalidArgument("field ", i, " can have one default at most, not ",
                             fallback.ToString());
    }
    op.set_output_shape(i, op.input_shape(0));
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> CsvKernel(const KernelSetup& op) {
  return Kernel{[format = CsvFormat(op.attrs())](const KernelArgs& args) {
    return ForEachString(args.input(0), kParseCost, args.pool(), [&](int64_t record) {
      return WithContext(format.Decode(args, record), "record ", record);
    });
  }};
}

}  // namespace

void RegisterCsvOps(OpTable& ops) {
  ops.Add({.signature = R"(DecodeCSV(records: string, record_defaults: list(OUT_TYPE))
               -> (output: list(OUT_TYPE))
               {field_delim: string = ",", use_quote_delim: bool = true, na_value: string = "",
                select_cols: list(int) = []})",
           .traits = kAcceptsUnranked,
           .shape = CsvShape,
           .kernel = CsvKernel});
}

}  // namespace planish::strings
