"""Starts the benchmark under a Python that has the peers. Needs only the standard library."""

import os
import subprocess
import sys
from pathlib import Path

from bench import cache, options

CHECKOUT = Path(__file__).resolve().parents[1]
# The environment in which a worker can import the package, once `./dev extension` has built it.
WITH_PACKAGE = {"PYTHONPATH": f"{CHECKOUT}:{CHECKOUT / 'api/python'}"}

_REQUIREMENTS = CHECKOUT / "bench" / "requirements.txt"
_PYTHONS_WITH_ALL_PEERS = ((3, 11), (3, 12))


def main() -> None:
    options.parse()  # Help and wrong usage should not wait for an installation.
    python = os.environ.get("PLANISH_BENCH_PYTHON") or str(_python_with_peers())
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT), "PYTHONSAFEPATH": "1"}
    try:
        os.execvpe(python, [python, "-m", "bench", *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"Cannot start {python}: {error.strerror}")


def _python_with_peers() -> Path:
    if sys.version_info[:2] not in _PYTHONS_WITH_ALL_PEERS:
        sys.exit("The peers need Python 3.11 or 3.12. Try: python3.11 bench/run")
    folder = cache.root() / "venv"
    cache.refresh(folder, cache.fingerprint([_REQUIREMENTS], sys.version), _install_peers)
    return folder / "bin" / "python"


def _install_peers(folder: Path) -> None:
    print("Installing the peers", file=sys.stderr)
    if subprocess.call([sys.executable, "-m", "venv", folder], stdout=sys.stderr) != 0:
        sys.exit("Cannot make a virtual environment. On Debian, install python3-venv.")
    pip = [str(folder / "bin" / "python"), "-m", "pip", "--disable-pip-version-check"]
    if subprocess.call([*pip, "install", "--quiet", "-r", _REQUIREMENTS], stdout=sys.stderr) != 0:
        sys.exit(f"Cannot install the packages of {_REQUIREMENTS}")
