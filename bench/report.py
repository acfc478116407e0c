"""Writes results as Markdown."""

import math
import re
import statistics
import textwrap
from collections.abc import Iterable

from bench import engines
from bench.measure import Measurement
from bench.results import Results

_FEWER_THREADS = "†"
_OTHER_VARIANT = "‡"
_REASON_HEAD = 200
_REASON_TAIL = 100


def markdown(results: Results) -> str:
    sections = [_setting(results)]
    sections += [_table(results, threads) for threads in results.threads]
    if "planish" in results.engines:
        sections.append(_loading_table(results))
    if notes := _notes(results):
        sections.append("### Notes\n\n" + "\n".join(f"- {note}" for note in notes))
    return "\n\n".join(sections) + "\n"


def _setting(results: Results) -> str:
    # Engines that differ only in their options share the first part of their title.
    versions = {info.title.partition(",")[0]: info.version for info in results.engines.values()}
    listed = ", ".join(f"{title} {version}" for title, version in versions.items())
    text = (
        f"{results.cpu}; Python {results.python}; {listed}. Times are milliseconds for one run, in "
        f"float32: the median of {counted(results.rounds, 'round')} of {results.seconds:g} s, "
        "each counting with its median run."
    )
    if not all(map(engines.is_peer, results.engines)):
        text += (
            " Planish is timed inside its own program, so its figures leave out Python's call "
            "overhead, which the peers' figures include."
        )
    return textwrap.fill(text, 100, break_on_hyphens=False)


def _table(results: Results, threads: int) -> str:
    """Built by columns, each of them a heading, a cell for each case, and a geometric mean."""
    cases = results.cases
    columns = [["Workload", *map(code, cases), "Speed-up of Planish, geometric mean"]]
    for name, info in results.engines.items():
        rivals = [results.best(case, name, threads) for case in cases]
        ratios = [results.speed_up(rival, threads) for rival in rivals]
        times = [_time_cell(results, case, name, threads) for case in cases]
        columns.append([info.title, *times, "" if name == "planish" else mean(ratios)])
    if "planish" in results.engines:
        if "tensorflow" in results.engines:
            rivals = [results.best(case, "tensorflow", threads) for case in cases]
            ratios = [results.speed_up(rival, threads) for rival in rivals]
            columns.append(["Against TensorFlow", *map(ratio, ratios), mean(ratios)])
        if any(engines.is_peer(name) and name != "tensorflow" for name in results.engines):
            columns.append(_fastest_peer_column(results, threads))
    rows = [list(row) for row in zip(*columns, strict=True)]
    if "planish" not in results.engines or len(results.engines) == 1:
        rows.pop()
    return titled_table(counted(threads, "thread"), rows)


def _loading_table(results: Results) -> str:
    def figure(case: str, engine: str, name: str, unit: float = 1) -> float | None:
        best = results.best(case, engine, results.threads[0])
        values: list[float] = [getattr(turn, name) for turn in best.turns] if best else []
        return statistics.median(values) / unit if values and all(values) else None

    columns = {
        "Weights, MB": ("planish", "weight_bytes", 1e6),
        "Load, ms": ("planish", "load_ms", 1),
        "TensorFlow's load, ms": ("tensorflow", "load_ms", 1),
        "Optimize and compile, ms": ("planish", "prepare_ms", 1),
        "Peak when loaded, MB": ("planish", "load_peak_bytes", 1e6),
        "Peak, MB": ("planish", "peak_bytes", 1e6),
        "ONNX Runtime's peak, MB": ("onnxruntime", "peak_bytes", 1e6),
    }
    columns = {title: each for title, each in columns.items() if each[0] in results.engines}
    rows = [["Workload", *columns]]
    for case in results.cases:
        figures = (figure(case, *column) for column in columns.values())
        rows.append([code(case), *("" if each is None else f"{each:.1f}" for each in figures)])
    return titled_table("Loading and memory", rows)


def titled_table(title: str, rows: list[list[str]]) -> str:
    rows = [rows[0], ["---"] + ["---:"] * (len(rows[0]) - 1), *rows[1:]]
    lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)
    return f"### {title}\n\n" + "\n".join(lines)


def _fastest_peer_column(results: Results, threads: int) -> list[str]:
    rivals = [results.fastest_peer(case, threads) for case in results.cases]
    ratios = [results.speed_up(rival, threads) for rival in rivals]
    cells = [
        f"{ratio(each)} ({results.engines[rival.engine].title})" if rival and each else ""
        for rival, each in zip(rivals, ratios, strict=True)
    ]
    return ["Against the fastest peer", *cells, mean(ratios)]


def _time_cell(results: Results, case: str, engine: str, threads: int) -> str:
    if best := results.best(case, engine, threads):
        marks = _FEWER_THREADS * (best.threads < threads) + _OTHER_VARIANT * bool(best.variant)
        return three_digits(best.median_us / 1e3) + marks
    return next(
        m.failure.kind
        for m in results.measurements
        if m.failure and (m.case, m.engine, m.threads) == (case, engine, threads)
    )


def _notes(results: Results) -> list[str]:
    shown = [
        (best, threads)
        for threads in results.threads
        for case in results.cases
        for engine in results.engines
        if (best := results.best(case, engine, threads))
    ]
    notes = []
    if any(best.threads < threads for best, threads in shown):
        notes.append(f"{_FEWER_THREADS} The peer did better on fewer threads, and gets that time.")
    if 1 not in results.threads:
        notes.append("Nothing ran on 1 thread, where a peer may be faster than shown.")
    notes += [
        f"{_OTHER_VARIANT} {_subject(results, best)}: faster than the converted model."
        for best, _ in shown
        if best.variant
    ]
    notes += failures(results)
    if results.skipped_cases:
        names = ", ".join(map(code, results.skipped_cases))
        notes.append(f"Skipped, since the right outcome is an error: {names}.")
    return list(dict.fromkeys(notes))


def failures(results: Results) -> list[str]:
    notes = (
        f"{_subject(results, m)}: {m.failure.kind}. {code(_shorten(m.failure.reason))}"
        for m in results.measurements
        if m.failure
    )
    return list(dict.fromkeys(notes))


def _subject(results: Results, measurement: Measurement) -> str:
    variant = f" ({measurement.variant})" if measurement.variant else ""
    return f"{results.engines[measurement.engine].title}{variant} on {code(measurement.case)}"


def mean(ratios: Iterable[float | None]) -> str:
    every = list(ratios)
    known = [each for each in every if each is not None]
    if not known:
        return ""
    coverage = f" ({len(known)} of {len(every)})" if len(known) < len(every) else ""
    return ratio(statistics.geometric_mean(known)) + coverage


def ratio(value: float | None) -> str:
    return "" if value is None else f"{three_digits(value)}x"


def three_digits(value: float) -> str:
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _shorten(reason: str) -> str:
    """Keeps both ends, since engines state the cause first or last. The JSON has all of it."""
    line = " ".join(reason.split())
    if len(line) <= _REASON_HEAD + _REASON_TAIL:
        return line
    return f"{line[:_REASON_HEAD]} ... {line[-_REASON_TAIL:]}"


def code(text: str) -> str:
    """A code span that shows `text` as it is, whatever characters it holds."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    return fence + padding + " ".join(text.splitlines()) + padding + fence
