#include "formats/tensorflow/saved_model/saved_functions.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "formats/tensorflow/graph_def/export_names.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"
#include "formats/tensorflow/saved_model/captures.h"
#include "formats/tensorflow/saved_model/meta_graph.h"
#include "formats/tensorflow/saved_model/node_writer.h"
#include "formats/tensorflow/saved_model/structure.h"

namespace planish {
namespace {

using Object = proto::SavedObjectGraph::Object;
using Entries = google::protobuf::RepeatedPtrField<proto::SignatureDef::Entry>;
using ArgDefs = google::protobuf::RepeatedPtrField<proto::OpDef::ArgDef>;

// One concrete function of a tf.function.
struct Trace {
  // How far its Python arguments are from those of a plain call for inference.
  std::pair<int, int> Distance() const {
    std::pair<int, int> distance;
    for (const Leaf& leaf : arguments) {
      if (leaf.is_spec()) continue;
      distance.first += leaf.default_value != nullptr &&
                        leaf.ToString() != Leaf{.value = leaf.default_value}.ToString();
      distance.second += leaf.value->bool_value();
    }
    return distance;
  }

  const proto::FunctionDef* definition;
  const proto::SavedObjectGraph::Function* saved;
  std::vector<Leaf> arguments;
  std::vector<Leaf> results;
};

// Such as "(training=True)". Empty if the traces take the same arguments.
std::string DescribeDifference(const Trace& trace, const Trace& plain) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const Leaf& leaf : trace.arguments) values[leaf.key].first = leaf.ToString();
  for (const Leaf& leaf : plain.arguments) values[leaf.key].second = leaf.ToString();
  std::vector<std::string> parts;
  for (const auto& [key, pair] : values) {
    if (pair.first == pair.second) continue;
    parts.push_back(absl::StrCat(key, "=", pair.first.empty() ? "None" : pair.first));
  }
  return parts.empty() ? "" : absl::StrCat("(", absl::StrJoin(parts, ","), ")");
}

// Whether the leaves stand for exactly the first `count` tensors, and a caller can hold those.
bool AreOrdinaryTensors(const std::vector<Leaf>& leaves, const ArgDefs& tensors, int count) {
  int64_t total = 0;
  for (const Leaf& leaf : leaves) total += leaf.CountTensors();
  return total == count &&
         std::none_of(tensors.begin(), tensors.begin() + count, [](const auto& tensor) {
           return IsHandle(static_cast<DType>(tensor.type()));
         });
}

// `tensors` are those of all the leaves, in order.
void Describe(const std::vector<Leaf>& leaves, absl::Span<const std::string> tensors,
              Entries& entries) {
  for (const Leaf& leaf : leaves) {
    const absl::Span<const std::string> own = tensors.first(leaf.CountTensors());
    if (own.empty()) continue;
    tensors.remove_prefix(own.size());
    proto::SignatureDef::Entry& entry = *entries.Add();
    entry.set_key(leaf.key);
    proto::TensorInfo& info = *entry.mutable_value();
    if (!leaf.value->has_type_spec_value()) {
      info.set_name(own[0]);
      EncodeShape(leaf.type().shape, *info.mutable_tensor_shape());
    } else if (leaf.value->type_spec_value().type_spec_class() ==
               proto::StructuredValue::TypeSpec::SPARSE_TENSOR_SPEC) {
      info.mutable_coo_sparse()->set_indices_tensor_name(own[0]);
      info.mutable_coo_sparse()->set_values_tensor_name(own[1]);
      info.mutable_coo_sparse()->set_dense_shape_tensor_name(own[2]);
    } else {
      for (const std::string& part : own)
        info.mutable_composite_tensor()->add_components()->set_name(part);
    }
  }
}

// Python converts a default to the tensor that the trace takes. Returns false if it could not.
bool ConvertDefault(const proto::StructuredValue& value, const TensorType& type,
                    proto::TensorProto& tensor) {
  const auto dtype = static_cast<proto::DataType>(type.dtype);
  if (value.has_tensor_value() || value.has_numpy_value()) {
    tensor = value.has_tensor_value() ? value.tensor_value() : value.numpy_value();
    return tensor.dtype() == dtype;
  }
  tensor.set_dtype(dtype);
  const bool is_integer = value.has_int64_value();
  const bool is_number = is_integer || value.has_float64_value();
  const double number =
      is_integer ? static_cast<double>(value.int64_value()) : value.float64_value();
  if (dtype == proto::DT_FLOAT && is_number) {
    tensor.add_float_val(static_cast<float>(number));
  } else if (dtype == proto::DT_DOUBLE && is_number) {
    tensor.add_double_val(number);
  } else if (dtype == proto::DT_INT32 && is_integer) {
    tensor.add_int_val(static_cast<int32_t>(value.int64_value()));
  } else if (dtype == proto::DT_INT64 && is_integer) {
    tensor.add_int64_val(value.int64_value());
  } else if (dtype == proto::DT_BOOL && value.has_bool_value()) {
    tensor.add_bool_val(value.bool_value());
  } else if (dtype == proto::DT_STRING && value.has_string_value()) {
    tensor.add_string_val(value.string_value());
  } else {
    return false;
  }
  return type.shape.IsCompatibleWith({});
}

