// Sets every option through the command line and through C++, and sees its effect. Python's test,
// in tests/packages, takes the same cases.
//
// A case of cases.json does one `task` twice, first without its `option` and then with that set to
// `value`. The options in `with` are set both times. `before` and `after` are regular expressions:
// each must be found in its own observation, and at least one must be absent from the other.
//
//   run        Fetches `fetch` from `model`, and feeds the floats `x` to "x" if there are any.
//   optimize   Writes `model`, cut at `fetch` if there is one, to OUT/`output`.
//
// The default `model` is graph.pbtxt, and the default `output` is optimized.pbtxt. In a string,
// HERE is this folder, MODELS is tests/formats/models, OUT is an empty folder, and
// SCRATCH/graph.planish is graph.pbtxt compiled for the fetches maps, range and sum.
//
// An observation is "error: MESSAGE", or else these lines:
//
//   ok
//   stored_clusters: N    After a run.
//   value: BYTES          After a run that fetches one string.
//   choice: PRECISION     After a run with `max_error`, for each layer.
//   TRACE                 After a run: the Chrome trace, without spaces.
//   file: PATH            For each file under OUT, and then its contents if it is a .pbtxt.

#include <filesystem>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <string>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "api/options/option.h"
#include "planish/session.h"
#include "re2/re2.h"
#include "tests/api/cli/command.h"

namespace planish {
namespace {

using nlohmann::json;

constexpr char kGraph[] = "tests/api/options/graph.pbtxt";

std::string CasesText() { return ReadFile("tests/api/options/cases.json").value(); }

// Nested lists of numbers.
Tensor FloatsOf(const json& lists) {
  Dims dims;
  for (const json* level = &lists; level->is_array(); level = &level->at(0))
    dims.push_back(static_cast<int64_t>(level->size()));
  std::vector<float> values;
  for (const json& value : lists.flatten()) values.push_back(value);
  return Tensor::Of<float>(Shape(dims), values);
}

v1::Tensor PublicFloatsOf(const json& lists) {
  const Tensor x = FloatsOf(lists);
  const v1::Shape shape(x.shape().dims().begin(), x.shape().dims().end());
  return {v1::DType::kFloat32, shape, x.raw(), x.owner()};
}

std::string DescribeRun(int stored_clusters, const std::string* value, const json& precisions,
                        const std::string& trace) {
  std::string choices;
  for (const json& layer : precisions.is_null() ? json::array() : precisions["layers"])
    absl::StrAppend(&choices, "choice: ", layer["precision"].get<std::string>(), "\n");
  return absl::StrCat("ok\nstored_clusters: ", stored_clusters, "\n",
                      value != nullptr ? "value: " + *value + "\n" : "", choices, trace, "\n");
}

class EveryOption : public CommandTest {
 protected:
  // Returns the observation, without its files.
  using Interface = std::function<std::string(const json& each, const json& options)>;

  EveryOption() {
    Succeed({"compile", kGraph, "-o", scratch_.Path("graph.planish"), "--fetch", "maps", "--fetch",
             "range", "--fetch", "sum"});
  }

  void ExpectEveryEffect(const Interface& interface) const {
    for (const json& each : cases_) {
      SCOPED_TRACE(each.dump());
      json options = each.value("with", json::object());
      const std::string without = Observe(interface, each, options);
      options[each["option"].get<std::string>()] = each["value"];
      const std::string with = Observe(interface, each, options);

      const RE2 before(each["before"].get<std::string>());
      const RE2 after(each["after"].get<std::string>());
      EXPECT_TRUE(RE2::PartialMatch(without, before)) << without;
      EXPECT_TRUE(RE2::PartialMatch(with, after)) << with;
      EXPECT_FALSE(RE2::PartialMatch(with, before) && RE2::PartialMatch(without, after))
          << "it has no effect:\n"
          << with;
    }
  }

  std::string OutputOf(const json& each) const {
    return out_ + "/" + each.value("output", "optimized.pbtxt");
  }

