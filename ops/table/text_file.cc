// InitializeTableFromTextFile: one entry a line of a vocabulary file.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/string/map_strings.h"
#include "ops/string/numbers.h"
#include "ops/table/both_forms.h"
#include "ops/table/lookup_table.h"
#include "ops/table/model_files.h"
#include "ops/table/register.h"

namespace planish::table {
namespace {

// What key_index and value_index may name besides a column.
constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

absl::Status TextFileShape(OpContext& op) {
  const AttrMap& attrs = op.attrs();
  if (std::min(attrs.Int("key_index"), attrs.Int("value_index")) < kWholeLine) {
    return InvalidArgument("key_index and value_index must be -2 or more");
  }
  if (attrs.Int("vocab_size") < -1) return InvalidArgument("vocab_size must be -1 or more");
  if (const std::string& delimiter = attrs.String("delimiter"); delimiter.size() != 1) {
    return InvalidArgument("the delimiter must be one character, not ", strings::Quoted(delimiter));
  }
  return array::CheckRank(op, 1, "the filename", 0);
}

absl::Status ReadField(const AttrMap& attrs, int64_t field, absl::string_view line, int64_t number,
                       Tensor& column) {
  if (line.empty()) return InvalidArgument("it is empty");
  const uint64_t offset = attrs.Int("offset");
  if (field == kLineNumber) {
    if (column.dtype() != DType::kInt64) {
      return InvalidArgument("its number is an int64, not a ", DTypeName(column.dtype()));
    }
    column.mutable_data<uint64_t>()[number] = number + offset;
    return absl::OkStatus();
  }
  if (field != kWholeLine) {
    const std::vector<absl::string_view> fields =
        absl::StrSplit(line, attrs.String("delimiter")[0]);
    if (field >= std::ssize(fields)) return InvalidArgument("it has no column ", field);
    line = fields[field];
  }
  RETURN_IF_ERROR(strings::ParseElement(line, column, number));
  // TensorFlow shifts no other type of column.
  if (column.dtype() == DType::kInt32) column.mutable_data<uint32_t>()[number] += offset;
  return absl::OkStatus();
}

absl::Status Fill(LookupTable& table, const AttrMap& attrs, absl::string_view text) {
  std::vector<absl::string_view> lines = absl::StrSplit(text, '\n');
  for (absl::string_view& line : lines) absl::ConsumeSuffix(&line, "\r");
  if (lines.back().empty()) lines.pop_back();
  const int64_t wanted = attrs.Int("vocab_size");
  const int64_t count = wanted < 0 ? std::ssize(lines) : wanted;
  if (count > std::ssize(lines)) {
    return InvalidArgument("it has ", lines.size(), " lines, but vocab_size is ", count);
  }
  if (count == 0) return InvalidArgument("it gives the table no entry");
  ASSIGN_OR_RETURN(Tensor keys, Tensor::Allocate(table.spec().key.dtype, {count}));
  ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(table.spec().value.dtype, {count}));
  Poller poller;
  for (int64_t i = 0; i < count; ++i, poller.Advance()) {
    absl::Status status = ReadField(attrs, attrs.Int("key_index"), lines[i], i, keys);
    status.Update(ReadField(attrs, attrs.Int("value_index"), lines[i], i, values));
    RETURN_IF_ERROR(WithContext(status, "line ", i + 1));
  }
  return table.Import(keys, values);
}

absl::StatusOr<Kernel> TextFileKernel(const KernelSetup& op) {
  return Kernel{[attrs = op.attrs()](const KernelArgs& args) -> absl::Status {
    ASSIGN_OR_RETURN(LookupTable * table, TableOf(args));
    if (table->spec().is_mutable) return InvalidArgument("a mutable table can't be initialized");
    if (table->is_filled()) return absl::OkStatus();
    const std::string& path = strings::ScalarString(args.input(1));
    ASSIGN_OR_RETURN(const std::string text, ReadModelFile(args.context().resources, path));
    return WithContext(Fill(*table, attrs, text), path);
  }};
}

}  // namespace

void RegisterTextFileOps(OpTable& ops) {
  AddBothForms(ops, "InitializeTableFromTextFile",
               {.signature = R"(, filename: string) -> ()
                    {key_index: int, value_index: int, vocab_size: int = -1,
                     delimiter: string = "\t", offset: int = 0})",
                .shape = TextFileShape,
                .kernel = TextFileKernel});
}

}  // namespace planish::table
