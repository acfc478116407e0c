#include "api/cli/flags/flag_types.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/suggest.h"
#include "jit/aot/targets.h"
#include "passes/pass_list.h"

namespace planish::cli {
namespace {

// "1,224,224,3", "[?, 8]" or "1x3"
std::optional<Shape> ParseShape(absl::string_view text) {
  Dims dims;
  for (const absl::string_view word :
       absl::StrSplit(text, absl::ByAnyChar("[](),x "), absl::SkipEmpty())) {
    int64_t& dim = dims.emplace_back(kUnknownDim);
    if (word != "?" && word != "None" && (!absl::SimpleAtoi(word, &dim) || dim < kUnknownDim))
      return std::nullopt;
  }
  return Shape(dims);
}

}  // namespace

CLI::Option* AddOption(CLI::App& app, const std::string& flag, const std::string& value_name,
                       const std::string& help,
                       std::function<std::string(const std::string&)> accept) {
  const auto callback = [flag, accept = std::move(accept)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const std::string problem = value.empty() ? "is empty" : accept(value);
      // Throwing is the library's one way to report wrong usage.
      if (!problem.empty())
        throw CLI::ValidationError(flag, absl::StrCat("'", value, "' ", problem));
    }
    return true;
  };
  return app.add_option(flag, callback, help)->type_name(value_name);
}

CLI::Option* AddPath(CLI::App& app, const std::string& flag, const std::string& help,
                     std::string& path) {
  return AddOption(app, flag, "FILE", help, [&path](const std::string& value) {
    path = value;
    return "";
  });
}

void AllowRepeats(CLI::Option* option) {
  option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void AddNames(CLI::App& app, const std::string& flag, const std::string& help,
              std::vector<std::string>& names) {
  AllowRepeats(AddOption(app, flag, "NAME", help, [&names](const std::string& value) {
    if (std::ranges::count(names, value) == 0) names.push_back(value);
    return "";
  }));
}

CLI::Option* AddPasses(CLI::App& app, const std::string& flag, const std::string& help,
                       std::vector<std::string>& chosen) {
  return AddOption(app, flag, "A,B", help, [&chosen](const std::string& value) -> std::string {
    const std::vector<absl::string_view> names = BuiltinPasses({}).Names();
    for (const absl::string_view word : absl::StrSplit(value, ',')) {
      const std::string& name =
          chosen.emplace_back(absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)));
      if (std::ranges::count(names, name) > 0) continue;
      const std::string near = SuggestNames(name, names);
      return absl::StrCat(word == value ? "" : "has '" + name + "', which ",
                          "is not a pass that can be chosen",
                          near.empty() ? "; 'planish passes' lists them" : near);
    }
    return "";
  });
}

void AddAssignments(CLI::App& app, const std::string& flag, const std::string& form,
                    const std::string& help, std::function<std::string(const Assignment&)> accept) {
  AllowRepeats(AddOption(app, flag, form, help,
                         [form, accept = std::move(accept)](const std::string& value) {
                           const size_t equals = value.find('=');
                           if (equals == 0 || equals == std::string::npos) return "is not " + form;
                           return accept({value.substr(0, equals), value.substr(equals + 1)});
                         }));
}

void AddFiles(CLI::App& app, const std::string& flag, const std::string& form,
              const std::string& help, std::vector<Assignment>& files) {
  AddAssignments(app, flag, form, help, [form, &files](const Assignment& file) {
    files.push_back(file);
    return file.text.empty() ? "is not " + form : "";
  });
}

void AddShapes(CLI::App& app, const std::string& help,
               std::vector<std::pair<std::string, Shape>>& shapes) {
  AddAssignments(app, "--shape", "NAME=DIMS", help, [&shapes](const Assignment& assignment) {
    const std::optional<Shape> shape = ParseShape(assignment.text);
    if (shape) shapes.emplace_back(assignment.name, *shape);
    return shape ? "" : "has no shape like 1,224,224,3 or ?,8";
  });
}

void AddTargets(CLI::App& app, std::vector<std::string>& chosen) {
  std::vector<absl::string_view> names;
  for (const jit::NamedTarget& target : jit::NamedTargets()) names.push_back(target.name);
  const std::string list = absl::StrJoin(names, ", ");
  const auto accept = [names, list, &chosen](const std::string& value) -> std::string {
    for (const absl::string_view word : absl::StrSplit(value, ',')) {
      const std::string name = absl::AsciiStrToLower(absl::StripAsciiWhitespace(word));
      if (std::ranges::count(names, name) == 0) return "is not among " + list;
      chosen.push_back(name);
    }
    return "";
  };
  AllowRepeats(
      AddOption(app, "--target", "A,B", "CPUs among " + list + ". Default: this one", accept));
}

std::optional<int64_t> ParseByteSize(absl::string_view text) {
  const Choices<double> units = {{"", 1},     {"B", 1},        {"kB", 1e3},     {"MB", 1e6},
                                 {"GB", 1e9}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const absl::string_view unit = absl::StripAsciiWhitespace(text.substr(digits.size()));
  double number = 0;
  if (!absl::SimpleAtod(digits, &number)) return std::nullopt;
  for (const auto& [name, bytes] : units) {
    if (!absl::EqualsIgnoreCase(name, unit)) continue;
    const double size = std::ceil(number * bytes);
    return size < 0x1p63 ? static_cast<int64_t>(size) : INT64_MAX;
  }
  return std::nullopt;
}

}  // namespace planish::cli
