// Gives a BERT the tanh form of GELU.

#include <planish/planish.h>

#include <cmath>
#include <iostream>
#include <vector>

namespace {

using planish::Expr;
using planish::Op;

Expr Exact(const Expr& x) { return 0.5 * x * Op("Erfc", {-x * std::sqrt(0.5)}); }

Expr TanhForm(const Expr& x) {
  return 0.5 * x * (1 + Op("Tanh", {0.7978846 * (x + 0.044715 * x * x * x)}));
}

planish::Status Rewrite(const char* input, const char* output) {
  planish::Verify verify;
  verify.inputs = {{"input_ids", {{1, 6}, std::vector{101, 7592, 1010, 2088, 999, 102}}},
                   {"attention_mask", {{1, 6}, std::vector(6, 1)}},
                   {"token_type_ids", {{1, 6}, std::vector(6, 0)}}};
  verify.tolerance = 1e-2;
  planish::Options options;
  options.custom_passes = {{"tanh-gelu", {{"exact", Exact, TanhForm}}}};
  options.passes = {"tanh-gelu"};
  options.verify = verify;

  const auto model = planish::Model::Load(input);
  if (!model.ok()) return model.status();
  const auto edited = model->Optimize({}, options);
  if (!edited.ok()) return edited.status();
  planish::CompareOptions measuring;
  measuring.inputs = verify.inputs;
  const auto comparison = edited->Compare(*model, measuring);
  if (!comparison.ok()) return comparison.status();
  std::cout << comparison->summary << "\n";
  return edited->Save(output);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: custom_pass MODEL OUTPUT\n";
    return 2;
  }
  const planish::Status status = Rewrite(argv[1], argv[2]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
