#include "passes/prepare/shape_table_lookups.h"

#include "graph/inference.h"

namespace planish {
namespace {

// Only a dense table has inputs. The first is a key.
bool NoteShapesOfTable(Node& lookup) {
  const Node& table = *lookup.input(0)->node();
  const Signature& signature = table.op().signature;
  if (signature.FindAttr("key_dtype") == nullptr) return false;
  const Shape key = table.num_inputs() > 0 ? table.input(0)->shape() : Shape();
  if (!key.has_rank()) return false;
  const bool has_value_shape = signature.FindAttr("value_shape") != nullptr;
  lookup.mutable_attrs().Set("_key_shape", key);
  lookup.mutable_attrs().Set("_value_shape",
                             has_value_shape ? table.attrs().Get<Shape>("value_shape") : Shape());
  return true;
}

}  // namespace

absl::StatusOr<bool> ShapeTableLookups(Module& module, PassContext& context) {
  const auto is_lookup = [](const OpDef& op) { return op.Is("LookupTableFind"); };
  return RewriteGraphsWith(is_lookup, module, [&](Graph& graph) {
    bool changed = false;
    for (Node& node : graph) {
      if (!is_lookup(node.op()) || node.Has(kOpaque)) continue;
      if (node.attrs().Find("_key_shape") != nullptr || !NoteShapesOfTable(node)) continue;
      context.Count("lookups");
      changed = true;
    }
    if (changed) UpdateShapes(graph);
    return changed;
  });
}

}  // namespace planish
