// Variations on a text, for tests that break one thing at a time.
#pragma once

#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"

namespace planish {

// Replaces every `from`, of which there must be one.
inline std::string Edited(absl::string_view text, absl::string_view from, absl::string_view to) {
  std::string edited(text);
  EXPECT_GT(absl::StrReplaceAll({{from, to}}, &edited), 0) << "the text has no '" << from << "'";
  return edited;
}

}  // namespace planish
