#include "api/cli/output/watchers.h"

#include <filesystem>
#include <iostream>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "api/cli/output/dump_folder.h"
#include "core/file.h"
#include "core/status.h"

namespace planish::cli {
namespace {

class PassWatcher : public PassObserver {
 public:
  // `folder` may be null.
  PassWatcher(bool explains, std::shared_ptr<DumpFolder> folder)
      : explains_(explains), folder_(std::move(folder)) {}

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
    return folder_ != nullptr ? folder_->WriteModule(label, module) : absl::OkStatus();
  }

  const bool explains_;
  const std::shared_ptr<DumpFolder> folder_;
  std::mutex mutex_;
  bool has_started_ = false;
};

ClusterWatcher DumpClusters(const std::shared_ptr<DumpFolder>& folder) {
  return [folder](const Module& module, const std::string& cluster) -> ListingWriter {
    return [folder, stem = folder->ClaimStem(module, cluster)](absl::string_view kind,
                                                               absl::string_view text) {
      return folder->Write(absl::StrCat(stem, ".", kind), text);
    };
  };
}

}  // namespace

absl::StatusOr<Watchers> MakeWatchers(const Arguments& arguments) {
  Watchers watchers;
  std::shared_ptr<DumpFolder> folder;
  if (const std::string& path = arguments.ir_folder; !path.empty()) {
    std::error_code error;
    if (!DescriptorAt(path)) std::filesystem::create_directories(path, error);
    if (error) return InvalidArgument("--dump-ir ", path, ": ", error.message());
    folder = std::make_shared<DumpFolder>(path);
    watchers.clusters = DumpClusters(folder);
  }
  if (arguments.explain || folder != nullptr)
    watchers.passes.observer = std::make_shared<PassWatcher>(arguments.explain, folder);
  return watchers;
}

}  // namespace planish::cli
