"""Declares golden cases. README.md shows how."""

import numpy as np
import syntax
import tensorflow as tf
from inputs import Noise
from oracle import Call, as_array

# A larger output is summarized: by a digest if it must be exact, otherwise by samples.
_MAX_LISTED_ELEMENTS = 1024
_SAMPLES = 101

declared = []


class Expectation:
    """How outputs are to be compared, or that there must be an error."""

    _tolerance = None
    _error = None

    def exact(self):
        """Every bit must agree, the sign of zero too. Any NaN matches any other."""
        return self.within(0, 0)

    def within(self, relative, absolute):
        """In place of the dtype's tolerance."""
        self._tolerance = (relative, absolute)
        return self

    def fails(self, words):
        """TensorFlow must fail too. Our message must contain `words`."""
        self._error = words
        return self

    def _spell_error(self, run):
        try:
            run()
        except (tf.errors.OpError, ValueError) as error:
            if "No OpKernel" in str(error):
                raise
            return f"fails {syntax.quoted(self._error)}"
        raise AssertionError("TensorFlow does not fail")

    def _spell_outputs(self, arrays):
        text = f"-> ({', '.join(map(self._spell_output, arrays))})"
        if self._tolerance is None:
            return text
        relative, absolute = map(float, self._tolerance)
        return f"{text} within {relative} {absolute}" if relative or absolute else f"{text} exact"

    def _spell_output(self, array):
        if array.size <= _MAX_LISTED_ELEMENTS or array.dtype == object:
            return syntax.tensor(array)
        if self._tolerance == (0, 0) or array.dtype.kind in "biu":
            return f"digest {syntax.type_of(array)} {_digest(array)}"
        positions = np.arange(_SAMPLES) * (array.size - 1) // (_SAMPLES - 1)
        return f"samples {syntax.type_of(array)} {syntax.tensor(array.ravel()[positions])}"


class Case(Expectation):
    def __init__(self, op, inputs, attrs):
        self._call = Call(op, inputs, attrs)
        self._reference = None

    def reference(self, function):
        """Where TensorFlow has no CPU kernel: `function(*inputs)` gives the output, or a list."""
        self._reference = function
        return self

    def plain_call(self):
        """The call, if TensorFlow runs it as it stands. The breadth benchmark grows those."""
        return None if self._error or self._reference else self._call

    def line(self, name_input):
        call = self._call
        inputs = ",".join(name_input(spell_input(value)) for value in call.inputs)
        attrs = ", ".join(f"{name}={syntax.attr(value)}" for name, value in call.attrs.items())
        text = f"{call.definition.name}({inputs})" + (f" {{{attrs}}}" if attrs else "")
        try:
            outcome = self._spell_error(call.run) if self._error else self._expected_outputs()
        except Exception as error:
            error.add_note(f"in the case {text} on {call.inputs}")
            raise
        return f"{text} {outcome}"

    def _expected_outputs(self):
        if self._reference is None:
            outputs = self._call.run()
        else:
            outputs = self._reference(*self._call.arrays())
        outputs = outputs if isinstance(outputs, list | tuple) else [outputs]
        return self._spell_outputs(map(np.asarray, outputs))


def spell_input(value):
    if isinstance(value, Noise):
        return f"noise {syntax.type_of(value.array)} {value.seed}"
    return syntax.tensor(as_array(value))


def _digest(array):
    """FNV-1a, in 32 bits."""
    digest = 0x811C9DC5
    for byte in array.tobytes():
        digest = (digest ^ byte) * 0x01000193 & 0xFFFFFFFF
    return digest


def case(op, inputs, /, **attrs):
    """One item of `inputs` for each of the op's arguments; a list argument takes a list."""
    declared.append(Case(op, inputs, attrs))
    return declared[-1]


def exact(op, inputs, /, **attrs):
    return case(op, inputs, **attrs).exact()
