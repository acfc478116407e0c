"""Writes the results of `--narrow` as Markdown."""

import operator
import statistics
from collections.abc import Callable, Collection, Sized

from bench import report
from bench.measure import Measurement
from bench.results import NarrowResults
from bench.study import Study

_REFERENCE = "float32"


def markdown(results: NarrowResults) -> str:
    versions = {e.title.partition(",")[0]: e.version for e in results.engines.values() if e.is_peer}
    peers = ", ".join(f"{title} {version}" for title, version in versions.items())
    sections = [f"{results.cpu}; Python {results.python}; {peers}."]
    for threads in results.threads:
        sections += [_speeds(results, threads), _against_narrow_peers(results, threads)]
    sections += [_unseen(results), _searches(results), _labels(results), _memory(results)]
    if failures := report.failures(results):
        sections.append("### Notes\n\n" + "\n".join(f"- {each}" for each in failures))
    return "\n\n".join(filter(None, sections)) + "\n"


def _speeds(results: NarrowResults, threads: int) -> str:
    """Against the fastest float32 peer."""
    names = [name for name, info in results.engines.items() if info.is_narrow or not info.is_peer]
    bases = {case: results.fastest_peer(case, threads) for case in results.cases}
    rows = [["Model", "Fastest float32 peer, ms", *names]]
    for case, base in bases.items():
        time = f"{report.three_digits(base.median_us / 1e3)} ({base.engine})" if base else ""
        rows.append([report.code(case), time])
        rows[-1] += [_speed_cell(results, base, name, threads) for name in names]
    means = (
        report.mean(results.speed_up(base, threads, name) for base in bases.values())
        for name in names
    )
    rows.append(["Geometric mean", "", *means])
    return report.titled_table(report.counted(threads, "thread"), rows)


def _against_narrow_peers(results: NarrowResults, threads: int) -> str:
    names = [name for name in _ours(results) if name.startswith("int8")]
    rivals = [results.fastest_peer(case, threads, is_narrow=True) for case in results.cases]
    rows = [["Model", "Fastest narrow peer, ms", "Its error", *names]]
    for rival in filter(None, rivals):
        time = f"{report.three_digits(rival.median_us / 1e3)} ({rival.engine})"
        rows.append([report.code(rival.case), time, f"{rival.error:.2g}"])
        rows[-1] += [_speed_cell(results, rival, name, threads) for name in names]
    means = (report.mean(results.speed_up(r, threads, name) for r in rivals) for name in names)
    rows.append(["Geometric mean", "", "", *means])
    title = f"{report.counted(threads, 'thread')}, against the fastest narrow peer"
    return report.titled_table(title, rows)


def _unseen(results: NarrowResults) -> str:
    def cell(case: str, name: str, study: Study) -> str:
        return f"{statistics.median(study.errors):.2g}, {max(study.errors):.2g}"

    counts = _counts(results, lambda study: study.errors)
    title = "Error on unseen inputs: median and worst"
    return _by_study(results, title, "Inputs", counts, _narrow_ours(results), cell)


def _searches(results: NarrowResults) -> str:
    def cell(case: str, name: str, study: Study) -> str:
        beyond = sum(not error <= results.bounds[name] for error in study.errors)
        in_int8 = f"{study.layers.count('int8')} of {len(study.layers)}"
        return f"{study.opening_s:.0f} s, {in_int8}, {beyond}"

    counts = _counts(results, lambda study: study.errors)
    title = "Searches: time, layers in int8, and unseen inputs beyond the bound"
    return _by_study(results, title, "Inputs", counts, results.bounds, cell)


def _labels(results: NarrowResults) -> str:
    def cell(case: str, name: str, study: Study) -> str:
        reference = results.studies[case][_REFERENCE].labels
        return f"{statistics.mean(map(operator.eq, study.labels, reference)):.1%}"

    counts = _counts(results, lambda study: study.labels)
    title = "Unseen inputs that get float32's label"
    return _by_study(results, title, "Inputs", counts, _narrow_ours(results), cell)


def _memory(results: NarrowResults) -> str:
    def cell(case: str, name: str, study: Study) -> str:
        return f"{study.held_bytes / results.weight_bytes[case]:.2f}"

    sizes = {case: f"{size / 1e6:.1f}" for case, size in results.weight_bytes.items() if size}
    names = [name for name in _ours(results) if name not in results.bounds]
    title = "A session's resident bytes over the weights'"
    return _by_study(results, title, "Weights, MB", sizes, names, cell)


def _by_study(
    results: NarrowResults,
    title: str,
    heading: str,
    figures: dict[str, str],
    names: Collection[str],
    cell: Callable[[str, str, Study], str],
) -> str:
    """A row for each case of `figures`, which make the first column, or else no table."""
    rows = [["Model", heading, *names]]
    for case, figure in figures.items():
        studies = results.studies[case]
        cells = (cell(case, name, studies[name]) if name in studies else "" for name in names)
        rows.append([report.code(case), figure, *cells])
    return report.titled_table(title, rows) if figures else ""


def _counts(results: NarrowResults, items: Callable[[Study], Sized]) -> dict[str, str]:
    """For each case whose study in float32 has any."""
    return {
        case: f"{count:,}"
        for case, studies in results.studies.items()
        if _REFERENCE in studies and (count := len(items(studies[_REFERENCE])))
    }


def _speed_cell(results: NarrowResults, rival: Measurement | None, name: str, threads: int) -> str:
    """The engine's speed-up over `rival`, and its error."""
    best = rival and results.best(rival.case, name, threads)
    ratio = report.ratio(results.speed_up(rival, threads, name))
    return f"{ratio}, {best.error:.2g}" if best else ""


def _ours(results: NarrowResults) -> list[str]:
    return [name for name, info in results.engines.items() if not info.is_peer]


def _narrow_ours(results: NarrowResults) -> list[str]:
    return [name for name in _ours(results) if results.engines[name].is_narrow]
