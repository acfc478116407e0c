#include "api/cli/output/results.h"

#include <algorithm>
#include <string>
#include <utility>

#include "core/file.h"
#include "core/status.h"

namespace planish::cli {
namespace {

absl::Status WriteArchive(const std::vector<NamedTensor>& results, const std::string& path) {
  absl::Status status = WriteNpz(results, path);
  if (!absl::IsDataLoss(status)) return status;
  return DataLoss(status.message(), "; --output-file KEY=PATH writes one string's exact bytes");
}

}  // namespace

absl::StatusOr<std::vector<NamedTensor>> WriteResults(const Arguments& arguments,
                                                      const std::vector<NamedTensor>& results) {
  std::vector<NamedTensor> others = results;
  std::vector<std::pair<std::string, absl::string_view>> files;
  for (const Assignment& file : arguments.output_files) {
    const Tensor& value = std::ranges::find(results, file.name, &NamedTensor::first)->second;
    if (value.dtype() != DType::kString || value.size() != 1) {
      return InvalidArgument(file.text, ": --output-file takes one string, but '", file.name,
                             "' is ", value.type().ToString());
    }
    files.emplace_back(file.text, *value.data<std::string>());
    std::erase_if(others, [&](const NamedTensor& result) { return result.first == file.name; });
  }
  if (!arguments.output.empty())
    RETURN_IF_ERROR(WriteArchive(std::exchange(others, {}), arguments.output));
  for (const auto& [path, bytes] : files) RETURN_IF_ERROR(WriteFile(path, bytes));
  return others;
}

}  // namespace planish::cli
