// What a clone holds in place of a large file until Git LFS has fetched it.
#pragma once

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace planish {

inline bool IsLfsPointer(absl::string_view start) {
  return absl::StartsWith(start, "version https://git-lfs.github.com/spec/");
}

inline constexpr absl::string_view kLfsPointerAdvice =
    "this is a Git LFS pointer, not the file that it stands for; "
    "run 'git lfs pull' in its repository";

}  // namespace planish
