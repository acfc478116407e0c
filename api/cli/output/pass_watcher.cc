#include "api/cli/output/pass_watcher.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/file.h"
#include "core/status.h"
#include "formats/io/paths.h"
#include "graph/text/printer.h"

namespace planish::cli {
namespace {

// Enough for shapes and paddings. Weights would bury the graph.
constexpr int64_t kMaxDumpedElements = 64;

// So that an earlier dump stays.
int64_t FirstFreeNumber(const std::string& folder) {
  int64_t next = 0;
  for (const std::string& name : ListFolder(folder)) {
    int number = 0;
    if (name.ends_with(".ir") && absl::SimpleAtoi(name.substr(0, name.find('-')), &number)) {
      next = std::max(next, int64_t{number} + 1);
    }
  }
  return next;
}

class Watcher : public PassObserver {
 public:
  Watcher(bool explains, std::string folder)
      : explains_(explains),
        folder_(std::move(folder)),
        next_number_(folder_.empty() ? 0 : FirstFreeNumber(folder_)) {}

  absl::Status BeforePass(absl::string_view /*pass*/, const Module& module) override {
    const std::lock_guard lock(mutex_);
    return std::exchange(has_started_, true) ? absl::OkStatus() : Dump("input", module);
  }

  absl::Status AfterPass(absl::string_view pass, const Module& module, bool changed) override {
    const std::lock_guard lock(mutex_);
    return changed ? Dump(pass, module) : absl::OkStatus();
  }

  void OnRefusal(absl::string_view pass, absl::string_view refusal) override {
    const std::lock_guard lock(mutex_);
    if (explains_) std::cerr << pass << ": " << refusal << "\n";
  }

 private:
  absl::Status Dump(absl::string_view label, const Module& module) {
    if (folder_.empty()) return absl::OkStatus();
    const std::string name = absl::StrFormat("%03d-%s.ir", next_number_++, label);
    const std::string text = PrintModule(module, {.max_elements = kMaxDumpedElements});
    if (DescriptorAt(folder_)) return WriteFile(folder_, absl::StrCat("# ", name, "\n", text));
    return WriteFile(std::filesystem::path(folder_) / name, text);
  }

  const bool explains_;
  const std::string folder_;
  std::mutex mutex_;
  int64_t next_number_;
  bool has_started_ = false;
};

}  // namespace

absl::StatusOr<PipelineExtensions> WatchPasses(const Arguments& arguments) {
  const std::string& folder = arguments.ir_folder;
  if (!arguments.explain && folder.empty()) return PipelineExtensions();
  std::error_code error;
  if (!folder.empty() && !DescriptorAt(folder)) std::filesystem::create_directories(folder, error);
  if (error) return InvalidArgument("--dump-ir ", folder, ": ", error.message());
  return PipelineExtensions{.observer = std::make_shared<Watcher>(arguments.explain, folder)};
}

}  // namespace planish::cli
