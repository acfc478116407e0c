// The ops that make a table, or find the one that an earlier run made.

#include <bit>
#include <functional>
#include <memory>
#include <string>

#include "core/status.h"
#include "ops/resource_table.h"
#include "ops/table/lookup_table.h"
#include "ops/table/register.h"

namespace planish::table {
namespace {

enum class Kind { kFixed, kMutable, kOfTensors, kDense };

absl::Status CheckDenseTable(const OpContext& op) {
  const Shape& key = op.input_shape(0);
  if (key.rank() > 1 || key.num_elements() == 0) {
    return InvalidArgument("empty_key must be a scalar or a non-empty vector, not ",
                           key.ToString());
  }
  if (!key.IsCompatibleWith(op.input_shape(op.num_inputs() - 1))) {
    return InvalidArgument("empty_key and deleted_key must have the same shape");
  }
  const int64_t buckets = op.attrs().Int("initial_num_buckets");
  if (buckets < 4 || !std::has_single_bit<uint64_t>(buckets)) {
    return InvalidArgument("initial_num_buckets must be a power of 2 from 4 up, not ", buckets);
  }
  const float load = op.attrs().Float("max_load_factor");
  if (load > 0 && load < 1) return absl::OkStatus();
  return InvalidArgument("max_load_factor must be between 0 and 1, not ", load);
}

Shape ValueShape(Kind kind, const AttrMap& attrs) {
  return kind == Kind::kOfTensors || kind == Kind::kDense ? attrs.Get<Shape>("value_shape")
                                                          : Shape();
}

absl::Status CreationShape(Kind kind, OpContext& op) {
  const DType key = op.attrs().Type("key_dtype");
  const DType value = op.attrs().Type("value_dtype");
  if ((!IsInteger(key) && key != DType::kString) || ElementSize(value) == 0) {
    return Unimplemented("there is no table from ", DTypeName(key), " to ", DTypeName(value));
  }
  if (const Shape shape = ValueShape(kind, op.attrs()); !shape.is_static() || shape.rank() > 1) {
    return InvalidArgument("value_shape must be a scalar's or a vector's, not ", shape.ToString());
  }
  if (kind == Kind::kDense) RETURN_IF_ERROR(CheckDenseTable(op));
  op.set_output_shape(0, op.output_dtype() == DType::kString ? Shape{2} : Shape());
  return absl::OkStatus();
}

absl::StatusOr<LookupTable::Spec> ReadSpec(Kind kind, const OpContext& op) {
  const AttrMap& attrs = op.attrs();
  LookupTable::Spec spec{.key = {attrs.Type("key_dtype"), {}},
                         .value = {attrs.Type("value_dtype"), ValueShape(kind, attrs)},
                         .is_mutable = kind != Kind::kFixed};
  if (kind != Kind::kDense) return spec;
  spec.key.shape = op.input_shape(0);
  spec.min_buckets = attrs.Int("initial_num_buckets");
  spec.max_load = attrs.Float("max_load_factor");
  ASSIGN_OR_RETURN(spec.empty_key, op.input_value(0)->Retained());
  if (op.num_inputs() == 1) return spec;
  ASSIGN_OR_RETURN(spec.deleted_key, op.input_value(1)->Retained());
  if (spec.empty_key == spec.deleted_key) return InvalidArgument("empty_key equals deleted_key");
  return spec;
}

// A table that is not shared belongs to its node, under a name that no other node has.
std::string TableName(const KernelSetup& op) {
  if (const std::string& name = op.attrs().String("shared_name"); !name.empty()) return name;
  if (op.attrs().Bool("use_node_name_sharing")) return op.origin().node_name();
  return "_" + op.origin().ToString();
}

absl::StatusOr<Kernel> NamedTableKernel(Kind kind, const KernelSetup& op) {
  ASSIGN_OR_RETURN(const LookupTable::Spec spec, ReadSpec(kind, op));
  const std::string container = op.attrs().String("container");
  const std::string name = TableName(op);
  return Kernel{[=, key = TableKey(container, name)](const KernelArgs& args) {
    ResourceTable* resources = args.context().resources;
    if (resources == nullptr) return FailedPrecondition("a table needs a session");
    const ObjectRef object =
        resources->FindOrCreate(key, [&] { return std::make_shared<LookupTable>(spec); });
    const auto* table = dynamic_cast<const LookupTable*>(object.get());
    if (table == nullptr || table->spec().key != spec.key || table->spec().value != spec.value) {
      return InvalidArgument("table '", name, "' exists already, with other keys or values");
    }
    Tensor& handle = args.output();
    if (handle.dtype() == DType::kResource) {
      *handle.mutable_data<ObjectRef>() = object;
    } else {
      handle.mutable_data<std::string>()[0] = container;
      handle.mutable_data<std::string>()[1] = name;
    }
    return absl::OkStatus();
  }};
}

absl::StatusOr<Kernel> AnonymousTableKernel(Kind kind, const KernelSetup& op) {
  ASSIGN_OR_RETURN(const LookupTable::Spec spec, ReadSpec(kind, op));
  return Kernel{[spec](const KernelArgs& args) {
    *args.output().mutable_data<ObjectRef>() = std::make_shared<LookupTable>(spec);
    return absl::OkStatus();
  }};
}

// Adds TensorFlow 1's form, whose handle is a name, the V2 form and the anonymous one.
void AddForms(OpTable& ops, Kind kind, absl::string_view name, absl::string_view own_attrs) {
  constexpr char kNamingAttrs[] =
      R"(, container: string = "", shared_name: string = "", use_node_name_sharing: bool = false)";
  const bool is_dense = kind == Kind::kDense;
  const std::string old_inputs = is_dense ? "static empty_key: key_dtype" : "";
  const std::string inputs = is_dense ? old_inputs + ", static deleted_key: key_dtype" : "";
  const auto add = [&](absl::string_view head, absl::string_view handle, bool is_named,
                       absl::string_view alias_of = "") {
    // An anonymous table is made anew by each run, so no node stands for it.
    const Traits traits = is_named ? kDeclaresTable : Traits{0};
    ops.Add({.signature = absl::StrCat(head, " -> (table_handle: ", handle,
                                       ") {key_dtype: type, value_dtype: type", own_attrs,
                                       is_named ? kNamingAttrs : "", "}"),
             .traits = traits | kStateful | kAcceptsUnranked,
             .shape = std::bind_front(CreationShape, kind),
             .kernel = std::bind_front(is_named ? NamedTableKernel : AnonymousTableKernel, kind),
             .alias_of = std::string(alias_of)});
  };
  add(absl::StrCat(name, "(", old_inputs, ")"), "string", true);
  add(absl::StrCat(name, "V2(", inputs, ")"), "resource", true, /*alias_of=*/name);
  add(absl::StrCat("Anonymous", name, "(", inputs, ")"), "resource", false);
}

}  // namespace

void RegisterCreationOps(OpTable& ops) {
  AddForms(ops, Kind::kFixed, "HashTable", "");
  AddForms(ops, Kind::kMutable, "MutableHashTable", "");
  AddForms(ops, Kind::kOfTensors, "MutableHashTableOfTensors", ", value_shape: shape = shape[]");
  AddForms(ops, Kind::kDense, "MutableDenseHashTable",
           R"(, value_shape: shape = shape[], initial_num_buckets: int = 131072,
                max_load_factor: float = 0.8)");
}

}  // namespace planish::table
