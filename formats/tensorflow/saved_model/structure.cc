#include "formats/tensorflow/saved_model/structure.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "formats/tensorflow/graph_def/tensor_proto.h"

namespace planish {
namespace {

using Structure = proto::StructuredValue;

bool HasNamedItems(const Structure& value) {
  return value.has_dict_value() || value.has_named_tuple_value();
}

bool IsNested(const Structure& value) {
  return HasNamedItems(value) || value.has_list_value() || value.has_tuple_value();
}

// One level of a structure. The key of an item of a list or tuple is its position.
std::vector<Leaf> ItemsOf(const Structure& value) {
  std::vector<Leaf> items;
  for (const auto& entry : value.dict_value().fields())
    items.push_back({entry.key(), &entry.value()});
  std::ranges::sort(items, {}, &Leaf::key);
  for (const auto& entry : value.named_tuple_value().values())
    items.push_back({entry.key(), &entry.value()});
  for (const auto* sequence : {&value.list_value(), &value.tuple_value()}) {
    for (const Structure& item : sequence->values())
      items.push_back({absl::StrCat(items.size()), &item});
  }
  return items;
}

// Null if there is no such item.
const Structure* FindItem(const Structure& value, absl::string_view key) {
  const std::vector<Leaf> items = ItemsOf(value);
  const auto item = std::ranges::find(items, key, &Leaf::key);
  return item != items.end() ? item->value : nullptr;
}

const Structure& ItemOrEmpty(const Structure& value, absl::string_view key) {
  const Structure* item = FindItem(value, key);
  return item != nullptr ? *item : Structure::default_instance();
}

// An empty key adds no level to those below it.
void AppendLeaves(const Leaf& root, std::vector<Leaf>& leaves) {
  if (!IsNested(*root.value)) return leaves.push_back(root);
  for (Leaf& item : ItemsOf(*root.value)) {
    if (!root.key.empty()) item.key = absl::StrCat(root.key, "/", item.key);
    AppendLeaves(item, leaves);
  }
}

std::vector<Leaf> Flatten(const std::vector<Leaf>& roots) {
  std::vector<Leaf> leaves;
  for (const Leaf& root : roots) AppendLeaves(root, leaves);
  return leaves;
}

std::vector<Leaf> NameArguments(const Structure& arguments, const proto::FunctionSpec& spec) {
  const Structure& parameters = spec.fullargspec();
  std::vector<Leaf> names = ItemsOf(ItemOrEmpty(parameters, "args"));
  if (spec.is_method() && !names.empty()) names.erase(names.begin());
  // They belong to the last parameters.
  const std::vector<Leaf> defaults = ItemsOf(ItemOrEmpty(parameters, "defaults"));
  const int64_t first_default = std::ssize(names) - std::ssize(defaults);
  const std::string& varargs = ItemOrEmpty(parameters, "varargs").string_value();

  std::vector<Leaf> named = ItemsOf(ItemOrEmpty(arguments, "0"));
  for (int64_t i = 0; i < std::ssize(named); ++i) {
    if (i >= std::ssize(names)) {
      named[i].key = absl::StrCat(varargs.empty() ? "args" : varargs, "/", i - std::ssize(names));
      continue;
    }
    named[i].key = names[i].value->string_value();
    if (i >= first_default) named[i].default_value = defaults[i - first_default].value;
  }
  for (Leaf& keyword : ItemsOf(ItemOrEmpty(arguments, "1"))) {
    keyword.default_value = FindItem(ItemOrEmpty(parameters, "kwonlydefaults"), keyword.key);
    named.push_back(std::move(keyword));
  }
  return named;
}

}  // namespace

bool Leaf::is_spec() const {
  return value->has_tensor_spec_value() || value->has_bounded_tensor_spec_value() ||
         value->has_type_spec_value();
}

int64_t Leaf::CountTensors() const {
  if (!value->has_type_spec_value()) return is_spec() ? 1 : 0;
  const Structure::TypeSpec& spec = value->type_spec_value();
  if (spec.type_spec_class() == Structure::TypeSpec::SPARSE_TENSOR_SPEC) return 3;
  if (spec.type_spec_class() != Structure::TypeSpec::RAGGED_TENSOR_SPEC)
    return std::max(spec.num_flat_components(), 0);
  // The values, and the row splits of each ragged axis.
  return 1 + std::clamp<int64_t>(ItemOrEmpty(spec.type_state(), "2").int64_value(), 0, INT32_MAX);
}

TensorType Leaf::type() const {
  const Structure::TensorSpec& spec = value->has_tensor_spec_value()
                                          ? value->tensor_spec_value()
                                          : value->bounded_tensor_spec_value();
  if (!is_spec() || value->has_type_spec_value()) return {};
  return {static_cast<DType>(spec.dtype()), DecodeShape(spec.shape()).value_or(Shape::Unranked())};
}

std::string Leaf::ToString() const {
  if (is_spec()) return value->has_type_spec_value() ? "composite" : type().ToString();
  if (value->has_none_value()) return "None";
  if (value->has_bool_value()) return value->bool_value() ? "True" : "False";
  if (value->has_int64_value()) return absl::StrCat(value->int64_value());
  if (value->has_float64_value()) return absl::StrCat(value->float64_value());
  return value->has_string_value() ? absl::StrCat("'", value->string_value(), "'") : "...";
}

std::vector<Leaf> FlattenArguments(const Structure& arguments, const proto::FunctionSpec& spec) {
  std::vector<Leaf> named = NameArguments(arguments, spec);
  const auto holds_tensors = [](const Leaf& argument) {
    return std::ranges::any_of(Flatten({argument}), &Leaf::is_spec);
  };
  if (std::ranges::count_if(named, holds_tensors) == 1) {
    Leaf& lone = *std::ranges::find_if(named, holds_tensors);
    if (lone.value->has_dict_value()) lone.key.clear();
  }
  return Flatten(named);
}

std::vector<Leaf> FlattenResults(const Structure& results) {
  if (HasNamedItems(results)) return Flatten(ItemsOf(results));
  std::vector<Leaf> items = IsNested(results) ? ItemsOf(results) : std::vector{Leaf{"0", &results}};
  for (Leaf& item : items) item.key.insert(0, "output_");
  return Flatten(items);
}

}  // namespace planish
