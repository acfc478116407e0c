#include "api/session/snapshot.h"

#include <map>
#include <memory>
#include <utility>

#include "core/status.h"
#include "ops/random/generator_state.h"
#include "ops/state/variable.h"
#include "ops/structure/print_count.h"
#include "ops/table/lookup_table.h"
#include "ops/table/model_files.h"

namespace planish {
namespace {

using random::GeneratorState;
using table::LookupTable;
using Parts = std::vector<Tensor>;

// A variable may hold the path of an asset, which has another in the next session. So for each
// asset a record of this kind, whose key is the old path, comes first.
constexpr absl::string_view kAssetKind = "asset";

// A variable's one part is its value.
absl::StatusOr<Parts> Save(const Variable& variable) {
  const Tensor value = variable.Read().value_or(Tensor());
  if (!IsHandle(value.dtype())) return Parts{value};
  return Unimplemented("variable '", variable.name(), "' holds a ", DTypeName(value.dtype()),
                       ", which can't leave its session");
}

// A tensor without elements, whose rows have this type.
Tensor NoRowsOf(const TensorType& type) {
  return Tensor::Wrap(type.dtype, Shape(Concatenated({0}, type.shape.dims())), nullptr);
}

TensorType RowTypeOf(const Tensor& rows) {
  return {rows.dtype(), Shape(DimSpan(rows.shape().dims()).subspan(1))};
}

enum TablePart {
  kKeyType,
  kValueType,
  kIsMutable,
  kEmptyKey,
  kDeletedKey,
  kMinBuckets,
  kMaxLoad,
  kKeys,
  kValues
};

absl::StatusOr<Parts> Save(const LookupTable& table) {
  // By binding them all, this stops compiling when a field is added.
  const auto& [key, value, is_mutable, empty_key, deleted_key, min_buckets, max_load] =
      table.spec();
  Parts entries(2);
  if (table.is_filled()) {
    ASSIGN_OR_RETURN(entries, table.Export());
  }
  return Parts{NoRowsOf(key),
               NoRowsOf(value),
               Tensor::Scalar(is_mutable),
               empty_key,
               deleted_key,
               Tensor::Scalar(min_buckets),
               Tensor::Scalar(max_load),
               entries[0],
               entries[1]};
}

absl::StatusOr<Parts> Save(const Object& object) {
  if (const auto* variable = dynamic_cast<const Variable*>(&object)) return Save(*variable);
  if (const auto* table = dynamic_cast<const LookupTable*>(&object)) return Save(*table);
  if (const auto* count = dynamic_cast<const PrintCount*>(&object))
    return Parts{Tensor::Scalar(count->runs.load())};
  if (const auto* generator = dynamic_cast<const GeneratorState*>(&object)) {
    const auto [key, low, high] = generator->next();
    return Parts{Tensor::Vector<uint64_t>({key, low, high})};
  }
  return Unimplemented("a ", object.kind(), " can't leave its session");
}

absl::Status RestoreTable(const SavedResource& saved, ResourceTable& resources) {
  const Parts& parts = saved.parts;
  LookupTable::Spec spec{.key = RowTypeOf(parts.at(kKeyType)),
                         .value = RowTypeOf(parts.at(kValueType)),
                         .is_mutable = *parts.at(kIsMutable).data<bool>(),
                         .min_buckets = *parts.at(kMinBuckets).data<int64_t>(),
                         .max_load = *parts.at(kMaxLoad).data<double>()};
  if (parts.at(kEmptyKey).has_value()) {
    ASSIGN_OR_RETURN(spec.empty_key, parts.at(kEmptyKey).Retained());
  }
  if (parts.at(kDeletedKey).has_value()) {
    ASSIGN_OR_RETURN(spec.deleted_key, parts.at(kDeletedKey).Retained());
  }
  const Tensor handle = HandleTo(DType::kResource, resources.FindOrCreate(saved.key, [&] {
    return std::make_shared<LookupTable>(spec);
  }));
  ASSIGN_OR_RETURN(LookupTable * table, ObjectOf<LookupTable>(handle));
  if (!parts.at(kKeys).has_value()) return absl::OkStatus();
  return table->Import(parts.at(kKeys), parts.at(kValues));
}

class Restorer {
 public:
  explicit Restorer(Session& session) : session_(session), resources_(session.resources()) {}

  absl::Status Run(const Snapshot& snapshot) {
    for (const SavedResource& saved : snapshot) RETURN_IF_ERROR(Restore(saved));
    return session_.WriteVariables(variables_);
  }

 private:
  absl::Status Restore(const SavedResource& saved) {
    const auto& [kind, key, parts] = saved;
    if (kind == Variable::kKind) return RestoreVariable(key, parts.at(0));
    if (kind == LookupTable::kKind) return RestoreTable(saved, resources_);
    if (kind == kAssetKind) {
      moved_assets_[key] = session_.model().assets.at(assets_seen_++).path;
    } else if (kind == GeneratorState::kKind) {
      const auto* words = parts.at(0).data<uint64_t>();
      const random::Philox next{words[0], words[1], words[2]};
      resources_.FindOrCreate(key, [&] { return std::make_shared<GeneratorState>(next); });
    } else if (kind == PrintCount::kKind) {
      auto count = std::make_shared<PrintCount>();
      count->runs = *parts.at(0).data<int64_t>();
      resources_.FindOrCreate(key, [&] { return std::move(count); });
    } else {
      return InvalidArgument("there is no state of the kind '", kind, "'");
    }
    return absl::OkStatus();
  }

  absl::Status RestoreVariable(const std::string& key, Tensor value) {
    if (!value.has_value()) {
      if (const auto variable = std::dynamic_pointer_cast<Variable>(resources_.Find(key)))
        variable->Clear();
      return absl::OkStatus();
    }
    if (value.dtype() == DType::kString && !moved_assets_.empty()) {
      ASSIGN_OR_RETURN(value, value.Clone());
      for (std::string& text : absl::MakeSpan(value.mutable_data<std::string>(), value.size())) {
        if (moved_assets_.contains(text)) text = moved_assets_.at(text);
      }
    }
    variables_[key] = std::move(value);
    return absl::OkStatus();
  }

  Session& session_;
  ResourceTable& resources_;
  VariableValues variables_;
  size_t assets_seen_ = 0;
  std::map<std::string, std::string> moved_assets_;
};

}  // namespace

void DropInitializers(Model& model) {
  std::erase_if(model.setup, [](const SetupRun& run) { return run.feeds.empty(); });
}

absl::StatusOr<Snapshot> TakeSnapshot(Session& session, Model model) {
  Snapshot snapshot;
  for (const Asset& asset : model.assets) snapshot.push_back({std::string(kAssetKind), asset.path});
  DropInitializers(model);
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> restored,
                   Session::Load(std::move(model), {.threads = 1}, nullptr));
  for (const auto& [key, object] : session.resources().List()) {
    if (object->kind() == kModelFilesKind) continue;
    ASSIGN_OR_RETURN(Parts parts, Save(*object));
    const ObjectRef first = restored->resources().Find(key);
    if (first != nullptr && Save(*first).value_or(Parts()) == parts) continue;
    snapshot.push_back({std::string(object->kind()), key, std::move(parts)});
  }
  return snapshot;
}

absl::Status RestoreSnapshot(const Snapshot& snapshot, Session& session) {
  return Restorer(session).Run(snapshot);
}

}  // namespace planish
