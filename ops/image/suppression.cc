// Non-max suppression: picks boxes by score, passing over those that overlap one already picked.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ops/array/shape_rules.h"
#include "ops/image/register.h"
#include "ops/support/allocating.h"
#include "ops/support/element_types.h"
#include "ops/support/fill_as.h"

namespace planish::image {
namespace {

constexpr double kCandidateCost = 20;

// Two opposite corners, as y, x, y, x.
using Box = std::array<float, 4>;

float IntersectionOverUnion(const Box& a, const Box& b) {
  const auto area = [](const Box& box) { return std::abs((box[2] - box[0]) * (box[3] - box[1])); };
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const auto shared = [&](int axis) {
    const auto low = [&](const Box& box) { return std::min(box[axis], box[axis + 2]); };
    const auto high = [&](const Box& box) { return std::max(box[axis], box[axis + 2]); };
    return std::max(std::min(high(a), high(b)) - std::max(low(a), low(b)), 0.0F);
  };
  const float intersection = shared(0) * shared(1);
  return intersection / (area(a) + area(b) - intersection);
}

struct Rule {
  int64_t most_picks = 0;
  float overlap_threshold = 0;
  float score_threshold = std::numeric_limits<float>::lowest();
  // If positive, overlap lowers a score by a Gaussian, and excludes nothing outright.
  float sigma = 0;
};

struct Candidate {
  // When scores are equal, the earlier box ranks higher.
  bool operator<(const Candidate& other) const {
    return std::tie(score, other.index) < std::tie(other.score, index);
  }

  float score;
  int32_t index;
  // How many of the picks the score takes into account.
  size_t picks_seen = 0;
};

// A heap of the candidates. Few are ever looked at, so it admits them in ever larger bands of
// scores.
class Ranking {
 public:
  // The scores lie `step` apart.
  Ranking(const float* scores, int64_t count, int64_t step, const Rule& rule)
      : scores_(scores),
        count_(count),
        step_(step),
        threshold_(rule.score_threshold),
        band_(rule.most_picks / kScoresPerSample * 2 + 2) {
    for (int64_t i = 0; i < count; i += kScoresPerSample) {
      if (scores[i * step] > threshold_) samples_.push_back(scores[i * step]);
    }
  }

  std::optional<Candidate> TakeBest() {
    while (!is_complete_ && (heap_.empty() || heap_.front().score <= floor_)) AdmitBand();
    if (heap_.empty()) return std::nullopt;
    std::pop_heap(heap_.begin(), heap_.end());
    const Candidate best = heap_.back();
    heap_.pop_back();
    return best;
  }

  void PutBack(const Candidate& candidate) {
    heap_.push_back(candidate);
    std::push_heap(heap_.begin(), heap_.end());
  }

 private:
  static constexpr int64_t kScoresPerSample = 32;

  void AdmitBand() {
    const float ceiling = floor_;
    float floor = threshold_;
    is_complete_ = band_ >= std::ssize(samples_);
    if (!is_complete_) {
      std::ranges::nth_element(samples_, samples_.begin() + band_, std::greater());
      floor = samples_[band_];
    }
    const float* score = scores_;
    for (int64_t i = 0, count = count_, step = step_; i < count; ++i, score += step) {
      if (*score > floor && *score <= ceiling) heap_.push_back({*score, static_cast<int32_t>(i)});
    }
    std::make_heap(heap_.begin(), heap_.end());
    floor_ = floor;
    band_ *= 4;
  }

