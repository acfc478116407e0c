#include "api/model/pinning.h"

#include <algorithm>
#include <set>

#include "api/model/feeds.h"
#include "api/options/option.h"
#include "core/status.h"
#include "offline/pins.h"

namespace planish {
namespace {

// The tensors of the signatures' inputs with that key, or else the tensor of that name.
std::set<std::string> TensorsNamed(const std::string& name,
                                   const std::vector<std::string>& signatures, const Model& model) {
  std::set<std::string> tensors;
  for (const auto& [key, signature] : model.signatures) {
    if (!signatures.empty() && std::ranges::count(signatures, key) == 0) continue;
    for (const Endpoint& input : signature.inputs) {
      if (input.key == name) tensors.insert(input.tensor);
    }
  }
  return tensors.empty() ? std::set{name} : tensors;
}

absl::Status PinTensor(Model& model, const std::string& tensor, const Pin& pin) {
  ASSIGN_OR_RETURN(const TensorType type, TypeOfTensor(model, tensor));
  const auto* parse = std::get_if<Pin::Parser>(&pin.value);
  // The copy keeps the model from seeing what the caller later does to its memory.
  ASSIGN_OR_RETURN(Tensor value,
                   parse != nullptr ? (*parse)(type) : std::get<Tensor>(pin.value).Clone());
  ASSIGN_OR_RETURN(value, ConvertFeed(value, type.dtype));
  if (value.shape().rank() == 0) value = value.Reshaped(Shape(Dims(type.shape.rank(), 1)));
  return PinValue(model, tensor, value);
}

}  // namespace

absl::Status ApplyPins(const Settings& settings, const std::vector<std::string>& signatures,
                       Model& model) {
  const auto spelling = [&](const char* name) {
    return FindOption(name)->SpelledIn(settings.dialect);
  };
  for (const auto& [name, shape] : settings.shapes) {
    for (const std::string& tensor : TensorsNamed(name, signatures, model)) {
      RETURN_IF_ERROR(WithContext(PinShape(model, tensor, shape), spelling("shape"), " ", name, "=",
                                  shape.ToString()));
    }
  }
  for (const Pin& pin : settings.pins) {
    for (const std::string& tensor : TensorsNamed(pin.name, signatures, model)) {
      RETURN_IF_ERROR(WithContext(PinTensor(model, tensor, pin), spelling("pin"), " ", pin.name));
    }
    // A new constant gives the passes new work.
    model.ahead_of_time_ms.reset();
  }
  return absl::OkStatus();
}

}  // namespace planish
