#include "api/edit/absorb.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/io/paths.h"

namespace planish::edit {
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

class Absorber {
 public:
  Absorber(const Model& guest, Model& host) : guest_(guest), host_(host) {
    for (int count = 2; IsTaken(stem_, host.module); ++count) stem_ = absl::StrCat("first", count);
  }

  absl::StatusOr<std::string> Run() {
    Module& module = host_.module;
    RETURN_IF_ERROR(Copy(guest_.module.main, module.main));
    for (const auto& [name, function] : guest_.module.functions) {
      Function& copy = module.functions[FunctionName(name)];
      copy.attrs = Renamed(function.attrs);
      RETURN_IF_ERROR(Copy(function.body, copy.body));
    }
    module.producer_version = std::max(module.producer_version, guest_.module.producer_version);
    for (SetupRun run : guest_.setup) {
      for (auto& [tensor, value] : run.feeds) tensor = Name(tensor);
      for (std::string& target : run.targets) target = Name(target);
      host_.setup.push_back(std::move(run));
    }
    RETURN_IF_ERROR(CopyFiles());
    return Name("");
  }

 private:
  std::string Name(absl::string_view name) const { return absl::StrCat(stem_, "/", name); }
  std::string FunctionName(const std::string& name) const { return stem_ + "_" + name; }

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
      renamed.Set(name, is_shared ? Attr(Name(*text)) : Renamed(attr));
    }
    return renamed;
  }

  absl::StatusOr<NodeSpec> SpecOf(const Node& node) const {
    NodeSpec spec = node.spec();
    spec.name = Name(spec.name);
    spec.attrs = Renamed(spec.attrs);
    spec.origins = {Origin(Name(spec.origins.front().node_name()))};
    if (node.Has(kOpaque)) return spec;
    const OpDef* op = host_.module.ops->Find(node.op().name());
    if (op == nullptr) return NotFound(node.Describe(), ": the second model lacks this custom op");
    spec.op = Borrow(*op);
    return spec;
  }

  absl::Status Copy(const Graph& from, Graph& to) const {
    NodeMap<Node*> copies(from);
    const auto copy_of = [&](const Value* value) {
      return copies[value->node()]->output(value->index());
    };
    for (const Node* parameter : from.parameters())
      copies[parameter] = to.AddParameter(parameter->name(), parameter->output()->type())->node();
    const std::vector<Node*> nodes = from.Operations();
    for (const Node* node : nodes) {
      ASSIGN_OR_RETURN(NodeSpec spec, SpecOf(*node));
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
    return absl::OkStatus();
  }

  // The assets move into memory, under paths that lie among the host's.
  absl::Status CopyFiles() {
    const std::filesystem::path from = AssetFolder(guest_.files.graph);
    const std::filesystem::path to = AssetFolder(host_.files.graph) / stem_;
    for (const Asset& asset : guest_.assets) {
      ASSIGN_OR_RETURN(std::string bytes, guest_.files.Read(asset.path));
      const std::string path = to / std::filesystem::path(asset.path).lexically_relative(from);
      host_.files.packed[path] = std::make_shared<const std::string>(std::move(bytes));
      host_.assets.push_back({Name(asset.tensor), path});
    }
    for (const std::string& folder : guest_.files.allowed_folders)
      host_.files.allowed_folders.push_back(folder);
    return absl::OkStatus();
  }

  const Model& guest_;
  Model& host_;
  std::string stem_ = "first";
};

}  // namespace

absl::StatusOr<std::string> Absorb(const Model& guest, Model& host) {
  return Absorber(guest, host).Run();
}

}  // namespace planish::edit
