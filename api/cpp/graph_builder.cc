#include "planish/graph_builder.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/strip.h"
#include "api/cpp/conversions.h"
#include "api/cpp/custom_ops.h"
#include "api/cpp/model_impl.h"
#include "api/edit/fitting.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "graph/builder.h"
#include "graph/names.h"
#include "graph/verifier.h"

namespace planish::v1 {

struct GraphBuilder::Impl {
  absl::Status Start(const std::vector<CustomOp>& custom_ops) {
    for (const CustomOp& op : custom_ops) {
      if (op.decomposition)
        return InvalidArgument("custom op ", op.signature, ": only loading a model decomposes it");
    }
    ASSIGN_OR_RETURN(ops, OpsWith(custom_ops));
    module.emplace(*ops).producer_version = kGraphDefVersion;
    return absl::OkStatus();
  }

  absl::Status Add(const std::string& op, const std::vector<std::string>& inputs,
                   const Attrs& attrs, const std::string& name) {
    const OpDef* definition = ops->Find(op);
    if (definition == nullptr) return NotFound("node '", name, "': there is no op '", op, "'");
    if (nodes.contains(name)) return InvalidArgument("two nodes are named '", name, "'");
    ValueList values;
    NodeList controls;
    for (absl::string_view input : inputs) {
      const bool is_control = absl::ConsumePrefix(&input, "^");
      const TensorName tensor = TensorName::Parse(input);
      const auto source = nodes.find(tensor.node);
      if (source == nodes.end() || (!is_control && tensor.port >= source->second->num_outputs()))
        return NotFound("node '", name, "': its input '", input, "' does not exist");
      is_control ? controls.push_back(source->second)
                 : values.push_back(source->second->output(tensor.port));
    }
    ASSIGN_OR_RETURN(AttrMap converted, WithContext(FromPublic(attrs), "node '", name, "'"));
    ASSIGN_OR_RETURN(converted, WithContext(edit::FitAttrs(converted, definition->signature),
                                            "node '", name, "'"));
    ASSIGN_OR_RETURN(
        planish::Node * node,
        planish::GraphBuilder(*ops, module->main).Add(op, name, values, std::move(converted)));
    node->AddControlInputs(controls);
    nodes[name] = node;
    return absl::OkStatus();
  }

  std::string FreeName(const std::string& op) {
    std::string name;
    do {
      name = names.Claim(op);
    } while (nodes.contains(name));
    return name;
  }

  absl::Status status;
  std::shared_ptr<const OpRegistry> ops;
  std::optional<Module> module;
  absl::flat_hash_map<std::string, planish::Node*> nodes;
  NameUniquer names;
};

GraphBuilder::GraphBuilder(const std::vector<CustomOp>& custom_ops)
    : impl_(std::make_unique<Impl>()) {
  impl_->status = Guarded([&] { return impl_->Start(custom_ops); });
}

GraphBuilder::~GraphBuilder() = default;

std::string GraphBuilder::Placeholder(const std::string& name, DType dtype, const Shape& shape) {
  return Add("Placeholder", {}, {{"dtype", dtype}, {"shape", shape}}, name);
}

std::string GraphBuilder::Constant(const Tensor& value, const std::string& name) {
  return Add("Const", {}, {{"value", value}}, name);
}

std::string GraphBuilder::Add(const std::string& op, const std::vector<std::string>& inputs,
                              const Attrs& attrs, const std::string& name) {
  if (!impl_->status.ok()) return name;
  std::string chosen = name.empty() ? impl_->FreeName(op) : name;
  impl_->status = Guarded([&] { return impl_->Add(op, inputs, attrs, chosen); });
  return chosen;
}

Result<Model> GraphBuilder::Build() const {
  return PublicResult<Model>([&]() -> absl::StatusOr<Model> {
    RETURN_IF_ERROR(impl_->status);
    RETURN_IF_ERROR(VerifyLinks(*impl_->module));
    return Model::Impl::Make(impl_->ops, {{impl_->module->Clone()}});
  });
}

}  // namespace planish::v1
