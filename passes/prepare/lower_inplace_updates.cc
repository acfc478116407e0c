#include "passes/prepare/lower_inplace_updates.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/cancellation.h"
#include "core/status.h"
#include "graph/call_graph.h"
#include "graph/control_flow.h"
#include "passes/analysis/pass_throughs.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

// For each parameter of a function, an update that overwrites it, or null.
using Summary = std::vector<const Node*>;
using Summaries = absl::flat_hash_map<std::string, Summary>;

absl::Status Refuse(const Node& update, const auto&... what) {
  return Unimplemented(update.Describe(), " overwrites ", what...,
                       "; give it a DeepCopy, and use its result");
}

// The values of one graph that are one piece of memory in TensorFlow.
struct Buffer {
  // The first is the one that allocates it, or that brings it into the graph or the frame.
  std::vector<Value*> values;
  // In the graph's order.
  std::vector<Node*> updates;
  // Updates in a function, branch or loop, by the node of this graph that makes them.
  absl::flat_hash_map<const Node*, const Node*> inner_updates;
};

class Lowerer {
 public:
  Lowerer(const OpRegistry& ops, Graph& graph, const PassThroughs& pass_throughs,
          const Summaries& summaries)
      : ops_(ops),
        graph_(graph),
        pass_throughs_(pass_throughs),
        summaries_(summaries),
        summary_(graph.parameters().size()) {}

  // Returns whether it changed the graph.
  absl::StatusOr<bool> Run() {
    for (Node& node : graph_) RETURN_IF_ERROR(Visit(node));
    for (const Buffer& buffer : buffers_) {
      if (!buffer.updates.empty() || !buffer.inner_updates.empty())
        RETURN_IF_ERROR(RedirectReaders(buffer));
    }
    return changed_;
  }

  const Summary& summary() const { return summary_; }

 private:
  absl::Status Visit(Node& node) {
    PassThroughs::Sources sources(node.num_outputs(), PassThroughs::kComputed);
    if (node.Has(kUpdatesInPlace)) {
      BufferOf(node.input(0)).updates.push_back(&node);
      RETURN_IF_ERROR(FollowOutwards(node.input(0), node, node));
      sources[0] = 0;
    } else if (node.Has(kCall | kControlFlow)) {
      sources = pass_throughs_.Of(node);
      RETURN_IF_ERROR(VisitCall(node, sources));
    } else if (SharesBuffer(node)) {
      for (int port = 0; port < node.num_outputs(); ++port) sources[port] = port;
    }
    for (Value* output : node.outputs()) {
      const int source = sources[output->index()];
      const size_t index =
          source != PassThroughs::kComputed ? indices_.at(node.input(source)) : buffers_.size();
      if (index == buffers_.size()) buffers_.emplace_back();
      buffers_[index].values.push_back(output);
      indices_[output] = index;
    }
    return absl::OkStatus();
  }

  // A function that overwrites an argument returns the new value, not the argument.
  absl::Status VisitCall(const Node& call, PassThroughs::Sources& sources) {
    const absl::Span<Value* const> arguments = ArgumentsOf(call);
    for (const std::string& body : BodiesOf(call)) {
      const auto summary = summaries_.find(body);
      for (size_t i = 0; summary != summaries_.end() && i < arguments.size(); ++i) {
        const Node* update = summary->second[i];
        if (update == nullptr) continue;
        BufferOf(arguments[i]).inner_updates[&call] = update;
        RETURN_IF_ERROR(FollowOutwards(arguments[i], call, *update));
        const int input = call.num_inputs() - static_cast<int>(arguments.size() - i);
        std::ranges::replace(sources, input, PassThroughs::kComputed);
      }
    }
    return absl::OkStatus();
  }

