"""How zt's processor time and memory grow with the data.

Both sizes run at once on one core, so that a busy spell of the machine falls on both alike.
"""

from __future__ import annotations

import os
import statistics
import time

from peers.measure import FLOOR, OURS, added_memory, discard, make_file, process, runner
from peers.rows import ROWS

HEADER = "| work | growth in time | outside the kernel | memory | notes |\n|---|---|---|---|---|"
LEAST_SECONDS = 2

LEAST_USER_SHARE = 0.2
"""The kernel only samples where time is spent, which says little of a smaller share."""


def run(name: str, contender: str, scale: int) -> float:
    """The processor time of one run, in all its threads."""
    once = runner(name, contender, scale).once
    start = time.process_time()
    _, result = once()
    seconds = time.process_time() - start
    discard(result)
    return seconds


def warm_up(name: str, contender: str, scale: int) -> tuple[float, int]:
    """The time of a run, and the memory that it adds."""
    runner(name, contender, scale)
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    run(name, contender, scale)
    return added_memory(lambda: run(name, contender, scale))


def usual_times(name: str, contender: str, scale: int, span: float) -> tuple[float, float]:
    """The time of a run, and the part of it that is spent outside the kernel."""
    end, user = time.monotonic() + span, os.times().user
    times = [run(name, contender, scale)]
    while time.monotonic() < end:
        times.append(run(name, contender, scale))
    return statistics.median(times), (os.times().user - user) / len(times)


def compare_sizes(name: str, contender: str, scale: int) -> list[str]:
    """The cells of the table for time and for memory."""
    with process() as small, process() as large:
        _, small_peak = small.submit(warm_up, name, contender, 1).result()
        seconds, large_peak = large.submit(warm_up, name, contender, scale).result()
        # Each gets half of the core, so the larger runs about twice.
        span = max(LEAST_SECONDS, 3 * seconds)
        before = small.submit(usual_times, name, contender, 1, span)
        after = large.submit(usual_times, name, contender, scale, span)
        (total, user), (large_total, large_user) = before.result(), after.result()
    return [
        f"{large_total / total:.1f}",
        f"{large_user / user:.1f}" if user > LEAST_USER_SHARE * total else "",
        f"{small_peak / 2**20:.0f} to {large_peak / 2**20:.0f} MiB",
    ]


def line(name: str, scale: int) -> str:
    with process() as pool:
        for size in (1, scale):
            pool.submit(make_file, name, size).result()
    row, cells = ROWS[name], compare_sizes(name, OURS, scale)
    note = f"{row.floor[0]} {compare_sizes(name, FLOOR, scale)[0]}" if row.floor else ""
    return f"| {' | '.join([row.title, *cells, note])} |"
