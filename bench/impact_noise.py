"""Whether `impact` is honest on a busy machine, and sensitive on an idle one.

Usage: python3 bench/impact_noise.py bazel-bin/planish [--trial idle|busy] [-- MODEL FLAGS]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

DIGITS = Path(__file__).resolve().parents[1] / "examples" / "digits"
DIGITS_RUN = [str(DIGITS / "model.pb"), "--inputs", str(DIGITS / "inputs.npz"), "--seconds", "0.3"]


def impact(planish: str, arguments: list[str]) -> dict[str, Any]:
    command = [planish, "impact", *arguments, "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def write_layers(path: Path, layers: int) -> str:
    """A GraphDef whose time is in proportion to its number of layers."""

    def node(name: str, op: str, *inputs: str) -> str:
        reads = " ".join(f'input: "{each}"' for each in inputs)
        dtype = "T" if inputs else "dtype"
        return (
            f'node {{ name: "{name}" op: "{op}" {reads} '
            f'attr {{ key: "{dtype}" value {{ type: DT_FLOAT }} }} }}\n'
        )

    text, last = node("x", "Placeholder") + node("w", "Placeholder"), "x"
    for layer in range(layers):
        output = "y" if layer == layers - 1 else f"tanh_{layer}"
        text += node(f"matmul_{layer}", "MatMul", last, "w")
        text += node(output, "Tanh", f"matmul_{layer}")
        last = output
    path.write_text(text)
    return str(path)


def finds_a_slowdown(planish: str, runs: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        slow, fast = (write_layers(Path(folder, f"{n}.pbtxt"), n) for n in (11, 10))
        arguments = [slow, "--against", fast, "--shape", "x=256,256", "--shape", "w=256,256"]
        found = 0
        for _ in range(runs):
            report = impact(planish, arguments)
            print(report["summary"], flush=True)
            found += report["verdict"] == "slower"
    print(f"Idle: {found} of {runs} runs found the slowdown of 10%\n")
    return found >= 0.9 * runs


@contextmanager
def busy_cores() -> Iterator[None]:
    # Each loop also ends when this process does.
    spin = (
        "import os, sys\n"
        "os.sched_setaffinity(0, [int(sys.argv[1])])\n"
        f"while os.getppid() == {os.getpid()}: sum(range(100_000))"
    )
    cores = os.sched_getaffinity(0)
    loops = [subprocess.Popen([sys.executable, "-c", spin, str(core)]) for core in cores]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def never_contradicts(planish: str, runs: int, arguments: list[str]) -> bool:
    """Runs that reach a verdict must agree on what to change, if anything."""
    answers: Counter[str] = Counter()
    with busy_cores():
        for _ in range(runs):
            report = impact(planish, arguments)
            changes = sorted(f["remedy"] for f in report["findings"] if f["kind"] == "options")
            print(report["summary"], *changes, flush=True)
            answers[" ".join(changes) or report["verdict"]] += 1
    print(f"Busy: {dict(answers)}")
    return len(answers.keys() - {"inconclusive"}) <= 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("planish", help="the program")
    parser.add_argument("--trial", choices=["idle", "busy"], help="default: both")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("model", nargs="*", default=DIGITS_RUN, help="for the busy trial")
    given = parser.parse_intermixed_args()
    passed = True
    if given.trial != "busy":
        passed &= finds_a_slowdown(given.planish, given.runs)
    if given.trial != "idle":
        passed &= never_contradicts(given.planish, given.runs, given.model)
    sys.exit(0 if passed else "A trial failed")


if __name__ == "__main__":
    main()
