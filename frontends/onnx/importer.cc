#include "frontends/onnx/importer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/cancellation.h"
#include "core/limits.h"
#include "formats/tensorflow/graph_def/conventions.h"
#include "frontends/onnx/node_order.h"
#include "frontends/onnx/ops/table.h"

namespace planish::onnx {
namespace {

using AttributeValues = std::map<absl::string_view, const Attribute*>;

// What a name stands for.
struct Binding {
  Expr expr;
  // Of a constant whose type we lack. With four bits, it has an `expr` of bytes all the same.
  std::optional<ElementType> lacking;
};

// The names of one graph.
struct Scope {
  // A subgraph sees the names around it, but a function does not.
  const Scope* outer = nullptr;
  const Opsets* opsets;
  // Those of the call, in a function.
  const AttributeValues* call = nullptr;
  absl::flat_hash_map<absl::string_view, Binding> names;

  const Binding& Find(absl::string_view name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      if (const auto found = scope->names.find(name); found != scope->names.end())
        return found->second;
    }
    Fail("nothing before it gives the value '", name, "'");
  }
};

std::string QualifiedOp(const Node& node) {
  return node.domain.empty() ? node.op : absl::StrCat(node.domain, ".", node.op);
}

bool IsOpaque(Expr x) { return x && x.dtype() == DType::kUnknown; }

class Importer {
 public:
  Importer(const Model& source, planish::Model& model)
      : source_(source), module_(model.module), emitter_(model.module, model.module.main) {}

  EntryPoint Run() {
    const Graph& graph = source_.graph;
    Scope scope{.opsets = &source_.opsets};
    EntryPoint signature{.method_name = "tensorflow/serving/predict"};
    absl::flat_hash_set<absl::string_view> taken;
    for (const auto& [name, value] : graph.initializers) taken.insert(name);
    for (const Declaration& input : graph.inputs) {
      if (taken.insert(input.name).second) scope.names[input.name] = {AddInput(input, signature)};
    }
    // A placeholder stays though nothing reads it.
    Exprs kept = placeholders_;
    const Exprs outputs = Translate(graph, scope);
    taken.clear();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (taken.insert(graph.outputs[i].name).second)
        kept.push_back(AddOutput(graph.outputs[i], outputs[i], signature));
    }
    emitter_.Finish(kept);
    module_.main.ClearResults();
    std::ranges::sort(signature.inputs, {}, &Endpoint::key);
    std::ranges::sort(signature.outputs, {}, &Endpoint::key);
    return signature;
  }

  const std::set<std::string>& refused() const { return refused_; }

 private:
  Endpoint Expose(Expr x, const std::string& name) {
    emitter_.Rename(x, name);
    return {name, absl::StrCat(x.value->node()->name(), ":0"), x.value->type()};
  }

  Expr AddInput(const Declaration& input, EntryPoint& signature) {
    emitter_.set_source(input.name);
    const DType dtype = DTypeOf(input.type.element);
    if (dtype == DType::kUnknown || input.type.is_sequence) {
      return Refused(
          absl::StrCat("input '", input.name, "' (",
                       input.type.is_sequence ? "a sequence" : NameOf(input.type.element), ")"),
          {}, 1)[0];
    }
    const Expr fed =
        emitter_.Apply("Placeholder", {}, {{"dtype", dtype}, {"shape", input.type.shape}})[0];
    signature.inputs.push_back(Expose(placeholders_.emplace_back(fed), input.name));
    // Translations rely on the shape, which TensorFlow's C API does not hold a feed to.
    return Op("EnsureShape", {fed}, {{"shape", input.type.shape}});
  }

  Expr AddOutput(const Declaration& output, Expr x, EntryPoint& signature) {
    emitter_.set_source(output.name);
    if (IsHandle(x.dtype()))
      x = Refused(absl::StrCat("output '", output.name, "' (a sequence or an optional)"), {x},
                  1)[0];
    const Expr fetched = IsOpaque(x) ? PassOnOpaque({x}, 1)[0] : emitter_.Identity(x);
    Endpoint& endpoint = signature.outputs.emplace_back(Expose(fetched, output.name));
    if (IsOpaque(x)) endpoint.type = {DTypeOf(output.type.element), output.type.shape};
    return fetched;
  }

