#include "api/cli/output/compiled_shapes.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace planish::cli {
namespace {

// "int32[batch,8]"
std::string Describe(const DeclaredType& feed) {
  std::vector<std::string> dims = feed.names;
  dims.resize(feed.type.shape.rank());
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    if (dims[axis].empty()) dims[axis] = absl::StrCat(feed.type.shape[axis]);
  }
  return absl::StrCat(DTypeName(feed.type.dtype), "[", absl::StrJoin(dims, ","), "]");
}

}  // namespace

Row RowOf(const CompiledShapes& shapes) {
  const auto describe = [](std::string* text, const auto& input) {
    absl::StrAppend(text, input.first, ": ", Describe(input.second));
  };
  return {"Code for",
          absl::StrCat(shapes.signature, "(", absl::StrJoin(shapes.inputs, ", ", describe), ")")};
}

}  // namespace planish::cli
