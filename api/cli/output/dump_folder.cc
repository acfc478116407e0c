#include "api/cli/output/dump_folder.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/file.h"
#include "formats/io/paths.h"
#include "graph/text/printer.h"

namespace planish::cli {
namespace {

// Enough for shapes and paddings. Weights would bury the graph.
constexpr int64_t kMaxDumpedElements = 64;
constexpr size_t kMaxClusterName = 64;

int64_t FirstFreeNumber(const std::string& folder) {
  int64_t next = 0;
  for (const std::string& name : ListFolder(folder)) {
    int number = 0;
    if ((name.ends_with(".ir") || name.ends_with(".prim")) &&
        absl::SimpleAtoi(name.substr(0, name.find('-')), &number)) {
      next = std::max(next, int64_t{number} + 1);
    }
  }
  return next;
}

std::string Stem(int64_t number, absl::string_view label) {
  return absl::StrFormat("%03d-%s", number, label);
}

}  // namespace

DumpFolder::DumpFolder(std::string path)
    : path_(std::move(path)), next_number_(FirstFreeNumber(path_)) {}

absl::Status DumpFolder::WriteModule(absl::string_view label, const Module& module) {
  std::unique_lock lock(mutex_);
  const int64_t number = numbers_[&module] = next_number_++;
  lock.unlock();
  return Write(Stem(number, label) + ".ir",
               PrintModule(module, {.max_elements = kMaxDumpedElements}));
}

std::string DumpFolder::ClaimStem(const Module& module, absl::string_view cluster) {
  // A model may bring clusters of its own, under any names.
  std::string label(cluster.substr(0, kMaxClusterName));
  std::ranges::replace_if(label, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  const std::lock_guard lock(mutex_);
  if (const auto number = numbers_.find(&module); number != numbers_.end()) {
    const auto [stem, is_new] = stems_.insert(Stem(number->second, label));
    if (is_new) return *stem;
  }
  return Stem(next_number_++, label);
}

absl::Status DumpFolder::Write(const std::string& name, absl::string_view text) {
  const std::lock_guard lock(mutex_);
  if (DescriptorAt(path_)) return WriteFile(path_, absl::StrCat("# ", name, "\n", text));
  return WriteFile(std::filesystem::path(path_) / name, text);
}

}  // namespace planish::cli
