#include "formats/tensorflow/graph_def/function_library.h"

#include "core/limits.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/attr_proto.h"

namespace planish {
namespace {

// Only the attributes that arguments mention are declared, with the kinds that they must have.
Signature SignatureOf(const proto::OpDef& definition) {
  Signature signature{.name = definition.name()};
  const auto declare = [&](const std::string& attr, AttrKind kind, bool is_list) {
    if (!attr.empty()) signature.attrs.push_back({attr, kind, is_list});
  };
  const auto convert = [&](const proto::OpDef::ArgDef& arg) {
    declare(arg.type_attr(), AttrKind::kType, false);
    declare(arg.type_list_attr(), AttrKind::kType, true);
    declare(arg.number_attr(), AttrKind::kInt, false);
    return ArgSpec{.name = arg.name(),
                   .dtype = static_cast<DType>(arg.type()),
                   .type_attr = arg.type_attr(),
                   .type_list_attr = arg.type_list_attr(),
                   .count_attr = arg.number_attr()};
  };
  for (const auto& arg : definition.input_arg()) signature.inputs.push_back(convert(arg));
  for (const auto& arg : definition.output_arg()) signature.outputs.push_back(convert(arg));
  return signature;
}

}  // namespace

absl::Status FunctionLibrary::Load(proto::FunctionDefLibrary& message, TensorDecoder& tensors) {
  for (proto::FunctionDef& definition : *message.mutable_function()) {
    RETURN_IF_ERROR(
        WithContext(Add(definition, tensors), "function '", definition.signature().name(), "'"));
  }
  return absl::OkStatus();
}

absl::Status FunctionLibrary::InstantiateAll(const proto::FunctionDefLibrary& message) {
  for (const proto::FunctionDef& definition : message.function()) {
    if (!definition.signature().attr().empty()) continue;
    RETURN_IF_ERROR(Instantiate(definition.signature().name(), {}).status());
  }
  return absl::OkStatus();
}

absl::Status FunctionLibrary::Add(proto::FunctionDef& definition, TensorDecoder& tensors) {
  const std::string& name = definition.signature().name();
  if (const auto entry = templates_.find(name); entry != templates_.end()) {
    // Graphs that were joined by hand repeat the functions that they share.
    if (entry->second.definition->SerializeAsString() == definition.SerializeAsString()) {
      return absl::OkStatus();
    }
    return InvalidArgument("it is defined twice, differently");
  }
  Template function{&definition, SignatureOf(definition.signature())};
  FunctionLibrary no_functions;
  const AttrDecoder decoder(tensors, no_functions);
  for (proto::OpDef::AttrDef& attr : *definition.mutable_signature()->mutable_attr()) {
    if (!attr.has_default_value()) continue;
    ASSIGN_OR_RETURN(Attr value, decoder.Decode(*attr.mutable_default_value()));
    function.defaults.Set(attr.name(), std::move(value));
  }
  templates_.emplace(names_.Claim(name), std::move(function));
  return absl::OkStatus();
}

absl::StatusOr<const FunctionInstance*> FunctionLibrary::Instantiate(const std::string& name,
                                                                     const AttrMap& attrs) {
  const Template& function = templates_.at(name);
  std::pair<std::string, AttrMap> key(name, {});
  for (const proto::OpDef::AttrDef& declared : function.definition->signature().attr()) {
    const Attr* value = attrs.Find(declared.name());
    if (value == nullptr) value = function.defaults.Find(declared.name());
    if (value == nullptr) {
      return InvalidArgument("function '", name, "' needs attribute '", declared.name(), "'");
    }
    key.second.Set(declared.name(), *value);
  }
  if (const auto entry = by_binding_.find(key); entry != by_binding_.end()) return entry->second;

  absl::StatusOr<FunctionInstance> instance = MakeInstance(function, key.second);
  RETURN_IF_ERROR(WithContext(instance.status(), "function '", name, "'"));
  return by_binding_[std::move(key)] = &instances_.emplace_back(*std::move(instance));
}

absl::StatusOr<FunctionInstance> FunctionLibrary::MakeInstance(const Template& function,
                                                               AttrMap binding) {
  const Signature& signature = function.signature;
  RETURN_IF_ERROR(signature.CompleteAttrs(binding));
  FunctionInstance instance{signature.name, function.definition, std::move(binding)};
  ASSIGN_OR_RETURN(instance.parameters, signature.InputPorts(instance.binding));
  ASSIGN_OR_RETURN(instance.results, signature.OutputPorts(instance.binding));
  if (instance.binding.empty()) return instance;

  // Each instance can ask for further ones, without end.
  instantiated_nodes_ += 1 + function.definition->node_def_size() +
                         std::ssize(instance.parameters) + std::ssize(instance.results);
  RETURN_IF_ERROR(limits::instantiated_nodes.Check(
      instantiated_nodes_, "the number of nodes in instances of polymorphic functions"));
  instance.name = names_.Claim(signature.name);
  return instance;
}

const FunctionInstance* FunctionLibrary::NextInstance() {
  return next_instance_ < instances_.size() ? &instances_[next_instance_++] : nullptr;
}

}  // namespace planish
