// StringNGrams: joins each run of consecutive tokens, in every row of a ragged matrix.

#include <algorithm>
#include <string>
#include <utility>

#include "core/character_meter.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/string/register.h"
#include "ops/support/allocating.h"
#include "ops/support/irregular/row_splits.h"

namespace planish::strings {
namespace {

// Padding makes the output grow with the square of the width, however little input there is.
constexpr int64_t kMaxPadding = 4096;

class NGrams {
 public:
  explicit NGrams(const AttrMap& attrs)
      : widths_(attrs.Ints("ngram_widths")),
        pad_width_(attrs.Int("pad_width")),
        keeps_short_rows_(attrs.Bool("preserve_short_sequences")),
        separator_(attrs.String("separator")),
        left_pad_(attrs.String("left_pad")),
        right_pad_(attrs.String("right_pad")) {}

  absl::Status Check() const {
    for (const int64_t width : widths_) {
      if (width < 1) return InvalidArgument("ngram_widths must be positive, not ", width);
    }
    if (keeps_short_rows_ && widths_.empty() && pad_width_ < 0) {
      return InvalidArgument("without ngram_widths, pad_width must not be negative");
    }
    const auto is_too_wide = [&](int64_t width) { return Padding(width) > kMaxPadding; };
    if (pad_width_ > kMaxPadding || std::ranges::any_of(widths_, is_too_wide)) {
      return InvalidArgument("the padding is over the limit of ", kMaxPadding);
    }
    return absl::OkStatus();
  }

  int64_t CountIn(int64_t length) const {
    int64_t count = 0;
    for (const int64_t width : widths_) count += CountIn(length, width);
    return count == 0 && keeps_short_rows_ && length > 0 ? 1 : count;
  }

  void Write(absl::Span<const std::string> tokens, absl::Span<std::string> ngrams) const {
    const int64_t length = std::ssize(tokens);
    std::string* next = ngrams.begin();
    for (const int64_t width : widths_) {
      for (int64_t i = 0; i < CountIn(length, width); ++i) {
        *next++ = Join(tokens, i - Padding(width), width);
      }
    }
    if (next != ngrams.end()) *next = Join(tokens, -pad_width_, length + 2 * pad_width_);
  }

 private:
  int64_t Padding(int64_t width) const {
    return pad_width_ < 0 ? width - 1 : std::min(pad_width_, width - 1);
  }

  int64_t CountIn(int64_t length, int64_t width) const {
    return std::max<int64_t>(0, length + 2 * Padding(width) - width + 1);
  }

  // Positions outside the tokens are padding.
  std::string Join(absl::Span<const std::string> tokens, int64_t first, int64_t width) const {
    std::string ngram;
    for (int64_t i = first; i < first + width; ++i) {
      if (i > first) AppendMetered(ngram, separator_);
      AppendMetered(ngram, i < 0 ? left_pad_ : i < std::ssize(tokens) ? tokens[i] : right_pad_);
    }
    return ngram;
  }

  Dims widths_;
  int64_t pad_width_;
  bool keeps_short_rows_;
  std::string separator_;
  std::string left_pad_;
  std::string right_pad_;
};

absl::Status NGramsShape(OpContext& op) {
  RETURN_IF_ERROR(NGrams(op.attrs()).Check());
  RETURN_IF_ERROR(array::CheckRank(op, 0, "data", 1));
  RETURN_IF_ERROR(array::CheckRank(op, 1, "data_splits", 1));
  op.set_output_shape(0, {kUnknownDim});
  op.set_output_shape(1, op.input_shape(1));
  return absl::OkStatus();
}

TensorsOr MakeNGrams(const AttrMap& attrs, const KernelArgs& args) {
  constexpr double kNGramCost = 30;
  const Tensor& tokens = args.input(0);
  const Tensor& splits = args.input(1);
  if (tokens.size() == 0 && splits.size() == 0) return std::vector{tokens, splits};
  ASSIGN_OR_RETURN(const RowSplits rows, RowSplits::Read(splits, tokens.size(), "data_splits"));
  // In TensorFlow an empty row has n-grams of padding alone, unless all rows are empty.
  if (tokens.size() == 0) return std::vector{tokens, splits};

  const NGrams ngrams(attrs);
  RowSplits output_rows;
  for (int64_t row = 0; row < rows.rows(); ++row)
    output_rows.AddRow(ngrams.CountIn(rows.length(row)));
  ASSIGN_OR_RETURN(Tensor output_splits, output_rows.ToTensor(splits.dtype()));
  ASSIGN_OR_RETURN(Tensor output, Tensor::Allocate(DType::kString, {output_rows.total()}));
  const double cost = kNGramCost * output.size() / rows.rows();
  args.pool().ParallelFor(rows.rows(), cost, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      ngrams.Write(tokens.values<std::string>().subspan(rows.start(row), rows.length(row)),
                   absl::MakeSpan(output.mutable_data<std::string>() + output_rows.start(row),
                                  output_rows.length(row)));
    }
  });
  return std::vector{std::move(output), std::move(output_splits)};
}

}  // namespace

void RegisterNGramOps(OpTable& ops) {
  ops.Add({.signature = R"(StringNGrams(data: string, data_splits: Tsplits)
               -> (ngrams: string, ngrams_splits: Tsplits)
               {separator: string, ngram_widths: list(int), left_pad: string, right_pad: string,
                pad_width: int, preserve_short_sequences: bool, Tsplits: type = int64})",
           .traits = kAcceptsUnranked,
           .shape = NGramsShape,
           .kernel = AllocatingKernel(MakeNGrams)});
}

}  // namespace planish::strings
