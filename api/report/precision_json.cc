#include "api/report/precision_json.h"

#include <string>
#include <vector>

namespace planish {

Json DescribePrecisions(const std::optional<PrecisionChoice>& choice) {
  if (!choice) return nullptr;
  std::vector<Json> layers;
  layers.reserve(choice->layers.size());
  for (const auto& [name, precision, error, gain] : choice->layers) {
    layers.push_back(Json::Object({{"name", name},
                                   {"precision", std::string(PrecisionName(precision))},
                                   {"error", error},
                                   {"gain", gain}}));
  }
  return Json::Object({{"max_error", choice->max_error},
                       {"error", choice->error.overall},
                       {"error_with_margin", choice->error.ceiling},
                       {"searched_samples", choice->searched_samples},
                       {"held_out_samples", choice->held_out_samples},
                       {"layers", Json::Array(layers)},
                       {"other_layers", std::string(PrecisionName(choice->others))}});
}

}  // namespace planish
