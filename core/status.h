// Helpers for returning and annotating absl::Status.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define PLANISH_CONCAT_INNER(a, b) a##b
#define PLANISH_CONCAT(a, b) PLANISH_CONCAT_INNER(a, b)

#define RETURN_IF_ERROR(expression)                                      \
  do {                                                                   \
    if (absl::Status status_ = (expression); !status_.ok()) [[unlikely]] \
      return status_;                                                    \
  } while (false)

#define ASSIGN_OR_RETURN(target, expression) \
  PLANISH_ASSIGN_OR_RETURN(PLANISH_CONCAT(result_, __LINE__), target, expression)

#define PLANISH_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                \
  if (!result.ok()) [[unlikely]]                             \
    return std::move(result).status();                       \
  target = *std::move(result)

namespace planish {

// Out of line and cold, so that the thousands of places that can fail take little code.
[[gnu::cold]] absl::Status MakeError(absl::StatusCode code,
                                     std::initializer_list<absl::string_view> pieces);

template <typename... Pieces>
absl::Status InvalidArgument(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kInvalidArgument, {absl::AlphaNum(pieces).Piece()...});
}

template <typename... Pieces>
absl::Status NotFound(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kNotFound, {absl::AlphaNum(pieces).Piece()...});
}

template <typename... Pieces>
absl::Status Unimplemented(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kUnimplemented, {absl::AlphaNum(pieces).Piece()...});
}

template <typename... Pieces>
absl::Status ResourceExhausted(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kResourceExhausted, {absl::AlphaNum(pieces).Piece()...});
}

template <typename... Pieces>
absl::Status FailedPrecondition(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kFailedPrecondition, {absl::AlphaNum(pieces).Piece()...});
}

template <typename... Pieces>
absl::Status OutOfRange(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kOutOfRange, {absl::AlphaNum(pieces).Piece()...});
}

template <typename... Pieces>
absl::Status DataLoss(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kDataLoss, {absl::AlphaNum(pieces).Piece()...});
}

// A broken invariant of our own, never the user's mistake.
template <typename... Pieces>
absl::Status Internal(const Pieces&... pieces) {
  return MakeError(absl::StatusCode::kInternal, {absl::AlphaNum(pieces).Piece()...});
}

// Puts "<context>: " before an error's message. An OK status passes through.
template <typename... Pieces>
absl::Status WithContext(const absl::Status& status, const Pieces&... context) {
  if (status.ok()) return status;
  return MakeError(status.code(), {absl::AlphaNum(context).Piece()..., ": ", status.message()});
}

template <typename T, typename... Pieces>
absl::StatusOr<T> WithContext(absl::StatusOr<T> result, const Pieces&... context) {
  if (result.ok()) return result;
  return WithContext(result.status(), context...);
}

}  // namespace planish
