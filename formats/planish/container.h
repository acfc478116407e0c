// The envelope of a .planish file: versioned, checksummed, and with its weights ready to use.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/shared_bytes.h"

namespace planish {

// tests/formats/data/ has a sample of each version.
inline constexpr int kContainerVersion = 1;

// Machine code for one kind of CPU. Only the release that wrote it can read its contents.
struct CodeSection {
  std::string release;
  std::string target;
  std::string contents;
};

struct Container {
  // See packed_model.h.
  std::string model;
  // What the model and the code refer to by position. Those of a file are aligned.
  std::vector<SharedBytes> blobs;
  std::vector<CodeSection> code;
};

bool IsContainer(absl::string_view start);

absl::StatusOr<std::string> SerializeContainer(const Container& container);
// Checks every byte. The blobs are parts of `file`.
absl::StatusOr<Container> ParseContainer(const SharedBytes& file);
// Parses a copy of the file in memory. Errors name it. If it is `mapped` instead, processes
// share its pages, and it must not change while the container is in use.
absl::StatusOr<Container> OpenContainer(const std::string& path, bool mapped);

}  // namespace planish
