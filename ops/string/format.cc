// Tensors to text: AsString writes each element, StringFormat whole tensors.

#include <algorithm>
#include <complex>

#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/character_meter.h"
#include "core/status.h"
#include "ops/array/shape_rules.h"
#include "ops/string/map_strings.h"
#include "ops/string/register.h"
#include "ops/support/allocating.h"
#include "ops/support/element_types.h"

namespace planish::strings {
namespace {

// Numbers of one kind are written through the widest type of that kind.
DType WidestLike(DType dtype) {
  if (IsFloat(dtype)) return DType::kFloat64;
  if (IsComplex(dtype)) return DType::kComplex128;
  if (IsSignedInteger(dtype)) return DType::kInt64;
  return IsUnsignedInteger(dtype) ? DType::kUInt64 : dtype;
}

bool HasFraction(DType dtype) { return IsFloat(dtype) || IsComplex(dtype); }

absl::Status AsStringShape(OpContext& op) {
  constexpr int64_t kMaxWidth = 1 << 20;
  const AttrMap& attrs = op.attrs();
  const DType dtype = attrs.Type("T");
  if (attrs.Bool("scientific") && attrs.Bool("shortest")) {
    return InvalidArgument("scientific and shortest exclude each other");
  }
  if ((attrs.Bool("scientific") || attrs.Bool("shortest") || attrs.Int("precision") >= 0) &&
      !HasFraction(dtype) && dtype != DType::kString) {
    return InvalidArgument("scientific, shortest and precision don't apply to ", DTypeName(dtype));
  }
  if (const std::string& fill = attrs.String("fill");
      fill.size() > 1 || !absl::StrContains(" +-0#", fill)) {
    return InvalidArgument("the fill must be one of ' +-0#', not ", Quoted(fill));
  }
  if (std::max(attrs.Int("width"), attrs.Int("precision")) > kMaxWidth) {
    return InvalidArgument("the width or precision is over the limit of ", kMaxWidth);
  }
  return array::UnchangedShape(op);
}

// As printf takes it.
std::string ConversionFor(const AttrMap& attrs) {
  const DType dtype = attrs.Type("T");
  std::string format = "%" + attrs.String("fill");
  if (attrs.Int("width") > 0) absl::StrAppend(&format, attrs.Int("width"));
  if (!HasFraction(dtype)) {
    return format + (dtype == DType::kString ? "s" : IsSignedInteger(dtype) ? "d" : "u");
  }
  if (attrs.Int("precision") >= 0) absl::StrAppend(&format, ".", attrs.Int("precision"));
  return format + (attrs.Bool("shortest") ? "g" : attrs.Bool("scientific") ? "e" : "f");
}

template <typename T>
std::string Print(const std::string& format, const T& value) {
  // Plain integers are the common case: categorical features become strings to be hashed.
  if constexpr (std::is_integral_v<T>) {
    if (format.size() == 2) return absl::StrCat(value);
  }
  std::string text;
  const bool is_valid =
      absl::FormatUntyped(&text, absl::UntypedFormatSpec(format), {absl::FormatArg(value)});
  return is_valid ? text : format;
}

std::string Print(const std::string& /*format*/, bool value) { return value ? "true" : "false"; }

std::string Print(const std::string& format, std::complex<double> value) {
  return absl::StrCat("(", Print(format, value.real()), ",", Print(format, value.imag()), ")");
}

absl::StatusOr<Kernel> AsStringKernel(const KernelSetup& op) {
  return Kernel{[format = ConversionFor(op.attrs())](const KernelArgs& args) -> absl::Status {
    using Types = TypeList<double, std::complex<double>, int64_t, uint64_t, bool, std::string>;
    ASSIGN_OR_RETURN(const Tensor wide,
                     Converted(args.input(0), WidestLike(args.input(0).dtype())));
    std::string* output = args.output().mutable_data<std::string>();
    const auto print = [&]<typename T>(const T&) {
      Poller poller;
      for (const T& value : wide.values<T>()) {
        poller.Advance();
        *output++ = CopyMetered(Print(format, value));
      }
    };
    return VisitType(Types{}, wide.dtype(), print) ? absl::OkStatus() : NoKernelFor(wide.dtype());
  }};
}

// With few digits if they give the value back, and otherwise with all.
std::string PrintFloat(double value, bool is_double) {
  std::string text = absl::StrFormat("%.*g", is_double ? 15 : 6, value);
  double wide = 0;
  float narrow = 0;
  const bool is_exact = is_double ? absl::SimpleAtod(text, &wide) && wide == value
                                  : absl::SimpleAtof(text, &narrow) && narrow == value;
  return is_exact ? text : absl::StrFormat("%.*g", is_double ? 17 : 9, value);
}

// Nested brackets, with only the first and last `edge` entries of each axis.
struct Summary {
  static absl::Status Append(const Tensor& tensor, int64_t edge, std::string& text) {
    ASSIGN_OR_RETURN(const Tensor wide, Converted(tensor, WidestLike(tensor.dtype())));
    Summary{wide, tensor.dtype() == DType::kFloat64, edge < 0 ? tensor.size() : edge, text}
        .AppendBlock(0, 0);
    return absl::OkStatus();
  }

