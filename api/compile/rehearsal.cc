#include "api/compile/rehearsal.h"

#include <algorithm>
#include <climits>
#include <map>
#include <utility>

#include "api/compile/declared_feeds.h"
#include "core/status.h"
#include "graph/needed_nodes.h"

namespace planish {
namespace {

class Rehearsal {
 public:
  Rehearsal(const CompileRequest& request, Session& session, jit::Recorder& recorder,
            CompileReport& report)
      : request_(request),
        words_(request.choice.words),
        session_(session),
        recorder_(recorder),
        report_(report) {}

  absl::Status Run(const Choice& whole) {
    RETURN_IF_ERROR(
        WithContext(CheckShapesAreForInputs(request_.shapes, session_.model()), words_.shapes));
    const bool has_values = request_.bind_inputs != nullptr;
    if (has_values) RETURN_IF_ERROR(RunOnGivenInputs(whole));
    for (const auto& [key, signature] : session_.model().signatures) {
      const bool has_code = has_values && key == report_.shapes[0].signature;
      RETURN_IF_ERROR(WithContext(Prepare(key, signature, has_code && request_.shapes.empty()),
                                  "signature '", key, "'"));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Prepare(const std::string& key, const EntryPoint& signature, bool has_exact_code) {
    ASSIGN_OR_RETURN(Callable * callable, session_.MakeCallable(SelectionOf(signature)));
    EntryPoint typed = signature;
    for (size_t i = 0; i < typed.inputs.size(); ++i) {
      const TensorType& fed = callable->feed_types()[i];
      typed.inputs[i].type.dtype = fed.dtype;
      if (fed.shape.has_rank()) typed.inputs[i].type.shape = fed.shape;
    }
    ASSIGN_OR_RETURN(const std::vector<FeedSet> sets,
                     WithContext(DeclaredFeeds(request_.shapes, typed), words_.shapes));
    if (sets.empty()) {
      if (!has_exact_code)
        report_.gaps.push_back(
            {key, absl::StrCat("an input's rank is unknown; give ", words_.shapes)});
      return absl::OkStatus();
    }
    for (const FeedSet& set : sets) {
      if (set.has_names()) {
        RETURN_IF_ERROR(WithContext(DeclareFree(key, typed, *callable, set), words_.shapes,
                                    ": it can't be compiled for free sizes"));
      } else if (!has_exact_code) {
        RETURN_IF_ERROR(Declare(key, signature.inputs, *callable, set.Exact()));
      }
    }
    if (std::ranges::none_of(sets, &FeedSet::has_names))
      DeclareFreeAsInModel(key, typed, *callable, sets[0]);
    return absl::OkStatus();
  }

  // All of the model's free dimensions if that can be, and else its batch.
  void DeclareFreeAsInModel(const std::string& key, const EntryPoint& signature, Callable& callable,
                            const FeedSet& given) {
    const FeedSet all = WithFreeDimensions(given, signature, INT_MAX);
    if (!all.has_names()) return;
    const absl::Status status = DeclareFree(key, signature, callable, all);
    if (status.ok()) return;
    const FeedSet batch = WithFreeDimensions(given, signature, 1);
    if (batch.has_names()) DeclareFree(key, signature, callable, batch).IgnoreError();
    report_.gaps.push_back({key, absl::StrCat("all other sizes, since ", status.message())});
  }

  absl::Status DeclareFree(const std::string& key, const EntryPoint& signature, Callable& callable,
                           const FeedSet& set) {
    ASSIGN_OR_RETURN(const ShapePattern pattern, set.Pattern());
    RETURN_IF_ERROR(callable.PrepareFree(pattern));
    std::multimap<std::string, FreeType> by_name;
    CompiledShapes& entry = report_.shapes.emplace_back(CompiledShapes{key});
    const std::vector<TensorType> exact = set.Exact();
    for (size_t i = 0; i < pattern.size(); ++i) {
      by_name.emplace(signature.inputs[i].tensor, pattern[i]);
      Dims dims = exact[i].shape.dims();
      for (size_t axis = 0; axis < dims.size(); ++axis)
        dims[axis] = pattern[i].dims[axis].is_constant() ? dims[axis] : kUnknownDim;
      entry.inputs.emplace_back(signature.inputs[i].key,
                                DeclaredType{{exact[i].dtype, Shape(dims)}, set.feeds[i].names});
    }
    ShapePattern sorted;
    for (const auto& [name, type] : by_name) sorted.push_back(type);
    recorder_.Declare(std::move(sorted));
    return absl::OkStatus();
  }

  // Only a run shows the shapes that depend on data.
  absl::Status RunOnGivenInputs(const Choice& whole) {
    const Model& model = session_.model();
    ASSIGN_OR_RETURN(const Interface interface, ChooseInterface(whole, model));
    ASSIGN_OR_RETURN(const BoundRun run, request_.bind_inputs(model.module, interface));
    ASSIGN_OR_RETURN(Callable * callable, session_.MakeCallable(run.selection));
    ASSIGN_OR_RETURN(const std::vector<Tensor> feeds,
                     run.FitFeeds(callable->feed_types(), words_.inputs));
    std::vector<Endpoint> endpoints;
    endpoints.reserve(run.inputs.size());
    for (const Input& input : run.inputs) endpoints.push_back(input.endpoint);
    RETURN_IF_ERROR(Declare(interface.signature, endpoints, *callable, TypesOf(feeds)));
    return callable->Run(feeds).status();
  }

  absl::Status Declare(const std::string& key, const std::vector<Endpoint>& inputs,
                       Callable& callable, const std::vector<TensorType>& feeds) {
    recorder_.Declare(feeds);
    CompiledShapes& entry = report_.shapes.emplace_back(CompiledShapes{key});
    for (size_t i = 0; i < feeds.size(); ++i)
      entry.inputs.emplace_back(inputs[i].key, DeclaredType{feeds[i]});
    return callable.Prepare(feeds).status();
  }

  const CompileRequest& request_;
  const Vocabulary& words_;
  Session& session_;
  jit::Recorder& recorder_;
  CompileReport& report_;
};

}  // namespace

absl::Status Rehearse(const CompileRequest& request, const Choice& whole, Session& session,
                      jit::Recorder& recorder, CompileReport& report) {
  return Rehearsal(request, session, recorder, report).Run(whole);
}

}  // namespace planish
