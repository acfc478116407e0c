// Fourier transforms over the last one, two or three axes, done one axis after another.

#include <algorithm>
#include <complex>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "ops/array/shape_rules.h"
#include "ops/signal/fft.h"
#include "ops/signal/register.h"
#include "ops/support/allocating.h"
#include "ops/support/element_types.h"
#include "ops/support/scratch.h"

namespace planish::dsp {
namespace {

struct Transform {
  int axes;
  bool is_inverse;
  // The signal is real, and the spectrum's last axis holds only the first half.
  bool is_real;
};

// The dimensions of the part of the input that the transform reads.
Dims UsedDims(const Shape& input, DimSpan lengths, Transform transform) {
  Dims dims = input.dims();
  std::ranges::copy(lengths, dims.end() - transform.axes);
  if (transform.is_inverse) dims.back() = dims.back() / 2 + 1;
  return dims;
}

absl::Status TransformShape(OpContext& op, Transform transform) {
  RETURN_IF_ERROR(array::CheckMinRank(op, 0, "input", transform.axes));
  if (!transform.is_real) return array::UnchangedShape(op);
  const Shape& input = op.input_shape(0);
  const int first_axis = input.rank() - transform.axes;
  ASSIGN_OR_RETURN(const array::IntVector lengths,
                   array::ReadInts(op, 1, "fft_length", transform.axes));
  Dims output = input.dims();
  std::fill(output.begin() + first_axis, output.end(), kUnknownDim);
  if (!lengths.values) return array::SetOutputDims(op, output);

  if (std::ranges::min(*lengths.values) < 0) {
    return InvalidArgument("fft_length must not be negative");
  }
  const Dims used = UsedDims(input, *lengths.values, transform);
  for (int axis = first_axis; axis < input.rank(); ++axis) {
    if (input[axis] > 0 && input[axis] < used[axis]) {
      return InvalidArgument("axis ", axis, " of the input must have at least ", used[axis],
                             " elements, but has ", input[axis]);
    }
    output[axis] = (*lengths.values)[axis - first_axis];
  }
  if (!transform.is_inverse && output.back() > 0) output.back() = output.back() / 2 + 1;
  return array::SetOutputDims(op, output);
}

// The lines of a view that run along one axis.
struct Lines {
  Lines(const StridedView& view, int axis)
      : starts(view.Sliced(axis, 0, 1)), length(view.dims[axis]), step(view.strides[axis]) {}

  int64_t StartOf(int64_t line) const {
    int64_t offset = 0;
    for (int axis = starts.rank() - 1; axis >= 0; --axis) {
      offset += line % starts.dims[axis] * starts.strides[axis];
      line /= starts.dims[axis];
    }
    return offset;
  }

