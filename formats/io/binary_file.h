// Files too large to hold whole. Errors name the path.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace planish {

class BinaryFile {
 public:
  // Refuses anything but a regular file, and a Git LFS pointer.
  static absl::StatusOr<BinaryFile> Open(const std::string& path);
  static absl::StatusOr<BinaryFile> Create(const std::string& path);

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }

  absl::Status CheckHolds(uint64_t offset, uint64_t count) const;
  absl::Status ReadInto(uint64_t offset, uint64_t count, char* destination) const;
  // `visit` sees each part in turn, while that is still in the cache.
  absl::Status ReadInParts(uint64_t offset, absl::Span<char> destination,
                           absl::FunctionRef<void(absl::string_view)> visit) const;
  absl::StatusOr<std::string> Read(uint64_t offset, uint64_t count) const;

  absl::Status Append(absl::string_view bytes);
  // Returns once all that was appended is on the disk.
  absl::Status Flush();

 private:
  struct Closer {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  BinaryFile(std::string path, const char* mode);
  absl::Status LastError(absl::string_view action) const;

  std::string path_;
  std::unique_ptr<std::FILE, Closer> stream_;
  uint64_t size_ = 0;
};

}  // namespace planish
