"""Folders that are slow to make, kept outside the checkout until their sources change."""

import functools
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

_STAMP = "fingerprint"


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "planish"


def fingerprint(files: Iterable[Path], *facts: str) -> str:
    """A digest of the files' contents and of `facts`, wherever the files are."""
    digest = hashlib.sha256(repr(facts).encode())
    for file in files:
        digest.update(_digest(file, file.stat().st_ctime_ns))
    return digest.hexdigest()


@functools.cache
def _digest(file: Path, _changed_at: int) -> bytes:
    """Kept until the file changes, since every peer asks for that of the same large model."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def refresh(folder: Path, wanted: str, fill: Callable[[Path], None]) -> None:
    """Has `fill` make the folder anew unless its fingerprint is `wanted`.

    The work is done aside, so that a failure or an interrupt leaves no half-made folder.
    """
    stamp = folder / _STAMP
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root()) as scratch:
        draft = Path(scratch) / folder.name
        draft.mkdir()
        fill(draft)
        (draft / _STAMP).write_text(wanted)
        if folder.exists():
            shutil.rmtree(folder)
        shutil.move(draft, folder)


def build(folder: Path, sources: Iterable[Path], command: list[str]) -> Path:
    """Has `command`, given an empty folder as its last argument, make `folder` from `sources`."""

    def fill(draft: Path) -> None:
        print(f"Building {folder.name}", file=sys.stderr)
        checkout = Path(__file__).parents[1]
        done = subprocess.run([*command, draft], cwd=checkout, capture_output=True, check=False)
        if done.returncode != 0:
            sys.exit(f"{done.stderr.decode(errors='replace')}\nCould not build {folder.name}")

    refresh(folder, fingerprint(sources), fill)
    return folder
