"""Counts the false verdicts of `guestbench compare` on real noise, and prints Markdown.

Records many launches of one configuration in the sandbox, then splits them into two sides in many
ways. Nothing differs between the sides, so every "better" or "worse" is false.
"""

import argparse
import collections
import dataclasses
import itertools
import json
import math
import os
import pathlib
import random
import statistics
import subprocess
import sys
import tempfile
from typing import Any

BUILD = pathlib.Path(os.environ.get("BUILD", "build"))
GUESTBENCH = str(BUILD / "guestbench")
VARIANT = "launches"
SIDE = 5
LARGE_SIDE = 10
DRAWS_PER_WINDOW = 4
NOISIEST = 10

Json = dict[str, Any]
Split = tuple[list[int], list[int]]


@dataclasses.dataclass
class Launches:
    """Copies of the results, oldest first, that say nothing of the plan that booted them."""

    results: list[Json]
    scratch: pathlib.Path

    def compare(self, split: Split) -> Json:
        with tempfile.TemporaryDirectory(dir=self.scratch) as parent:
            folders = [pathlib.Path(parent, name) for name in ("base", "other")]
            for folder, members in zip(folders, split):
                folder.mkdir()
                for member in members:
                    os.link(self.scratch / f"{member}.json", folder / f"{member:04}.json")
            report: Json = json.loads(run(["compare", "--format", "json", *map(str, folders)]))
        return report


def run(arguments: list[str]) -> str:
    done = subprocess.run([GUESTBENCH, *arguments], stdout=subprocess.PIPE, text=True, check=False)
    # Status 1 is a failed case, which leaves the other metrics usable.
    if done.returncode not in (0, 1):
        sys.exit(f"calibrate: guestbench {arguments[0]} ended with status {done.returncode}")
    return done.stdout


def record(options: argparse.Namespace) -> list[Json]:
    folder: pathlib.Path = options.folder / VARIANT
    if len(list(folder.glob("*.json"))) >= options.launches:
        print(f"calibrate: using the launches already in {folder}", file=sys.stderr)
    else:
        run(["boot", "--on", "sandbox", "--boots", str(options.launches),
             "--out", str(options.folder), "--profile", options.profile,
             *(f"--filter={glob}" for glob in options.filter), "--variant", VARIANT])
    results: list[Json] = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]
    if len(results) < options.launches:
        sys.exit(f"calibrate: {folder} has only {len(results)} of {options.launches} launches")
    results.sort(key=lambda result: (result["started"], result.get("plan", {}).get("block", 0)))
    return results[: options.launches]


def copy_launches(results: list[Json], scratch: pathlib.Path) -> Launches:
    for index, result in enumerate(results):
        copy = {key: value for key, value in result.items() if key != "plan"}
        (scratch / f"{index}.json").write_text(json.dumps(copy))
    return Launches(results, scratch)


