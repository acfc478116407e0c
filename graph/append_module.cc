#include "graph/append_module.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "core/status.h"

namespace planish {
namespace {

// The attributes by which nodes share state, or a TensorFlow 1 loop.
constexpr absl::string_view kSharedNames[] = {"shared_name", "frame_name"};

bool IsTaken(const std::string& stem, const Module& module) {
  const auto starts_so = [&](const std::string& name) { return absl::StartsWith(name, stem); };
  const auto has_it = [&](const Node& node) {
    const Attr* shared = node.attrs().Find("shared_name");
    const std::string* name = shared != nullptr ? shared->try_as<std::string>() : nullptr;
    return starts_so(node.name()) || starts_so(node.origins().front().node_name()) ||
           (name != nullptr && starts_so(*name));
  };
  return std::ranges::any_of(module.functions,
                             [&](const auto& entry) { return starts_so(entry.first); }) ||
         std::ranges::any_of(module.Graphs(), [&](const Graph* graph) {
           return std::ranges::any_of(*graph, has_it);
         });
}

class Appender {
 public:
  Appender(const Prefixes& prefixes, Module& host) : prefixes_(prefixes), host_(host) {}

  absl::StatusOr<NodeMap<Node*>> Append(const Module& guest) const {
    for (const auto& [name, function] : guest.functions) {
      Function& copy = host_.functions[FunctionName(name)];
      copy.attrs = Renamed(function.attrs);
      RETURN_IF_ERROR(Copy(function.body, StateName(""), copy.body).status());
    }
    host_.producer_version = std::max(host_.producer_version, guest.producer_version);
    return Copy(guest.main, prefixes_.node, host_.main);
  }

 private:
  std::string StateName(const std::string& name) const { return prefixes_.stem + "/" + name; }
  std::string FunctionName(const std::string& name) const { return prefixes_.stem + "_" + name; }

  Attr Renamed(const Attr& attr) const {
    if (const auto* function = attr.try_as<FunctionRef>())
      return FunctionRef{FunctionName(function->name)};
    const auto* list = attr.try_as<Attr::List>();
    if (list == nullptr) return attr;
    Attr::List items;
    for (const Attr& item : *list) items.push_back(Renamed(item));
    return items;
  }

  AttrMap Renamed(const AttrMap& attrs) const {
    AttrMap renamed;
    for (const auto& [name, attr] : attrs) {
      const auto* text = attr.try_as<std::string>();
      const bool is_shared =
          text != nullptr && !text->empty() && std::ranges::count(kSharedNames, name) > 0;
      renamed.Set(name, is_shared ? Attr(StateName(*text)) : Renamed(attr));
    }
    return renamed;
  }

  absl::StatusOr<NodeSpec> SpecOf(const Node& node, const std::string& prefix) const {
    NodeSpec spec = node.spec();
    spec.name = prefix + spec.name;
    spec.attrs = Renamed(spec.attrs);
    spec.origins = {Origin(prefix + spec.origins.front().node_name())};
    if (node.Has(kOpaque)) return spec;
    const OpDef* op = host_.ops->Find(node.op().name());
    if (op == nullptr) return NotFound(node.Describe(), ": the second model lacks this custom op");
    spec.op = Borrow(*op);
    return spec;
  }

  absl::StatusOr<NodeMap<Node*>> Copy(const Graph& from, const std::string& prefix,
                                      Graph& to) const {
    NodeMap<Node*> copies(from);
    const auto copy_of = [&](const Value* value) {
      return copies[value->node()]->output(value->index());
    };
    for (const Node* parameter : from.parameters())
      copies[parameter] = to.AddParameter(parameter->name(), parameter->output()->type())->node();
    const std::vector<Node*> nodes = from.Operations();
    for (const Node* node : nodes) {
      ASSIGN_OR_RETURN(NodeSpec spec, SpecOf(*node, prefix));
      copies[node] = to.Insert(std::move(spec), {});
    }
    for (const Node* node : nodes) {
      for (const Value* input : node->inputs()) copies[node]->AddInput(copy_of(input));
      for (const Node* source : node->control_inputs())
        copies[node]->AddControlInput(copies[source]);
    }
    for (size_t i = 0; i < from.results().size(); ++i)
      to.AddResult(from.result_names()[i], copy_of(from.results()[i]));
    for (const Node* node : from.control_results()) to.AddControlResult(copies[node]);
    return copies;
  }

  const Prefixes& prefixes_;
  Module& host_;
};

}  // namespace

std::string FreeStem(const Module& host, const std::string& base) {
  std::string stem = base;
  for (int count = 2; IsTaken(stem, host); ++count) stem = absl::StrCat(base, count);
  return stem;
}

absl::StatusOr<NodeMap<Node*>> AppendModule(const Module& guest, const Prefixes& prefixes,
                                            Module& host) {
  return Appender(prefixes, host).Append(guest);
}

}  // namespace planish
