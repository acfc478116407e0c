#include "api/edit/fitting.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "api/model/feeds.h"
#include "core/status.h"
#include "core/suggest.h"
#include "runtime/compare/numbers.h"

namespace planish::edit {
namespace {

bool IsInt(const Attr& attr) { return attr.kind() == AttrKind::kInt; }

absl::StatusOr<Attr> FitAttr(const Attr& attr, AttrKind kind, bool is_list) {
  const Attr::List* list = attr.try_as<Attr::List>();
  if (list != nullptr && is_list) {
    Attr::List items;
    for (const Attr& item : *list) {
      ASSIGN_OR_RETURN(Attr fitted, FitAttr(item, kind, /*is_list=*/false));
      items.push_back(std::move(fitted));
    }
    return items;
  }
  if (kind == AttrKind::kShape && list != nullptr && std::ranges::all_of(*list, IsInt)) {
    Dims dims;
    for (const Attr& item : *list) dims.push_back(item.as<int64_t>());
    return CheckedShape(dims);
  }
  if (kind == AttrKind::kFloat && IsInt(attr)) return static_cast<float>(attr.as<int64_t>());
  if (kind == AttrKind::kType && attr.kind() == AttrKind::kString) {
    if (const std::optional<DType> dtype = ParseDType(attr.as<std::string>())) return *dtype;
    return InvalidArgument("'", attr.as<std::string>(), "' is no dtype");
  }
  return attr;
}

}  // namespace

absl::StatusOr<const OpDef*> FindOp(const OpRegistry& ops, const std::string& name) {
  if (const OpDef* op = ops.Find(name)) return op;
  std::vector<absl::string_view> names;
  for (const OpDef* op : ops.List()) names.push_back(op->name());
  return NotFound("there is no op '", name, "'", SuggestNames(name, names));
}

absl::StatusOr<AttrMap> FitAttrs(const AttrMap& attrs, const Signature& signature) {
  AttrMap fitted = attrs;
  for (const auto& [name, attr] : attrs) {
    const AttrSpec* spec = signature.FindAttr(name);
    if (spec == nullptr) continue;
    ASSIGN_OR_RETURN(Attr value, WithContext(FitAttr(attr, spec->kind, spec->is_list),
                                             "attribute '", name, "'"));
    fitted.Set(name, std::move(value));
  }
  return fitted;
}

absl::Status CheckAttrsAreDeclared(const AttrMap& attrs, const Signature& signature) {
  for (const auto& [name, attr] : attrs) {
    if (name.starts_with('_') || signature.FindAttr(name) != nullptr) continue;
    std::vector<absl::string_view> names;
    names.reserve(signature.attrs.size());
    for (const AttrSpec& spec : signature.attrs) names.push_back(spec.name);
    return InvalidArgument("it has no attribute '", name, "'", SuggestNames(name, names));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> FitConstant(const Tensor& tensor, DType dtype) {
  ASSIGN_OR_RETURN(Tensor fitted, ConvertFeed(tensor, dtype));
  if (dtype == tensor.dtype() || !IsInteger(dtype)) return fitted;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (NumberAt(fitted, i) == NumberAt(tensor, i)) continue;
    return InvalidArgument(DTypeName(dtype), " can't hold ",
                           static_cast<double>(NumberAt(tensor, i).real()));
  }
  return fitted;
}

}  // namespace planish::edit
