"""The benchmark's command line."""

import argparse
import math
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from bench import engines, machine, pretrained, workloads

_EPILOG = """\
The peers, the models and their conversions are kept in ${XDG_CACHE_HOME:-~/.cache}/planish.
Set PLANISH_BENCH_PYTHON to use a Python that already has bench/requirements.txt. The exit status
is 1 if Planish fails on a case or gives a wrong answer; a peer's failure is only reported."""


@dataclass(frozen=True)
class Options:
    workloads: list[str]
    pretrained: list[str]
    cases: list[Path]
    engines: list[str]
    threads: list[int]
    rounds: int
    seconds: float
    mixed_requests: bool
    generate: bool
    grappler: bool
    embedding: bool
    first_answer: bool
    narrow: bool
    breadth: int | None
    only: str
    random_graphs: bool
    planish: Path | None
    baseline: Path | None
    json: Path | None
    markdown: Path | None
    chart: Path | None


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Checks that Planish and other CPU runtimes give TensorFlow's answers, times "
        "them side by side, and prints the tables as Markdown.",
        epilog=_EPILOG,
    )
    add = parser.add_argument
    add(
        "--workloads",
        type=_names_among(workloads.MODULES),
        default=[],
        metavar="A,B",
        help=f"among {', '.join(workloads.MODULES)} (default: all, or none with --cases, "
        "--pretrained or --narrow)",
    )
    add(
        "--pretrained",
        type=_names_among(pretrained.NAMES),
        default=[],
        metavar="A,B",
        help=f"among {', '.join(pretrained.NAMES)} (default: none, or all with --narrow alone)",
    )
    add(
        "--cases",
        type=_folder,
        nargs="+",
        action="extend",
        default=[],
        metavar="DIR",
        help="time every case (a folder with a case.json, like examples/digits) under DIR",
    )
    add(
        "--engines",
        type=_names_among(engines.NAMES),
        default=list(engines.NAMES),
        metavar="A,B",
        help=f"among {', '.join(engines.NAMES)} (default: all)",
    )
    add(
        "--threads",
        type=_thread_counts,
        default=[1, 2][: len(machine.cores())],
        metavar="M,N",
        help="thread counts, each with its own table (default: 1,2)",
    )
    add("--rounds", type=_count, default=5, metavar="N", help="turns for each engine (default: 5)")
    add("--seconds", type=_seconds, default=0.3, metavar="S", help="of one turn (default: 0.3)")
    add(
        "--mixed-requests",
        action="store_true",
        help="only time MiniLM on requests of many sizes, against ONNX Runtime",
    )
    add(
        "--generate",
        action="store_true",
        help="only generate with distilgpt2 after prompts of many lengths, against ONNX Runtime",
    )
    add(
        "--grappler",
        action="store_true",
        help="only set `planish optimize` against Grappler; the default workloads then include "
        "two large random graphs",
    )
    add(
        "--embedding",
        action="store_true",
        help="only time a prepared call, and a compiled file's start against ONNX Runtime's",
    )
    add(
        "--first-answer",
        action="store_true",
        help="only time the way from a model's file to its first answer, with a warm cache folder "
        "and with none, against ONNX Runtime",
    )
    add(
        "--narrow",
        action="store_true",
        help="only set each precision against the peers' narrow arithmetic, in time, error, labels "
        "and memory",
    )
    add(
        "--breadth",
        type=_count,
        metavar="SEED",
        help="only time each op and short pipelines, at sizes drawn from the seed",
    )
    add("--only", default="", metavar="TEXT", help="with --breadth, cases whose FAMILY/NAME has it")
    add("--planish", type=_program, metavar="PATH", help="time this program and build nothing")
    add("--baseline", type=_program, metavar="PATH", help="another build, for --first-answer")
    add("--json", type=_output, metavar="FILE", help="also write every round's figure here")
    add("--markdown", type=_output, metavar="FILE", help="also write the tables here")
    add("--chart", type=_output, metavar="FILE", help="also draw the speed-ups here, as SVG")
    arguments = parser.parse_args()
    takes_defaults = not (arguments.workloads or arguments.pretrained or arguments.cases)
    arguments.random_graphs = takes_defaults
    if takes_defaults and arguments.narrow:
        arguments.pretrained = list(pretrained.NAMES)
    elif takes_defaults:
        arguments.workloads = list(workloads.MODULES)
    return Options(**vars(arguments))


def _names_among(known: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        chosen = [name.strip() for name in text.split(",")]
        for name in chosen:
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return [name for name in known if name in chosen]

    return names


def _count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return seconds


def _thread_counts(text: str) -> list[int]:
    counts = sorted({_count(word) for word in text.split(",")})
    available = len(machine.cores())
    if counts[-1] > available:
        raise argparse.ArgumentTypeError(f"each thread needs a core, and there are {available}")
    return counts


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def _program(text: str) -> Path:
    if not (Path(text).is_file() and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(text).absolute()


def _output(text: str) -> Path:
    path = Path(text)
    writable = os.access(path if path.exists() else path.parent, os.W_OK)
    if path.is_dir() or not path.parent.is_dir() or not writable:
        raise argparse.ArgumentTypeError(f"cannot write the file {text}")
    return path
