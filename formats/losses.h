// What would be lost if an output took the place of what is at a path.
#pragma once

#include <optional>
#include <string>

namespace planish {

// Whether it is a file that a SavedModel or a checkpoint consists of.
bool IsPartOfModel(const std::string& file);

// Whether it is a binary GraphDef or a .planish file.
bool IsWholeModel(const std::string& file);

// The first entry under `folder` that Planish did not export there as it now is, and of which the
// folder `replacement` has no copy.
std::optional<std::string> FindForeignEntry(const std::string& folder,
                                            const std::string& replacement);

}  // namespace planish
