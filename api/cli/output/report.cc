#include "api/cli/output/report.h"

#include "absl/strings/str_format.h"

#include <algorithm>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace planish::cli {

std::string FormatTable(absl::string_view alignment, const std::vector<Row>& rows,
                        absl::string_view indent) {
  std::vector<size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Row& row : rows) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      absl::StrAppend(&line, alignment[i] == 'l' ? row[i] + padding : padding + row[i], "  ");
    }
    absl::StrAppend(&table, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return table;
}

// Not from getrusage, whose figure a program inherits from the one that started it.
int64_t PeakBytes() {
  std::ifstream status("/proc/self/status");
  int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes << 10;
}

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1 << 10) return absl::StrCat(bytes, " bytes");
  if (bytes < 1 << 20) return absl::StrFormat("%.1f KiB", bytes / 0x1p10);
  return absl::StrFormat("%.1f MiB", bytes / 0x1p20);
}

}  // namespace planish::cli
