"""Times work beside a peer's, and prints the ratio beside its target."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

PROGRAMS = Path(sys.executable).parent


def call(program: str, *arguments: object) -> str:
    command = [PROGRAMS / program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def agree(ours: float, theirs: float, tolerance: float = 1e-9) -> None:
    if abs(ours - theirs) > tolerance:
        sys.exit(f"The results differ: {ours} and {theirs}")


def time_in_turn(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """The best wall time of each work. They take turns, so that a busy spell hits them alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def count_gigabytes(max_rss: int) -> float:
    """From `ru_maxrss`, which is in bytes on macOS and in units of 1,024 bytes on Linux."""
    return max_rss * (1 if sys.platform == "darwin" else 1024) / 1e9


def report(
    work: str, ours: float, peer: float, target: float, *, at_most: bool = False, unit: str = "s"
) -> bool:
    """Print how many times faster we are or, with `at_most`, how many times longer we take."""
    ratio = ours / peer if at_most else peer / ours
    holds = ratio <= target if at_most else ratio >= target
    print(
        f"{work:<62} ours {ours:9.4f} {unit}  peer {peer:9.4f} {unit}  {ratio:6.1f}x  "
        f"target {'<=' if at_most else '>='} {target:g}x  {'holds' if holds else 'FALLS SHORT'}",
        flush=True,
    )
    return holds