  const float* scores_;
  int64_t count_;
  int64_t step_;
  float threshold_;
  // How many of the samples lie above the next floor.
  int64_t band_;
  std::vector<float> samples_;
  // Every score above this has been admitted.
  float floor_ = std::numeric_limits<float>::infinity();
  bool is_complete_ = false;
  std::vector<Candidate> heap_;
};

// `overlap` takes the indices of two boxes.
template <typename Overlap>
std::vector<Candidate> Pick(const float* scores, int64_t count, int64_t step, const Rule& rule,
                            Overlap overlap) {
  Ranking ranking(scores, count, step, rule);
  std::vector<Candidate> picks;
  const auto survives = [&](Candidate& candidate) {
    // The latest picks have the closest scores, so they are the likeliest to overlap.
    for (size_t i = picks.size(); i-- > candidate.picks_seen;) {
      const float amount = overlap(candidate.index, picks[i].index);
      if (rule.sigma > 0) {
        candidate.score *= std::exp(-0.5F / rule.sigma * amount * amount);
        if (!(candidate.score > rule.score_threshold)) return false;
      } else if (amount > rule.overlap_threshold) {
        return false;
      }
    }
    candidate.picks_seen = picks.size();
    return true;
  };
  for (Poller poller; std::ssize(picks) < rule.most_picks; poller.Advance(std::ssize(picks) + 1)) {
    std::optional<Candidate> best = ranking.TakeBest();
    if (!best) break;
    const float score = best->score;
    if (survives(*best)) best->score == score ? picks.push_back(*best) : ranking.PutBack(*best);
  }
  return picks;
}

absl::Status CheckIouThreshold(float threshold) {
  if (threshold >= 0 && threshold <= 1) return absl::OkStatus();
  return InvalidArgument("iou_threshold must be in [0, 1], but is ", threshold);
}

// The versions differ in how many of the inputs (boxes, scores, max_output_size, iou_threshold,
// score_threshold, soft_nms_sigma) they have, and in which outputs follow the indices.
struct Version {
  // The first input is a matrix of overlaps.
  bool has_overlaps = false;
  bool gives_scores = false;
  bool gives_count = false;
};

bool Pads(const OpContext& op, Version version) {
  return version.gives_count && op.attrs().Bool("pad_to_max_output_size");
}

absl::Status SuppressionShape(OpContext& op, Version version) {
  RETURN_IF_ERROR(array::CheckRank(op, 0, version.has_overlaps ? "overlaps" : "boxes", 2));
  const int64_t count = op.input_shape(0)[0];
  RETURN_IF_ERROR(version.has_overlaps ? array::CheckShape(op, 0, "overlaps", {count, count})
                                       : array::CheckShape(op, 0, "boxes", {count, 4}));
  RETURN_IF_ERROR(array::CheckShape(op, 1, "scores", {count}));
  for (int i = 2; i < op.num_inputs(); ++i) {
    RETURN_IF_ERROR(array::CheckRank(op, i, "every input after scores", 0));
  }
  ASSIGN_OR_RETURN(const std::optional<int64_t> most, array::ReadInt(op, 2, "max_output_size"));
  if (most.value_or(0) < 0) return InvalidArgument("max_output_size must not be negative");
  const Shape picks = {Pads(op, version) ? most.value_or(kUnknownDim) : kUnknownDim};
  op.set_output_shape(0, picks);
  if (version.gives_scores) op.set_output_shape(1, picks);
  if (version.gives_count) op.set_output_shape(op.num_outputs() - 1, {});
  return absl::OkStatus();
}

struct Suppressor {
  absl::StatusOr<Rule> ReadRule(const KernelArgs& args) const {
    Rule rule{args.input(2).IntAt(0), fixed_threshold};
    float* const fields[] = {&rule.overlap_threshold, &rule.score_threshold, &rule.sigma};
    for (int i = 3; i < std::ssize(args.inputs()); ++i) {
      ASSIGN_OR_RETURN(const Tensor scalar, Converted(args.input(i), DType::kFloat32));
      *fields[i - 3] = *scalar.data<float>();
    }
    if (!version.has_overlaps) RETURN_IF_ERROR(CheckIouThreshold(rule.overlap_threshold));
    if (!(rule.sigma >= 0)) return InvalidArgument("soft_nms_sigma must not be negative");
    return rule;
  }