  StridedView starts;
  int64_t length;
  int64_t step;
};

// Transforms every line of one array into a line of another, or of the same.
using Pass = std::function<void(const void* source, void* destination, ThreadPool&)>;

template <typename T>
Pass RealPass(const Lines& from, const Lines& to) {
  return [from, to, fft = RealFft(from.length)](const void* source, void* destination,
                                                ThreadPool& pool) {
    pool.ParallelFor(from.starts.size(), FftCost(to.length), [&](int64_t begin, int64_t end) {
      std::vector<double> signal(from.length);
      std::vector<Complex> spectrum(to.length + fft.workspace_size());
      for (int64_t line = begin; line < end; ++line) {
        std::copy_n(static_cast<const T*>(source) + from.StartOf(line), from.length, signal.data());
        fft.Run(signal.data(), spectrum.data(), spectrum.data() + to.length);
        std::copy_n(spectrum.data(), to.length,
                    static_cast<std::complex<T>*>(destination) + to.StartOf(line));
      }
    });
  };
}

// If `Out` is real, the lines that are read are the first halves of symmetric spectra.
template <typename T, typename Out>
Pass ComplexPass(const Lines& from, const Lines& to, bool is_inverse) {
  const int64_t length = to.length;
  return [=, fft = Fft(length)](const void* source, void* destination, ThreadPool& pool) {
    const double scale = is_inverse ? 1 / static_cast<double>(length) : 1;
    pool.ParallelFor(from.starts.size(), FftCost(length), [&](int64_t begin, int64_t end) {
      std::vector<Complex> buffer(2 * length + fft.workspace_size());
      Complex* before = buffer.data();
      Complex* after = before + length;
      for (int64_t line = begin; line < end; ++line) {
        const auto* input = static_cast<const std::complex<T>*>(source) + from.StartOf(line);
        for (int64_t i = 0; i < from.length; ++i) before[i] = input[i * from.step];
        for (int64_t i = from.length; i < length; ++i) before[i] = std::conj(before[length - i]);
        fft.Run(before, after, after + length);
        // The inverse transform is the forward one at negated frequencies.
        if (is_inverse) std::reverse(after + 1, after + length);
        Out* output = static_cast<Out*>(destination) + to.StartOf(line);
        for (int64_t i = 0; i < length; ++i) {
          if constexpr (kIsComplex<Out>) {
            output[i * to.step] = static_cast<Out>(after[i] * scale);
          } else {
            output[i * to.step] = static_cast<Out>(after[i].real() * scale);
          }
        }
      }
    });
  };
}

template <typename T>
Kernel PassesKernel(const OpContext& op, Transform transform) {
  const Shape& shape = op.input_shape(0);
  StridedView source = StridedView::Dense(shape.dims());
  if (transform.is_real) source.dims = UsedDims(shape, op.input_value(1)->ToInts(), transform);
  const StridedView output = StridedView::Dense(op.output_shape().dims());

  // A real output has no room for the spectra between passes, and its axis must come last.
  const bool ends_real = transform.is_real && transform.is_inverse;
  const bool uses_scratch = ends_real && transform.axes > 1;
  ScratchLayout scratch;
  if (uses_scratch) scratch.Add(op.input_dtype(0), source.dims);
  const StridedView between = ends_real ? StridedView::Dense(source.dims) : output;

  std::vector<Pass> passes;
  const int last = shape.rank() - 1;
  for (int i = 0; i < transform.axes; ++i, source = between) {
    const int axis = ends_real ? last - transform.axes + 1 + i : last - i;
    const Lines from(source, axis);
    if (!transform.is_real || axis != last) {
      passes.push_back(
          ComplexPass<T, std::complex<T>>(from, {between, axis}, transform.is_inverse));
    } else if (ends_real) {
      passes.push_back(ComplexPass<T, T>(from, {output, axis}, /*is_inverse=*/true));
    } else {
      passes.push_back(RealPass<T>(from, {output, axis}));
    }
  }
  auto run = [uses_scratch, passes = std::move(passes)](const KernelArgs& args) {
    const void* from = args.input(0).raw();
    for (const Pass& pass : passes) {
      void* to =
          uses_scratch && &pass != &passes.back() ? args.scratch() : args.output().mutable_raw();
      pass(std::exchange(from, to), to, args.pool());
    }
    return absl::OkStatus();
  };
  return {std::move(run), scratch.bytes()};
}

absl::Status RunOnNothing(const KernelArgs& args) {
  FillWithZeros(args.output());
  return absl::OkStatus();
}

absl::StatusOr<Kernel> TransformKernel(const OpContext& op, Transform transform) {
  const DType spectrum = transform.is_inverse ? op.input_dtype(0) : op.output_dtype();
  const DType signal = transform.is_inverse ? op.output_dtype() : op.input_dtype(0);
  if (!IsComplex(spectrum)) return NoKernelFor(spectrum);
  const bool is_double = spectrum == DType::kComplex128;
  if (transform.is_real && signal != (is_double ? DType::kFloat64 : DType::kFloat32)) {
    return InvalidArgument(DTypeName(signal), " does not go with ", DTypeName(spectrum));
  }
  if (op.input_shape(0).num_elements() == 0 || op.output_shape().num_elements() == 0) {
    return Kernel{RunOnNothing};
  }
  for (const int64_t length : DimSpan(op.output_shape().dims()).last(transform.axes)) {
    RETURN_IF_ERROR(CheckFftLength(length));
  }
  return is_double ? PassesKernel<double>(op, transform) : PassesKernel<float>(op, transform);
}

std::string SignatureOf(Transform transform) {
  const std::string name =
      absl::StrCat(transform.is_inverse ? "I" : "", transform.is_real ? "R" : "", "FFT",
                   transform.axes == 1 ? "" : absl::StrCat(transform.axes, "D"));
  if (!transform.is_real) {
    return name + "(input: Tcomplex) -> (output: Tcomplex) {Tcomplex: type = complex64}";
  }
  return absl::StrCat(
      name, "(input: ", transform.is_inverse ? "Tcomplex" : "Treal",
      ", static fft_length: int32) -> (output: ", transform.is_inverse ? "Treal" : "Tcomplex",
      ") {Treal: type = float32, Tcomplex: type = complex64}");
}

}  // namespace

void RegisterFourierOps(OpTable& ops) {
  for (const int axes : {1, 2, 3}) {
    for (const bool is_inverse : {false, true}) {
      for (const bool is_real : {false, true}) {
        const Transform transform{axes, is_inverse, is_real};
        ops.Add({.signature = SignatureOf(transform),
                 .shape = [=](OpContext& op) { return TransformShape(op, transform); },
                 .kernel = [=](const KernelSetup& op) { return TransformKernel(op, transform); }});
      }
    }
  }
}

}  // namespace planish::dsp