  const std::string out_ = scratch_.Path("out");
  const json cases_ =
      json::parse(absl::StrReplaceAll(CasesText(), {{"HERE/", "tests/api/options/"},
                                                    {"MODELS/", SampleModel("")},
                                                    {"OUT/", out_ + "/"},
                                                    {"SCRATCH/", scratch_.Path("")}}));

 private:
  std::string Observe(const Interface& interface, const json& each, const json& options) const {
    namespace fs = std::filesystem;
    fs::remove_all(out_);
    fs::create_directory(out_);
    std::string text = interface(each, options);
    if (text.starts_with("error")) return text;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(out_)) {
      if (entry.is_directory()) continue;
      absl::StrAppend(&text, "file: ", entry.path().lexically_relative(out_).string(), "\n");
      if (entry.path().extension() == ".pbtxt") text += ReadFile(entry.path()).value();
    }
    return text;
  }
};

TEST(Cases, CoverEveryRowOfTheTable) {
  std::set<std::string> covered;
  for (const json& each : json::parse(CasesText()))
    covered.insert(each["option"].get<std::string>());
  std::set<std::string> rows;
  for (const Option& option : AllOptions()) rows.emplace(option.name);
  EXPECT_EQ(covered, rows);
  EXPECT_EQ(rows.size(), AllOptions().size());
}

// The flags are the cases' own and not the table's, so that a changed spelling fails.
class EveryFlag : public EveryOption {
 protected:
  Words FlagsFor(const std::string& option, const json& value) const {
    const auto is_for = [&](const json& each) { return each["option"] == option; };
    const std::string flag = std::find_if(cases_.begin(), cases_.end(), is_for)->at("flag");
    if (value.is_boolean()) return {flag};
    if (option == "config") return {flag, scratch_.Write("config.txt", value)};
    if (option == "samples")
      return {flag, scratch_.Write("samples.npz", *SerializeNpz({{"x", FloatsOf(value["x"])}}))};
    if (value.is_string()) return {flag, value};
    if (value.is_array()) return {flag, absl::StrJoin(value.get<Words>(), ",")};
    if (value.is_number()) return {flag, value.dump()};
    Words flags;
    for (const auto& [name, each] : value.items())
      flags = flags + Words{flag, name + "=" + each.dump()};
    return flags;
  }