void AddDefaults(const std::vector<Leaf>& arguments, proto::SignatureDef& signature) {
  for (const Leaf& leaf : arguments) {
    proto::SignatureDef::Default entry;
    entry.set_key(leaf.key);
    if (leaf.default_value != nullptr &&
        ConvertDefault(*leaf.default_value, leaf.type(), *entry.mutable_value())) {
      *signature.add_defaults() = std::move(entry);
    }
  }
}

Attr TypesOf(const ArgDefs& tensors) {
  Attr::List types;
  for (const auto& tensor : tensors) types.emplace_back(static_cast<DType>(tensor.type()));
  return types;
}

// The other children of an object are Keras's own: "keras_api", "layer-0" and the like.
bool IsAttribute(const std::string& name) {
  const auto is_letter = [](char c) { return c == '_' || absl::ascii_isalnum(c); };
  return absl::ascii_isalpha(name[0]) && std::ranges::all_of(name, is_letter) &&
         name != "keras_api";
}

bool IsPrivate(const std::string& name) { return name.starts_with('_') && name != "__call__"; }

class SignatureWriter {
 public:
  explicit SignatureWriter(proto::MetaGraphDef& graph)
      : graph_(graph), writer_(*graph.mutable_graph_def(), "functions"), captures_(graph, writer_) {
    for (const auto& entry : graph.object_graph_def().concrete_functions())
      saved_.emplace(entry.key(), &entry.value());
  }

  // Breadth first, so that an object with several paths to it goes by the shortest.
  absl::Status AddSavedFunctions() {
    std::vector<std::pair<std::string, const Object*>> owners = {{"", &ObjectAt(0)}};
    absl::flat_hash_set<const Object*> seen = {&ObjectAt(0)};
    for (size_t next = 0; next < owners.size(); ++next) {
      const auto [prefix, owner] = owners[next];
      for (const proto::ObjectReference& child : owner->children()) {
        const Object& object = ObjectAt(child.node_id());
        const std::string path = prefix + child.local_name();
        if (!object.has_user_object()) {
          if (!prefix.empty() && IsPrivate(child.local_name())) continue;
          RETURN_IF_ERROR(WithContext(AddFunction(path, object), "function '", path, "'"));
        } else if (IsAttribute(child.local_name()) && seen.insert(&object).second) {
          owners.emplace_back(path + "/", &object);
        }
      }
    }
    return absl::OkStatus();
  }

  // The main graph calls each signature's function, but only outputs lead to the call.
  absl::Status AddTargets() {
    absl::flat_hash_map<std::string, std::string> calls;
    for (const proto::NodeDef& node : graph_.graph_def().node())
      calls[CalleeOf(node)] = node.name();
    const Object& signatures = ChildOf(ObjectAt(0), "signatures");
    for (auto& entry : *graph_.mutable_signature_def()) {
      const std::string& name =
          ChildOf(signatures, entry.key()).bare_concrete_function().concrete_function_name();
      const proto::FunctionDef* function = captures_.FindFunction(name);
      if (function == nullptr || !calls.contains(name)) continue;
      RETURN_IF_ERROR(AddTarget(*function, calls[name], *entry.mutable_value()));
    }
    return absl::OkStatus();
  }

 private:
  const Object& ObjectAt(int id) const {
    const auto& objects = graph_.object_graph_def().nodes();
    return id >= 0 && id < objects.size() ? objects[id] : Object::default_instance();
  }

  const Object& ChildOf(const Object& owner, const std::string& name) const {
    const auto child =
        std::ranges::find(owner.children(), name, &proto::ObjectReference::local_name);
    return ObjectAt(child != owner.children().end() ? child->node_id() : -1);
  }

