// Runs model.pbtxt, which uses an op that this program brings.

#include <planish/planish.h>

#include <iostream>
#include <variant>
#include <vector>

namespace {

using planish::Op;

std::vector<planish::Expr> SoftShrink(const std::vector<planish::Value>& inputs,
                                      const planish::Attrs& attrs) {
  const planish::Value& x = inputs[0];
  const double lower = std::get<double>(attrs.at("lower"));
  const double upper = std::get<double>(attrs.at("upper"));
  return {x - Op("Minimum", {Op("Maximum", {x, lower}), upper})};
}

planish::Status Run(const char* path) {
  planish::CustomOp soft_shrink;
  soft_shrink.signature = R"("Addons>Softshrink"(features: T) -> (activations: T)
                             {lower: float = -0.5, upper: float = 0.5})";
  soft_shrink.decomposition = SoftShrink;
  planish::LoadOptions options;
  options.custom_ops = {soft_shrink};

  const auto model = planish::Model::Load(path, options);
  if (!model.ok()) return model.status();
  const auto session = planish::Session::Create(*model);
  if (!session.ok()) return session.status();
  const auto outputs = session->Run({{"x", {{4}, std::vector<float>{2, 3, 4, 1}}}}, {"y"});
  if (!outputs.ok()) return outputs.status();
  const planish::Tensor& y = outputs->front();
  std::cout << "y =";
  for (int i = 0; i < y.size(); ++i) std::cout << " " << y.data<float>()[i];
  std::cout << "\n";
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: custom_op MODEL\n";
    return 2;
  }
  const planish::Status status = Run(argv[1]);
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
