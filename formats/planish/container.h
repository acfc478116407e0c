// The envelope of a .planish file: versioned, checksummed, and with its weights ready to use.
#pragma once

#include <string>
#include <utility>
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

// The type of an input whose free dimensions are unknown, and have names.
struct DeclaredType {
  TensorType type;
  // For each axis its name, or nothing. The last may be left out.
  std::vector<std::string> names;
};

// One set of shapes that has code.
struct CompiledShapes {
  std::string signature;
  std::vector<std::pair<std::string, DeclaredType>> inputs;
};

struct Container {
  // See packed_model.h.
  std::string model;
  // What the model and the code refer to by position. Those of a file are aligned.
  std::vector<SharedBytes> blobs;
  std::vector<CodeSection> code;
  // For people: a session finds its code without them.
  std::vector<CompiledShapes> shapes;
};

bool IsContainer(absl::string_view start);

absl::StatusOr<std::string> SerializeContainer(const Container& container);
// Checks every byte. The blobs are parts of `file`.
absl::StatusOr<Container> ParseContainer(const SharedBytes& file);
// Parses a copy of the file, with the blobs of a large one in weight files. Errors name it. If it
// is `mapped` instead, processes share its pages, and it must not change while the container is in
// use.
absl::StatusOr<Container> OpenContainer(const std::string& path, bool mapped);

}  // namespace planish
