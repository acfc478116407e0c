#include "api/cli/flags/flag_types.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace planish::cli {

absl::Status Misuse(absl::string_view text, absl::string_view problem) {
  return InvalidArgument("'", text, "' ", problem);
}

absl::StatusOr<int64_t> ParseByteSize(absl::string_view text) {
  static constexpr std::pair<const char*, double> kUnits[] = {
      {"", 1},     {"B", 1},        {"kB", 1e3},     {"MB", 1e6},
      {"GB", 1e9}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  const absl::string_view unit = absl::StripAsciiWhitespace(text.substr(digits.size()));
  for (const auto& [name, bytes] : kUnits) {
    double number = 0;
    if (!absl::EqualsIgnoreCase(name, unit) || !absl::SimpleAtod(digits, &number)) continue;
    const double size = std::ceil(number * bytes);
    return size < 0x1p63 ? static_cast<int64_t>(size) : INT64_MAX;
  }
  return Misuse(text, "is not a size like 4096 or 10MiB");
}

absl::StatusOr<double> ParsePositiveNumber(absl::string_view text) {
  double number = 0;
  if (absl::SimpleAtod(text, &number) && number > 0 && std::isfinite(number)) return number;
  return Misuse(text, "is not a positive number");
}

absl::StatusOr<Assignment> ParseAssignment(absl::string_view text, absl::string_view form) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == absl::string_view::npos)
    return Misuse(text, absl::StrCat("is not ", form));
  return Assignment{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

absl::StatusOr<NamedShape> ParseNamedShape(absl::string_view text) {
  ASSIGN_OR_RETURN(const Assignment shape, ParseAssignment(text, "NAME=DIMS"));
  Dims dims;
  for (const absl::string_view word :
       absl::StrSplit(shape.text, absl::ByAnyChar("[](),x "), absl::SkipEmpty())) {
    int64_t& dim = dims.emplace_back(kUnknownDim);
    if (word != "?" && word != "None" && (!absl::SimpleAtoi(word, &dim) || dim < kUnknownDim))
      return Misuse(text, "has no shape like 1,224,224,3 or ?,8");
  }
  return NamedShape{shape.name, Shape(dims)};
}

absl::StatusOr<DeclaredShape> ParseDeclaredShape(absl::string_view text) {
  ASSIGN_OR_RETURN(const Assignment assignment, ParseAssignment(text, "NAME=DIMS"));
  Dims dims;
  std::vector<std::string> names;
  for (const absl::string_view word :
       absl::StrSplit(assignment.text, absl::ByAnyChar("[](), "), absl::SkipEmpty())) {
    const absl::StatusOr<NamedShape> numbers = ParseNamedShape(absl::StrCat("_=", word));
    if (numbers.ok()) {
      dims = Concatenated(dims, numbers->second.dims());
      names.resize(dims.size());
    } else if (absl::ascii_isalpha(word[0])) {
      dims.push_back(kUnknownDim);
      names.emplace_back(word);
    } else {
      return Misuse(text, "has no shape like 1,224,224,3 or batch,8");
    }
  }
  return DeclaredShape{assignment.name, Shape(dims), std::move(names)};
}

CLI::Option* AddValueFlag(CLI::App& app, const std::string& flag, const std::string& operand,
                          const std::string& help,
                          std::function<absl::Status(const std::string&)> accept) {
  const auto callback = [flag, accept = std::move(accept)](const CLI::results_t& texts) {
    for (const std::string& text : texts) {
      // Throwing is the library's one way to report wrong usage.
      if (const absl::Status status = accept(text); !status.ok())
        throw CLI::ValidationError(flag, std::string(status.message()));
    }
    return true;
  };
  return app.add_option(flag, callback, help)->type_name(operand);
}

void AllowRepeats(CLI::Option* flag) {
  flag->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  flag->description(flag->get_description() + ". Repeatable");
}

CLI::Option* AddPath(CLI::App& app, const std::string& flag, const std::string& help,
                     std::string& path) {
  return AddValueFlag(app, flag, "FILE", help, [&path](const std::string& text) {
    path = text;
    return text.empty() ? Misuse(text, "is empty") : absl::OkStatus();
  });
}

CLI::Option* AddNames(CLI::App& app, const std::string& flag, const std::string& help,
                      std::vector<std::string>& names) {
  return AddValueFlag(app, flag, "NAME", help, [&names](const std::string& text) {
    if (std::ranges::count(names, text) == 0) names.push_back(text);
    return text.empty() ? Misuse(text, "is empty") : absl::OkStatus();
  });
}

void AddFiles(CLI::App& app, const std::string& flag, const std::string& form,
              const std::string& help, std::vector<Assignment>& files) {
  const auto accept = [form, &files](const std::string& text) -> absl::Status {
    ASSIGN_OR_RETURN(files.emplace_back(), ParseAssignment(text, form));
    return files.back().text.empty() ? Misuse(text, "is not " + form) : absl::OkStatus();
  };
  AllowRepeats(AddValueFlag(app, flag, form, help, accept));
}

}  // namespace planish::cli
