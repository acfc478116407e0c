// Matches a formula against a graph, and says why the nearest attempt failed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/edit/expr.h"

namespace planish::edit {

struct Match {
  // What each wildcard stands for.
  ValueList wildcards;
  // The nodes that the pattern's ops and constants matched. The first is the root.
  NodeList nodes;
};

// The attempt that matched most of a pattern before it failed.
struct NearestMiss {
  // In terms: ops, constants and wildcards.
  int matched = 0;
  std::string reason;
};

class Pattern {
 public:
  // Fails unless the formula is made of ops without effects, and uses each wildcard.
  static absl::StatusOr<Pattern> Compile(const Expr& expr, int num_wildcards,
                                         const OpRegistry& ops);

  const std::string& root_op() const { return terms_[0].op->name(); }
  int root_port() const { return root_port_; }
  int size() const { return static_cast<int>(terms_.size()); }

  // The first match at `root` for which `accept` holds. An attempt that gets further than `miss`
  // replaces it.
  std::optional<Match> Find(Node& root, absl::FunctionRef<bool(const Match&)> accept,
                            NearestMiss& miss) const;

 private:
  class Compiler;
  class Search;

  struct Edge {
    int term;
    int port;
  };
  // An op, or else a constant, or else a wildcard.
  struct Term {
    const OpDef* op = nullptr;
    std::vector<Edge> inputs;
    AttrMap attrs;
    Tensor constant;
  };

  // The root is first. A term that the formula uses twice stands here once, unless it is constant.
  std::vector<Term> terms_;
  int root_port_ = 0;
  // The term of each wildcard.
  std::vector<int> wildcards_;
};

}  // namespace planish::edit