  std::string Do(const json& each, const json& options) const {
    const std::string results = scratch_.Path("results.npz");
    const std::string trace = scratch_.Path("trace.json");
    const bool runs = each["task"] == "run";
    Words words = {each["task"], each.value("model", kGraph), "--json", "-o",
                   runs ? results : OutputOf(each)};
    if (runs) words = words + Words{"--trace", trace};
    if (each.contains("fetch")) words = words + Words{"--fetch", each["fetch"]};
    if (each.contains("x"))
      words = words + Words{"--inputs", WriteInputs({{"x", FloatsOf(each["x"])}})};
    for (const auto& [option, value] : options.items()) words = words + FlagsFor(option, value);

    if (Execute(words) != 0) return "error: " + ReadFile(scratch_.Path("stderr")).value();
    if (!runs) return "ok\n";
    const json report = json::parse(ReadFile(scratch_.Path("stdout")).value());
    const Tensor result = ReadNumpy(results).value()[0].second;
    const bool is_text = result.dtype() == DType::kString && result.size() == 1;
    return DescribeRun(report["stored_clusters"], is_text ? result.data<std::string>() : nullptr,
                       report["precisions"], ReadFile(trace).value());
  }
};

TEST_F(EveryFlag, HasItsEffect) {
  ExpectEveryEffect([&](const json& each, const json& options) { return Do(each, options); });
}

// What a program would write. It does not go through the table, so that a row with the wrong field
// fails.
struct PublicOptions {
  explicit PublicOptions(const json& options) {
    const auto set = [&]<typename T>(const char* option, T& field) {
      if (!options.contains(option)) return;
      if constexpr (requires { field.has_value(); }) {
        field = options[option].get<typename T::value_type>();
      } else {
        field = options[option].get<T>();
      }
    };
    set("tags", load.tags);
    set("checkpoint", load.checkpoint);
    set("allowed_folders", load.allowed_folders);
    set("initializers", load.initializers);
    set("compiled", compiled);
    set("mmap", load.mmap);
    set("shape", rest.shape);
    set("config", rest.config);
    set("cse", rest.cse);
    set("constant_folding", rest.constant_folding);
    set("function_inlining", rest.function_inlining);
    set("max_folded_constant_bytes", rest.max_folded_constant_bytes);
    set("max_folded_growth_bytes", rest.max_folded_growth_bytes);
    set("strict_math", rest.strict_math);
    set("max_error", rest.max_error);
    set("drop_asserts", rest.drop_asserts);
    set("enable_passes", rest.enable_passes);
    set("passes", rest.passes);
    set("disable_passes", rest.disable_passes);
    set("max_frozen_bytes", rest.max_frozen_bytes);
    set("threads", rest.threads);
    set("cache", rest.cache);
    set("max_cache_bytes", rest.max_cache_bytes);
    set("timeout", rest.timeout_seconds);
    if (options.value("opt_level", "") == "L0") rest.opt_level = v1::OptLevel::kL0;
    if (options.value("jit", "") == "OFF") rest.jit = v1::JitLevel::kOff;
    if (options.value("precision", "") == "int8") rest.precision = v1::Precision::kInt8;
    if (options.contains("samples")) rest.samples["x"] = PublicFloatsOf(options["samples"]["x"]);
    rest.profiling_mode = absl::StrJoin(options.value("profiling_mode", Words()), ",");
    for (const auto& [name, value] : options.value("pin", std::map<std::string, int64_t>()))
      rest.pin[name] = v1::Tensor({}, std::vector{value});
  }

  bool compiled = false;
  v1::LoadOptions load;
  v1::Options rest;
};

class EveryField : public EveryOption {
 protected:
  static std::string Failure(const v1::Status& status) { return "error: " + status.message(); }

  static std::string Run(const json& each, const v1::Model& model, const v1::Options& options) {
    const v1::Result<v1::Session> session = v1::Session::Create(model, options);
    if (!session.ok()) return Failure(session.status());
    std::vector<std::pair<std::string, v1::Tensor>> feeds;
    if (each.contains("x")) feeds.emplace_back("x", PublicFloatsOf(each["x"]));
    v1::Trace trace;
    const auto results = session->Run(feeds, {each["fetch"].get<std::string>()}, {.trace = &trace});
    if (!results.ok()) return Failure(results.status());
    const v1::Tensor& result = results->at(0);
    return DescribeRun(session->stored_clusters(),
                       result.size() == 1 ? result.data<std::string>() : nullptr,
                       json::parse(*session->Precisions()), trace.chrome_json);
  }

  std::string Optimize(const json& each, const v1::Model& model, const v1::Options& options) const {
    v1::Part part;
    if (each.contains("fetch")) part.fetches.push_back(each["fetch"]);
    const v1::Result<v1::Model> optimized = model.Optimize(part, options);
    const v1::Status status = optimized.ok() ? optimized->Save(OutputOf(each)) : optimized.status();
    return status.ok() ? "ok\n" : Failure(status);
  }

  std::string Do(const json& each, const PublicOptions& options) const {
    const auto load = options.compiled ? v1::Model::LoadCompiled : v1::Model::Load;
    const v1::Result<v1::Model> model = load(each.value("model", kGraph), options.load);
    if (!model.ok()) return Failure(model.status());
    return each["task"] == "run" ? Run(each, *model, options.rest)
                                 : Optimize(each, *model, options.rest);
  }
};

TEST_F(EveryField, HasItsEffect) {
  ExpectEveryEffect(
      [&](const json& each, const json& options) { return Do(each, PublicOptions(options)); });
}

}  // namespace
}  // namespace planish