  absl::Status operator()(const KernelArgs& args) const {
    ASSIGN_OR_RETURN(const Rule rule, ReadRule(args));
    ASSIGN_OR_RETURN(const Tensor boxes, Converted(args.input(0), DType::kFloat32));
    ASSIGN_OR_RETURN(const Tensor scores, Converted(args.input(1), DType::kFloat32));
    const std::vector<Candidate> picks =
        Pick(scores.data<float>(), scores.size(), 1, rule, [&](int64_t i, int64_t j) {
          if (version.has_overlaps) return boxes.data<float>()[i * scores.size() + j];
          return IntersectionOverUnion(boxes.data<Box>()[i], boxes.data<Box>()[j]);
        });

    const int64_t size = pads ? rule.most_picks : std::ssize(picks);
    const auto write = [&]<typename T>(int index, DType dtype, T Candidate::* field) {
      if (!pads) {
        ASSIGN_OR_RETURN(args.output(index), Tensor::Allocate(dtype, {size}));
      }
      return FillAs(kDTypeOf<T>, args.output(index), [&](Tensor& output) {
        T* padding = std::ranges::transform(picks, output.mutable_data<T>(), field).out;
        std::fill_n(padding, size - std::ssize(picks), 0);
      });
    };
    RETURN_IF_ERROR(write(0, DType::kInt32, &Candidate::index));
    if (version.gives_scores) RETURN_IF_ERROR(write(1, args.input(1).dtype(), &Candidate::score));
    if (version.gives_count) *args.outputs().back()->mutable_data<int32_t>() = std::ssize(picks);
    return absl::OkStatus();
  }

  Version version;
  bool pads;
  // The first version's attribute.
  float fixed_threshold;
};

OpSpec SuppressionOp(std::string signature, Version version) {
  return {
      .signature = std::move(signature),
      .shape = [=](OpContext& op) { return SuppressionShape(op, version); },
      .kernel =
          [=](const KernelSetup& op) {
            return Kernel{Suppressor{version, Pads(op, version),
                                     op.num_inputs() == 3 ? op.attrs().Float("iou_threshold") : 0}};
          }};
}

absl::Status CombinedShape(OpContext& op) {
  RETURN_IF_ERROR(array::CheckShape(op, 0, "boxes", {kUnknownDim, kUnknownDim, kUnknownDim, 4}));
  const Shape& boxes = op.input_shape(0);
  RETURN_IF_ERROR(array::CheckShape(op, 1, "scores",
                                    {boxes[0], boxes[1], boxes[2] == 1 ? kUnknownDim : boxes[2]}));
  for (int i = 2; i < op.num_inputs(); ++i) {
    RETURN_IF_ERROR(array::CheckRank(op, i, "every input after scores", 0));
  }
  ASSIGN_OR_RETURN(const auto per_class, array::ReadInt(op, 2, "max_output_size_per_class"));
  ASSIGN_OR_RETURN(const auto total, array::ReadInt(op, 3, "max_total_size"));
  if (per_class.value_or(1) <= 0 || total.value_or(1) <= 0) {
    return InvalidArgument("max_output_size_per_class and max_total_size must be positive");
  }
  int64_t size = total.value_or(kUnknownDim);
  if (op.attrs().Bool("pad_per_class")) {
    // The minimum is unknown if either is.
    size =
        std::min(size, array::MultiplyDims(per_class.value_or(kUnknownDim), op.input_shape(1)[2]));
  }
  op.set_output_shape(1, {boxes[0], size});
  op.set_output_shape(2, {boxes[0], size});
  op.set_output_shape(3, {boxes[0]});
  return array::SetOutputDims(op, {boxes[0], size, 4});
}

// Suppresses within each class of each image, then keeps each image's best. Of equal scores the
// earlier class and box come first; TensorFlow leaves their order to an unstable sort.
absl::Status RunCombined(const KernelArgs& args, bool clips_boxes) {
  const Shape& shape = args.input(1).shape();
  const int64_t images = shape[0];
  const int64_t count = shape[1];
  const int64_t classes = count == 0 ? 0 : shape[2];
  const int64_t size = args.output(1).shape()[1];
  const Rule rule{std::min(args.input(2).IntAt(0), size), *args.input(4).data<float>(),
                  *args.input(5).data<float>()};
  RETURN_IF_ERROR(CheckIouThreshold(rule.overlap_threshold));
  const int64_t variants = args.input(0).shape()[2];
  const auto box_at = [&](int64_t image, int64_t index, int64_t label) -> const Box& {
    return args.input(0)
        .data<Box>()[(image * count + index) * variants + (variants > 1 ? label : 0)];
  };

  std::vector<std::vector<Candidate>> picks(images * classes);
  const double cost = kCandidateCost * static_cast<double>(count);
  args.pool().ParallelFor(std::ssize(picks), cost, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t image = task / classes;
      const int64_t label = task % classes;
      picks[task] =
          Pick(args.input(1).data<float>() + image * count * classes + label, count, classes, rule,
               [&](int64_t i, int64_t j) {
                 return IntersectionOverUnion(box_at(image, i, label), box_at(image, j, label));
               });
    }
  });

