#include "api/report/precision_json.h"

#include <string>
#include <vector>

namespace planish {
namespace {

Json OrNull(std::optional<double> number) { return number ? Json(*number) : Json(nullptr); }

}  // namespace

Json DescribePrecisions(const std::optional<PrecisionChoice>& choice) {
  if (!choice) return nullptr;
  std::vector<Json> layers;
  layers.reserve(choice->layers.size());
  for (const auto& [name, precision, error, gain, calibration] : choice->layers) {
    layers.push_back(Json::Object({{"name", name},
                                   {"precision", std::string(PrecisionName(precision))},
                                   {"error", OrNull(error)},
                                   {"gain", gain},
                                   {"calibrated", !calibration.means.empty()}}));
  }
  return Json::Object({{"max_error", OrNull(choice->max_error)},
                       {"error", choice->error.overall},
                       {"error_with_margin", choice->error.ceiling},
                       {"searched_samples", choice->searched_samples},
                       {"held_out_samples", choice->held_out_samples},
                       {"layers", Json::Array(layers)},
                       {"other_layers", std::string(PrecisionName(choice->others))}});
}

}  // namespace planish