  Exprs Translate(const Graph& graph, Scope& scope) {
    Check(limits::nesting.Check(++depth_, "the nesting"));
    const absl::Cleanup leave = [&, source = emitter_.source()] {
      --depth_;
      emitter_.set_source(source);
    };
    for (const auto& [name, value] : graph.initializers) {
      emitter_.set_source(name);
      scope.names[name] = Bind(value);
    }
    absl::flat_hash_map<absl::string_view, const Type*> declared;
    for (const Declaration& each : graph.others) declared[each.name] = &each.type;
    for (const Declaration& each : graph.outputs) declared[each.name] = &each.type;
    for (const Node* node : InOrder(graph)) {
      const std::string& name =
          node->name.empty() && !node->outputs.empty() ? node->outputs[0] : node->name;
      emitter_.set_source(name);
      Check(WithContext(Attempt([&] { Translate(*node, declared, scope); }), "node '", name, "' (",
                        node->op, ")"));
    }
    Exprs outputs;
    for (const Declaration& output : graph.outputs) {
      const Binding& result = scope.Find(output.name);
      outputs.push_back(result.lacking ? Refused(NameOf(*result.lacking), {}, 1)[0] : result.expr);
    }
    return outputs;
  }

  Binding Bind(const Constant& constant) {
    Binding binding;
    if (constant.value.has_value()) binding.expr = emitter_.Weights(constant.value);
    if (DTypeOf(constant.type) == DType::kUnknown) binding.lacking = constant.type;
    return binding;
  }

