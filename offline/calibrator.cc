#include "offline/calibrator.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>

#include "core/memory.h"
#include "core/status.h"
#include "ops/lower.h"
#include "runtime/exec/graph_runner.h"

namespace planish {
namespace {

using prim::Opcode;

// Shares of the mean, which each channel gets on top of its own. A channel that is quiet in the
// samples may not be so later, and must not then take the whole range.
constexpr double kFloorOfVariance = 0.1;
constexpr double kFloorOfWeights = 0.001;

// Each value over the mean of all, plus `floor`.
std::vector<double> Relative(std::vector<double> values, double floor) {
  const double mean = std::reduce(values.begin(), values.end()) / std::ssize(values);
  for (double& value : values) value = (mean > 0 ? value / mean : 1) + floor;
  return values;
}

// Adds a tensor that has one or more rows of `sums`' size.
void AddRows(const Tensor& rows, std::vector<double>& sums) {
  for (int64_t i = 0; i < rows.size(); ++i) sums[i % sums.size()] += rows.data<float>()[i];
}

}  // namespace

// A cluster's float32 program, with the moments of its matmuls' operands for results.
class Calibrator::Probe {
 public:
  Probe(Calibrator& owner, const Graph& cluster, prim::Program program)
      : owner_(owner), program_(std::move(program)) {
    std::map<int, const Node*> nodes;
    for (const Node* node : cluster.Operations()) nodes[node->id()] = node;
    program_.results.clear();
    for (const prim::Instruction& instruction : std::vector(program_.instructions)) {
      const auto* matmul = instruction.As<prim::MatMul>();
      if (matmul == nullptr || instruction.dtype != DType::kFloat32 ||
          program_.ConstantUnder(instruction.operands[1]) == nullptr) {
        continue;
      }
      Input& input = InputOf(instruction.operands[0], matmul->k.typical());
      input.layers.push_back(owner.names_.Of(*nodes.at(instruction.source)));
      input.squared_weights.push_back(
          AddSums(Squared(instruction.operands[1]), matmul->columns.typical()));
    }
  }

  absl::Status Run(const KernelArgs& args) {
    if (inputs_.empty()) return absl::OkStatus();
    if (code_ == nullptr) {
      ASSIGN_OR_RETURN(code_, owner_.compiler_.Compile(program_, {}, args.pool()));
    }
    if (code_ == nullptr) return absl::OkStatus();
    std::vector<Tensor> results;
    for (const prim::Id id : program_.results) {
      ASSIGN_OR_RETURN(results.emplace_back(),
                       Tensor::Allocate(DType::kFloat32, {program_[id].size.typical()}));
    }
    ASSIGN_OR_RETURN(const auto scratch, AllocateBuffer(code_->scratch_bytes()));
    if (!code_->Run(args.inputs(), PointersTo(absl::MakeSpan(results)), scratch.get(), args.pool(),
                    {}))
      return absl::OkStatus();
    for (const auto& [key, input] : inputs_) {
      for (const std::string& layer : input.layers) Record(input, results, owner_.layers_[layer]);
    }
    return absl::OkStatus();
  }

 private:
  // An LHS. The layers that share it get one calibration, so that it is quantized once.
  struct Input {
    int64_t rows;
    // Positions among the results.
    int sums;
    int squares;
    std::vector<int> squared_weights;
    std::vector<std::string> layers;
  };

  prim::Id Add(prim::Instruction::Operation operation, absl::InlinedVector<prim::Id, 2> operands,
               int64_t size) {
    program_.instructions.push_back(
        {std::move(operation), std::move(operands), DType::kFloat32, size});
    return static_cast<prim::Id>(program_.instructions.size()) - 1;
  }

  prim::Id Squared(prim::Id id) {
    return Add(prim::Elementwise{Opcode::kMul}, {id, id}, program_[id].size.typical());
  }

  int AddSums(prim::Id id, int64_t extent) {
    program_.results.push_back(
        Add(prim::Reduce{Opcode::kAdd, extent}, {id}, program_[id].size.typical() / extent));
    return static_cast<int>(program_.results.size()) - 1;
  }

  Input& InputOf(prim::Id lhs, int64_t k) {
    const auto [entry, is_new] = inputs_.try_emplace({lhs, k});
    if (!is_new) return entry->second;
    const int64_t rows = program_[lhs].size.typical() / k;
    const prim::Id transposed = Add(prim::View{{{k, rows}, {1, k}}}, {lhs}, k * rows);
    return entry->second = {rows, AddSums(transposed, rows), AddSums(Squared(transposed), rows)};
  }

  // Of a layer's products, those with the first one's K count.
  static void Record(const Input& input, const std::vector<Tensor>& results, Moments& moments) {
    const int64_t k = results[input.sums].size();
    if (moments.rows == 0)
      moments.inputs = moments.squared_inputs = moments.squared_weights = std::vector<double>(k);
    if (std::ssize(moments.inputs) != k) return;
    moments.rows += static_cast<double>(input.rows);
    AddRows(results[input.sums], moments.inputs);
    AddRows(results[input.squares], moments.squared_inputs);
    for (const int weights : input.squared_weights)
      AddRows(results[weights], moments.squared_weights);
  }

  Calibrator& owner_;
  prim::Program program_;
  // By the LHS and its K.
  std::map<std::pair<prim::Id, int64_t>, Input> inputs_;
  std::unique_ptr<CompiledCluster> code_;
};

absl::StatusOr<ClusterVisitor> Calibrator::VisitorOf(const Graph& cluster) {
  // At this level a convolution's LHS is its patches, and no transform of them.
  ASSIGN_OR_RETURN(prim::Program program, LowerGraph(cluster, JitLevel::kOn1));
  return std::bind_front(&Probe::Run, std::make_shared<Probe>(*this, cluster, std::move(program)));
}

// A factor scales the input's rounding error down as it scales the weights' up. Their sum is least
// where input and weights are of like size in each channel, as in SmoothQuant.
Calibration Calibrator::CalibrationOf(const std::string& layer) const {
  const auto found = layers_.find(layer);
  if (found == layers_.end()) return {};
  const auto& [rows, inputs, squared_inputs, squared_weights] = found->second;
  const auto is_finite = [](double sum) { return std::isfinite(sum); };
  if (!std::ranges::all_of(squared_inputs, is_finite) ||
      !std::ranges::all_of(squared_weights, is_finite))
    return {};

  Calibration calibration;
  std::vector<double> variances;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const double mean = inputs[i] / rows;
    calibration.means.push_back(static_cast<float>(mean));
    variances.push_back(std::max(squared_inputs[i] / rows - mean * mean, 0.0));
  }
  variances = Relative(std::move(variances), kFloorOfVariance);
  const std::vector<double> weights = Relative(squared_weights, kFloorOfWeights);
  for (size_t i = 0; i < inputs.size(); ++i)
    calibration.factors.push_back(static_cast<float>(std::pow(weights[i] / variances[i], 0.25)));
  return calibration;
}

}  // namespace planish
