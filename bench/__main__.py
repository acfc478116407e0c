"""The benchmark proper. `bench/run` starts it under a Python that has the peers."""

import platform
import subprocess
import sys
from pathlib import Path

from bench import (
    breadth,
    case,
    chart,
    embedding,
    engines,
    first_answer,
    generation,
    machine,
    mixed_requests,
    narrow,
    narrow_report,
    options,
    pretrained,
    report,
    workloads,
)
from bench.breadth import comparison as breadth_comparison
from bench.grappler import comparison, random_dag
from bench.launcher import CHECKOUT
from bench.measure import Measurement, measure
from bench.results import EngineInfo, Results


def main() -> int:
    chosen = options.parse()
    if chosen.mixed_requests or chosen.generate:
        _build_extension()
        tables = generation.markdown if chosen.generate else mixed_requests.markdown
        _publish(chosen.markdown, tables(chosen.threads, chosen.rounds))
        return 0
    if chosen.breadth is not None:
        return _compare_breadth(chosen, chosen.breadth)
    if chosen.cases:
        case.find(chosen.cases)  # A broken case should not wait for the builds.
    program = chosen.planish or CHECKOUT / "bazel-bin" / "planish"
    needs_program = not chosen.narrow and not all(map(engines.is_peer, chosen.engines))
    if needs_program and chosen.planish is None:
        _build("//:planish")
    built = [*map(workloads.build, chosen.workloads), *map(pretrained.build, chosen.pretrained)]
    cases, skipped = case.find([*built, *chosen.cases])
    if chosen.grappler:
        if chosen.random_graphs:
            cases += case.find([*map(random_dag.build, random_dag.SIZES)])[0]
        seconds = chosen.rounds * chosen.seconds
        _publish(chosen.markdown, comparison.markdown(program, cases, seconds))
        return 0
    if chosen.embedding:
        _build("//bench:call_benchmark")
        _build_extension()
        _publish(chosen.markdown, embedding.markdown(cases, chosen.threads, chosen.rounds))
        return 0
    if chosen.first_answer:
        table = first_answer.markdown(
            program, chosen.baseline, cases, chosen.threads, chosen.rounds
        )
        _publish(chosen.markdown, table)
        return 0
    if chosen.narrow:
        _build_extension()
        found = narrow.run(cases, chosen.threads, chosen.rounds, chosen.seconds)
        _publish(chosen.markdown, narrow_report.markdown(found))
        _write(chosen.json, found.to_json())
        return int(found.planish_failed())
    contenders = {name: engines.create(name, program) for name in chosen.engines}
    infos = {
        name: EngineInfo(each.title, each.version(), engines.is_peer(name))
        for name, each in contenders.items()
    }

    measurements: list[Measurement] = []
    for index, each in enumerate(cases, start=1):
        for threads in chosen.threads:
            print(f"[{index}/{len(cases)}] {each.name}, threads: {threads}", file=sys.stderr)
            measurements += measure(each, contenders, threads, chosen.rounds, chosen.seconds)

    results = Results(
        cpu=machine.description(),
        python=platform.python_version(),
        engines=infos,
        threads=chosen.threads,
        rounds=chosen.rounds,
        seconds=chosen.seconds,
        cases=[each.name for each in cases],
        skipped_cases=skipped,
        measurements=measurements,
    )
    _publish(chosen.markdown, report.markdown(results))
    _write(chosen.json, results.to_json())
    _write(chosen.chart, chart.svg(results))
    return int(results.planish_failed())


def _compare_breadth(chosen: options.Options, seed: int) -> int:
    every, _ = case.find([breadth.build(seed)])
    cases = [each for each in every if chosen.only in f"{each.folder.parent.name}/{each.name}"]
    if not cases:
        sys.exit(f"--only: no case has {chosen.only!r} in its family or name")
    _build_extension()
    peers = list(filter(engines.is_peer, chosen.engines))
    results = breadth_comparison.run(cases, peers, chosen.threads, chosen.rounds, chosen.seconds)
    _publish(chosen.markdown, breadth_comparison.markdown(results, cases))
    _write(chosen.json, results.to_json())
    return int(results.planish_failed())


def _build(target: str) -> None:
    if (
        subprocess.call(
            [CHECKOUT / "dev", "bazel", "build", target], cwd=CHECKOUT, stdout=sys.stderr
        )
        != 0
    ):
        sys.exit(f"{target} did not build")


def _build_extension() -> None:
    subprocess.run([CHECKOUT / "dev", "extension", sys.executable], stdout=sys.stderr, check=True)


def _publish(file: Path | None, tables: str) -> None:
    print(tables, end="")
    _write(file, tables)


def _write(file: Path | None, text: str) -> None:
    if file is not None:
        file.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (case.CaseError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
