// Errors and bytes, as the C API hands them over.
#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "api/cpu/guard.h"
#include "planish/c_api.h"

struct TF_Status {
  TF_Code code = TF_OK;
  std::string message;
};

namespace planish::c {

// `work` returns a Status, which goes into `status`.
template <typename Work>
void Report(TF_Status* status, Work work) {
  const absl::Status outcome = Guarded([&]() -> absl::Status { return work(); });
  if (status != nullptr)
    *status = {static_cast<TF_Code>(outcome.code()), std::string(outcome.message())};
}

// `work` returns a StatusOr. Gives its value, or else `failed`.
template <typename Work, typename T = std::invoke_result_t<Work>::value_type>
T Reported(TF_Status* status, Work work, T failed = {}) {
  T result = std::move(failed);
  Report(status, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(result, work());
    return absl::OkStatus();
  });
  return result;
}

// A null buffer has no bytes.
absl::string_view BytesOf(const TF_Buffer* buffer);
// The buffer must be empty.
absl::Status Fill(TF_Buffer& buffer, absl::string_view bytes);

}  // namespace planish::c
