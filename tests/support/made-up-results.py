"""Writes seeded, made-up results: `made-up-results.py FOLDER VARIANT...` fills FOLDER/VARIANT/."""

import argparse
import datetime
import fnmatch
import json
import math
import pathlib
import random
from typing import Any

START = datetime.datetime(2026, 1, 5, 9, 0, 0)
# Name, unit and typical value. A name that ends in "=" is measured in each folder.
METRICS: list[tuple[str, str, float]] = [
    ("control/integer", "ns/op", 1.25),
    ("syscall/basic", "ns/op", 120.0),
    ("syscall/open-close", "ns/op", 1400.0),
    ("process/fork-exec", "ns/op", 410000.0),
    ("sched/pipe", "ns/op", 5200.0),
    ("sched/messaging", "s", 0.31),
    ("mem/memcpy", "GiB/s", 11.0),
    ("fs/dd-1k/dir=", "ns/op", 900.0),
    ("fs/create-delete/dir=", "ns/op", 21000.0),
    ("work/checkout/wall/dir=", "s", 0.4),
    ("work/checkout/user/dir=", "s", 0.1),
    ("work/checkout/system/dir=", "s", 0.2),
    ("work/checkout/wait/dir=", "s", 0.1),
]
FOLDERS: dict[str, float] = {"root": 1.0, "host": 30.0}


def metric_table(count: int) -> list[tuple[str, str, float]]:
    table: list[tuple[str, str, float]] = []
    for name, unit, value in METRICS:
        folders = FOLDERS if name.endswith("=") else {"": 1.0}
        table += [(name + label, unit, value * cost) for label, cost in folders.items()]
    return table + [(f"ipc/case-{i}", "ns/op", 100.0 + i) for i in range(len(table), count)]


def factor_for(options: argparse.Namespace, variant: str, name: str) -> float:
    return math.prod(
        float(factor)
        for target, pattern, factor in options.scale
        if target == variant and fnmatch.fnmatchcase(name, pattern)
    )


def make_metrics(options: argparse.Namespace, variant: str) -> list[dict[str, Any]]:
    metrics: list[dict[str, Any]] = []
    for name, unit, typical in metric_table(options.metrics):
        value = typical * factor_for(options, variant, name)
        value *= random.lognormvariate(0, options.noise / 100)
        metrics.append({
            "name": name,
            "unit": unit,
            "better": "higher" if unit == "GiB/s" else "lower",
            "status": "measured",
            "params": {"size": 1},
            "samples": [value * (1 + step / 1000) for step in range(-4, 5)],
        })
    return metrics


def make_result(options: argparse.Namespace, variant: str, position: int) -> dict[str, Any]:
    return {
        "format": 1,
        "label": variant,
        "status": "complete",
        "boot_id": f"{random.getrandbits(128):032x}",
        "started": f"{START + datetime.timedelta(minutes=position):%Y-%m-%dT%H:%M:%SZ}",
        "profile": "full",
        "image": {"id": "9f2c", "version": "0.1.0"},
        "environment": {
            "platform": "vm",
            "arch": "x86_64",
            "cpu.count": 2,
            "kernel.release": f"6.1-{variant}",
            "start.uptime_s": position,
        },
        "warnings": [],
        "metrics": make_metrics(options, variant),
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--boots", type=int, default=5)
    parser.add_argument("--metrics", type=int, default=0, help="pad to this many")
    parser.add_argument("--noise", type=float, default=0.3, help="between boots, in percent")
    parser.add_argument("--blocks", action="store_true", help="one variant after the other")
    parser.add_argument(
        "--scale", nargs=3, action="append", default=[], metavar=("VARIANT", "GLOB", "FACTOR")
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    random.seed(1)
    for index, variant in enumerate(options.variants):
        folder = options.folder / variant
        folder.mkdir(parents=True, exist_ok=True)
        for boot in range(options.boots):
            in_turns = boot * len(options.variants) + index
            position = index * options.boots + boot if options.blocks else in_turns
            result = make_result(options, variant, position)
            (folder / f"{boot + 1}.json").write_text(json.dumps(result, indent=1) + "\n")


if __name__ == "__main__":
    main()
