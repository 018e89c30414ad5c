"""Formats measurements as Markdown."""

import os
import platform
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from statistics import mean, median

from benchmarks.harness import Race, Ratio, SpeedUp, Timing

PEERS = ("esper", "Mesa", "ambr", "archetype-ecs")
PACKAGES = ("entitydb", "SQLAlchemy", "psycopg", *PEERS, "daft", "numpy")


def setting(servers: Iterable[str]) -> str:
    """Describe the software and the hardware."""
    software = [f"Python {platform.python_version()}", f"SQLite {sqlite3.sqlite_version}", *servers]
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            software.append(f"{package} {metadata.version(package)}")
    hardware = [f"{os.cpu_count()} cores of {_processor()}"]
    with suppress(AttributeError, ValueError):  # not every system has these
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        hardware.append(f"{memory / 2**30:.0f} GiB of memory")
    hardware.append(f"{platform.system()} {platform.machine()}")
    return f"{', '.join(software)}.\n{', '.join(hardware)}."


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or "an unknown processor"


def results(race: Race, timings: Mapping[str, Timing], finding: str, targets: bool) -> str:
    """Give a race's times, ratios and check. `targets` says whether those apply at this size."""
    parts = [_times(race, timings), _ratios(race, timings, targets)]
    parts.append(race.appendix(timings, targets) if race.appendix else "")
    parts.append(finding and f"Check: {finding}")
    if skipped := [f"'{c.name}'" for c in race.contenders if c.name not in timings]:
        parts.append(
            f"Skipped {', '.join(skipped)}: not installed. Install the extra `peers` under "
            "Python 3.12 or later, as `make bench` does."
        )
    return "\n\n".join(filter(None, parts))


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Format a table without its empty columns. Those after `text_columns` align right."""
    kept = [n for n in range(len(header)) if any(row[n] for row in rows)]
    lines = [f"| {' | '.join(row[n] for n in kept)} |" for row in (header, *rows)]
    lines.insert(1, f"|{'|'.join('---' if n < text_columns else '--:' for n in kept)}|")
    return "\n".join(lines) if rows else ""


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.01 else 1}f}"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def _times(race: Race, timings: Mapping[str, Timing]) -> str:
    """Means show the costs that only some turns pay."""
    with_set_up, rows = any(each.whole for each in race.comparisons), []
    for name, timing in timings.items():
        cpu = [turn.cpu for turn in timing.turns if turn.cpu is not None]
        sizes = list(timing.sizes.values())
        rows.append(
            [
                name,
                milliseconds(median(timing.wall)),
                milliseconds(mean(timing.wall)),
                milliseconds(median(cpu)) if cpu else "",
                milliseconds(median(turn.whole for turn in timing.turns)) if with_set_up else "",
                f"{round((sizes[-1] - sizes[0]) / len(timing.turns)):,}" if sizes else "",
            ]
        )
    header = ["Contender", "Wall ms", "Mean wall ms", "CPU ms", "With set-up, ms", "Bytes per tick"]
    return table(header, rows)


def _ratios(race: Race, timings: Mapping[str, Timing], targets: bool) -> str:
    rows = []
    for each in race.comparisons:
        if each.of not in timings or each.to not in timings:
            continue
        ours, theirs = timings[each.of], timings[each.to]
        wall = _ratio(each, ours, theirs, "whole" if each.whole else "wall")
        cpu = None if each.whole else _ratio(each, ours, theirs, "cpu")
        rows.append(
            [
                each.of,
                each.to + (", both with set-up" if each.whole else ""),
                _worded(each, wall),
                _worded(each, cpu),
                _target(each, wall) if targets and wall else "",
            ]
        )
    return table(["Contender", "Against", "Wall", "CPU", "Target"], rows, text_columns=2)


def _ratio(kind: Ratio | SpeedUp, ours: Timing, theirs: Timing, clock: str) -> float | None:
    """The median of each turn's own ratio, which cancels slow changes in the machine's load."""
    over, under = (ours, theirs) if isinstance(kind, Ratio) else (theirs, ours)
    pairs = [
        (getattr(a, clock), getattr(b, clock)) for a, b in zip(over.turns, under.turns, strict=True)
    ]
    ratios = [a / b for a, b in pairs if a and b]
    return median(ratios) if ratios else None


def _worded(kind: Ratio | SpeedUp, ratio: float | None) -> str:
    if ratio is None:
        return ""
    number = f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"
    return f"{number}x {'the time' if isinstance(kind, Ratio) else 'as fast'}"


def _target(kind: Ratio | SpeedUp, ratio: float) -> str:
    if isinstance(kind, Ratio):
        return verdict(f"at most {kind.at_most:g}x", ratio <= kind.at_most) if kind.at_most else ""
    return verdict(f"at least {kind.at_least:g}x", ratio >= kind.at_least) if kind.at_least else ""
