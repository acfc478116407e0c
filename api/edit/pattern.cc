#include "api/edit/pattern.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "api/edit/fitting.h"
#include "core/cancellation.h"
#include "core/status.h"
#include "graph/control_flow.h"
#include "graph/text/attr_syntax.h"

namespace planish::edit {
namespace {

// The search recurses once for each edge.
constexpr int kMaxEdges = 1024;
constexpr int64_t kMaxShownElements = 8;

bool MatchesAny(const Attr& attr) { return attr == Attr("*"); }

// With the defaults that the pattern leaves out, but for dtypes, and without what may be anything.
absl::StatusOr<AttrMap> RequiredAttrs(const AttrMap& given, const Signature& signature) {
  RETURN_IF_ERROR(CheckAttrsAreDeclared(given, signature));
  AttrMap required;
  for (const AttrSpec& spec : signature.attrs) {
    if (spec.default_value && spec.kind != AttrKind::kType)
      required.Set(spec.name, *spec.default_value);
  }
  for (const auto& [name, attr] : given)
    MatchesAny(attr) ? required.Erase(name) : required.Set(name, attr);
  return FitAttrs(required, signature);
}

// Equal once the pattern's numbers are rounded to the graph's dtype.
bool IsConstant(const Value& value, const Tensor& wanted) {
  const Tensor* actual = value.constant();
  if (actual == nullptr || actual->shape() != wanted.shape()) return false;
  const absl::StatusOr<Tensor> rounded = FitConstant(wanted, actual->dtype());
  return rounded.ok() && *rounded == *actual;
}

// Add lacks the trait of its alias AddV2 only because it joins strings too.
bool Commutes(const Node& node, const OpDef& alias) {
  return node.Has(kCommutative) ||
         (alias.Has(kCommutative) && node.input(0)->dtype() != DType::kString);
}

std::string Show(const Tensor& tensor) {
  return tensor.size() <= kMaxShownElements ? PrintTensor(tensor) : tensor.type().ToString();
}

}  // namespace

class Pattern::Compiler {
 public:
  Compiler(Pattern& pattern, const OpRegistry& ops) : pattern_(pattern), ops_(ops) {}

  // Returns the index of the term.
  absl::StatusOr<int> Add(const Expr& expr) {
    if (++edges_ > kMaxEdges) return InvalidArgument("it has over ", kMaxEdges, " edges");
    if (const auto known = indices_.find(&expr.term()); known != indices_.end())
      return known->second;
    const int index = pattern_.size();
    pattern_.terms_.emplace_back();
    if (const auto* literal = expr.try_as<Expr::Literal>()) {
      pattern_.terms_[index].constant = literal->value;
      return index;
    }
    indices_[&expr.term()] = index;
    if (const auto* application = expr.try_as<Expr::Application>()) {
      ASSIGN_OR_RETURN(Term term, TermOf(*application));
      pattern_.terms_[index] = std::move(term);
      return index;
    }
    const auto* wildcard = expr.try_as<Expr::Wildcard>();
    if (wildcard == nullptr || wildcard->index >= std::ssize(pattern_.wildcards_) ||
        pattern_.wildcards_[wildcard->index] >= 0) {
      return InvalidArgument("it uses a value that is none of its parameters");
    }
    return pattern_.wildcards_[wildcard->index] = index;
  }

 private:
  absl::StatusOr<Term> TermOf(const Expr::Application& application) {
    Term term;
    ASSIGN_OR_RETURN(term.op, FindOp(ops_, application.op));
    if (term.op->Has(kStateful | kFeedable | kCall | kControlFlow) ||
        IsDataflowControl(Node(0, {.op = Borrow(*term.op)}))) {
      return InvalidArgument(application.op, " has effects or steers the run, so no rule skips it");
    }
    ASSIGN_OR_RETURN(term.attrs, WithContext(RequiredAttrs(application.attrs, term.op->signature),
                                             application.op));
    for (const Expr& input : application.inputs) {
      ASSIGN_OR_RETURN(const int index, Add(input));
      term.inputs.push_back({index, input.port()});
    }
    return term;
  }

  Pattern& pattern_;
  const OpRegistry& ops_;
  absl::flat_hash_map<const Expr::Term*, int> indices_;
  int edges_ = 0;
};

// Backtracks over the orders of commutative operands. Each step restores the state if it fails.
class Pattern::Search {
 public:
  Search(const Pattern& pattern, absl::FunctionRef<bool(const Match&)> accept, NearestMiss& miss)
      : pattern_(pattern), accept_(accept), miss_(miss), bound_(pattern.size(), nullptr) {}

  std::optional<Match> Run(Value* root) {
    if (!Step({{0, root->index()}, root})) return std::nullopt;
    return std::move(match_);
  }

 private:
  struct Goal {
    Edge edge;
    Value* value;
  };

  bool Continue() {
    if (goals_.empty()) return Finish();
    poller_.Advance();
    const Goal goal = goals_.back();
    goals_.pop_back();
    if (Step(goal)) return true;
    goals_.push_back(goal);
    return false;
  }

