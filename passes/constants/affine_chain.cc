#include "passes/constants/affine_chain.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include "passes/rewrite/matching.h"

namespace planish {
namespace {

using Vector = std::vector<double>;

// One link's own arithmetic. An empty vector stands for none.
struct Step {
  Vector scale;
  Vector shift;
};

// Null if the value is not constant, or if dropping its use would drop a control edge.
const Tensor* FreeConstant(const Value& value) {
  return value.node()->has_control_inputs() ? nullptr : value.constant();
}

DimSpan WithoutLeadingOnes(DimSpan dims) {
  while (!dims.empty() && dims.front() == 1) dims.remove_prefix(1);
  return dims;
}

class ChainMatcher {
 public:
  std::optional<AffineChain> Match(const Node& head) {
    if (!MatchHead(head)) return std::nullopt;
    chain_.scale.assign(channels_, 1);
    chain_.shift.assign(channels_, 0);
    for (const Value* value = head.output(); value->uses().size() == 1;) {
      const auto [node, input] = value->uses().front();
      if (!CanBeLink(*node) || !MatchLink(*node, input)) break;
      chain_.links.push_back({node, input});
      value = node->output();
    }
    return std::move(chain_);
  }

 private:
  bool MatchHead(const Node& node) {
    if (node.Has(kOpaque) || node.num_inputs() != 2 || node.num_outputs() != 1) return false;
    const Tensor* weights = chain_.weights = FreeConstant(*node.input(1));
    dtype_ = node.output()->dtype();
    if (weights == nullptr || weights->size() == 0 || weights->dtype() != dtype_) return false;
    if (dtype_ != DType::kFloat32 && dtype_ != DType::kFloat64) return false;
    if (node.Is("Conv2D") || node.Is("DepthwiseConv2dNative")) return MatchConvolution(node);
    return (node.Is("MatMul") || node.Is("BatchMatMul")) && MatchMatMul(node);
  }

  bool MatchConvolution(const Node& node) {
    const Shape& filter = chain_.weights->shape();
    const std::string& format = node.attrs().String("data_format");
    if (filter.rank() != 4 || (format != "NHWC" && format != "NCHW")) return false;
    channels_ = node.Is("Conv2D") ? filter[3] : filter[2] * filter[3];
    rank_ = 4;
    channel_dims_ = {channels_};
    if (format == "NCHW") {
      chain_.is_channels_first = true;
      channel_dims_ = {channels_, 1, 1};
      const Shape& output = node.output()->shape();
      channel_run_ = output.has_rank() ? Shape{output[2], output[3]}.num_elements() : kUnknownDim;
    }
    return true;
  }

  bool MatchMatMul(const Node& node) {
    const Shape& matrix = chain_.weights->shape();
    if (matrix.rank() != 2) return false;
    const bool is_transposed = node.attrs().Bool(TransposeFlag(node, 1));
    channels_ = matrix[is_transposed ? 0 : 1];
    chain_.weight_run = is_transposed ? matrix[1] : 1;
    channel_dims_ = {channels_};
    const Shape& output = node.output()->shape();
    rank_ = output.has_rank() ? output.rank() : 2;
    is_rank_exact_ = output.has_rank() || node.Is("MatMul");
    return true;
  }

  bool CanBeLink(const Node& node) const {
    if (node.Has(kStateful) || node.has_control_inputs() || !node.control_uses().empty()) {
      return false;
    }
    for (int i = 1; i < node.num_outputs(); ++i) {
      if (!node.output(i)->uses().empty()) return false;
    }
    return node.num_outputs() > 0 && node.output()->dtype() == dtype_;
  }

  bool MatchLink(const Node& node, int input) {
    if (node.Has(kView)) return input == 0 && MatchView(node.output()->shape());
    std::optional<Step> step;
    if (node.Is("Mul") || node.Is("Add") || node.Is("Sub")) {
      step = MatchArithmetic(node, input);
    } else if (node.Is("BiasAdd") && input == 0) {
      step = MatchBiasAdd(node);
    } else if (input == 0 && node.Is("FusedBatchNorm")) {
      step = MatchBatchNorm(node);
    }
    return step && Compose(*step);
  }

  // The channels must still be whole axes, one or several, of the new shape.
  bool MatchView(const Shape& shape) {
    if (!shape.has_rank() || channel_run_ <= 0) return false;
    int axis = shape.rank();
    const auto take_axes_of_size = [&](int64_t wanted) {
      int64_t size = 1;
      while (size < wanted && axis > 0 && shape[axis - 1] > 0) {
        size = Product({size, shape[--axis]});
      }
      return size == wanted;
    };
    if (!take_axes_of_size(channel_run_)) return false;
    const int channels_end = axis;
    if (!take_axes_of_size(channels_)) return false;
    channel_dims_.assign(shape.dims().begin() + axis, shape.dims().begin() + channels_end);
    channel_dims_.resize(shape.rank() - axis, 1);
    rank_ = shape.rank();
    is_rank_exact_ = true;
    shape_after_view_ = shape;
    return true;
  }