  std::string Element(int64_t index) const {
    switch (tensor.dtype()) {
      case DType::kString:
        return absl::StrCat("\"", absl::Utf8SafeCEscape(tensor.data<std::string>()[index]), "\"");
      case DType::kFloat64:
        return PrintFloat(tensor.data<double>()[index], is_double);
      case DType::kUInt64:
        return absl::StrCat(tensor.data<uint64_t>()[index]);
      case DType::kInt64:
      case DType::kBool:
        return absl::StrCat(tensor.IntAt(index));
      default:
        return "?";
    }
  }

  // `block` counts the slices that share their coordinates before `axis`.
  void AppendBlock(int axis, int64_t block) const {
    const int rank = tensor.shape().rank();
    if (axis == rank) {
      AppendMetered(text, edge > 0 ? Element(block) : "...");
      return;
    }
    const int newlines = rank - 1 - axis;
    const std::string gap = std::string(newlines, '\n').append(newlines > 0 ? axis + 1 : 1, ' ');
    const int64_t size = tensor.shape()[axis];
    text += '[';
    for (int64_t i = 0; i < size; ++i) {
      const bool is_cut = i == edge && size - edge > edge;
      if (i > 0 || is_cut) text += gap;
      if (is_cut) {
        text += "...";
        i = size - edge - 1;
      } else {
        AppendBlock(axis + 1, block * size + i);
      }
    }
    text += ']';
  }

  const Tensor& tensor;
  bool is_double;
  int64_t edge;
  std::string& text;
};

std::vector<std::string> TemplatePieces(const AttrMap& attrs) {
  return absl::StrSplit(attrs.String("template"), attrs.String("placeholder"));
}

absl::Status FormatShape(OpContext& op) {
  const int64_t placeholders = std::ssize(TemplatePieces(op.attrs())) - 1;
  if (placeholders == op.num_inputs()) return array::SetOutputDims(op, {});
  return InvalidArgument("the template has ", placeholders, " placeholders for ", op.num_inputs(),
                         " inputs");
}

absl::StatusOr<Kernel> FormatKernel(const KernelSetup& op) {
  return Kernel{[pieces = TemplatePieces(op.attrs()),
                 edge = op.attrs().Int("summarize")](const KernelArgs& args) {
    std::string& text = *args.output().mutable_data<std::string>() = pieces[0];
    for (int i = 1; i < std::ssize(pieces); ++i) {
      RETURN_IF_ERROR(Summary::Append(args.input(i - 1), edge, text));
      text += pieces[i];
    }
    return absl::OkStatus();
  }};
}

}  // namespace

void RegisterFormatOps(OpTable& ops) {
  ops.Add({.signature = R"(AsString(input: T) -> (output: string)
               {precision: int = -1, scientific: bool = false, shortest: bool = false,
                width: int = -1, fill: string = ""})",
           .shape = AsStringShape,
           .kernel = AsStringKernel});
  ops.Add({.signature = R"(StringFormat(inputs: list(T)) -> (output: string)
               {template: string = "%s", placeholder: string = "%s", summarize: int = 3})",
           .traits = kAcceptsUnranked,
           .shape = FormatShape,
           .kernel = FormatKernel});
}

}  // namespace planish::strings
