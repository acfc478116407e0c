#include "passes/control/forward_list_items.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "core/status.h"
#include "graph/inference.h"
#include "passes/analysis/dependences.h"
#include "passes/analysis/value_facts.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

constexpr int64_t kMaxItems = 1 << 14;

std::optional<int64_t> IndexBelow(const Value& index, int64_t limit) {
  const Tensor* known = index.constant();
  if (known == nullptr || !known->shape().is_scalar()) return std::nullopt;
  const int64_t value = known->IntAt(0);
  return value >= 0 && value < limit ? std::optional(value) : std::nullopt;
}

std::optional<Shape> ConstantShape(const Value& spelled) {
  if (spelled.constant() == nullptr) return std::nullopt;
  return SpelledShape(*spelled.constant());
}

struct List {
  bool Admits(const TensorType& item) const {
    return item.is_static() && item.dtype == element.dtype &&
           item.shape.IsCompatibleWith(element.shape);
  }

  TensorType element;
  // Null where none is known.
  std::vector<Value*> items;
};

class Forwarder {
 public:
  Forwarder(Module& module, PassContext& context)
      : module_(module), context_(context), calls_(module), dependences_(module.main, calls_) {}

  absl::StatusOr<bool> Run() {
    for (Node* node : module_.main.Operations()) {
      if (!node->Has(kContainer) || node->has_control_inputs() || !node->control_uses().empty() ||
          dependences_.IsConditional(*node) || dependences_.FollowsEffect(*node)) {
        continue;
      }
      RETURN_IF_ERROR(Visit(*node));
    }
    for (Node* unpack : unpacks_) {
      if (!unpack->is_used()) module_.main.Erase(unpack);
    }
    if (changed_) UpdateShapes(module_.main);
    return changed_;
  }

 private:
  absl::Status Visit(Node& node) {
    if (node.Is("TensorListFromTensor")) return VisitFromTensor(node);
    if (node.Is("TensorListReserve")) VisitReserve(node);
    const auto list = lists_.find(node.input(0));
    if (list == lists_.end()) return absl::OkStatus();
    if (node.Is("TensorListStack")) return VisitStack(node, list->second);
    if (node.Is("TensorListGetItem")) VisitGet(node, list->second);
    if (node.Is("TensorListSetItem")) VisitSet(node, list->second);
    return absl::OkStatus();
  }

  absl::Status VisitFromTensor(Node& node) {
    const TensorType& type = node.input(0)->type();
    const std::optional<Shape> element = ConstantShape(*node.input(1));
    if (!element || !type.is_static() || type.shape.rank() == 0 || type.shape[0] == 0 ||
        type.shape[0] > kMaxItems) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(Node * unpack, InsertStandIn(*module_.ops, module_.main, node, "Unpack",
                                                  {node.input(0)}, {{"num", type.shape[0]}}));
    unpacks_.push_back(unpack);
    const ValueList rows = unpack->outputs();
    List list{{type.dtype, *element}, {rows.begin(), rows.end()}};
    if (list.Admits(rows[0]->type())) lists_[node.output()] = std::move(list);
    return absl::OkStatus();
  }

  void VisitReserve(const Node& node) {
    const std::optional<Shape> element = ConstantShape(*node.input(0));
    const std::optional<int64_t> length = IndexBelow(*node.input(1), kMaxItems);
    if (!element || !length) return;
    lists_[node.output()] = {{node.attrs().Type("element_dtype"), *element},
                             std::vector<Value*>(*length)};
  }

  void VisitSet(const Node& node, List& before) {
    const std::optional<int64_t> index = IndexBelow(*node.input(1), std::ssize(before.items));
    if (!index || !before.Admits(node.input(2)->type())) return;
    // A chain of writes must not copy the list at each link.
    List& after = lists_[node.output()];
    after = node.input(0)->uses().size() == 1 ? std::move(before) : before;
    after.items[*index] = node.input(2);
  }

  void VisitGet(const Node& node, const List& list) {
    const std::optional<int64_t> index = IndexBelow(*node.input(1), std::ssize(list.items));
    if (!index || !CanRead(list.items[*index], node, *node.input(2))) return;
    Replace(node, list.items[*index]);
  }

  absl::Status VisitStack(Node& node, const List& list) {
    const int64_t expected = node.attrs().Int("num_elements");
    const auto fits = [&](const Value* item) {
      return CanRead(item, node, *node.input(1)) && item->shape() == list.items[0]->shape();
    };
    if (list.items.empty() || (expected != -1 && expected != std::ssize(list.items)) ||
        !std::ranges::all_of(list.items, fits)) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(Node * pack,
                     InsertStandIn(*module_.ops, module_.main, node, "Pack", list.items));
    Replace(node, pack->output());
    return absl::OkStatus();
  }

  static bool CanRead(const Value* item, const Node& reader, const Value& element_shape) {
    const std::optional<Shape> asked = ConstantShape(element_shape);
    return item != nullptr && asked &&
           List{{reader.output()->dtype(), *asked}}.Admits(item->type());
  }

  void Replace(const Node& reader, Value* value) {
    reader.output()->ReplaceAllUsesWith(value);
    context_.Count("reads forwarded");
    changed_ = true;
  }

  Module& module_;
  PassContext& context_;
  const CallGraph calls_;
  const Dependences dependences_;
  absl::node_hash_map<const Value*, List> lists_;
  std::vector<Node*> unpacks_;
  bool changed_ = false;
};

}  // namespace

absl::StatusOr<bool> ForwardListItems(Module& module, PassContext& context) {
  if (!module.main.HasOp([](const OpDef& op) { return op.Has(kContainer); })) return false;
  return Forwarder(module, context).Run();
}

}  // namespace planish