  std::optional<Step> MatchArithmetic(const Node& node, int input) const {
    const Tensor* operand = FreeConstant(*node.input(1 - input));
    if (operand == nullptr || operand->shape().rank() > rank_) return std::nullopt;
    if (operand->size() != 1 && !IsPerChannel(operand->shape().dims())) return std::nullopt;
    Vector values = ByChannel(*operand);
    if (node.Is("Mul")) return Step{.scale = std::move(values)};
    if (!node.Is("Sub")) return Step{.shift = std::move(values)};
    if (input == 1) return Step{Vector(channels_, -1), std::move(values)};
    for (double& value : values) value = -value;
    return Step{.shift = std::move(values)};
  }

  std::optional<Step> MatchBiasAdd(const Node& node) const {
    if (!HasChannelsWhere(node.attrs().String("data_format"))) return std::nullopt;
    std::optional<Vector> bias = ChannelVector(*node.input(1));
    if (!bias) return std::nullopt;
    return Step{.shift = *std::move(bias)};
  }

  std::optional<Step> MatchBatchNorm(const Node& node) const {
    const std::string& format = node.attrs().String("data_format");
    if (node.attrs().Bool("is_training") || !is_rank_exact_ || rank_ != std::ssize(format) ||
        !HasChannelsWhere(format)) {
      return std::nullopt;
    }
    std::optional<Vector> scale = ChannelVector(*node.input(1));
    std::optional<Vector> offset = ChannelVector(*node.input(2));
    const std::optional<Vector> mean = ChannelVector(*node.input(3));
    const std::optional<Vector> variance = ChannelVector(*node.input(4));
    if (!scale || !offset || !mean || !variance) return std::nullopt;
    const double epsilon = node.attrs().Float("epsilon");
    for (int64_t c = 0; c < channels_; ++c) {
      (*scale)[c] /= std::sqrt((*variance)[c] + epsilon);
      (*offset)[c] -= (*mean)[c] * (*scale)[c];
    }
    return Step{*std::move(scale), *std::move(offset)};
  }

  // Whether the channels are exactly the axis that an op with this `data_format` takes for them.
  bool HasChannelsWhere(const std::string& format) const {
    const bool is_last = format == "NHWC" || format == "NDHWC";
    const bool is_second = (format == "NCHW" || format == "NCDHW") && is_rank_exact_;
    if (rank_ < 2 || (!is_last && !is_second)) return false;
    const int axis = is_last ? rank_ - 1 : 1;
    if (shape_after_view_ && (*shape_after_view_)[axis] != channels_) return false;
    Dims dims(rank_ - axis, 1);
    dims.front() = channels_;
    // A single channel broadcasts anywhere, so the dimensions alone can't place it.
    return IsPerChannel(dims) && (shape_after_view_ || dims.size() == channel_dims_.size());
  }

  bool IsPerChannel(DimSpan dims) const {
    return WithoutLeadingOnes(dims) == WithoutLeadingOnes(channel_dims_);
  }

  std::optional<Vector> ChannelVector(const Value& value) const {
    const Tensor* tensor = FreeConstant(value);
    if (tensor == nullptr || tensor->type() != TensorType{dtype_, {channels_}}) return std::nullopt;
    return ByChannel(*tensor);
  }

  // The tensor has one element, or one for each channel.
  Vector ByChannel(const Tensor& tensor) const {
    Vector values(channels_);
    VisitType(TypeList<float, double>{}, dtype_, [&]<typename T>(T) {
      if (tensor.size() == 1) {
        std::ranges::fill(values, *tensor.data<T>());
      } else {
        std::ranges::copy(tensor.values<T>(), values.begin());
      }
    });
    return values;
  }

  // Leaves the chain as it was if the result would not be usable.
  bool Compose(const Step& step) {
    Vector scale = chain_.scale;
    Vector shift = chain_.shift;
    for (int64_t c = 0; c < channels_; ++c) {
      if (!step.scale.empty()) {
        scale[c] *= step.scale[c];
        shift[c] *= step.scale[c];
      }
      if (!step.shift.empty()) shift[c] += step.shift[c];
      const bool is_usable = dtype_ == DType::kFloat32 ? IsUsable<float>(scale[c], shift[c])
                                                       : IsUsable<double>(scale[c], shift[c]);
      if (!is_usable) return false;
    }
    chain_.scale = std::move(scale);
    chain_.shift = std::move(shift);
    chain_.has_shift |= !step.shift.empty();
    return true;
  }

  template <typename T>
  static bool IsUsable(double scale, double shift) {
    return std::isnormal(static_cast<T>(scale)) && std::isfinite(static_cast<T>(shift));
  }

  AffineChain chain_;
  DType dtype_ = DType::kUnknown;
  int64_t channels_ = 0;
  // How many consecutive elements of the output belong to one channel. Views don't change it.
  int64_t channel_run_ = 1;

  // The rest describe the value at the chain's end. A per-channel operand has these dimensions.
  Dims channel_dims_;
  // A lower bound, unless it is exact.
  int rank_ = 0;
  bool is_rank_exact_ = true;
  std::optional<Shape> shape_after_view_;
};

}  // namespace

std::optional<AffineChain> MatchAffineChain(const Node& head) { return ChainMatcher().Match(head); }

}  // namespace planish
