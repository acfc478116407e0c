"""Times engines that run in one process, in turns."""

import statistics
import time
from collections.abc import Callable, Sequence

ROUNDS = 5
SECONDS_PER_ROUND = 0.3


def _milliseconds(job: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS_PER_ROUND:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    # An engine's workers spin for a while, and would slow the next.
    time.sleep(0.05)
    return 1000 * statistics.median(times)


def best_milliseconds(jobs: Sequence[Callable[[], object]]) -> list[float]:
    """For each job, the median time of its best round."""
    rounds = [[_milliseconds(job) for job in jobs] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]
