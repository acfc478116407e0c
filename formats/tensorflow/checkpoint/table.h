// LevelDB's sorted table, the container of a bundle's index and of a V1 checkpoint.
#pragma once

#include <map>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace planish {

// A table ends in these bytes.
inline constexpr absl::string_view kTableMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

bool IsTable(const std::string& path);

using TableVisitor = absl::FunctionRef<absl::Status(const std::string&, absl::string_view)>;
// Visits each key and value in order. Errors, the visitor's too, name the path.
absl::Status ReadTable(const std::string& path, TableVisitor visit);

absl::Status WriteTable(const std::map<std::string, std::string>& entries, const std::string& path);

}  // namespace planish
