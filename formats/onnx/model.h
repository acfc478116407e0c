// An ONNX model as its file has it, with its tensors decoded.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/tensor.h"
#include "graph/model_files.h"

namespace planish::onnx {

// ONNX's number for a type of element.
enum class ElementType : int { kUInt4 = 21, kInt4 = 22 };

// Unknown for one that we lack.
DType DTypeOf(ElementType type);
std::string NameOf(ElementType type);

struct Constant {
  ElementType type{};
  // Four-bit integers take a byte each. For other types that we lack there is no tensor.
  Tensor value;
};

// A tensor, or a sequence of such, or an optional one of either. Other types have no `element`.
struct Type {
  ElementType element{};
  Shape shape = Shape::Unranked();
  bool is_sequence = false;
  bool is_optional = false;
};

struct Declaration {
  std::string name;
  Type type;
};

struct Graph;

// In a function, it stands for an attribute of the call.
struct AttributeReference {
  std::string name;
};

// The first is a kind that no op of ours takes.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, Constant, Type, Dims,
                               std::vector<float>, std::vector<std::string>,
                               std::shared_ptr<const Graph>, AttributeReference>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct Node {
  std::string name;
  // Empty for ONNX's own ops.
  std::string domain;
  std::string op;
  std::string overload;
  // An empty name leaves an optional one out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
};

struct Graph {
  std::vector<Node> nodes;
  std::vector<std::pair<std::string, Constant>> initializers;
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
  // What the writer inferred of other values.
  std::vector<Declaration> others;
};

// By domain.
using Opsets = std::map<std::string, int64_t>;

struct Function {
  // Its declarations have only names.
  Graph body;
  Attributes defaults;
  Opsets opsets;
};

struct Model {
  Graph graph;
  Opsets opsets;
  // By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, Function> functions;
};

// Tensors in other files must be among those that `files` allows.
absl::StatusOr<Model> ParseModel(std::string bytes, const ModelFiles& files);

}  // namespace planish::onnx
