// Protocol buffers from and to bytes, binary or text. Protobuf itself is kept from logging.
#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace planish {

// A field of a text file that its message does not declare.
struct UnknownField {
  const google::protobuf::Descriptor* parent;
  std::string name;
  // "line 3, column 7"
  std::string position;
};
using UnknownFieldHandler = absl::FunctionRef<void(UnknownField)>;

bool LooksLikeText(absl::string_view bytes);

// Tells binary from text by content. `bytes` must have been through DecodeText.
absl::Status ParseMessage(absl::string_view bytes, google::protobuf::Message& message);
absl::Status ParseMessage(absl::string_view bytes, google::protobuf::Message& message,
                          UnknownFieldHandler on_unknown_field);

// For bytes that can't be text.
bool ParseBinary(absl::string_view bytes, google::protobuf::Message& message);

absl::StatusOr<std::string> SerializeAsBinary(const google::protobuf::Message& message);
absl::Status AppendAsBinary(const google::protobuf::Message& message, std::string& bytes);
absl::StatusOr<std::string> SerializeAsText(const google::protobuf::Message& message);

}  // namespace planish
