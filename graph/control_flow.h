// What passes, kernels and plans must agree on about conditionals and loops.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "graph/graph.h"

namespace planish {

// If, Case and While. Their stateless forms are aliases.

inline bool IsLoop(const Node& node) { return node.Is("While"); }

// The functions of a call, conditional or loop: an If's are {else, then}, a While's {cond, body}.
std::vector<std::string> BodiesOf(const Node& node);
void SetBodies(Node& node, const std::vector<std::string>& names);
// The inputs that those functions take: all but a conditional's selector.
absl::Span<Value* const> ArgumentsOf(const Node& node);

// A scalar is true unless it is zero or the empty string, and any other tensor unless it is empty.
absl::StatusOr<bool> TruthOf(const Tensor& tensor);
// The branch that a Case or _SwitchN takes: the last, if the index is out of range.
absl::StatusOr<int> CaseOf(const Tensor& index, int count);

// A list of output shapes that a pass has proved, for ops whose inputs don't tell them. Unlike
// `output_shapes` it is never in a model, whose shapes may not survive a feed.
inline constexpr absl::string_view kProvenShapesAttr = "_proven_shapes";
// The shape rule that reads it.
absl::Status ProvenShapes(OpContext& op);

// TensorFlow 1's ops. Each of these also covers the op's Ref form.

bool IsSwitch(const OpDef& op);
bool IsMerge(const OpDef& op);
inline bool IsSwitch(const Node& node) { return IsSwitch(node.op()); }
inline bool IsMerge(const Node& node) { return IsMerge(node.op()); }
bool IsEnter(const Node& node);
bool IsExit(const Node& node);
bool HasLoopFrames(const Graph& graph);
// Whether the node exists only to make a loop.
bool IsFrameControl(const Node& node);
// Whether the node makes or takes dead tensors or loop frames.
bool IsDataflowControl(const Node& node);
bool HasDataflowControl(const Graph& graph);
// Whether the node is a Merge that starts each iteration of a loop.
bool IsLoopHeader(const Node& node);

// The value that a chain of Identity nodes passes on.
Value* BehindIdentities(Value* value);

}  // namespace planish
