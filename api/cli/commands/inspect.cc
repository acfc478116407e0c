// planish inspect: what a model takes, gives and is made of.

#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/cli/commands/commands.h"
#include "api/cli/output/compiled_shapes.h"
#include "api/cli/output/report.h"
#include "api/cli/steps/loading.h"
#include "api/model/endpoints.h"
#include "api/model/interface.h"
#include "api/report/tensor_json.h"
#include "core/status.h"
#include "formats/planish/container.h"
#include "formats/report/drawing.h"
#include "formats/tensorflow/function/optimized_function.h"
#include "graph/control_flow.h"
#include "graph/needed_nodes.h"
#include "graph/text/printer.h"
#include "ops/evaluate.h"
#include "runtime/runnable.h"

namespace planish::cli {
namespace {

struct Census {
  std::map<std::string, int64_t> ops;
  std::set<std::string> unsupported_ops;
  int64_t weight_bytes = 0;
};

int64_t WeightBytes(const Node& node) {
  if (node.Has(kConstant)) return node.output()->constant()->footprint();
  if (!node.Has(kDeclaresVariable)) return 0;
  const TensorType type{node.attrs().Type("dtype"), node.attrs().Get<Shape>("shape")};
  return type.is_static() ? type.byte_size() : 0;
}

// Only saving and restoring use them, and the loader does the restoring.
bool IsCheckpointOp(const Node& node) {
  static constexpr std::array kOps = {
      "MergeV2Checkpoints", "Restore", "RestoreSlice",    "RestoreV2",      "Save",
      "SaveSlices",         "SaveV2",  "ShardedFilename", "ShardedFilespec"};
  return std::ranges::count(kOps, node.op().name()) > 0;
}

// The histogram is of the whole file. The rest is of what the signatures need, if there are any.
Census TakeCensus(const Model& model) {
  Census census;
  std::vector<const Node*> nodes;
  for (const Graph* graph : model.module.Graphs()) {
    std::ranges::copy(graph->Operations(), std::back_inserter(nodes));
  }
  for (const Node* node : nodes) ++census.ops[node->op().name()];
  if (!model.signatures.empty()) nodes = NeededNodes(model.module, SelectionsOf(model));
  for (const Node* node : nodes) {
    const bool is_raised = IsFrameControl(*node) && !node->Has(kOpaque);
    if (!IsRunnable(*node) && !node->Has(kFeedable) && !IsCheckpointOp(*node) && !is_raised) {
      census.unsupported_ops.insert(UnsupportedOp(*node));
    }
    census.weight_bytes += std::min(WeightBytes(*node), INT64_MAX - census.weight_bytes);
  }
  return census;
}

std::string FormatName(ModelFormat format) {
  if (format == ModelFormat::kSavedModel) return "SavedModel";
  if (format == ModelFormat::kOnnx) return "ONNX";
  if (format == ModelFormat::kContainer) return "Planish";
  if (format == ModelFormat::kOptimizedFunction) return "OptimizedFunctionGraph";
  return format == ModelFormat::kMetaGraphDef ? "MetaGraphDef" : "GraphDef";
}

Json DescribeTensors(const std::vector<const Value*>& values) {
  std::vector<Json> items;
  items.reserve(values.size());
  for (const Value* value : values) {
    items.push_back(Json::Object(DescribeTensor(EndpointOf(*value).key, value->type())));
  }
  return Json::Array(items);
}

Json DescribeEndpoints(const std::vector<Endpoint>& endpoints) {
  std::vector<Json> items;
  for (const Endpoint& endpoint : endpoints) {
    Json::Members members = DescribeTensor(endpoint.key, endpoint.type);
    members.emplace_back("tensor", endpoint.tensor);
    items.push_back(Json::Object(members));
  }
  return Json::Array(items);
}

Json ToJson(const LoadedModel& loaded, const Census& census) {
  const auto& [model, source] = loaded;
  const Module& module = model.module;
  Json::Members signatures;
  for (const auto& [key, signature] : model.signatures) {
    signatures.emplace_back(key, Json::Object({{"inputs", DescribeEndpoints(signature.inputs)},
                                               {"outputs", DescribeEndpoints(signature.outputs)},
                                               {"method", signature.method_name}}));
  }
  Json::Members report = {
      {"format", FormatName(source.format)},
      {"tags", Json::ArrayOf(model.tags)},
      {"checkpoint", source.checkpoint.empty() ? Json(nullptr) : Json(source.checkpoint)},
      {"nodes", module.CountNodes()},
      {"functions", std::ssize(module.functions)},
      {"weight_bytes", census.weight_bytes},
      {"signatures", Json::Object(signatures)}};
  if (source.function) {
    const std::optional<double> time = source.function->optimize_ms;
    report.emplace_back("source", std::string(SourceName(source.function->source)));
    report.emplace_back("optimize_ms", time ? Json(*time) : Json(nullptr));
  }
  if (source.container != nullptr) {
    std::vector<Json> code;
    for (const CodeSection& section : source.container->code) {
      code.push_back(Json::Object({{"target", section.target}, {"release", section.release}}));
    }
    report.emplace_back("code", Json::Array(code));
    report.emplace_back("shapes", DescribeCompiledShapes(source.container->shapes));
  }
  if (signatures.empty()) {
    report.emplace_back("inputs", DescribeTensors(LikelyInputs(module.main)));
    report.emplace_back("outputs", DescribeTensors(LikelyOutputs(module.main)));
  }
  report.emplace_back("ops", Json::ObjectOf(census.ops));
  report.emplace_back("unsupported_ops", Json::ArrayOf(census.unsupported_ops));
  return Json::Object(report);
}

std::string ListTensors(const std::vector<const Value*>& values) {
  std::vector<Row> rows;
  for (const Value* value : values) {
    const bool has_default = value->node()->Has(kFeedable) && value->node()->num_inputs() > 0;
    rows.push_back(
        {EndpointOf(*value).key, value->type().ToString(), has_default ? "optional" : ""});
  }
  return rows.empty() ? "  none\n" : FormatTable("lll", rows, "  ");
}

std::string ListOps(const Census& census) {
  std::vector<std::pair<std::string, int64_t>> ops(census.ops.begin(), census.ops.end());
  std::ranges::stable_sort(ops, std::greater(), [](const auto& op) { return op.second; });
  std::vector<Row> rows;
  rows.reserve(ops.size());
  for (const auto& [op, count] : ops) rows.push_back({absl::StrCat(count), op});
  return FormatTable("rl", rows, "  ");
}

std::string ListEndpoints(const Model& model) {
  if (model.signatures.empty()) {
    return absl::StrCat("\nLikely inputs\n", ListTensors(LikelyInputs(model.module.main)),
                        "\nLikely outputs\n", ListTensors(LikelyOutputs(model.module.main)));
  }
  std::string text;
  for (const auto& [key, signature] : model.signatures) {
    std::vector<Row> rows;
    const auto add = [&](const char* role, const Endpoint& endpoint) {
      rows.push_back({role, endpoint.key, endpoint.type.ToString(), endpoint.tensor,
                      endpoint.default_value.has_value() ? "optional" : ""});
    };
    for (const Endpoint& input : signature.inputs) add("input", input);
    for (const Endpoint& output : signature.outputs) add("output", output);
    absl::StrAppend(&text, "\nSignature ", key, "\n", FormatTable("lllll", rows, "  "));
  }
  return text;
}

std::string ToText(const LoadedModel& loaded, const Census& census) {
  const auto& [model, source] = loaded;
  std::vector<Row> facts = {{"Format", FormatName(source.format)},
                            {"Tags", absl::StrJoin(model.tags, ",")},
                            {"Checkpoint", source.checkpoint},
                            {"Nodes", absl::StrCat(model.module.CountNodes())},
                            {"Functions", absl::StrCat(model.module.functions.size())},
                            {"Weights", FormatBytes(census.weight_bytes)}};
  if (source.function) {
    const std::optional<double> time = source.function->optimize_ms;
    facts.push_back({"Source", std::string(SourceName(source.function->source))});
    facts.push_back({"Optimized in", time ? absl::StrFormat("%.1f ms", *time) : ""});
  }
  if (source.container != nullptr) {
    for (const CodeSection& section : source.container->code) {
      facts.push_back({"Code", absl::StrCat(section.target, ", from release ", section.release)});
    }
    for (const CompiledShapes& shapes : source.container->shapes) facts.push_back(RowOf(shapes));
  }
  std::erase_if(facts, [](const Row& fact) { return fact[1].empty(); });
  const char* all_supported = model.signatures.empty()
                                  ? "Every op is supported"
                                  : "Every op that the signatures need is supported";
  return absl::StrCat(FormatTable("ll", facts), ListEndpoints(model), "\nOps\n", ListOps(census),
                      "\n", census.unsupported_ops.empty() ? all_supported : "Not supported: ",
                      absl::StrJoin(census.unsupported_ops, ", "), "\n");
}

}  // namespace

absl::Status Inspect(const Arguments& arguments) {
  ASSIGN_OR_RETURN(const LoadedModel loaded, Load(arguments, /*as_written=*/true));
  if (arguments.ir) {
    std::cout << PrintModule(loaded.model.module);
  } else if (arguments.dot) {
    std::cout << Drawing(loaded.model.module).ToDot();
  } else {
    const Census census = TakeCensus(loaded.model);
    std::cout << (arguments.json ? ToJson(loaded, census).ToString() : ToText(loaded, census));
  }
  return absl::OkStatus();
}

}  // namespace planish::cli
