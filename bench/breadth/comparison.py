"""Times the cases on every engine from Python, and lists the worst ratios first."""

import platform
import sys

from bench import engines, machine, report, worker
from bench.breadth import SIZES
from bench.case import Case
from bench.engines.planish_package import PlanishPackage
from bench.measure import measure
from bench.results import EngineInfo, Results

_SLOW = 0.9
_VERY_SLOW = 0.7
_LISTED_CASES = 20


def run(
    cases: list[Case], peers: list[str], thread_counts: list[int], rounds: int, seconds: float
) -> Results:
    """The extension must be built."""
    ours = PlanishPackage("Planish", {"precision": "float32"})
    contenders = {"planish": ours} | {name: engines.create_peer(name) for name in peers}
    measurements = []
    with worker.reusing_processes():
        for index, case in enumerate(cases, start=1):
            print(f"[{index}/{len(cases)}] {case.name}", file=sys.stderr)
            for threads in thread_counts:
                measurements += measure(case, contenders, threads, rounds, seconds)
    return Results(
        cpu=machine.description(),
        python=platform.python_version(),
        engines={
            name: EngineInfo(each.title, each.version(), engines.is_peer(name))
            for name, each in contenders.items()
        },
        threads=thread_counts,
        rounds=rounds,
        seconds=seconds,
        cases=[case.name for case in cases],
        skipped_cases=[],
        measurements=measurements,
    )


def markdown(results: Results, cases: list[Case]) -> str:
    sections = []
    for threads in results.threads:
        ratios = {
            case.name: ratio
            for case in cases
            if (ratio := results.speed_up(results.fastest_peer(case.name, threads), threads))
        }
        title = report.counted(threads, "thread")
        sections.append(
            report.titled_table(f"{title}: the worst cases", _worst(results, ratios, threads))
        )
        sections.append(report.titled_table(f"{title}: by family", _families(cases, ratios)))
    ours = [m for m in results.measurements if m.failure and m.engine == "planish"]
    sections += [f"- {report.code(m.case)} fails: {report.code(str(m.failure))}" for m in ours]
    return "\n\n".join(sections) + "\n"


def _worst(results: Results, ratios: dict[str, float], threads: int) -> list[list[str]]:
    rows = [["Case", "Fastest peer, ms", "Against it"]]
    for case in sorted(ratios, key=ratios.__getitem__)[:_LISTED_CASES]:
        if peer := results.fastest_peer(case, threads):
            title = results.engines[peer.engine].title
            time = f"{report.three_digits(peer.median_us / 1e3)} ({title})"
            rows.append([report.code(case), time, report.ratio(ratios[case])])
    return rows


def _families(cases: list[Case], ratios: dict[str, float]) -> list[list[str]]:
    members: dict[str, list[str]] = {}
    for case in cases:
        if case.name in ratios:
            members.setdefault(case.folder.parent.name, []).append(case.name)
    rows = [
        [
            "Family",
            "Cases",
            *map(str.title, SIZES),
            "Both",
            f"Under {_SLOW}",
            f"Under {_VERY_SLOW}",
            "Worst case",
        ]
    ]
    for family, names in (members | {"All": list(ratios)}).items():
        means = [
            report.mean(ratios[name] for name in names if name.endswith(end))
            for end in (*SIZES, "")
        ]
        under = [str(sum(ratios[name] < bound for name in names)) for bound in (_SLOW, _VERY_SLOW)]
        worst = min(names, key=ratios.__getitem__)
        rows.append(
            [
                family,
                str(len(names)),
                *means,
                *under,
                f"{report.code(worst)}, {report.ratio(ratios[worst])}",
            ]
        )
    return rows
