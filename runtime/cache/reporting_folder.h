// A cache folder that never fails its user: what goes wrong goes into a report.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/cache/folder.h"

namespace planish {

struct CacheReport {
  struct Counts {
    int hits = 0;
    int misses = 0;
  };

  Counts graphs;
  Counts code;
  // What the hits took to make, less all the time spent on the cache.
  double saved_ms = 0;
  // Why an entry was rebuilt or not kept, each once.
  std::vector<std::string> problems;
};

// Thread-safe.
class ReportingFolder {
 public:
  explicit ReportingFolder(CacheFolder folder) : folder_(std::move(folder)) {}

  template <typename Entry>
  std::optional<Entry> Find(const std::string& key, EntryKind kind,
                            absl::FunctionRef<absl::StatusOr<Entry>(absl::string_view)> parse) {
    const std::optional<std::string> bytes = Read(key, kind);
    if (!bytes) return std::nullopt;
    absl::StatusOr<Entry> entry = parse(*bytes);
    if (entry.ok()) return *std::move(entry);
    Note("rebuilt " + folder_.PathOf(key, kind), entry.status());
    return std::nullopt;
  }
  void Keep(const std::string& key, EntryKind kind, const absl::StatusOr<std::string>& bytes);

  void Count(EntryKind kind, bool is_hit, double saved_ms);
  void Note(absl::string_view outcome, const absl::Status& cause);
  CacheReport report() const;

 private:
  std::optional<std::string> Read(const std::string& key, EntryKind kind);

  const CacheFolder folder_;
  mutable std::mutex mutex_;
  CacheReport report_;
};

}  // namespace planish
