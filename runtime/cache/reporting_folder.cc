#include "runtime/cache/reporting_folder.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace planish {

std::optional<std::string> ReportingFolder::Read(const std::string& key, EntryKind kind) {
  absl::StatusOr<std::string> bytes = folder_.Read(key, kind);
  if (bytes.ok()) return *std::move(bytes);
  if (!absl::IsNotFound(bytes.status())) Note("not read", bytes.status());
  return std::nullopt;
}

void ReportingFolder::Keep(const std::string& key, EntryKind kind,
                           const absl::StatusOr<std::string>& bytes) {
  const absl::Status status = bytes.ok() ? folder_.Write(key, kind, *bytes) : bytes.status();
  if (!status.ok()) Note("not kept", status);
}

void ReportingFolder::Count(EntryKind kind, bool is_hit, double saved_ms) {
  const std::lock_guard lock(mutex_);
  CacheReport::Counts& counts = kind == EntryKind::kGraph ? report_.graphs : report_.code;
  ++(is_hit ? counts.hits : counts.misses);
  report_.saved_ms += saved_ms;
}

void ReportingFolder::Note(absl::string_view outcome, const absl::Status& cause) {
  std::string problem = absl::StrCat(outcome, ": ", cause.message());
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(report_.problems, problem) == 0)
    report_.problems.push_back(std::move(problem));
}

CacheReport ReportingFolder::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

}  // namespace planish
