// Recognizes a convolution or matmul, the chain's head, and the per-channel arithmetic after it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/node.h"

namespace planish {

// The chain turns each channel c of the head's output x into x * scale[c] + shift[c].
struct AffineChain {
  struct Link {
    Node* node;
    // Which of its inputs the chain comes in by.
    int input;
  };

  // The head's input 1.
  const Tensor* weights = nullptr;
  // How many consecutive weights belong to one output channel.
  int64_t weight_run = 1;
  // Whether the head's output is NCHW. Otherwise its last axis holds the channels.
  bool is_channels_first = false;

  // In order, each the only reader of the one before. Views among them do no arithmetic.
  std::vector<Link> links;
  // In the weights' type these are finite, and no scale is zero.
  std::vector<double> scale;
  std::vector<double> shift;
  bool has_shift = false;
};

// The longest chain after `head`, which may be empty. Nothing unless `head` has constant
// float32 or float64 weights.
std::optional<AffineChain> MatchAffineChain(const Node& head);

}  // namespace planish
