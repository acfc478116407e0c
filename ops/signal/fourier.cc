// Fourier transforms over the last one, two or three axes, done one axis after another.

#include <algorithm>
#include <array>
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

// Several longer lines would not fit the last cache.
constexpr int64_t kMaxLengthInLanes = 1 << 16;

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
      : starts(view.Sliced(axis, 0, 1).Coalesced()),
        count(starts.size()),
        length(view.dims[axis]),
        step(view.strides[axis]) {}

  int64_t StartOf(int64_t line) const {
    int64_t offset = 0;
    for (int axis = starts.rank() - 1; axis >= 0; --axis) {
      offset += line % starts.dims[axis] * starts.strides[axis];
      line /= starts.dims[axis];
    }
    return offset;
  }

  // The starts of a group of lines. The last group repeats its last line.
  template <int kLanes>
  std::array<int64_t, kLanes> StartsOf(int64_t group) const {
    std::array<int64_t, kLanes> offsets;
    int64_t line = group * kLanes;
    // Within the innermost axis, the next start needs no division.
    int64_t ahead = 0;
    for (int lane = 0; lane < kLanes; ++lane, ++line) {
      if (line >= count) {
        offsets[lane] = offsets[lane - 1];
      } else if (ahead-- > 0) {
        offsets[lane] = offsets[lane - 1] + starts.strides.back();
      } else {
        offsets[lane] = StartOf(line);
        ahead = starts.rank() == 0 ? 0 : starts.dims.back() - 1 - line % starts.dims.back();
      }
    }
    return offsets;
  }

  StridedView starts;
  int64_t count;
  int64_t length;
  int64_t step;
};

// Transforms every line of one array into a line of another, or of the same.
using Pass = std::function<void(const void* source, void* destination, ThreadPool&)>;

template <typename T, int kLanes>
Pass RealPass(const Lines& from, const Lines& to) {
  return [from, to, fft = RealFft<T, kLanes>(from.length)](const void* source, void* destination,
                                                           ThreadPool& pool) {
    pool.ParallelFor(
        CeilDiv(from.count, kLanes), FftCost(to.length), [&](int64_t begin, int64_t end) {
          std::vector<Complexes<T, kLanes>> buffer(fft.buffer_size());
          for (int64_t group = begin; group < end; ++group) {
            const auto inputs = from.StartsOf<kLanes>(group);
            const Complexes<T, kLanes>* spectrum =
                fft.Run([&](int lane,
                            int64_t i) { return static_cast<const T*>(source)[inputs[lane] + i]; },
                        buffer.data());
            const auto outputs = to.StartsOf<kLanes>(group);
            for (int64_t i = 0; i < to.length; ++i) {
              const Complexes<T, kLanes> element = spectrum[i];
              for (int lane = 0; lane < kLanes; ++lane)
                static_cast<std::complex<T>*>(destination)[outputs[lane] + i] = element.Get(lane);
            }
          }
        });
  };
}

// If `Out` is real, the lines that are read are the first halves of symmetric spectra.
template <typename T, int kLanes, typename Out>
Pass ComplexPass(const Lines& from, const Lines& to, bool is_inverse) {
  using Element = Complexes<T, kLanes>;
  const int64_t length = to.length;
  const auto load = [=](const std::complex<T>* source, int64_t group, Element* buffer) {
    const auto starts = from.StartsOf<kLanes>(group);
    for (int64_t i = 0; i < from.length; ++i) {
      Element element;
      for (int lane = 0; lane < kLanes; ++lane)
        element.Set(lane, source[starts[lane] + i * from.step]);
      buffer[i] = element;
    }
    for (int64_t i = from.length; i < length; ++i) buffer[i] = buffer[length - i].Conjugate();
  };
  // The inverse transform is the forward one at negated frequencies.
  const auto store = [=](const Element* spectrum, int64_t group, Out* destination) {
    const T scale = is_inverse ? 1 / static_cast<T>(length) : 1;
    const auto starts = to.StartsOf<kLanes>(group);
    for (int64_t i = 0; i < length; ++i) {
      const Element element = spectrum[is_inverse && i > 0 ? length - i : i] * scale;
      for (int lane = 0; lane < kLanes; ++lane) {
        if constexpr (kIsComplex<Out>) {
          destination[starts[lane] + i * to.step] = element.Get(lane);
        } else {
          destination[starts[lane] + i * to.step] = element.real[lane];
        }
      }
    }
  };
  return [=, fft = Fft<T, kLanes>(length)](const void* source, void* destination,
                                           ThreadPool& pool) {
    pool.ParallelFor(CeilDiv(from.count, kLanes), FftCost(length), [&](int64_t begin, int64_t end) {
      std::vector<Element> buffer(fft.buffer_size());
      for (int64_t group = begin; group < end; ++group) {
        load(static_cast<const std::complex<T>*>(source), group, buffer.data());
        store(fft.Run(buffer.data()), group, static_cast<Out*>(destination));
      }
    });
  };
}

// `transform` is real only along the axis that is.
template <typename T, int kLanes>
Pass PassInLanes(const Lines& from, const Lines& to, Transform transform) {
  if (!transform.is_real)
    return ComplexPass<T, kLanes, std::complex<T>>(from, to, transform.is_inverse);
  return transform.is_inverse ? ComplexPass<T, kLanes, T>(from, to, /*is_inverse=*/true)
                              : RealPass<T, kLanes>(from, to);
}

template <typename T>
Pass MakePass(const Lines& from, const Lines& to, Transform transform) {
  const bool fills_lanes =
      2 * from.count >= kFftLanes<T> && std::max(from.length, to.length) <= kMaxLengthInLanes;
  return fills_lanes ? PassInLanes<T, kFftLanes<T>>(from, to, transform)
                     : PassInLanes<T, 1>(from, to, transform);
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
    const Transform own{1, transform.is_inverse, transform.is_real && axis == last};
    passes.push_back(MakePass<T>({source, axis}, {own.is_real ? output : between, axis}, own));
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
