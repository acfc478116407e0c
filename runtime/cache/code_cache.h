// Reads the machine code that an earlier process compiled, or else has it compiled and keeps it.
#pragma once

#include "runtime/cache/reporting_folder.h"
#include "runtime/exec/code_store.h"

namespace planish {

class CodeCache : public CodeStore {
 public:
  // The folder must outlive it.
  explicit CodeCache(ReportingFolder& folder) : folder_(folder) {}

  absl::StatusOr<Objects> Get(absl::string_view source,
                              absl::FunctionRef<absl::StatusOr<Objects>()> compile) override;

 private:
  ReportingFolder& folder_;
};

}  // namespace planish
