#include "formats/io/message_io.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/limits.h"
#include "core/status.h"
#include "formats/io/polling_stream.h"
#include "google/protobuf/empty.pb.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/stubs/logging.h"
#include "google/protobuf/text_format.h"

namespace planish {
namespace {

namespace pb = google::protobuf;

constexpr size_t kMaxMessageBytes = std::numeric_limits<int>::max();

absl::Status CheckSize(size_t bytes) {
  if (bytes <= kMaxMessageBytes) return absl::OkStatus();
  return ResourceExhausted(bytes, " bytes is over the 2 GiB limit of a protocol buffer");
}

// Text spells out the message inside an Any, under TensorFlow's name for its type.
class AnyTypes : public pb::TextFormat::Finder {
 public:
  const pb::Descriptor* FindAnyType(const pb::Message& /*any*/, const std::string& /*prefix*/,
                                    const std::string& name) const override {
    const pb::Descriptor* ours = pb::DescriptorPool::generated_pool()->FindMessageTypeByName(
        absl::StrReplaceAll(name, {{"tensorflow.", "planish.proto."}}));
    return ours != nullptr ? ours : pb::Empty::descriptor();
  }
};

class Diagnostics : public pb::io::ErrorCollector {
 public:
  explicit Diagnostics(UnknownFieldHandler on_unknown_field)
      : on_unknown_field_(on_unknown_field) {}

  const absl::Status& first_error() const { return first_error_; }

  void AddError(int line, int column, const std::string& message) override {
    constexpr size_t kMaxLength = 200;  // The message quotes a token, which may be a whole tensor.
    if (!first_error_.ok()) return;
    if (absl::StrContains(message, "recursion limit")) {
      first_error_ = WithContext(limits::nesting.Exceeded("the nesting"), Position(line, column));
      return;
    }
    first_error_ = InvalidArgument(
        Position(line, column), ": ",
        absl::StrReplaceAll(message.substr(0, kMaxLength), {{"planish.proto.", ""}}));
  }

  // An unknown field is only ever reported as prose, which quotes its parent and its name.
  void AddWarning(int line, int column, const std::string& message) override {
    const std::vector<std::string> parts = absl::StrSplit(message, '"');
    if (parts.size() != 5 || parts[2] != " has no field named ") return;
    on_unknown_field_({pb::DescriptorPool::generated_pool()->FindMessageTypeByName(parts[1]),
                       parts[3], Position(line, column)});
  }

 private:
  static std::string Position(int line, int column) {
    return absl::StrCat("line ", line + 1, ", column ", column + 1);
  }

  UnknownFieldHandler on_unknown_field_;
  absl::Status first_error_;
};

absl::Status ParseText(absl::string_view text, pb::Message& message,
                       UnknownFieldHandler on_unknown_field) {
  // Only a line feed ends a comment, which would otherwise swallow a file of bare carriage returns.
  std::string with_line_feeds;
  if (!absl::StrContains(text, '\n')) {
    text = with_line_feeds = absl::StrReplaceAll(text, {{"\r", "\n"}});
  }
  Diagnostics diagnostics(on_unknown_field);
  const AnyTypes any_types;
  pb::TextFormat::Parser parser;
  parser.SetFinder(&any_types);
  parser.RecordErrorsTo(&diagnostics);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(static_cast<int>(limits::nesting.value()));
  constexpr int kBlockBytes = 1 << 20;
  pb::io::ArrayInputStream blocks(text.data(), static_cast<int>(text.size()), kBlockBytes);
  PollingStream stream(blocks);
  const bool is_parsed = parser.Parse(&stream, &message);
  stream.ThrowIfStopped();
  RETURN_IF_ERROR(diagnostics.first_error());
  return is_parsed ? absl::OkStatus() : InvalidArgument("the text is malformed");
}

}  // namespace

// Most field tags and short lengths are control characters.
bool LooksLikeText(absl::string_view bytes) {
  return std::ranges::none_of(bytes.substr(0, 1024), [](char c) {
    return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  });
}

absl::Status ParseMessage(absl::string_view bytes, pb::Message& message) {
  return ParseMessage(bytes, message, [](const UnknownField&) {});
}

absl::Status ParseMessage(absl::string_view bytes, pb::Message& message,
                          UnknownFieldHandler on_unknown_field) {
  RETURN_IF_ERROR(CheckSize(bytes.size()));
  const pb::LogSilencer silencer;
  const std::string& type = message.GetDescriptor()->name();
  if (!LooksLikeText(bytes)) {
    if (ParseBinary(bytes, message)) return absl::OkStatus();
    // UTF-16 has a zero beside each ASCII character.
    if (std::ranges::count(bytes.substr(0, 4), '\0') == 2)
      return InvalidArgument("not a ", type, "; if it is UTF-16 text, save it as UTF-8");
    return InvalidArgument("not a ", type, ", or one that is truncated or damaged, or nested ",
                           limits::nesting.Over());
  }
  const absl::Status status = ParseText(bytes, message, on_unknown_field);
  if (status.ok()) return absl::OkStatus();
  // A binary message of a few bytes can consist of printable ones.
  const bool is_binary =
      ParseBinary(bytes, message) && message.GetReflection()->GetUnknownFields(message).empty();
  return is_binary ? absl::OkStatus() : WithContext(status, "not a valid text ", type);
}

bool ParseBinary(absl::string_view bytes, pb::Message& message) {
  if (bytes.size() > kMaxMessageBytes) return false;
  const pb::LogSilencer silencer;
  pb::io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                                  static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(static_cast<int>(limits::nesting.value()));
  return message.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage();
}

absl::StatusOr<std::string> SerializeAsBinary(const pb::Message& message) {
  RETURN_IF_ERROR(CheckSize(message.ByteSizeLong()));
  return message.SerializeAsString();
}

absl::Status AppendAsBinary(const pb::Message& message, std::string& bytes) {
  RETURN_IF_ERROR(CheckSize(bytes.size() + message.ByteSizeLong()));
  message.AppendToString(&bytes);
  return absl::OkStatus();
}

absl::StatusOr<std::string> SerializeAsText(const pb::Message& message) {
  const pb::LogSilencer silencer;
  pb::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);  // They would be printed by number, which no parser reads.
  std::string text;
  if (!printer.PrintToString(message, &text)) return Internal("can't print the message");
  RETURN_IF_ERROR(CheckSize(text.size()));
  return text;
}

}  // namespace planish