  void Translate(const Node& node,
                 const absl::flat_hash_map<absl::string_view, const Type*>& declared,
                 Scope& scope) {
    Poll();
    // Functions that call others, and loops in loops, multiply.
    if (depth_ > 1)
      Check(
          limits::instantiated_nodes.Check(++inner_nodes_, "the nodes of its subgraphs and calls"));
    const AttributeValues attributes = AttributesOf(node, scope);
    if (const Constant* constant = TensorOf(node, attributes)) {
      scope.names[node.outputs[0]] = Bind(*constant);
      return;
    }
    Exprs inputs;
    std::optional<ElementType> lacking;
    std::optional<ElementType> four_bits;
    for (const std::string& name : node.inputs) {
      const Binding input = name.empty() ? Binding() : scope.Find(name);
      inputs.push_back(input.expr);
      if (input.lacking) (input.expr ? four_bits : lacking) = input.lacking;
    }
    Exprs outputs;
    const absl::Status status = Attempt([&] {
      if (lacking) Refuse(NameOf(*lacking));
      outputs = Apply(node, inputs, four_bits, attributes, scope);
    });
    if (absl::IsUnimplemented(status)) {
      const absl::string_view what = status.message();
      outputs = Refused(
          what.empty() ? QualifiedOp(node) : absl::StrCat(QualifiedOp(node), " (", what, ")"),
          inputs, node.outputs.size());
    } else if (!status.ok()) {
      // What follows from a refusal is not the model's fault.
      if (refused_.empty()) Check(status);
      outputs = Refused(*refused_.begin(), inputs, node.outputs.size());
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.outputs[i].empty()) continue;
      Require(i < outputs.size() && outputs[i], "it has no output ", i);
      const auto type = declared.find(node.outputs[i]);
      scope.names[node.outputs[i]] = {type != declared.end() ? WithRank(outputs[i], *type->second)
                                                             : outputs[i]};
    }
  }

  static const Constant* TensorOf(const Node& node, const AttributeValues& attributes) {
    if (QualifiedOp(node) != "Constant" || attributes.size() != 1 || node.outputs.size() != 1)
      return nullptr;
    return std::get_if<Constant>(attributes.begin()->second);
  }

  // Declared sizes are often stale, so only a rank that we could not infer is taken.
  static Expr WithRank(Expr x, const Type& declared) {
    if (x.shape().has_rank() || IsOpaque(x) || declared.shape.rank() == 0) return x;
    return Ensure(x, Shape::OfRank(declared.shape.rank()));
  }

  static AttributeValues AttributesOf(const Node& node, const Scope& scope) {
    AttributeValues values;
    for (const auto& [name, attribute] : node.attributes) {
      const auto* reference = std::get_if<AttributeReference>(&attribute);
      if (reference == nullptr) {
        values[name] = &attribute;
      } else if (scope.call != nullptr && scope.call->contains(reference->name)) {
        values[name] = scope.call->at(reference->name);
      }
    }
    return values;
  }

  Exprs Apply(const Node& node, const Exprs& inputs, std::optional<ElementType> four_bits,
              const AttributeValues& attributes, const Scope& scope) {
    const auto opset = scope.opsets->find(node.domain);
    const int64_t version = opset != scope.opsets->end() ? opset->second : 1;
    if (node.domain.empty() && version > kNewestOpset) Refuse("opset ", version);
    const Translation* translation = FindTranslation(QualifiedOp(node), version);
    if (four_bits && (translation == nullptr || !translation->takes_four_bits))
      Refuse(NameOf(*four_bits));
    const auto function = source_.functions.find({node.domain, node.op, node.overload});
    if (function != source_.functions.end() && (translation == nullptr || !node.domain.empty()))
      return Expand(function->second, inputs, attributes);
    if (translation == nullptr)
      Refuse(FindTranslation(QualifiedOp(node), kNewestOpset) != nullptr
                 ? absl::StrCat("opset ", version)
                 : "");
    const std::set<absl::string_view> known = absl::StrSplit(translation->attributes, ' ');
    std::vector<absl::string_view> unknown;
    for (const auto& [name, value] : attributes) {
      if (!known.contains(name)) unknown.push_back(name);
    }
    if (!unknown.empty()) Refuse("attribute ", absl::StrJoin(unknown, ", "));
    if (std::ranges::any_of(inputs, IsOpaque)) {
      for (const auto& [name, value] : attributes) ListRefusalsIn(*value, inputs, scope);
      return PassOnOpaque(inputs, node.outputs.size());
    }
    const auto inliner = [&](const Graph& graph, const Exprs& arguments) {
      Require(arguments.size() == graph.inputs.size(), "its graph has ", graph.inputs.size(),
              " inputs, not ", arguments.size());
      return Inline(graph, arguments, {&scope, scope.opsets, scope.call});
    };
    return translation->translate(
        Call(emitter_, node, version, inputs, four_bits.has_value(), attributes, inliner));
  }

  // For a subgraph whose node is not translated.
  void ListRefusalsIn(const Attribute& attribute, const Exprs& inputs, const Scope& scope) {
    if (const auto* graph = std::get_if<std::shared_ptr<const Graph>>(&attribute))
      Inline(**graph, PassOnOpaque(inputs, (*graph)->inputs.size()),
             {&scope, scope.opsets, scope.call});
  }

  Exprs Expand(const Function& function, Exprs arguments, AttributeValues attributes) {
    Require(arguments.size() <= function.body.inputs.size(), "it has too many inputs");
    arguments.resize(function.body.inputs.size());
    for (const auto& [name, value] : function.defaults) attributes.emplace(name, &value);
    return Inline(function.body, arguments, {.opsets = &function.opsets, .call = &attributes});
  }

  Exprs Inline(const Graph& graph, const Exprs& arguments, Scope scope) {
    for (size_t i = 0; i < arguments.size(); ++i)
      scope.names[graph.inputs[i].name] = {arguments[i]};
    return Translate(graph, scope);
  }

  Exprs Refused(const std::string& what, const Exprs& inputs, size_t num_outputs) {
    return emitter_.Opaque(*refused_.insert(what).first, inputs,
                           std::vector<TensorType>(num_outputs));
  }

  // Without its operands' types a node can't be translated, but it adds nothing to the list.
  Exprs PassOnOpaque(const Exprs& inputs, size_t num_outputs) {
    return Refused(*refused_.begin(), inputs, num_outputs);
  }

  const Model& source_;
  Module& module_;
  Emitter emitter_;
  Exprs placeholders_;
  std::set<std::string> refused_;
  int depth_ = 0;
  int64_t inner_nodes_ = 0;
};

}  // namespace

absl::StatusOr<planish::Model> Import(const Model& source, const OpRegistry& ops,
                                      bool keeps_refused) {
  planish::Model model{.module = Module(ops), .tags = {"serve"}};
  model.module.producer_version = kGraphDefVersion;
  Importer importer(source, model);
  RETURN_IF_ERROR(Attempt([&] { model.signatures["serving_default"] = importer.Run(); }));
  if (importer.refused().empty() || keeps_refused) return model;
  return Unimplemented("can't translate ", absl::StrJoin(importer.refused(), ", "));
}

}  // namespace planish::onnx
