"""Puts a built extension into the package, with the type information that is generated from it."""

import argparse
import importlib.metadata
import importlib.util
import shutil
import sysconfig
from pathlib import Path
from types import ModuleType
from typing import Any

from nanobind.stubgen import StubGen

_ANNOTATIONS = {
    "SWITCH": "bool",
    "COUNT": "int | None",
    "BYTES": "int | None",
    "NUMBER": "float | None",
    "WORD": "str | None",
    "WORDS": "Names | None",
    "NAMES": "Names | None",
    "PATH": "PathLike | None",
    "FOLDER": "PathLike | None",
    "FOLDERS": "PathLike | Iterable[PathLike] | None",
    "PINS": "Mapping[Any, Any] | None",
    "SHAPES": "Mapping[Any, Iterable[int | None]] | None",
    "SAMPLES": "PathLike | Mapping[Any, Any] | None",
}
# A session takes these by position too, so they are parameters of their own.
_POSITIONAL = ("config", "threads")

_OPTION_TYPES = '''"""Generated from the table of options."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from planish._plugins import CustomOp, Pass
from planish._types import Names, PathLike


class Options(TypedDict, total=False):
    """Each means what the command line's flag for it does."""

    custom_passes: Sequence[Pass] | None
    "Passes that run once each, before the built-in ones that simplify"
    custom_ops: Sequence[CustomOp] | None
    "Ops that loading replaces by their decompositions"
'''


def import_alone(extension: Path) -> ModuleType:
    """Skips the package, which needs NumPy and what is generated here."""
    spec = importlib.util.spec_from_file_location("planish._native", extension)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def stub_of(module: ModuleType) -> str:
    generator = StubGen(module)
    generator.put(module)
    return generator.get()


def annotation_of(option: Any) -> str:
    if option.name == "passes":
        return "Names | Sequence[str | Pass] | None"
    return _ANNOTATIONS[option.type.name]


def option_types_of(module: ModuleType) -> str:
    return _OPTION_TYPES + "".join(
        f"    {option.name}: {annotation_of(option)}\n    {option.help!r}\n"
        for option in module.options()
        if option.name not in _POSITIONAL
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extension", type=Path)
    parser.add_argument("package", type=Path)
    args = parser.parse_args()

    module = import_alone(args.extension)
    (args.package / "_native.pyi").write_text(stub_of(module), encoding="utf-8")
    (args.package / "_option_types.py").write_text(option_types_of(module), encoding="utf-8")
    (license_file,) = (f for f in importlib.metadata.files("nanobind") or [] if f.name == "LICENSE")
    shutil.copyfile(str(license_file.locate()), args.package / "licenses/nanobind.txt")
    placed = args.package / ("_native" + sysconfig.get_config_var("EXT_SUFFIX"))
    # A running process may have the old file mapped.
    placed.unlink(missing_ok=True)
    shutil.copyfile(args.extension, placed)


if __name__ == "__main__":
    main()