  for (Tensor* output : args.outputs()) FillWithZeros(*output);
  for (int64_t image = 0; image < images; ++image) {
    std::vector<std::pair<Candidate, int64_t>> found;
    for (int64_t label = 0; label < classes; ++label) {
      for (const Candidate& pick : picks[image * classes + label]) found.emplace_back(pick, label);
    }
    std::ranges::stable_sort(found, std::greater(), [](const auto& x) { return x.first.score; });
    const int64_t kept = std::min(std::ssize(found), size);
    args.output(3).mutable_data<int32_t>()[image] = static_cast<int32_t>(kept);
    for (int64_t i = 0; i < kept; ++i) {
      const auto& [pick, label] = found[i];
      Box& box = args.output(0).mutable_data<Box>()[image * size + i];
      box = box_at(image, pick.index, label);
      for (float& x : box) x = clips_boxes ? std::clamp(x, 0.0F, 1.0F) : x;
      args.output(1).mutable_data<float>()[image * size + i] = pick.score;
      args.output(2).mutable_data<float>()[image * size + i] = static_cast<float>(label);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Kernel> CombinedKernel(const KernelSetup& op) {
  return Kernel{[clips_boxes = op.attrs().Bool("clip_boxes")](const KernelArgs& args) {
    return RunCombined(args, clips_boxes);
  }};
}

}  // namespace

void RegisterSuppressionOps(OpTable& ops) {
  ops.Add(SuppressionOp(R"(NonMaxSuppression(boxes: float32, scores: float32,
      static max_output_size: int32) -> (selected_indices: int32) {iou_threshold: float = 0.5})",
                        {}));
  ops.Add(SuppressionOp(R"(NonMaxSuppressionV2(boxes: T, scores: T, static max_output_size: int32,
      iou_threshold: T_threshold) -> (selected_indices: int32)
      {T: type = float32, T_threshold: type = float32})",
                        {}));
  ops.Add(SuppressionOp(R"(NonMaxSuppressionV3(boxes: T, scores: T, static max_output_size: int32,
      iou_threshold: T_threshold, score_threshold: T_threshold) -> (selected_indices: int32)
      {T: type = float32, T_threshold: type = float32})",
                        {}));
  ops.Add(SuppressionOp(R"(NonMaxSuppressionV4(boxes: T, scores: T, static max_output_size: int32,
      iou_threshold: T_threshold, score_threshold: T_threshold)
      -> (selected_indices: int32, valid_outputs: int32)
      {T: type = float32, T_threshold: type = float32, pad_to_max_output_size: bool = false})",
                        {.gives_count = true}));
  ops.Add(SuppressionOp(R"(NonMaxSuppressionV5(boxes: T, scores: T, static max_output_size: int32,
      iou_threshold: T, score_threshold: T, soft_nms_sigma: T)
      -> (selected_indices: int32, selected_scores: T, valid_outputs: int32)
      {T: type = float32, pad_to_max_output_size: bool = false})",
                        {.gives_scores = true, .gives_count = true}));
  ops.Add(SuppressionOp(R"(NonMaxSuppressionWithOverlaps(overlaps: float32, scores: float32,
      static max_output_size: int32, overlap_threshold: float32, score_threshold: float32)
      -> (selected_indices: int32))",
                        {.has_overlaps = true}));
  ops.Add({.signature = R"(CombinedNonMaxSuppression(boxes: float32, scores: float32,
               static max_output_size_per_class: int32, static max_total_size: int32,
               iou_threshold: float32, score_threshold: float32)
               -> (nmsed_boxes: float32, nmsed_scores: float32, nmsed_classes: float32,
               valid_detections: int32) {pad_per_class: bool = false, clip_boxes: bool = true})",
           .shape = CombinedShape,
           .kernel = CombinedKernel});
}

}  // namespace planish::image
