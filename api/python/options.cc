// The table of options, and the settings that a dictionary of their plain values adds up to.

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/options/resolve.h"
#include "api/python/bindings.h"
#include "api/python/errors.h"
#include "api/python/packed_tensor.h"
#include "core/status.h"

namespace planish::python {
namespace {

// `Named` is made of a name and a tensor.
template <typename Named>
std::vector<Named> ToTensors(nb::handle value) {
  std::vector<Named> tensors;
  for (const auto& [name, packed] : nb::cast<std::map<std::string, PackedTensor>>(value))
    tensors.push_back({name, OrRaise(Unpack(packed).Retained())});
  return tensors;
}

std::vector<NamedShape> ToShapes(const Option& option, nb::handle value) {
  std::vector<NamedShape> shapes;
  for (const auto& [name, dims] : nb::cast<std::map<std::string, std::vector<int64_t>>>(value))
    shapes.emplace_back(name,
                        OrRaise(WithContext(CheckedShape(dims), option.name, ": '", name, "'")));
  return shapes;
}

OptionValue ToValue(const Option& option, nb::handle value) {
  switch (option.type) {
    case OptionType::kSwitch:
      return static_cast<bool>(nb::bool_(value));
    case OptionType::kCount:
    case OptionType::kBytes:
      return nb::cast<int64_t>(value);
    case OptionType::kNumber:
      return nb::cast<double>(value);
    case OptionType::kWord:
    case OptionType::kPath:
    case OptionType::kFolder:
      return nb::cast<std::string>(value);
    case OptionType::kWords:
    case OptionType::kNames:
    case OptionType::kFolders:
      // Older pickles hold `profiling_mode` as one string.
      if (nb::isinstance<nb::str>(value)) return std::vector{nb::cast<std::string>(value)};
      return nb::cast<std::vector<std::string>>(value);
    case OptionType::kConfig:
      return Config{.bytes = nb::cast<std::string>(value)};
    case OptionType::kPins:
      return ToTensors<Pin>(value);
    case OptionType::kShapes:
      return ToShapes(option, value);
    case OptionType::kSamples:
      if (nb::isinstance<nb::bytes>(value)) return Samples{.path = nb::cast<std::string>(value)};
      return Samples{ToTensors<std::pair<std::string, Tensor>>(value)};
  }
}

Settings Resolve(const nb::typed<nb::dict, nb::str, nb::any>& values, const Plugins* plugins) {
  std::vector<GivenOption> given;
  for (const auto [key, value] : values) {
    const auto name = nb::cast<std::string>(key);
    const Option* option = FindOption(name);
    if (option == nullptr) Raise(InvalidArgument("this release has no option '", name, "'"));
    try {
      if (!value.is_none()) given.push_back({option, ToValue(*option, value)});
    } catch (const nb::cast_error&) {
      throw nb::type_error(absl::StrCat(name, " can't be ", nb::repr(value).c_str()).c_str());
    }
  }
  return OrRaise(ResolveOptions(std::move(given), Dialect::kPython,
                                plugins != nullptr ? *plugins : Plugins()));
}

std::vector<Option> Options() { return {AllOptions().begin(), AllOptions().end()}; }

}  // namespace

void BindOptions(nb::module_& module) {
  nb::enum_<OptionType>(module, "OptionType")
      .value("SWITCH", OptionType::kSwitch)
      .value("COUNT", OptionType::kCount)
      .value("BYTES", OptionType::kBytes)
      .value("NUMBER", OptionType::kNumber)
      .value("WORD", OptionType::kWord)
      .value("WORDS", OptionType::kWords)
      .value("NAMES", OptionType::kNames)
      .value("PATH", OptionType::kPath)
      .value("FOLDER", OptionType::kFolder)
      .value("FOLDERS", OptionType::kFolders)
      .value("CONFIG", OptionType::kConfig)
      .value("PINS", OptionType::kPins)
      .value("SHAPES", OptionType::kShapes)
      .value("SAMPLES", OptionType::kSamples);
  nb::class_<Option>(module, "Option")
      .def_prop_ro("name", [](const Option& option) { return std::string(option.name); })
      .def_prop_ro("help", [](const Option& option) { return std::string(option.help); })
      .def_ro("type", &Option::type)
      .def_prop_ro("steers_optimizer", &Option::SteersOptimizer)
      .def_ro("is_local", &Option::is_local);
  module.def("options", Options);
  nb::class_<Settings>(module, "Settings")
      .def(nb::new_(&Resolve), "values"_a, "plugins"_a.none() = nb::none());
}

}  // namespace planish::python
