// What a pickled session is made of.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "api/export/in_process.h"
#include "api/python/arrays.h"
#include "api/python/bindings.h"
#include "api/python/gil.h"
#include "api/python/packed_tensor.h"
#include "api/session/session.h"
#include "api/session/snapshot.h"
#include "core/option_names.h"

namespace planish::python {
namespace {

// The kind, the key and the parts of a SavedResource.
using PackedResource = std::tuple<std::string, nb::bytes, std::vector<std::optional<PackedTensor>>>;
// The means and the factors of each layer that has them.
using Calibrations = std::map<std::string, std::tuple<PackedTensor, PackedTensor>>;

nb::bytes PackLoadedModel(const LoadedModel& loaded) {
  return ToBytes(WithoutGil([&] { return PackModel(loaded); }));
}

PackedTensor PackValue(const std::string& feed, nb::handle value) {
  Borrower borrower;
  return Pack(borrower.Borrow(feed, value, DType::kUnknown));
}

std::vector<PackedResource> SaveState(ModelSession& open, const LoadedModel& loaded) {
  const Snapshot snapshot =
      WithoutGil([&] { return TakeSnapshot(*open.session, loaded.model.Clone()); });
  std::vector<PackedResource> resources;
  for (const SavedResource& saved : snapshot) {
    std::vector<std::optional<PackedTensor>> parts;
    parts.reserve(saved.parts.size());
    for (const Tensor& part : saved.parts)
      parts.push_back(part.has_value() ? std::optional(Pack(part)) : std::nullopt);
    resources.emplace_back(saved.kind, ToBytes(saved.key), std::move(parts));
  }
  return resources;
}

void RestoreState(ModelSession& open, const std::vector<PackedResource>& resources) {
  Snapshot snapshot;
  for (const auto& [kind, key, parts] : resources) {
    SavedResource saved{kind, std::string(key.c_str(), key.size())};
    for (const auto& part : parts) saved.parts.push_back(part ? Unpack(*part) : Tensor());
    snapshot.push_back(std::move(saved));
  }
  WithoutGil([&] { return RestoreSnapshot(snapshot, *open.session); });
}

Calibrations SaveCalibrations(const ModelSession& open) {
  Calibrations saved;
  if (!open.precisions) return saved;
  for (const PrecisionChoice::Layer& layer : open.precisions->layers) {
    const auto& [means, factors] = layer.calibration;
    if (!means.empty())
      saved[layer.name] = {Pack(Tensor::Vector<float>(means)),
                           Pack(Tensor::Vector<float>(factors))};
  }
  return saved;
}

std::vector<float> UnpackFloats(const PackedTensor& packed) {
  const Tensor tensor = Unpack(packed);
  if (tensor.dtype() != DType::kFloat32) return {};
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

void RestorePrecisions(Settings& settings, const std::map<std::string, std::string>& layers,
                       const std::string& others, const Calibrations& calibrations) {
  PrecisionChoice choice{.others = OrRaise(ParsePrecision(others))};
  for (const auto& [name, precision] : layers) {
    PrecisionChoice::Layer& layer =
        choice.layers.emplace_back(name, OrRaise(ParsePrecision(precision)));
    if (const auto saved = calibrations.find(name); saved != calibrations.end())
      layer.calibration = {UnpackFloats(std::get<0>(saved->second)),
                           UnpackFloats(std::get<1>(saved->second))};
  }
  choice.ApplyTo(settings.session.optimizer);
}

}  // namespace

void BindPickling(nb::module_& module) {
  module.def("pack_model", PackLoadedModel, "model"_a);
  module.def("pack_value", PackValue, "feed"_a, "value"_a.none());
  module.def(
      "drop_initializers", [](LoadedModel& loaded) { DropInitializers(loaded.model); }, "model"_a);
  module.def("save_state", SaveState, "session"_a, "model"_a);
  module.def("save_calibrations", SaveCalibrations, "session"_a);
  module.def("restore_precisions", RestorePrecisions, "settings"_a, "layers"_a, "others"_a,
             "calibrations"_a);
  module.def("restore_state", RestoreState, "session"_a, "resources"_a);
}

}  // namespace planish::python
