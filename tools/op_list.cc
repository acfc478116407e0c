#include "tools/op_list.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/status.h"
#include "graph/text/attr_syntax.h"

namespace planish {
namespace {

// The passes make these for the runtime, and no file holds one.
bool IsInternal(const OpDef& op) {
  return absl::StartsWith(op.name(), "_") && !absl::StartsWith(op.name(), "_Fused");
}

std::string TypeOf(const ArgSpec& arg) {
  if (!arg.type_list_attr.empty()) return absl::StrCat("list(", arg.type_list_attr, ")");
  const std::string element = arg.type_attr.empty() ? DTypeName(arg.dtype) : arg.type_attr;
  return arg.count_attr.empty() ? element : absl::StrCat(arg.count_attr, " * ", element);
}

std::string Cell(const std::vector<std::string>& items) {
  if (items.empty()) return "";
  return absl::StrCat("`", absl::StrReplaceAll(absl::StrJoin(items, ", "), {{"|", "\\|"}}), "`");
}

std::string ArgumentCell(const std::vector<ArgSpec>& args) {
  std::vector<std::string> items;
  items.reserve(args.size());
  for (const ArgSpec& arg : args) {
    items.push_back(absl::StrCat(arg.is_static ? "static " : "", arg.name, ": ", TypeOf(arg)));
  }
  return Cell(items);
}

bool IsMentioned(const AttrSpec& attr, const std::vector<ArgSpec>& args) {
  return std::ranges::any_of(args, [&](const ArgSpec& arg) {
    return attr.name == arg.type_attr || attr.name == arg.type_list_attr ||
           attr.name == arg.count_attr;
  });
}

std::string AttributeCell(const Signature& signature) {
  std::vector<std::string> items;
  for (const AttrSpec& attr : signature.attrs) {
    const absl::string_view kind = AttrKindName(attr.kind);
    if (attr.default_value) {
      items.push_back(absl::StrCat(attr.name, " = ", PrintAttr(*attr.default_value)));
    } else if (!IsMentioned(attr, signature.inputs) && !IsMentioned(attr, signature.outputs)) {
      items.push_back(attr.is_list ? absl::StrCat(attr.name, ": list(", kind, ")")
                                   : absl::StrCat(attr.name, ": ", kind));
    }
  }
  return Cell(items);
}

std::string Row(const Op& op) {
  const bool compiles = op.lower || op.Has(kConstant | kView);
  return absl::StrCat("| `", op.name(), "` | ", ArgumentCell(op.signature.inputs), " | ",
                      ArgumentCell(op.signature.outputs), " | ", AttributeCell(op.signature), " | ",
                      compiles ? "yes" : "", " |\n");
}

}  // namespace

absl::StatusOr<std::string> WithOpList(absl::string_view page,
                                       absl::Span<const OpFamily> families) {
  const size_t marker = page.find(kOpListMarker);
  if (marker == absl::string_view::npos) {
    return InvalidArgument("the page lacks the line ", kOpListMarker);
  }
  std::string text(page.substr(0, marker + kOpListMarker.size()));
  OpTable ops;
  std::set<const OpDef*> listed;
  for (const OpFamily& family : families) {
    for (const OpGroup add_to : family.groups) add_to(ops);
    RETURN_IF_ERROR(ops.status());
    absl::StrAppend(
        &text, "\n## ", family.title,
        "\n\n| Op | Inputs | Outputs | Attributes | Compiled |\n|---|---|---|---|---|\n");
    for (const OpDef* op : ops.registry().List()) {
      if (listed.insert(op).second && !IsInternal(*op)) text += Row(static_cast<const Op&>(*op));
    }
  }
  return text;
}

}  // namespace planish
