// Counts the characters of strings against `total_bytes` while a kernel is still making them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace planish {

class CharacterMeter {
 public:
  // Runs `work`, which fails as soon as what it has announced no longer fits. All is released at
  // the end, for Tensor::ChargeCharacters to take over.
  static absl::Status Around(absl::FunctionRef<absl::Status()> work);
  // Announces characters that are about to be stored. Outside Around it does nothing.
  static void Announce(int64_t characters);

 private:
  CharacterMeter() = default;
  ~CharacterMeter();

  std::atomic<int64_t> bytes_ = 0;
};

// As `text += piece`, announced.
inline void AppendMetered(std::string& text, absl::string_view piece) {
  if (text.size() + piece.size() > text.capacity()) {
    // The capacity at least doubles.
    CharacterMeter::Announce(static_cast<int64_t>(std::max(text.capacity(), piece.size())));
  }
  text.append(piece.data(), piece.size());
}

inline std::string CopyMetered(absl::string_view text) {
  std::string copy;
  AppendMetered(copy, text);
  return copy;
}

// An element of a string tensor, as seen by code that only moves elements. Copies are announced.
struct MeteredString {
  MeteredString() = default;
  MeteredString(const MeteredString& other) { *this = other; }
  MeteredString(MeteredString&&) = default;
  MeteredString& operator=(MeteredString&&) = default;
  MeteredString& operator=(const MeteredString& other) {
    if (other.text.size() > text.capacity()) CharacterMeter::Announce(std::ssize(other.text));
    text = other.text;
    return *this;
  }

  std::string text;
};

}  // namespace planish
