// What the system says of this process's weight files.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>

namespace planish {

// Sums a field of /proc/self/smaps over the files that were made without a name.
inline int64_t BytesOfWeightFiles(const std::string& field = "Size:") {
  std::ifstream maps("/proc/self/smaps");
  int64_t kibibytes = 0;
  bool is_unnamed = false;
  for (std::string line; std::getline(maps, line);) {
    const bool starts_mapping = line.find('-') < line.find(' ');
    if (starts_mapping) is_unnamed = line.find("/#") != line.npos && line.ends_with("(deleted)");
    if (is_unnamed && line.starts_with(field)) kibibytes += std::stoll(line.substr(field.size()));
  }
  return kibibytes << 10;
}

inline int64_t ResidentBytesOfWeightFiles() { return BytesOfWeightFiles("Rss:"); }

}  // namespace planish
