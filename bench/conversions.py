"""Converts a case's model once, in a process of its own, and keeps the result."""

import importlib.metadata
import inspect
import sys
from collections.abc import Callable
from pathlib import Path

from bench import cache, machine
from bench.case import Case
from bench.worker import WorkerError, WorkerLostError, call_once

_REFUSAL = "refusal.txt"
_crashes: dict[Path, WorkerLostError] = {}


def version_of(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "(not installed)"


def cached(
    convert: Callable[[Case, Path], None],
    case: Case,
    file_name: str,
    *,
    sources: list[Path],
    packages: list[str],
) -> Path:
    """Returns the file that `convert(case, file)` writes, or raises WorkerError.

    It is made anew when `sources`, the versions of `packages` or the converter's module change. A
    converter's refusal is kept too; a crash, which may be the machine's fault, only for this run.
    """

    def fill(draft: Path) -> None:
        print(f"Converting {case.name} to {file_name}", file=sys.stderr)
        environment = {"TF_ENABLE_ONEDNN_OPTS": "0"}
        try:
            call_once(machine.cores(), environment, convert, case, draft / file_name)
        except WorkerLostError as crash:
            _crashes[folder] = crash
            raise
        except WorkerError as refusal:
            (draft / _REFUSAL).write_text(str(refusal), encoding="utf-8")

    place = cache.fingerprint([], str(case.folder))[:8]
    folder = cache.root() / "conversions" / f"{case.folder.name}-{place}" / file_name
    if folder in _crashes:
        raise _crashes[folder]
    files = [*sources, Path(inspect.getfile(convert))]
    cache.refresh(folder, cache.fingerprint(files, *map(version_of, packages)), fill)
    if (folder / _REFUSAL).exists():
        raise WorkerError("conversion failed: " + (folder / _REFUSAL).read_text(encoding="utf-8"))
    return folder / file_name
