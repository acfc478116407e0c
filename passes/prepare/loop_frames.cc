#include "passes/prepare/loop_frames.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "passes/analysis/dependences.h"
#include "passes/rewrite/edits.h"

namespace planish {
namespace {

class FrameFinder {
 public:
  explicit FrameFinder(const Graph& graph) : graph_(graph), output_frames_(graph, kOutside) {}

  absl::StatusOr<std::vector<LoopFrame>> Run() && {
    for (Node* node : graph_.Operations()) {
      RETURN_IF_ERROR(WithContext(Place(*node), node->Describe()));
    }
    for (const Node* result : PredecessorsOf(*graph_.return_node())) {
      if (output_frames_[result] == kOutside) continue;
      return InvalidArgument("can't fetch or run ", result->Describe(), ", which is ",
                             Where(output_frames_[result]));
    }
    for (int frame = 0; frame < std::ssize(frames_); ++frame) RETURN_IF_ERROR(Check(frame));
    std::ranges::reverse(frames_);
    return std::move(frames_);
  }

 private:
  static constexpr int kOutside = -1;

  absl::Status Place(Node& node) {
    ASSIGN_OR_RETURN(int frame, FrameOfInputs(node));
    if (IsEnter(node)) frame = FindOrAddFrame(frame, node.attrs().String("frame_name"));
    output_frames_[&node] = frame;
    if (frame == kOutside) {
      const bool needs_frame = IsFrameControl(node) || IsLoopHeader(node);
      return needs_frame ? InvalidArgument("it is not inside a loop") : absl::OkStatus();
    }
    LoopFrame& loop = frames_[frame];
    if (IsEnter(node)) {
      loop.enters.push_back(&node);
    } else if (IsLoopHeader(node)) {
      loop.headers.push_back(&node);
    } else if (node.Is("LoopCond")) {
      if (loop.loop_cond != nullptr) return InvalidArgument("its loop has a LoopCond already");
      loop.loop_cond = &node;
    } else if (IsSwitch(node) && BehindIdentities(node.input(1))->node() == loop.loop_cond) {
      loop.switches.push_back(&node);
    } else if (IsExit(node)) {
      loop.exits.push_back(&node);
      output_frames_[&node] = parents_[frame];
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int> FrameOfInputs(const Node& node) const {
    NodeList sources;
    node.ForEachPredecessor([&](Node* source) {
      // A plain constant is the same in every frame.
      const bool is_plain = source->Has(kConstant) && IsAlwaysReady(graph_, *source);
      if (!is_plain && !IsBackEdgeSource(*source)) sources.push_back(source);
    });
    if (sources.empty()) return kOutside;
    const int frame = output_frames_[sources.front()];
    for (const Node* source : sources) {
      if (output_frames_[source] == frame) continue;
      return InvalidArgument("its input '", sources.front()->name(), "' is ", Where(frame),
                             ", but '", source->name(), "' is ", Where(output_frames_[source]));
    }
    return frame;
  }

  int FindOrAddFrame(int parent, const std::string& name) {
    const auto [entry, is_new] = by_name_.try_emplace({parent, name}, frames_.size());
    if (is_new) {
      frames_.push_back({name});
      parents_.push_back(parent);
    }
    return entry->second;
  }

  absl::Status Check(int frame) const {
    const LoopFrame& loop = frames_[frame];
    if (loop.loop_cond == nullptr) return InvalidArgument("loop '", loop.name, "' has no LoopCond");
    for (const Node* header : loop.headers) {
      if (header->num_inputs() != 2 || !IsEnter(*EnterOf(*header)) ||
          output_frames_[NextIterationOf(*header)] != frame) {
        return InvalidArgument(header->Describe(),
                               " must read one Enter and one NextIteration of its loop");
      }
    }
    return absl::OkStatus();
  }

  std::string Where(int frame) const {
    return frame == kOutside ? "in no loop"
                             : absl::StrCat("inside loop '", frames_[frame].name, "'");
  }

  const Graph& graph_;
  // The frame in which each node's outputs can be read.
  NodeMap<int> output_frames_;
  std::vector<LoopFrame> frames_;
  std::vector<int> parents_;
  absl::flat_hash_map<std::pair<int, std::string>, int> by_name_;
};

int BackEdgeIndex(const Node& header) { return IsBackEdgeSource(*header.input(0)->node()) ? 0 : 1; }

}  // namespace

absl::StatusOr<std::vector<LoopFrame>> FindLoopFrames(const Graph& graph) {
  return FrameFinder(graph).Run();
}

Node* EnterOf(const Node& header) {
  return BehindIdentities(header.input(1 - BackEdgeIndex(header)))->node();
}

Node* NextIterationOf(const Node& header) { return header.input(BackEdgeIndex(header))->node(); }

}  // namespace planish
