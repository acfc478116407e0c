// The files of --dump-ir, numbered in the order in which they were made.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "graph/module.h"

namespace planish::cli {

// It replaces no earlier dump. Thread-safe.
class DumpFolder {
 public:
  // The folder must exist. If the path is a stream instead, the files follow one another there.
  explicit DumpFolder(std::string path);

  // Writes "007-LABEL.ir", under the next number.
  absl::Status WriteModule(absl::string_view label, const Module& module);
  // "007-cluster_0", where 7 is the number under which the module was last written.
  std::string ClaimStem(const Module& module, absl::string_view cluster);
  absl::Status Write(const std::string& name, absl::string_view text);

 private:
  const std::string path_;
  std::mutex mutex_;
  int64_t next_number_;
  absl::flat_hash_map<const Module*, int64_t> numbers_;
  absl::flat_hash_set<std::string> stems_;
};

}  // namespace planish::cli
