"""A case: a folder with a model, inputs.npz, TensorFlow's answer in expected.npz, and case.json.

The fields of case.json:
  model            a GraphDef file (text if it ends in .pbtxt) or a SavedModel folder
  fetches          for a GraphDef, the tensors to compute
  signature, tags  for a SavedModel, what to run
  rtol, atol       an element may be off by atol + rtol * max(abs(expected))
  elementwise      optional: scale rtol by each element's own size
  error            optional: the run must fail, so there is nothing to time
  onnx             optional: the same network as a file written directly in ONNX's own ops
  scores           optional: the output whose largest element, in each row, gives a label

For `--narrow` a case may also have samples.npz to calibrate on, and further inputs in unseen.npz,
with TensorFlow's answers in unseen_expected.npz. Each row of their arrays is a whole tensor.
"""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Tensors = dict[str, Any]

SAMPLES = "samples.npz"
UNSEEN = "unseen.npz"
UNSEEN_EXPECTED = "unseen_expected.npz"


class CaseError(Exception):
    """A case's files are missing or broken."""


@dataclass(frozen=True)
class Case:
    name: str
    folder: Path
    model: Path
    # Tensor names for a GraphDef; the signature's names for a SavedModel.
    fetches: list[str]
    signature: str | None
    tags: list[str]
    rtol: float
    atol: float
    elementwise: bool
    native_onnx: Path | None
    scores: str | None

    @property
    def inputs_file(self) -> Path:
        return self.folder / "inputs.npz"

    @property
    def samples_file(self) -> Path | None:
        file = self.folder / SAMPLES
        return file if file.exists() else None

    def inputs(self) -> Tensors:
        return read_tensors(self.inputs_file)

    def expected(self) -> Tensors:
        return read_tensors(self.folder / "expected.npz")

    def unseen(self) -> list[tuple[Tensors, Tensors]]:
        """Further inputs, each with TensorFlow's answer."""
        if not (self.folder / UNSEEN).exists():
            return []
        inputs, answers = (read_rows(self.folder / name) for name in (UNSEEN, UNSEEN_EXPECTED))
        return list(zip(inputs, answers, strict=True))

    def disagreement(self, answer: Tensors) -> str | None:
        """Says how `answer` differs from TensorFlow's, if it does."""
        for name, want in self.expected().items():
            if name not in answer:
                return f"{name} is missing"
            got = answer[name]
            same_type = got.dtype == want.dtype or got.dtype.kind == want.dtype.kind == "S"
            if got.shape != want.shape or not same_type:
                return f"{name} is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
            wrong = np.flatnonzero(~self._close(got, want))
            if wrong.size:
                first = wrong[0]
                return (
                    f"{wrong.size} of {want.size} elements of {name} differ; "
                    f"element {first} is {got.flat[first]!s}, not {want.flat[first]!s}"
                )
        return None

    def _close(self, got: Any, want: Any) -> Any:
        if want.dtype.kind not in "fc":
            return np.asarray(got == want)
        want = want.astype(np.promote_types(want.dtype, np.float64))
        size = np.where(np.isfinite(want), np.abs(want), 0)
        bound = self.atol + self.rtol * (size if self.elementwise else size.max(initial=0))
        close = np.isclose(got, want, rtol=0, atol=bound, equal_nan=True)
        if self.rtol == self.atol == 0:
            close &= (want != 0) | (np.signbit(got.real) == np.signbit(want.real))
        return close


def read_tensors(path: Path) -> Tensors:
    try:
        with np.load(path) as archive:
            return dict(archive)
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise CaseError(f"{path} is not a readable .npz file: {error}") from None


def stacked(rows: list[Tensors]) -> Tensors:
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def read_rows(path: Path) -> list[Tensors]:
    """The inverse of saving `stacked(rows)`."""
    arrays = read_tensors(path)
    return [dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True)]


def relative_error(answer: Tensors, expected: Tensors) -> float:
    """The relative 2-norm of the difference, for the worst float output."""
    errors = [
        np.linalg.norm(answer[name].astype(np.float64) - want) / np.linalg.norm(want)
        for name, want in expected.items()
        if want.dtype.kind == "f" and want.any() and np.isfinite(want).all()
    ]
    return float(np.max(errors, initial=0))


def as_array(output: Any) -> Any:
    """A copy: engines may reuse an output's memory, and each has its own way with strings."""
    array = np.array(output)
    if array.dtype.kind not in "OU":
        return array
    strings = [item.encode() if isinstance(item, str) else item for item in array.flat]
    return np.array(strings, dtype="S").reshape(array.shape)


def find(roots: list[Path]) -> tuple[list[Case], list[str]]:
    """Returns the cases under `roots`, and the names of those left out because they must fail."""
    folders: dict[Path, None] = {}
    for root in roots:
        files = sorted(root.rglob("case.json"))
        if not files:
            raise CaseError(f"There is no case.json under {root}")
        folders |= dict.fromkeys(file.parent for file in files)
    cases, skipped = [], []
    for folder in folders:
        name = _shortest_unique_name(folder, [other for other in folders if other != folder])
        if case := _read(name, folder):
            cases.append(case)
        else:
            skipped.append(name)
    return cases, skipped


def _shortest_unique_name(folder: Path, others: list[Path]) -> str:
    length = 1
    while any(other.parts[-length:] == folder.parts[-length:] for other in others):
        length += 1
    return str(Path(*folder.parts[-length:]))


def _read(name: str, folder: Path) -> Case | None:
    file = folder / "case.json"
    try:
        fields = json.loads(file.read_bytes())
        if "error" in fields:
            return None
        model = folder / fields["model"]
        if not model.exists():
            raise CaseError(f"{file}: the model {model} does not exist")
        expected = read_tensors(folder / "expected.npz")
        if not expected:
            raise CaseError(f"{folder / 'expected.npz'} is empty, so no answer can be checked")
        is_saved_model = model.is_dir()
        case = Case(
            name=name,
            folder=folder,
            model=model,
            fetches=list(expected) if is_saved_model else _strings(fields, "fetches"),
            signature=str(fields["signature"]) if is_saved_model else None,
            tags=_strings(fields, "tags") if is_saved_model else [],
            rtol=float(fields["rtol"]),
            atol=float(fields["atol"]),
            elementwise=bool(fields.get("elementwise")),
            native_onnx=folder / fields["onnx"] if "onnx" in fields else None,
            scores=fields.get("scores"),
        )
    except KeyError as missing:
        raise CaseError(f"{file}: the field {missing} is missing") from None
    except (OSError, TypeError, ValueError) as error:
        raise CaseError(f"{file}: {error}") from None
    case.inputs()  # Fail now, not minutes into a run.
    return case


def _strings(fields: dict[str, Any], key: str) -> list[str]:
    value = fields[key]
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError(f"the field {key!r} must be a list of strings")
    return value
