"""Short pipelines as users write them, and ops whose inputs have a structure.

One that is named after an op takes the place of the case that growth.py would derive.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from bench.breadth.draw import Draw, Maker

MAKERS: dict[str, tuple[str, Maker]] = {}


def _family(family: str) -> Callable[..., None]:
    return lambda **makers: MAKERS.update({name: (family, each) for name, each in makers.items()})


def _square(d: Draw, large: int = 400) -> Any:
    """Well conditioned."""
    n = d.size(24, large)
    return d.floats(n, n) / np.float32(2 * n**0.5) + np.eye(n, dtype=np.float32)


def _positive_definite(d: Draw, large: int = 400) -> Any:
    a = _square(d, large)
    return a @ a.T


def _system(d: Draw, a: Any) -> tuple[Any, Any]:
    return a, d.floats(len(a), d.size(3, 40))


def _reassembled_svd(a: Any) -> Any:
    s, u, v = tf.linalg.svd(a)
    return s, tf.matmul(u * s, v, transpose_b=True)


def _reassembled_eig(a: Any) -> Any:
    values, vectors = tf.linalg.eigh(a)
    return values, tf.matmul(vectors * values, vectors, transpose_b=True)


def _tridiagonal_solve(d: Draw) -> tuple[Any, ...]:
    batch, n = d.size(4, 200), d.size(50, 500)
    diagonals = d.fractions(batch, 3, n) + np.array([[0], [3], [0]], np.float32)
    return tf.linalg.tridiagonal_solve, diagonals, d.floats(batch, n, 1)


_family("Linear algebra")(
    Svd=lambda d: (_reassembled_svd, _square(d, 200)),
    SelfAdjointEigV2=lambda d: (_reassembled_eig, _positive_definite(d, 200)),
    Qr=lambda d: (lambda a: tuple(map(tf.abs, tf.linalg.qr(a))), _square(d)),
    Lu=lambda d: (lambda a: tuple(tf.linalg.lu(a)), _square(d)),
    Cholesky=lambda d: (tf.linalg.cholesky, _positive_definite(d)),
    MatrixInverse=lambda d: (tf.linalg.inv, _square(d)),
    LogMatrixDeterminant=lambda d: (lambda a: tuple(tf.linalg.slogdet(a)), _square(d)),
    MatrixSolve=lambda d: (tf.linalg.solve, *_system(d, _square(d))),
    MatrixSolveLs=lambda d: (
        lambda a, b: tf.raw_ops.MatrixSolveLs(matrix=a, rhs=b, l2_regularizer=0.1),
        *_system(d, _square(d)),
    ),
    MatrixTriangularSolve=lambda d: (tf.linalg.triangular_solve, *_system(d, _square(d))),
    TridiagonalSolve=_tridiagonal_solve,
    cholesky_solve=lambda d: (
        lambda a, b: tf.linalg.cholesky_solve(tf.linalg.cholesky(a), b),
        *_system(d, _positive_definite(d)),
    ),
    many_small_inverses=lambda d: (
        tf.linalg.inv,
        d.floats(d.size(20, 10_000), 3, 3) / 4 + 2 * np.eye(3, dtype=np.float32),
    ),
)


def _log_mel(samples: Any) -> Any:
    filters = tf.signal.linear_to_mel_weight_matrix(80, 257, 16_000)
    return tf.math.log(tf.abs(tf.signal.stft(samples, 400, 160)) @ filters + 1e-3)


def _mfcc(samples: Any) -> Any:
    power = tf.raw_ops.AudioSpectrogram(
        input=samples, window_size=480, stride=160, magnitude_squared=True
    )
    return tf.raw_ops.Mfcc(spectrogram=power, sample_rate=16_000)


_family("Signal")(
    RFFT=lambda d: (tf.signal.rfft, d.floats(d.size(4, 500), 512)),
    IRFFT=lambda d: (lambda x: tf.signal.irfft(tf.signal.rfft(x)), d.floats(d.size(4, 500), 400)),
    RFFT2D=lambda d: (tf.signal.rfft2d, d.floats(d.size(40, 400), 256)),
    Mfcc=lambda d: (_mfcc, d.floats(d.size(2000, 160_000), 1)),
    log_mel=lambda d: (_log_mel, d.floats(d.size(2000, 160_000))),
    filter_by_fft=lambda d: (
        lambda x, k: tf.signal.ifft2d(tf.signal.fft2d(x) * k),
        *d.complexes(2, *[512 if d.is_large else 32] * 2),
    ),
)


def _mlp(d: Draw, widths: list[int]) -> Callable[[Any], Any]:
    weights = [d.floats(a, b, dtype=float) / a**0.5 for a, b in itertools.pairwise(widths)]

    def apply(x: Any) -> Any:
        for each in weights:
            x = tf.tanh(x @ each + 0.1)
        return x

    return apply


def _forces(d: Draw) -> tuple[Any, ...]:
    energy = _mlp(d, [3, 32, 32, 1])
    return lambda x: tf.gradients(energy(x), x), d.floats(d.size(30, 4000), 3, dtype=float)


def _doubles(d: Draw) -> Any:
    return d.floats(d.size(3000, 300_000), dtype=float)


_family("Float64")(
    exp_log_tanh=lambda d: (lambda x: tf.exp(x) + tf.math.log(x * x + 1) + tf.tanh(x), _doubles(d)),
    sin_cos_pow_64=lambda d: (lambda x: tf.sin(x) * tf.cos(3 * x) + tf.abs(x) ** 1.7, _doubles(d)),
    mlp_64=lambda d: (_mlp(d, [64, 128, 128, 8]), d.floats(d.size(4, 1000), 64, dtype=float)),
    forces_by_gradient=_forces,
)


def _rows(function: Any, width: int = 32) -> Maker:
    """Calls `function` with a table and indices of its rows."""

    def make(d: Draw) -> tuple[Any, ...]:
        rows = d.size(100, 20_000)
        return function, d.floats(rows, width), d.ints(rows, d.size(100, 20_000))

    return make


def _points(function: Any) -> Maker:
    """Calls `function` with a matrix, coordinates in it, and a value for each."""

    def make(d: Draw) -> tuple[Any, ...]:
        shape, count = [d.size(50, 700), d.size(50, 700)], d.size(500, 100_000)
        return function, d.floats(*shape), d.ints(shape, count, 2), d.floats(count)

    return make


def _segments(function: Any, is_sorted: bool) -> Maker:
    def make(d: Draw) -> tuple[Any, ...]:
        rows, count = d.size(100, 20_000), d.size(10, 1000)
        data, ids = d.floats(rows, 32), d.ints(count, rows)
        if is_sorted:
            return function, data, np.sort(ids)
        return lambda x, ids: function(x, ids, count), data, ids

    return make


def _bags(function: Any) -> Maker:
    def make(d: Draw) -> tuple[Any, ...]:
        rows, count = d.size(1000, 50_000), d.size(200, 50_000)
        segments = np.sort(d.ints(count // 20, count))
        return function, d.floats(rows, 32), d.ints(rows, count), segments

    return make


def _ids(d: Draw) -> Any:
    count = d.size(1000, 200_000)
    return d.ints(count // 5, count, dtype=np.int64)


def _sparse(function: Any) -> Maker:
    """Calls `function` with a sparse matrix and a dense one to multiply it by."""

    def make(d: Draw) -> tuple[Any, ...]:
        shape = [d.size(40, 1000), d.size(60, 1000)]
        where = np.argwhere(d.fractions(*shape) < 0.05)
        return (
            lambda at, values, dense: function(tf.SparseTensor(at, values, shape), dense),
            where,
            d.floats(len(where)),
            d.floats(shape[1], 32),
        )

    return make


def _stitch(x: Any, ids: Any) -> Any:
    parts = ids % 3
    positions = tf.dynamic_partition(tf.range(ids.shape[0]), parts, 3)
    return tf.dynamic_stitch(positions, tf.dynamic_partition(tf.gather(x, ids), parts, 3))


def _ragged(function: Any) -> Maker:
    def make(d: Draw) -> tuple[Any, ...]:
        lengths = d.ints(40, d.size(30, 10_000), dtype=np.int64)
        return (
            lambda x, n: function(tf.RaggedTensor.from_row_lengths(x, n, validate=False)),
            d.floats(lengths.sum()),
            lengths,
        )

    return make


_family("Indexing")(
    GatherV2=_rows(tf.gather),
    gather_elements=_rows(tf.gather, width=1),
    gather_columns=_rows(lambda x, ids: tf.gather(x, ids[:16] % 32, axis=1)),
    GatherNd=_points(lambda x, at, values: tf.gather_nd(x, at) * values),
    ScatterNd=_points(lambda x, at, values: x + tf.scatter_nd(at, values, x.shape)),
    TensorScatterAdd=_points(tf.tensor_scatter_nd_add),
    TensorScatterMax=_points(tf.tensor_scatter_nd_max),
    OneHot=lambda d: (lambda ids: tf.one_hot(ids, 100), d.ints(100, d.size(30, 5000))),
    Unique=lambda d: (lambda ids: tuple(tf.unique(ids)), _ids(d)),
    UniqueWithCounts=lambda d: (lambda ids: tuple(tf.unique_with_counts(ids)), _ids(d)),
    Bincount=lambda d: (tf.math.bincount, _ids(d).astype(np.int32)),
    SegmentSum=_segments(tf.math.segment_sum, is_sorted=True),
    SegmentMean=_segments(tf.math.segment_mean, is_sorted=True),
    SegmentMax=_segments(tf.math.segment_max, is_sorted=True),
    UnsortedSegmentSum=_segments(tf.math.unsorted_segment_sum, is_sorted=False),
    UnsortedSegmentMax=_segments(tf.math.unsorted_segment_max, is_sorted=False),
    SparseSegmentSum=_bags(tf.sparse.segment_sum),
    SparseSegmentMean=_bags(tf.sparse.segment_mean),
    SparseTensorDenseMatMul=_sparse(tf.sparse.sparse_dense_matmul),
    SparseToDense=_sparse(lambda x, _: tf.sparse.to_dense(x)),
    SparseReduceSum=_sparse(lambda x, _: tf.sparse.reduce_sum(x, 1)),
    SparseReorder=_sparse(lambda x, _: tf.sparse.transpose(x).values),
    SparseFillEmptyRows=_sparse(lambda x, _: tf.sparse.fill_empty_rows(x, 0)[0].values),
    RaggedTensorToTensor=_ragged(lambda x: x.to_tensor()),
    RaggedGather=_ragged(lambda x: tf.gather(x, tf.range(x.nrows())[::-1]).values),
    DynamicStitch=_rows(_stitch),
    boolean_mask=lambda d: (lambda x: tf.boolean_mask(x, x > 0), d.floats(d.size(3000, 500_000))),
)


def _matrix(d: Draw) -> Any:
    return d.floats(d.size(30, 500), d.size(100, 1000))


_family("Reductions and sorting")(
    TopKV2=lambda d: (lambda x: tuple(tf.math.top_k(x, 10)), _matrix(d)),
    Cumsum=lambda d: (lambda x: tf.cumsum(x, 1), _matrix(d)),
    Cumprod=lambda d: (lambda x: tf.math.cumprod(1 + x / 100, 0), _matrix(d)),
    sort=lambda d: (tf.sort, _matrix(d)),
    best_class_of_pixels=lambda d: (
        lambda x: tf.argmax(x, -1),
        d.floats(d.size(12, 160), d.size(12, 160), 21),
    ),
    LowerBound=lambda d: (tf.searchsorted, *np.sort(d.floats(2, d.size(1000, 100_000)))),
    standardize=lambda d: (
        lambda x: (x - tf.reduce_mean(x, 0)) / tf.math.reduce_std(x, 0),
        _matrix(d),
    ),
    log_sum_exp=lambda d: (lambda x: tf.reduce_logsumexp(x, 1), _matrix(d)),
)

_family("Moving data")(
    Fill=lambda d: (lambda x: tf.fill(x.shape, x[0, 0]), _matrix(d)),
    BroadcastTo=lambda d: (lambda x: tf.broadcast_to(x[0], x.shape), _matrix(d)),
    Slice=lambda d: (lambda x: tf.slice(x, [3, 5], [-1, x.shape[1] // 2]), _matrix(d)),
    StridedSlice=lambda d: (lambda x: x[1:, ::2], _matrix(d)),
    Split=lambda d: (lambda x: tf.split(x, 4, 1), d.floats(d.size(30, 2000), 4 * d.near(50))),
    Unpack=lambda d: (lambda x: tf.unstack(x, axis=1), d.floats(d.size(1000, 150_000), 3)),
    SpaceToDepth=lambda d: (
        lambda x: tf.nn.space_to_depth(x, 2),
        d.floats(1, 2 * d.size(8, 150), 2 * d.size(8, 150), 4),
    ),
    DepthToSpace=lambda d: (lambda x: tf.nn.depth_to_space(x, 2), _image(d, 12)),
)


def _image(d: Draw, channels: int = 3, large: int = 300) -> Any:
    return d.fractions(1, d.size(24, large), d.size(24, large), channels)


def _pixels(d: Draw) -> Any:
    """Smooth, as photographs are."""
    coarse = d.fractions(1, 12, 12, 3) * 255
    return tf.image.resize(coarse, [d.size(32, 600), d.size(32, 800)]).numpy().astype(np.uint8)


def _resize(method: str, antialias: bool = False, scale: float = 1.5) -> Maker:
    def resize(x: Any) -> Any:
        size = [round(extent * scale) for extent in x.shape[1:3]]
        return tf.image.resize(x, size, method, antialias=antialias)

    return lambda d: (resize, _image(d))


def _decoding(encode: Any, decode: Any) -> Maker:
    return lambda d: (decode, np.array(encode(_pixels(d)[0]).numpy()))


def _boxes(d: Draw, count: int) -> Any:
    corners = d.fractions(count, 2) * 0.8
    return np.concatenate([corners, corners + 0.05 + 0.15 * d.fractions(count, 2)], 1)


def _suppression(d: Draw) -> tuple[Any, ...]:
    count = d.size(100, 8000)
    return (
        lambda boxes, scores: tf.image.non_max_suppression(boxes, scores, 100),
        _boxes(d, count),
        d.fractions(count),
    )


def _suppression_by_class(d: Draw) -> tuple[Any, ...]:
    count = d.size(50, 2000)
    return (
        lambda *both: tuple(tf.image.combined_non_max_suppression(*both, 20, 50, 0.5, 0.3)),
        _boxes(d, count)[None, :, None],
        d.rng.permutation(count * 20).astype(np.float32).reshape(1, -1, 20) / (count * 20),
    )


def _crops(x: Any, boxes: Any) -> Any:
    return tf.image.crop_and_resize(x, boxes, tf.zeros(boxes.shape[0], tf.int32), [14, 14])


def _rotation(x: Any) -> Any:
    return tf.raw_ops.ImageProjectiveTransformV2(
        images=x,
        transforms=[[0.96, -0.28, 4, 0.28, 0.96, -3, 0, 0]],
        output_shape=x.shape[1:3],
        interpolation="BILINEAR",
    )


_family("Images")(
    ResizeBilinear=_resize("bilinear"),
    ResizeNearestNeighbor=_resize("nearest"),
    ResizeBicubic=_resize("bicubic"),
    ResizeArea=_resize("area", scale=0.4),
    ScaleAndTranslate=_resize("lanczos3", antialias=True, scale=0.4),
    CropAndResize=lambda d: (_crops, _image(d, 32, 60), _boxes(d, d.size(2, 100))),
    ImageProjectiveTransformV2=lambda d: (_rotation, _image(d)),
    ExtractImagePatches=lambda d: (
        lambda x: tf.image.extract_patches(x, [1, 8, 8, 1], [1, 4, 4, 1], [1, 1, 1, 1], "VALID"),
        _image(d),
    ),
    DecodeJpeg=_decoding(tf.io.encode_jpeg, tf.io.decode_jpeg),
    DecodePng=_decoding(tf.io.encode_png, tf.io.decode_png),
    NonMaxSuppressionV3=_suppression,
    CombinedNonMaxSuppression=_suppression_by_class,
    bgr_to_float=lambda d: (lambda x: tf.cast(x[..., ::-1], tf.float32) / 255, _pixels(d)),
    resize_and_normalize=lambda d: (
        lambda x: (tf.image.resize(x, [x.shape[1] // 2] * 2) - [124.0, 116.0, 104.0]) / 58,
        _pixels(d),
    ),
    upsample_features=lambda d: (
        lambda x: tf.image.resize(x, [2 * x.shape[1], 2 * x.shape[2]]) + 1,
        _image(d, 64, 50),
    ),
)


def _parse_example(d: Draw) -> tuple[Any, ...]:
    def example(word: bytes) -> Any:
        record = tf.train.Example()
        features = record.features.feature
        for index in range(8):
            features[f"number{index}"].float_list.value.extend(d.floats(1))
        features["history"].int64_list.value.extend(d.ints(100_000, d.near(20)))
        features["vector"].float_list.value.extend(d.floats(16))
        features["word"].bytes_list.value.append(word)
        return record.SerializeToString(deterministic=True)

    spec = {f"number{index}": tf.io.FixedLenFeature([], tf.float32) for index in range(8)}
    spec["history"] = tf.io.VarLenFeature(tf.int64)
    spec["vector"] = tf.io.FixedLenFeature([16], tf.float32)
    spec["word"] = tf.io.FixedLenFeature([], tf.string)
    return (
        lambda x: tf.nest.flatten(tf.io.parse_example(x, spec), expand_composites=True),
        np.array([example(word) for word in d.words(d.size(4, 1000))]),
    )


def _tokenize(text: Any) -> Any:
    words = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(text), "[.,!?]", ""))
    return tf.strings.to_hash_bucket_fast(words.values, 10_000), words.row_splits


def _text(function: Any) -> Maker:
    return lambda d: (function, d.sentences(d.size(4, 2000)))


_family("Records and text")(
    ParseExampleV2=_parse_example,
    DecodeCSV=lambda d: (
        lambda lines: tf.io.decode_csv(lines, [0.0] * 6),
        np.array([",".join(map(str, row)) for row in d.floats(d.size(10, 5000), 6)], "S"),
    ),
    StringSplitV2=_text(lambda x: tf.strings.split(x).values),
    UnicodeDecode=_text(lambda x: tf.strings.unicode_decode(x, "UTF-8").values),
    StringNGrams=_text(lambda x: tf.strings.ngrams(tf.strings.split(x), 2).values),
    tokenize=_text(_tokenize),
)


def _convolution(function: Any, channels: int, *taps: int, large: int = 56) -> Maker:
    def make(d: Draw) -> tuple[Any, ...]:
        weights = d.floats(*taps)
        extents = [d.size(8, large) for _ in taps[2:]]
        return lambda x: tf.nn.relu(function(x, weights)), d.floats(1, *extents, channels)

    return make


def _transposed(x: Any, weights: Any) -> Any:
    shape = [1, 2 * x.shape[1], 2 * x.shape[2], weights.shape[2]]
    return tf.nn.conv2d_transpose(x, weights, shape, 2)


def _same(x: Any, weights: Any) -> Any:
    return tf.nn.convolution(x, weights, padding="SAME")


_family("Convolutions")(
    Conv2D=_convolution(_same, 48, 3, 3, 48, 40),
    Conv3D=_convolution(_same, 16, 3, 3, 3, 16, 32, large=20),
    Conv2DBackpropInput=_convolution(_transposed, 48, 4, 4, 24, 48),
    DepthwiseConv2dNative=_convolution(
        lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"), 72, 5, 5, 72, 1
    ),
    grouped=_convolution(_same, 128, 3, 3, 4, 128),
    few_groups=_convolution(_same, 96, 3, 3, 24, 96),
    dilated=_convolution(lambda x, w: tf.nn.conv2d(x, w, 1, "SAME", dilations=2), 32, 3, 3, 32, 32),
    along_time=_convolution(_same, 40, 7, 40, 64, large=4000),
)


def _pooling(function: Any, rank: int = 2) -> Maker:
    return lambda d: (
        lambda x: function(x, 3, 2, "SAME"),
        d.floats(1, *(d.size(8, 100 if rank == 2 else 24) for _ in range(rank)), 48),
    )


_family("Layers")(
    MaxPool=_pooling(tf.nn.max_pool),
    AvgPool=_pooling(tf.nn.avg_pool),
    MaxPool3D=_pooling(tf.nn.max_pool, rank=3),
    AvgPool3D=_pooling(tf.nn.avg_pool, rank=3),
)


def _diffuse(field: Any) -> Any:
    def step(index: Any, u: Any) -> Any:
        around = sum(tf.roll(u, shift, axis) for shift in (-1, 1) for axis in (0, 1))
        return index + 1, u + 0.1 * (around - 4 * u)

    return tf.while_loop(lambda index, _: index < 20, step, (0, field))[1]


def _noise(function: Any) -> Maker:
    return lambda d: (lambda x: x + function(x.shape, [1, 2]), _matrix(d))


_family("Loops and math")(
    stencil=lambda d: (_diffuse, d.floats(d.size(32, 256), d.size(32, 256))),
    moving_average=lambda d: (
        lambda x: tf.scan(lambda mean, row: 0.9 * mean + 0.1 * row, x),
        d.floats(d.size(20, 1000), 64),
    ),
    sin_cos_pow=lambda d: (lambda x: tf.sin(x) * tf.cos(3 * x) + tf.abs(x) ** 1.7, _matrix(d)),
    StatelessRandomUniformV2=_noise(tf.random.stateless_uniform),
    StatelessRandomNormalV2=_noise(tf.random.stateless_normal),
)