  bool Step(const Goal& goal) {
    Value*& bound = bound_[goal.edge.term];
    const Term& term = pattern_.terms_[goal.edge.term];
    const Node& node = *goal.value->node();
    if (bound != nullptr) {
      const int port = term.op != nullptr ? goal.edge.port : bound->index();
      if (&node == bound->node() && goal.value->index() == port) return Continue();
      return Miss([&] {
        return absl::StrCat("the pattern has one value where the graph has ", node.Describe(),
                            " and ", bound->node()->Describe());
      });
    }
    if (!Fits(term, goal)) return false;
    bound = goal.value;
    ++matched_;
    if (Descend(term, node, /*is_swapped=*/false)) return true;
    if (term.inputs.size() == 2 && Commutes(node, *term.op) &&
        Descend(term, node, /*is_swapped=*/true))
      return true;
    --matched_;
    bound = nullptr;
    return false;
  }

  bool Descend(const Term& term, const Node& node, bool is_swapped) {
    const size_t before = goals_.size();
    for (int i = static_cast<int>(term.inputs.size()) - 1; i >= 0; --i)
      goals_.push_back({term.inputs[i], node.input(is_swapped ? 1 - i : i)});
    if (Continue()) return true;
    goals_.resize(before);
    return false;
  }

  // Looks at the node alone, and not at its inputs.
  bool Fits(const Term& term, const Goal& goal) {
    const Value& value = *goal.value;
    const Node& node = *value.node();
    const auto differs = [&](const auto&... how) {
      return Miss([&] { return absl::StrCat(node.Describe(), how...); });
    };
    if (term.constant.has_value()) {
      return IsConstant(value, term.constant) || Miss([&] {
               const Tensor* actual = value.constant();
               return absl::StrCat(node.Describe(), " is ",
                                   actual != nullptr ? Show(*actual) : "not constant",
                                   ", where the pattern has ", Show(term.constant));
             });
    }
    if (term.op == nullptr) return true;
    if (!node.Is(term.op->name()) || node.Has(kOpaque))
      return differs(" is where the pattern has ", term.op->name());
    if (value.index() != goal.edge.port)
      return differs(" gives output ", value.index(), ", not ", goal.edge.port);
    if (node.num_inputs() != std::ssize(term.inputs))
      return differs(" has ", node.num_inputs(), " inputs, not ", term.inputs.size());
    return std::ranges::all_of(term.attrs, [&](const AttrMap::Entry& wanted) {
      // An older version of the op lacks the attribute, and behaves as its default says.
      const Attr* actual = node.attrs().Find(wanted.first);
      const AttrSpec* spec = term.op->signature.FindAttr(wanted.first);
      if (actual == nullptr && spec != nullptr && spec->default_value)
        actual = &*spec->default_value;
      return (actual != nullptr && *actual == wanted.second) || Miss([&] {
               return absl::StrCat(node.Describe(), " has ", wanted.first, " = ",
                                   actual != nullptr ? PrintAttr(*actual) : "nothing", ", not ",
                                   PrintAttr(wanted.second));
             });
    });
  }

  bool Finish() {
    match_ = {};
    for (const int term : pattern_.wildcards_) match_.wildcards.push_back(bound_[term]);
    for (int i = 0; i < pattern_.size(); ++i) {
      const Term& term = pattern_.terms_[i];
      if (term.op != nullptr || term.constant.has_value())
        match_.nodes.push_back(bound_[i]->node());
    }
    return accept_(match_) || Miss([] { return "the condition is false"; });
  }

  // Returns false. Most attempts are not the nearest, and need no words.
  template <typename Reason>
  bool Miss(Reason reason) {
    if (matched_ > miss_.matched) miss_ = {matched_, reason()};
    return false;
  }

  const Pattern& pattern_;
  const absl::FunctionRef<bool(const Match&)> accept_;
  NearestMiss& miss_;
  absl::InlinedVector<Value*, 16> bound_;
  absl::InlinedVector<Goal, 16> goals_;
  int matched_ = 0;
  Match match_;
  Poller poller_;
};

absl::StatusOr<Pattern> Pattern::Compile(const Expr& expr, int num_wildcards,
                                         const OpRegistry& ops) {
  if (expr.try_as<Expr::Application>() == nullptr) return InvalidArgument("it has no op");
  Pattern pattern;
  pattern.root_port_ = expr.port();
  pattern.wildcards_.assign(num_wildcards, -1);
  RETURN_IF_ERROR(Compiler(pattern, ops).Add(expr).status());
  const auto unused = std::ranges::find(pattern.wildcards_, -1);
  if (unused == pattern.wildcards_.end()) return pattern;
  return InvalidArgument("it does not use its parameter ", unused - pattern.wildcards_.begin() + 1);
}

std::optional<Match> Pattern::Find(Node& root, absl::FunctionRef<bool(const Match&)> accept,
                                   NearestMiss& miss) const {
  if (root_port_ >= root.num_outputs()) return std::nullopt;
  return Search(*this, accept, miss).Run(root.output(root_port_));
}

}  // namespace planish::edit
