#include "frontends/stablehlo/importer.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "core/limits.h"
#include "frontends/stablehlo/ops/table.h"

namespace planish::stablehlo {
namespace {

class Importer : public Walker {
 public:
  Importer(const mlir::Program& program, Emitter& emitter) : program_(program), emitter_(emitter) {}

  const std::set<std::string>& refused() const { return refused_; }

  const mlir::Region& Function(absl::string_view name) const override {
    const auto function = program_.find(name);
    Require(function != program_.end(), "there is no function '", name, "'");
    return function->second;
  }

  Exprs Run(const mlir::Region& region, const Exprs& arguments, bool maps) override {
    Check(limits::nesting.Check(++depth_, "the nesting"));
    const absl::Cleanup leave = [&, mapped = std::exchange(maps_, maps || maps_),
                                 source = emitter_.source()] {
      --depth_;
      maps_ = mapped;
      emitter_.set_source(source);
    };
    Define(region.arguments, arguments);
    for (const mlir::Operation& operation : region.operations) {
      Exprs operands;
      for (const int64_t id : operation.operands) operands.push_back(ValueOf(id));
      if (operation.name == "return") return operands;
      // Functions that call others, and loops in loops, multiply.
      Check(limits::instantiated_nodes.Check(++operations_, "the number of its operations"));
      emitter_.set_source(operation.name);
      Check(WithContext(Attempt([&] { Translate(operation, operands); }), operation.name));
    }
    Fail("a region does not return");
  }

  Expr ValueOf(int64_t id) const override {
    Require(values_.contains(id), "a value is used before it is defined");
    return values_.at(id);
  }

 private:
  void Define(const std::vector<mlir::Definition>& definitions, const Exprs& values) {
    Require(definitions.size() == values.size(), "it has ", values.size(), " values for ",
            definitions.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const TensorType& type = definitions[i].type;
      Require(values[i].dtype() == type.dtype, "a value is ", values[i].value->type().ToString(),
              ", not ", type.ToString());
      values_[definitions[i].id] =
          maps_ || type.dtype == DType::kUnknown ? values[i] : Ensure(values[i], type.shape);
    }
  }

  void Translate(const mlir::Operation& operation, const Exprs& operands) {
    std::vector<TensorType> types;
    types.reserve(operation.results.size());
    for (const mlir::Definition& result : operation.results) types.push_back(result.type);
    Exprs results;
    const absl::Status status = Attempt([&] {
      const Translation* translation = FindTranslation(operation.name);
      if (translation == nullptr) Refuse("");
      if (std::ranges::count(types, DType::kUnknown, &TensorType::dtype) +
              std::ranges::count(operands, DType::kUnknown, &Expr::dtype) >
          0)
        Refuse("its types");
      if (maps_ && !translation->is_elementwise) Refuse("in a combiner");
      results = translation->translate(Call(emitter_, operation, operands, *this));
    });
    if (absl::IsUnimplemented(status)) {
      std::string name = "stablehlo." + operation.name;
      if (!status.message().empty()) absl::StrAppend(&name, " (", status.message(), ")");
      results = emitter_.Opaque(*refused_.insert(name).first, operands, types);
    } else {
      Check(status);
    }
    Define(operation.results, results);
  }

  const mlir::Program& program_;
  Emitter& emitter_;
  std::set<std::string> refused_;
  absl::flat_hash_map<int64_t, Expr> values_;
  bool maps_ = false;
  int depth_ = 0;
  int64_t operations_ = 0;
};

}  // namespace

Exprs ImportMain(const mlir::Program& program, Exprs arguments, Emitter& emitter) {
  Importer importer(program, emitter);
  const mlir::Region& main = importer.Function("main");
  if (main.arguments.size() > arguments.size()) Refuse("effects, or arguments that the node lacks");
  for (size_t i = 0; i < main.arguments.size(); ++i) {
    if (main.arguments[i].type.dtype == DType::kUnknown) Refuse("the type of argument ", i);
    arguments[i] = Cast(arguments[i], main.arguments[i].type.dtype);
  }
  Exprs results = importer.Run(main, arguments, /*maps=*/false);
  if (!importer.refused().empty()) Refuse(absl::StrJoin(importer.refused(), ", "));
  return results;
}

}  // namespace planish::stablehlo