def in_turns(start: int, side: int) -> Split:
    """Neighbours go to opposite sides by the toss of a coin, as in a plan's shuffled blocks."""
    pairs = [random.sample((first, first + 1), 2) for first in range(start, start + 2 * side, 2)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def in_blocks(first: int, second: int) -> Split:
    return list(range(first, first + SIDE)), list(range(second, second + SIDE))


def false_verdicts(report: Json) -> list[str]:
    return [row["name"] for row in report["comparisons"] if row["verdict"] in ("better", "worse")]


def print_rates(reports: dict[str, list[Json]], count: int) -> None:
    print(f"\n### False verdicts in {count} launches of one configuration, {SIDE} a side\n")
    print("| Split | Reports | With a false verdict | Rate | Target | Most often |")
    print("|---|--:|--:|--:|---|---|")
    for title, group in reports.items():
        wrong = [names for names in map(false_verdicts, group) if names]
        common = collections.Counter(itertools.chain(*wrong)).most_common(3)
        names = ", ".join(f"`{name}` ({times})" for name, times in common)
        if group:
            rate = len(wrong) / len(group)
            print(f"| {title} | {len(group)} | {len(wrong)} | {rate:.1%} | at most 5% | {names} |")
    print(f"\nThe splits share launches: only {count // (2 * SIDE)} of a kind can be independent, "
          "so a rate is less certain than its number of reports suggests.")


def detectable(reports: list[Json]) -> dict[str, float]:
    found: dict[str, list[float]] = collections.defaultdict(list)
    for row in itertools.chain(*(report["comparisons"] for report in reports)):
        if row["detectable_percent"] is not None:
            found[row["name"]].append(row["detectable_percent"])
    return {name: statistics.median(values) for name, values in found.items()}


def variation(results: list[Json]) -> dict[str, float]:
    """Between launches: the standard deviation in percent of the mean."""
    found: dict[str, list[float]] = collections.defaultdict(list)
    for metric in itertools.chain(*(result["metrics"] for result in results)):
        if metric["status"] == "measured":
            found[metric["name"]].append(statistics.median(metric["samples"]))
    return {
        name: 100 * statistics.stdev(values) / statistics.mean(values)
        for name, values in found.items()
        if len(values) > 1 and any(values)
    }


def percent(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.1f}%"


def print_metrics(title: str, names: list[str], columns: list[dict[str, float]]) -> None:
    print(f"\n### {title}\n")
    print(f"| Metric | Deviation between launches | {SIDE} boots find | {LARGE_SIDE} boots find |")
    print("|---|--:|--:|--:|")
    for name in names:
        cells = (percent(column.get(name, math.nan)) for column in columns)
        print(f"| `{name}` | {' | '.join(cells)} |")


def print_sensitivity(columns: list[dict[str, float]]) -> None:
    small = columns[1]
    noisiest = sorted(small, key=lambda name: -small[name])[:NOISIEST]
    medians = [statistics.median(column.values()) if column else math.nan for column in columns]
    print_metrics("The smallest change that each metric can show", list(small), columns)
    print(f"| **Median of {len(small)}** | {' | '.join(map(percent, medians))} |")
    print(f"\nThe goal is 3% in the median metric with {SIDE} boots a side: "
          f"{'met' if medians[1] <= 3 else 'missed'}.")
    print_metrics("The noisiest metrics", noisiest, columns)


def calibrate(launches: Launches) -> None:
    count = len(launches.results)
    windows = range(count - 2 * SIDE + 1)
    blocks = itertools.combinations(range(0, count - SIDE + 1, SIDE), 2)
    splits = {
        "Interleaved": [in_turns(at, SIDE) for at in windows for _ in range(DRAWS_PER_WINDOW)],
        "Consecutive blocks": [in_blocks(at, at + SIDE) for at in windows],
        "Blocks further apart": [in_blocks(a, b) for a, b in blocks if b > a + SIDE],
    }
    large = [in_turns(at, LARGE_SIDE) for at in range(0, count - 2 * LARGE_SIDE + 1, SIDE)]
    reports = {title: list(map(launches.compare, group)) for title, group in splits.items()}
    print_rates(reports, count)
    print_sensitivity([
        variation(launches.results),
        detectable(reports["Interleaved"]),
        detectable(list(map(launches.compare, large))),
    ])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=60, help="how many (default 60)")
    parser.add_argument("--profile", choices=("full", "quick"), default="quick",
                        help="of the launches (default quick)")
    parser.add_argument("--filter", action="append", default=[], metavar="GLOB",
                        help="only these metrics; include 'control/*'; repeatable")
    parser.add_argument("--folder", type=pathlib.Path, default=BUILD / "calibration",
                        help="keeps the launches; those already in it are used again")
    options = parser.parse_args()
    if options.launches < 2 * SIDE:
        parser.error(f"--launches takes at least {2 * SIDE}")
    return options


def main() -> None:
    results = record(parse_options())
    random.seed(1)
    with tempfile.TemporaryDirectory() as scratch:
        calibrate(copy_launches(results, pathlib.Path(scratch)))


if __name__ == "__main__":
    main()