  // Those whose arguments and results a signature can have.
  std::vector<Trace> TracesOf(const Object& object) const {
    const Object::Concrete& concrete = object.bare_concrete_function();
    const proto::FunctionSpec& spec =
        object.has_function() ? object.function().function_spec() : concrete.function_spec();
    std::vector<std::string> names = {object.function().concrete_functions().begin(),
                                      object.function().concrete_functions().end()};
    if (object.has_bare_concrete_function()) names = {concrete.concrete_function_name()};
    std::vector<Trace> traces;
    for (const std::string& name : names) {
      const proto::FunctionDef* definition = captures_.FindFunction(name);
      if (definition == nullptr || !saved_.contains(name)) continue;
      const proto::SavedObjectGraph::Function& saved = *saved_.at(name);
      Trace trace{definition, &saved, FlattenArguments(saved.canonicalized_input_signature(), spec),
                  FlattenResults(saved.output_signature())};
      const ArgDefs& inputs = definition->signature().input_arg();
      const ArgDefs& outputs = definition->signature().output_arg();
      if (AreOrdinaryTensors(trace.arguments, inputs, inputs.size() - saved.bound_inputs_size()) &&
          AreOrdinaryTensors(trace.results, outputs, outputs.size())) {
        traces.push_back(std::move(trace));
      }
    }
    return traces;
  }

  absl::Status AddFunction(const std::string& path, const Object& object) {
    std::vector<Trace> traces = TracesOf(object);
    std::ranges::stable_sort(traces, {}, &Trace::Distance);
    absl::flat_hash_set<std::string> keys;
    for (const Trace& trace : traces) {
      // Keras saves traces that differ only in the names of their specs.
      const auto [key, is_new] = keys.insert(path + DescribeDifference(trace, traces[0]));
      if (is_new) RETURN_IF_ERROR(AddSignature(*key, trace));
    }
    return absl::OkStatus();
  }

  absl::Status AddSignature(const std::string& key, const Trace& trace) {
    std::vector<std::string> captured;
    for (const int id : trace.saved->bound_inputs()) {
      ASSIGN_OR_RETURN(captured.emplace_back(), captures_.TensorFor(id));
      if (captured.back().empty()) return absl::OkStatus();
    }
    const proto::OpDef& function = trace.definition->signature();
    std::vector<std::string> inputs;
    for (const Leaf& leaf : trace.arguments) {
      for (int64_t part = 0; part < leaf.CountTensors(); ++part) {
        const auto dtype =
            static_cast<DType>(function.input_arg(static_cast<int>(inputs.size())).type());
        ASSIGN_OR_RETURN(const std::string node,
                         writer_.Add("Placeholder", LegalNodeName(key + "/" + leaf.key), {},
                                     {{"dtype", dtype}, {"shape", leaf.type().shape}}));
        inputs.push_back(node + ":0");
      }
    }
    inputs.insert(inputs.end(), captured.begin(), captured.end());
    ASSIGN_OR_RETURN(const std::string call,
                     writer_.Add("StatefulPartitionedCall", LegalNodeName(key), inputs,
                                 {{"f", FunctionRef{function.name()}},
                                  {"Tin", TypesOf(function.input_arg())},
                                  {"Tout", TypesOf(function.output_arg())}}));
    std::vector<std::string> outputs(function.output_arg_size());
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = absl::StrCat(call, ":", i);

    proto::MetaGraphDef::SignatureEntry& entry = *graph_.add_signature_def();
    entry.set_key(key);
    proto::SignatureDef& signature = *entry.mutable_value();
    signature.set_method_name("tensorflow/serving/predict");
    Describe(trace.arguments, inputs, *signature.mutable_inputs());
    Describe(trace.results, outputs, *signature.mutable_outputs());
    AddDefaults(trace.arguments, signature);
    return AddTarget(*trace.definition, call, signature);
  }

  absl::Status AddTarget(const proto::FunctionDef& function, const std::string& call,
                         proto::SignatureDef& signature) {
    if (!signature.outputs().empty() || !function.signature().is_stateful())
      return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string target, writer_.Add("NoOp", "effects", {"^" + call}));
    AddTargetOutput(target, signature);
    return absl::OkStatus();
  }

  proto::MetaGraphDef& graph_;
  NodeWriter writer_;
  Captures captures_;
  absl::flat_hash_map<absl::string_view, const proto::SavedObjectGraph::Function*> saved_;
};

}  // namespace

absl::Status CompleteSignatures(proto::MetaGraphDef& graph) {
  if (!graph.has_object_graph_def()) return absl::OkStatus();
  const auto& signatures = graph.signature_def();
  if (std::ranges::all_of(signatures, IsReservedSignature))
    return SignatureWriter(graph).AddSavedFunctions();
  const auto lacks_outputs = [](const auto& entry) { return entry.value().outputs().empty(); };
  return std::ranges::any_of(signatures, lacks_outputs) ? SignatureWriter(graph).AddTargets()
                                                        : absl::OkStatus();
}

}  // namespace planish
