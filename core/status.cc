#include "core/status.h"

#include "absl/strings/str_join.h"

namespace planish {

absl::Status MakeError(absl::StatusCode code, std::initializer_list<absl::string_view> pieces) {
  return {code, absl::StrJoin(pieces, "")};
}

}  // namespace planish