  // Looks at where the memory that `writer` overwrites comes from.
  absl::Status FollowOutwards(const Value* overwritten, const Node& writer, const Node& update) {
    for (std::vector<const Value*> pending = {overwritten}; !pending.empty();) {
      const Node& source = *BufferOf(pending.back()).values[0]->node();
      pending.pop_back();
      if (IsEnter(source) && source.attrs().Bool("is_constant"))
        return Refuse(update, "a tensor that every iteration of its loop reads");
      if (!IsDataflowControl(source)) {
        RETURN_IF_ERROR(CheckSource(source, update));
        continue;
      }
      for (const Value* input : IsMerge(source) ? source.inputs() : source.inputs().first(1)) {
        if (!IsBackEdgeSource(*input->node()) &&
            BufferOf(input).inner_updates.emplace(&writer, &update).second) {
          pending.push_back(input);
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckSource(const Node& source, const Node& update) {
    if (source.Has(kLoadsTensor))
      return Refuse(update, "the stored tensor that ", source.Describe(), " gives");
    if (source.Has(kConstant) && !update.Is("InplaceUpdate"))
      return Refuse(update, "the constant ", source.Describe(), ", so that every run would differ");
    const absl::Span<Node* const> parameters = graph_.parameters();
    if (const auto* found = std::ranges::find(parameters, &source); found != parameters.end()) {
      const Node*& known = summary_[found - parameters.begin()];
      if (known == nullptr || known->Is("InplaceUpdate")) known = &update;
    }
    return absl::OkStatus();
  }

  // What has happened to a buffer before a node runs.
  struct History {
    // Updates that nothing orders take effect in the graph's order.
    int updates = 0;
    const Node* inner_update = nullptr;
  };

  absl::Status RedirectReaders(const Buffer& buffer) {
    const auto is_shared = [](const Value* value) { return value->uses().size() > 1; };
    if (std::ranges::none_of(buffer.values, is_shared)) return absl::OkStatus();
    Poll();
    // How many updates each value of the buffer has had.
    absl::flat_hash_map<const Value*, int> versions;
    for (const Value* value : buffer.values) versions[value] = 0;
    NodeMap<History> histories(graph_);
    std::vector<Node*> nodes = graph_.Operations();
    nodes.push_back(graph_.return_node());
    int updates = 0;
    for (Node* node : nodes) {
      History& history = histories[node];
      node->ForEachPredecessor([&](const Node* source) {
        history.updates = std::max(history.updates, histories[source].updates);
        if (history.inner_update == nullptr) history.inner_update = histories[source].inner_update;
      });
      const bool is_update =
          updates < std::ssize(buffer.updates) && buffer.updates[updates] == node;
      if (is_update) history.updates = updates;
      for (int i = 0; i < node->num_inputs() && !node->Has(kReadsOnlyShapes); ++i) {
        const auto version = versions.find(node->input(i));
        if (version == versions.end()) continue;
        if (history.inner_update != nullptr) {
          return Refuse(*history.inner_update, "'", node->input(i)->node()->name(),
                        "', which is read later outside its function, branch or loop");
        }
        if (node->Has(kStoresTensor) && history.updates < std::ssize(buffer.updates))
          return Refuse(*buffer.updates.back(), "the tensor that ", node->Describe(), " stores");
        if (version->second < history.updates)
          RETURN_IF_ERROR(Redirect(*node, i, *buffer.updates[history.updates - 1]));
      }
      if (is_update) history.updates = ++updates;
      if (buffer.inner_updates.contains(node)) history.inner_update = buffer.inner_updates.at(node);
      for (const Value* output : node->outputs()) {
        if (versions.contains(output)) versions[output] = history.updates;
      }
    }
    return absl::OkStatus();
  }

  // The reader may see the buffer under another shape than the update does.
  absl::Status Redirect(Node& reader, int index, Node& update) {
    Value* stale = reader.input(index);
    Value* fresh = update.output();
    if (stale != update.input(0) &&
        !(stale->shape().is_static() && stale->shape() == fresh->shape())) {
      ASSIGN_OR_RETURN(const Node* shape, InsertStandIn(ops_, graph_, update, "Shape", {stale},
                                                        {{"out_type", DType::kInt64}}, &reader));
      ASSIGN_OR_RETURN(const Node* view, InsertStandIn(ops_, graph_, update, "Reshape",
                                                       {fresh, shape->output()}, {}, &reader));
      fresh = view->output();
    }
    reader.SetInput(index, fresh);
    changed_ = true;
    return absl::OkStatus();
  }

  Buffer& BufferOf(const Value* value) { return buffers_[indices_.at(value)]; }

  const OpRegistry& ops_;
  Graph& graph_;
  const PassThroughs& pass_throughs_;
  const Summaries& summaries_;
  Summary summary_;
  std::vector<Buffer> buffers_;
  absl::flat_hash_map<const Value*, size_t> indices_;
  bool changed_ = false;
};

absl::StatusOr<bool> CopyInputs(const OpRegistry& ops, Graph& graph) {
  bool changed = false;
  for (Node* node : graph.Operations()) {
    if (!node->Has(kUpdatesInPlace)) continue;
    Value* input = node->input(0);
    if (input->node()->Is("DeepCopy") && input->uses().size() == 1) continue;
    ASSIGN_OR_RETURN(Node * copy, InsertStandIn(ops, graph, *node, "DeepCopy", {input}));
    copy->set_name(node->name() + "/copy");
    node->SetInput(0, copy->output());
    changed = true;
  }
  return changed;
}

}  // namespace

bool UpdatesInPlace(const OpDef& op) { return op.Has(kUpdatesInPlace); }

absl::StatusOr<bool> LowerInplaceUpdates::operator()(Module& module,
                                                     PassContext& /*context*/) const {
  if (!module.HasOp(UpdatesInPlace)) return false;
  const CallGraph calls(module);
  const PassThroughs pass_throughs(module, calls);
  Summaries summaries;
  bool changed = false;
  const auto lower = [&](Graph& graph) -> absl::StatusOr<Summary> {
    Lowerer lowerer(*module.ops, graph, pass_throughs, summaries);
    ASSIGN_OR_RETURN(const bool redirected, lowerer.Run());
    ASSIGN_OR_RETURN(const bool copied, copies_inputs ? CopyInputs(*module.ops, graph) : false);
    changed |= redirected || copied;
    return lowerer.summary();
  };
  for (const std::string& name : calls.bottom_up()) {
    ASSIGN_OR_RETURN(Summary summary, lower(module.functions.at(name).body));
    summaries[name] = std::move(summary);
  }
  RETURN_IF_ERROR(lower(module.main).status());
  return changed;
}

}  // namespace planish
