"""Graphs that ONNX's own tests lack. ONNX Runtime gives the expected answers."""

import os
import re
import subprocess
import sys

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import planish
import pytest
from onnx import numpy_helper
from onnxruntime import quantization

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape, dtype=np.float32)


def codes(dtype, *shape):
    return RANDOM.integers(np.iinfo(dtype).min // 2, np.iinfo(dtype).max // 2, shape, dtype=dtype)


def nibbles(dtype, *shape):
    return RANDOM.integers(0, 16, shape).astype(dtype)


def build(body, inputs, weights=(), opset=21, functions=""):
    """Each input's first axis is free, and the outputs are the values whose names start with y."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "own": 1]>'
    model = onnx.parser.parse_model(f"{header} main () => () {{ {body} }} {functions}")
    graph = model.graph
    for name, value in inputs.items():
        element = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        dims = [None, *value.shape[1:]][: value.ndim]
        graph.input.append(onnx.helper.make_tensor_value_info(name, element, dims))
    for name, value in dict(weights).items():
        graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    for node in graph.node:
        graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in node.output if name[:1] == "y"
        )
    return model


def answers(source, inputs):
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    oracle = onnxruntime.InferenceSession(source, settings)
    names = [each.name for each in oracle.get_outputs()]
    return dict(zip(names, oracle.run(None, inputs), strict=True))


def check(model, inputs, tolerance=1e-4):
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    expected = answers(source, inputs)
    assert expected
    for options in ({"opt_level": "L0", "jit": "OFF"}, {}):
        got = planish.Session(source, **options).signatures["serving_default"](**inputs)
        for name, want in expected.items():
            assert (got[name].dtype, got[name].shape) == (want.dtype, want.shape), name
            bound = tolerance * np.abs(want.astype(float)).max(initial=0)
            np.testing.assert_allclose(got[name], want, rtol=0, atol=bound, err_msg=name)


IMAGES, TEXT = {"x": floats(2, 8, 5, 6)}, {"x": floats(2, 5, 16)}
MASK = np.int32([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]])
ANGLES = {"cos": floats(12, 8), "sin": floats(12, 8)}
NORM = {"g": floats(16), "b": floats(16)}
NETWORK = (
    """a = Conv<pads = [1, 1, 1, 1]>(x, w, b)
        n = BatchNormalization(a, b, b, b, v)
        r = Relu(n)
        d = Conv<group = 8, auto_pad = "SAME_LOWER">(r, each)
        s = Add(d, r)
        g = GlobalAveragePool(s)
        gate = Sigmoid(g)
        m = Mul(s, gate)
        p = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1>(m)
        u = Resize<mode = "linear">(p, , scales)
        c = Concat<axis = 1>(u, u)
        e = Pad<mode = "reflect">(c, pads)
        low, high = Split<axis = 1, num_outputs = 2>(e)
        cut = Slice(high, one, end, two)
        i = InstanceNormalization(cut, b, b)
        t = ConvTranspose<strides = [2, 2], pads = [1, 0, 0, 1]>(i, w)
        y = ReduceMean<keepdims = 0>(t, spatial)""",
    IMAGES,
    {
        "w": floats(8, 8, 3, 3),
        "each": floats(8, 1, 2, 2),
        "b": floats(8),
        "v": floats(8) ** 2,
        "scales": np.float32([1, 1, 2, 1.5]),
        "pads": [0, 0, 1, 2, 0, 0, 2, 1],
        "one": [1],
        "two": [2],
        "end": [2**62],
        "spatial": [2, 3],
    },
)


def recurrent(op, gates, attributes=""):
    weights = {
        "w": floats(2, 4 * gates, 16) / 4,
        "r": floats(2, 4 * gates, 4) / 2,
        "b": floats(2, 8 * gates),
    }
    settings = f'hidden_size = 4, direction = "bidirectional" {attributes}'
    body = f"y, y1 = {op}<{settings}>(x, w, r, b, lengths)"
    return body, {"x": floats(5, 2, 16), "lengths": np.int32([5, 3])}, weights


def group_query(length, past, totals, attributes=""):
    inputs = {name: floats(2, length, width) for name, width in (("q", 64), ("k", 32), ("v", 32))}
    inputs |= {name: floats(2, 2, past, 16) for name in ("keys", "values")}
    inputs |= {"last": np.int32(totals) - 1, "longest": np.array(max(totals), np.int32)}
    settings = f"num_heads = 4, kv_num_heads = 2, do_rotary = 1 {attributes}"
    return (
        f"""y, y1, y2 = com.microsoft.GroupQueryAttention<{settings}>
        (q, k, v, keys, values, last, longest, cos, sin)""",
        inputs,
        ANGLES,
    )


CASES = {
    "network": NETWORK,
    "one_dimension": (
        """y = Conv<strides = [2], dilations = [2], pads = [3, 0]>(x, w)
        y1 = ConvTranspose<strides = [3], output_padding = [1], group = 5>(x, each)
        y4 = ConvTranspose<strides = [2], group = 5>(x, pairs)
        y2 = Conv<group = 5, dilations = [3]>(x, each)
        y3 = AveragePool<kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1>(x)""",
        TEXT,
        {"w": floats(6, 5, 3), "each": floats(5, 1, 4), "pairs": floats(5, 2, 3)},
    ),
    "one_dimensional_network": (
        """a = Conv(x, w)
        r = Relu(a)
        s = Add(r, x)
        m = Mul(x, s)
        c = Conv(m, w)
        y = Add(c, s)""",
        TEXT,
        {"w": floats(5, 5, 1)},
    ),
    "softmax_before_13": (
        """y = Softmax(x)
        y1 = LogSoftmax<axis = 2>(x)""",
        IMAGES,
        {},
        11,
    ),
    "attributes_before_10": (
        """y = Slice<starts = [1], ends = [-1], axes = [2]>(x)
        y1 = Clip<min = 0.0>(x)
        y2 = Pad<pads = [0, 0, 1, -1, 0, 0, 0, 2], value = 3.0>(x)
        y3, y4 = TopK<k = 2>(x)
        y5 = Upsample<scales = [1.0, 1.0, 2.0, 3.0]>(x)
        y6, y7 = Split<split = [3, 5], axis = 1>(x)""",
        IMAGES,
        {},
        8,
    ),
    "reshape_copies_zeros": (
        """s = Shape<start = 0, end = 1>(x)
        z = Sub(s, s)
        t = Concat<axis = 0>(z, rest)
        y = Reshape(x, t)""",
        TEXT,
        {"rest": [-1, 0]},
    ),
    "lstm": recurrent("LSTM", 4, ", clip = 1.5"),
    "gru": recurrent("GRU", 3, ", linear_before_reset = 1"),
    "rnn": recurrent("RNN", 1, ', activations = ["Relu", "Sigmoid"]'),
    "growing_loop": (
        """y, y1 = Loop(n, yes, x) <body = step (int64 i, bool c, float[?, ?, ?] s)
            => (bool more, float[?, ?, ?] t, float total) {
            more = Less(i, two)
            t = Concat<axis = 1>(s, x)
            total = ReduceMax<keepdims = 0>(t)
        }>""",
        TEXT,
        {"n": 9, "yes": True, "two": 2},
    ),
    "nested_branches": (
        """m = ReduceMax<keepdims = 0>(x)
        c = Greater(m, zero)
        y = If(c) <then_branch = a () => (float[?, ?, ?] p) {
            d = Not(c)
            p = If(d) <then_branch = i () => (float[?, ?, ?] q) { q = Neg(x) },
                       else_branch = j () => (float[?, ?, ?] r) { r = MatMul(x, w) }>
        }, else_branch = b () => (float[?, ?, ?] s) { s = Abs(x) }>""",
        TEXT,
        {"zero": np.float32(0), "w": floats(16, 32)},
    ),
    "sequences": (
        """s = SplitToSequence<axis = 1>(x, two)
        t = SequenceInsert(s, x, one)
        u = SequenceErase(t, minus)
        y = ConcatFromSequence<axis = 1>(u)
        y1 = SequenceAt(t, minus)
        y2 = SequenceLength(u)
        e = SequenceEmpty()
        f = SequenceInsert(e, x)
        y3 = ConcatFromSequence<axis = -1, new_axis = 1>(f)
        o = Optional(x)
        y4 = OptionalGetElement(o)
        y5 = OptionalHasElement(o)""",
        TEXT,
        {"one": 1, "two": 2, "minus": -1},
    ),
    "functions": (
        """y = own.Twice<slope = 0.5>(x)
        y1 = own.Twice(x)""",
        TEXT,
        {},
        21,
        """<domain: "own", opset_import: ["": 21]> Twice <slope: float = 0.25> (a) => (c) {
            b = LeakyRelu<alpha: float = @slope>(a)  c = Add(b, b) }""",
    ),
    "long_integer_convolution": (
        "y = ConvInteger<pads = [1, 1, 1, 1], group = 2>(x, w, z, z)",
        {"x": codes(np.uint8, 2, 64, 5, 5)},
        {"w": codes(np.uint8, 4, 32, 3, 3), "z": np.uint8(9)},
    ),
    "attention": (
        """y = com.microsoft.Attention<num_heads = 2>(x, w, b, mask)
        y1 = com.microsoft.Attention<num_heads = 2>(x, w, b, lengths)
        y2 = com.microsoft.Attention<num_heads = 4, unidirectional = 1, scale = 0.3>(x, w, b)""",
        TEXT | {"mask": MASK, "lengths": np.int32([5, 3])},
        {"w": floats(16, 48) / 4, "b": floats(48)},
    ),
    "attention_with_a_past": (
        "y, y1 = com.microsoft.Attention<num_heads = 2, unidirectional = 1>(x, w, b, , past)",
        TEXT | {"past": floats(2, 2, 2, 3, 8)},
        {"w": floats(16, 48) / 4, "b": floats(48)},
    ),
    "quantized_attention": (
        "y = com.microsoft.QAttention<num_heads = 2>(x, w, b, s, s, mask, z)",
        {"x": codes(np.uint8, 2, 5, 16), "mask": MASK},
        {"w": codes(np.int8, 16, 48), "b": floats(48), "s": np.float32(0.01), "z": np.uint8(60)},
    ),
    "multi_head_attention": (
        "y = com.microsoft.MultiHeadAttention<num_heads = 2>(x, k, v, b, mask, bias)",
        TEXT
        | {"k": floats(2, 5, 16), "v": floats(2, 5, 16), "mask": MASK, "bias": floats(2, 2, 5, 5)},
        {"b": floats(48)},
    ),
    "group_query_prompt": group_query(5, 0, [5, 5]),
    "group_query_window": group_query(5, 0, [5, 5], ", local_window_size = 2, softcap = 2.0"),
    "group_query_step": group_query(1, 6, [7, 7], ", rotary_interleaved = 1"),
    "rotary_embedding": (
        """y = com.microsoft.RotaryEmbedding(x, at, cos, sin)
        y1 = com.microsoft.RotaryEmbedding<interleaved = 1>(x, first, cos, sin)""",
        TEXT | {"at": np.int64([[0, 1, 2, 3, 4], [7, 7, 2, 9, 1]])},
        ANGLES | {"first": [3]},
    ),
    "layer_norms": (
        """y, "", "", y1 = com.microsoft.SkipLayerNormalization(x, x, g, b, b)
        y2 = com.microsoft.SkipSimplifiedLayerNormalization(x, x, g)
        y3 = SimplifiedLayerNormalization(x, g)""",
        TEXT,
        NORM,
    ),
    "embedding": (
        "y, y1 = com.microsoft.EmbedLayerNormalization(ids, mask, t, t, t, g, b, mask)",
        {"ids": np.int32([[3, 1, 4, 1, 5], [9, 2, 6, 0, 0]]), "mask": MASK},
        NORM | {"t": floats(10, 16)},
    ),
    "gelus": (
        """y = com.microsoft.FastGelu(x, b)
        y1 = com.microsoft.BiasGelu(x, b)
        y2 = com.microsoft.QuickGelu(x)""",
        TEXT,
        {"b": floats(16)},
    ),
    "four_bit_weights": (
        """y = com.microsoft.MatMulNBits<K = 40, N = 6, bits = 4, block_size = 16>(x, w, s, z)
        y1 = com.microsoft.MatMulNBits<K = 40, N = 6, bits = 4, block_size = 16>(x, w, s)""",
        {"x": floats(2, 3, 40)},
        {"w": codes(np.uint8, 6, 3, 8) * 2, "s": floats(6, 3), "z": codes(np.uint8, 6, 2)},
    ),
    "dynamic_quantization": (
        "y = com.microsoft.DynamicQuantizeMatMul(x, w, s, z, s)",
        TEXT,
        {"w": codes(np.int8, 16, 6), "s": floats(6), "z": codes(np.int8, 6)},
    ),
    "four_bit_tables": (
        """y = com.microsoft.GatherBlockQuantized<block_size = 16>(bytes, i, s, z)
        y1 = com.microsoft.GatherBlockQuantized<block_size = 16>(bytes, i, s)
        y2 = com.microsoft.GatherBlockQuantized<block_size = 16>(unsigned, i, s)
        y3 = com.microsoft.GatherBlockQuantized<
            block_size = 16, gather_axis = 1, quantize_axis = 0>(signed, i, across, offsets)""",
        {"i": np.int64([[0, 4, -1], [2, 5, -6]])},
        {
            "bytes": codes(np.uint8, 5, 24) * 2,
            "unsigned": nibbles(ml_dtypes.uint4, 5, 40),
            "signed": nibbles(ml_dtypes.int4, 40, 5),
            "s": floats(5, 3),
            "z": codes(np.uint8, 5, 2),
            "across": floats(3, 5),
            "offsets": nibbles(ml_dtypes.int4, 3, 5),
        },
    ),
    "overhanging_averages": (
        """y = AveragePool<
            kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1, count_include_pad = 1>(x)
        y1 = AveragePool<kernel_shape = [3, 3], strides = [3, 2], pads = [1, 1, 0, 1],
            ceil_mode = 1, count_include_pad = 1>(x)""",
        IMAGES,
    ),
    "nearest_on_a_boundary": (
        """y = Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(
            x, , scales)""",
        IMAGES,
        {"scales": np.float32([1, 0.4, 0.6, 1.2])},
    ),
    "slice_backwards_from_before": (
        "y = Slice(x, start, stop, axis, step)",
        IMAGES,
        {"start": [-9], "stop": [-99], "axis": [2], "step": [-1]},
    ),
    "slice_by_a_fed_step": (
        "steps = Unsqueeze(step, zero) y = Slice(x, start, stop, axis, steps)",
        IMAGES | {"step": np.array(-1)},
        {"start": [-9], "stop": [-99], "axis": [2], "zero": [0]},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_graph_gives_onnx_runtimes_answers(name):
    body, inputs, *rest = CASES[name]
    check(build(body, inputs, *rest), inputs)


TENSORFLOW_SCRIPT = """
import pathlib, sys, numpy as np, tensorflow as tf
for folder in pathlib.Path(sys.argv[1]).iterdir():
    arrays = dict(np.load(folder / "arrays.npz"))
    serve = tf.saved_model.load(folder / "model").signatures["serving_default"]
    got = serve(**{name: tf.constant(x) for name, x in arrays.items() if name[0] != "y"})
    for name in (name for name in arrays if name[0] == "y"):
        bound = 1e-4 * np.abs(arrays[name].astype(float)).max()
        np.testing.assert_allclose(got[name], arrays[name], 0, bound, err_msg=str(folder))
"""


def test_tensorflow_runs_the_exports(tmp_path):
    for name, (body, inputs, *rest) in CASES.items():
        source = build(body, inputs, *rest).SerializeToString()
        (tmp_path / name).mkdir()
        planish.optimize(source, tmp_path / name / "model")
        np.savez(tmp_path / name / "arrays.npz", **inputs, **answers(source, inputs))
    python = os.environ["PLANISH_TENSORFLOW_PYTHON"]
    environment = {**os.environ, "TF_ENABLE_ONEDNN_OPTS": "0"}
    subprocess.run([python, "-c", TENSORFLOW_SCRIPT, tmp_path], env=environment, check=True)


def ops_after_optimizing(model, tmp_path, *flags):
    onnx.save(model, tmp_path / "model.onnx")
    command = [sys.executable, "-m", "planish"]
    subprocess.run(
        [*command, "optimize", tmp_path / "model.onnx", "-o", tmp_path / "out", *flags], check=True
    )
    return subprocess.check_output([*command, "inspect", tmp_path / "out"], text=True)


def count_in_a_run(op, path, inputs, tmp_path):
    """In the graph that is compiled."""
    np.savez(tmp_path / "in.npz", **inputs)
    flags = ["--inputs", tmp_path / "in.npz", "--dump-ir", tmp_path / "ir"]
    subprocess.run([sys.executable, "-m", "planish", "run", path, *flags], check=True)
    return max((tmp_path / "ir").glob("*.ir")).read_text().count(f"= {op}(")


def test_only_the_input_of_a_convolutional_network_is_transposed(tmp_path):
    assert re.search(r"\n +1  Transpose\n", ops_after_optimizing(build(*NETWORK), tmp_path))


@pytest.mark.parametrize("form", [quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator])
def test_a_quantized_network_multiplies_integers(tmp_path, form):
    body = """a = Conv<pads = [1, 1, 1, 1]>(x, w, b)
        r = Relu(a)
        c = Conv(r, w, b)
        s = Add(c, c)
        f = Flatten(s)
        y = Gemm(f, m, b)"""
    model = build(body, IMAGES, {"w": floats(8, 8, 3, 3), "b": floats(8), "m": floats(96, 8)})
    model.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [None, 8])
    )
    del model.opset_import[1:]

    class Samples(quantization.CalibrationDataReader):
        batches = iter([IMAGES])

        def get_next(self):
            return next(self.batches, None)

    path = tmp_path / "model.onnx"
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(
        model, path, Samples(), form, per_channel=True, activation_type=unsigned
    )
    # A sum near a tie may round to the next of 256 levels.
    check(path, IMAGES, tolerance=0.01)
    assert count_in_a_run("_IntegerConv2D", path, IMAGES, tmp_path) == 2


def n_bits(bits, block, zero_points, accuracy=0, dtype=np.float32):
    depth, columns = 300, 250
    blocks = -(-depth // block)
    sizes = f"K = {depth}, N = {columns}, bits = {bits}, block_size = {block}"
    weights = {
        "w": RANDOM.integers(0, 256, (columns, blocks, block * bits // 8), dtype=np.uint8),
        "s": floats(columns * blocks).astype(dtype),
    }
    if zero_points == "packed":
        weights["z"] = codes(np.uint8, columns * -(-blocks * bits // 8))
    elif zero_points == "float":
        weights["z"] = floats(columns * blocks)
    return (
        f"""y = com.microsoft.MatMulNBits<{sizes}, accuracy_level = {accuracy}>(
            x, {", ".join(weights)})""",
        {"x": floats(2, 7, depth).astype(dtype)},
        weights,
    )


BLOCKS = {
    "four_bits": n_bits(4, 32, None),
    "zero_points": n_bits(4, 16, "packed"),
    "float_zero_points": n_bits(4, 64, "float"),
    "two_bits": n_bits(2, 128, "packed"),
    "eight_bits": n_bits(8, 32, "packed"),
    "float16": n_bits(4, 32, "packed", dtype=np.float16),
    "dequantized": (
        "d = DequantizeLinear<axis = 0, block_size = 32>(w, s, z) y = MatMul(x, d)",
        {"x": floats(3, 256)},
        {
            "w": nibbles(ml_dtypes.int4, 256, 300),
            "s": floats(8, 300),
            "z": nibbles(ml_dtypes.int4, 8, 300),
        },
    ),
    "dequantized_columns": (
        "d = DequantizeLinear<axis = 0>(w, s, z) y = Gemm<transB = 1>(x, d)",
        {"x": floats(3, 256)},
        {"w": codes(np.uint8, 300, 256), "s": floats(300), "z": codes(np.uint8, 300)},
    ),
}


@pytest.mark.parametrize("name", BLOCKS)
def test_weights_in_blocks_stay_encoded(tmp_path, name):
    body, inputs, weights = BLOCKS[name]
    onnx.save(build(body, inputs, weights), path := tmp_path / "model.onnx")
    check(path, inputs, tolerance=2e-3 if name == "float16" else 1e-5)
    assert count_in_a_run("_BlockMatMul", path, inputs, tmp_path) == 1


@pytest.mark.parametrize(("accuracy", "options"), [(4, {}), (0, {"precision": "int8"})])
def test_activations_take_eight_bits_where_that_is_allowed(accuracy, options):
    body, inputs, weights = n_bits(4, 32, "packed", accuracy)
    model = build(body, inputs, weights)
    got = planish.Session(model.SerializeToString(), **options).run("y", inputs)
    model.graph.node[0].attribute[-1].i = 4
    want = answers(model.SerializeToString(), inputs)["y"]
    np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max())


def test_a_decoders_steps_share_their_code(tmp_path):
    def step(past):
        body, inputs, weights = group_query(1, past, [past, past - 1])
        del inputs["longest"]
        body = f"""size = Shape<start = 2, end = 3>(keys) longest = Cast<to = 6>(size) {body}"""
        return build(body, inputs, weights), inputs

    model, inputs = step(5)
    for cache in model.graph.input[3:5]:
        cache.type.tensor_type.shape.dim[2].dim_param = "past"
    onnx.save(model, path := tmp_path / "model.onnx")
    shapes = ["q=b,1,64", "k=b,1,32", "v=b,1,32", "keys=b,2,p,16", "values=b,2,p,16", "last=b"]
    flags = ["-o", tmp_path / "model.planish", *(f"--shape={shape}" for shape in shapes)]
    subprocess.run([sys.executable, "-m", "planish", "compile", path, *flags], check=True)
    session = planish.Session(tmp_path / "model.planish", compiled=True)
    for past in (3, 11):
        inputs = step(past)[1]
        got = session.signatures["serving_default"](**inputs)
        for name, want in answers(str(path), inputs).items():
            np.testing.assert_allclose(got[name], want, atol=1e-5, err_msg=name)


def test_names_are_kept_exactly():
    names = ["/in put:0", "^a,b=é", "x:1"]
    model = build(
        """y = Neg(x)
        y1 = Abs(x)""",
        TEXT,
    )
    model.graph.input[0].name = names[0]
    for node, output, name in zip(model.graph.node, model.graph.output, names[1:], strict=True):
        node.input[0], node.output[0], output.name = names[0], name, name
    check(model, {names[0]: TEXT["x"]})
    got = planish.Session(model.SerializeToString()).run(names[2], {names[0]: TEXT["x"]})
    np.testing.assert_array_equal(got, np.abs(TEXT["x"]))


def test_nodes_may_come_in_any_order():
    check(
        build(
            """y = Neg(b)
        b = Exp(a)
        a = Abs(x)""",
            TEXT,
        ),
        TEXT,
    )


def test_all_that_is_refused_is_named_at_once(tmp_path):
    body = """a = own.First(x)  b = Relu<odd = 1>(a)  c = Relu(b)  y = own.Second(c)
        y1 = Pad<mode = "odd">(x, x)"""
    onnx.save(build(body, TEXT), tmp_path / "model.onnx")
    listed = "Pad (mode=odd), Relu (attribute odd), own.First, own.Second"
    with pytest.raises(
        planish.UnimplementedError, match=re.escape(f"model.onnx: can't translate {listed}")
    ):
        planish.Session(tmp_path / "model.onnx")
    command = [sys.executable, "-m", "planish", "inspect", tmp_path / "model.onnx"]
    assert (
        f"Not supported: {listed}\n"
        in subprocess.run(command, capture_output=True, text=True, check=False).stdout
    )


def test_a_recurrent_layer_needs_its_weights():
    with pytest.raises(planish.InvalidArgumentError, match=r"'y' \(GRU\): input 1 is missing"):
        planish.Session(build("y = GRU(x, , x)", TEXT).SerializeToString())


def test_a_function_that_calls_itself_is_an_error():
    function = '<domain: "own", opset_import: ["own": 1]> Again (a) => (b) { b = own.Again(a) }'
    with pytest.raises(planish.Error, match="nesting"):
        planish.Session(build("y = own.Again(x)", TEXT, functions=function).SerializeToString())


def test_external_data_must_lie_with_the_model(tmp_path):
    path = tmp_path / "inner/model.onnx"
    path.parent.mkdir()
    onnx.save(
        build(*NETWORK), path, save_as_external_data=True, location="weights", size_threshold=256
    )
    check(path, IMAGES)
    model = onnx.load(path, load_external_data=False)
    (tmp_path / "inner/weights").rename(tmp_path / "weights")
    (tmp_path / "inner/link").symlink_to(tmp_path / "weights")
    for location in ("../weights", str(tmp_path / "weights"), "link"):
        for tensor in model.graph.initializer:
            for entry in tensor.external_data[:1]:
                entry.value = location
        path.write_bytes(model.SerializeToString())
        with pytest.raises(planish.Error, match="outside the model's folder"):
            planish.Session(path)
    planish.Session(path, allowed_folders=[tmp_path])
