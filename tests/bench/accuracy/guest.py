"""Prints pmud's errors beside perf stat's, under Linux's arm64 driver in QEMU."""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

GUEST = Path(__file__).resolve().parents[3] / "scripts/guest"
PROGRAMS = ["daemon/pmud", "client/pmuctl/pmuctl", "tests/guest/workload/workload"]
COUNTERS = 6
DUTY_PERCENT = 30
SECONDS = 15
LOCKED_ERROR = 0.2
# Each is a period in ms, and a number of full groups.
CASES = [(8, 4), (12, 3), (16, 4), (16.667, 4), (20, 5), (21, 5), (24, 6), (32, 4), (33.333, 3),
         (37, 4), (40, 5), (66.667, 6), (100, 5)]


@dataclass
class Run:
    """Relative errors, one for each group; and for pmud, whether each bound held."""
    ungrouped: list[float]
    grouped: list[float]
    pmud: list[float]
    held: list[bool]


def fillers(group):
    """QEMU counts none of these, but each takes a counter."""
    return [f"r{0x40 + group * COUNTERS + i:x}" for i in range(1, COUNTERS)]


def perf_witness(group):
    """The driver ignores the high bits, so each of these counts instructions."""
    return f"r{group + 1:x}0008:u"


def script(period, groups):
    workload = f"workload {period} {DUTY_PERCENT} {SECONDS}"
    lists = [",".join([perf_witness(group)] + fillers(group)) for group in range(groups)]
    # A metric's inputs stay together, so each group gets its own copy of the instructions.
    config = "".join(
        f"[metric g{group}]\nexpr = {{instructions:u}} + {{{'} + {'.join(fillers(group))}}}\n"
        for group in range(groups))
    return f"""set -e
perf stat -a -x, -e {",".join(lists)} {workload} 2>&1; echo ---
perf stat -a -x, -e '{{{"},{".join(lists)}}}' {workload} 2>&1; echo ---
echo '{config}' >/pmud.conf
pmud --config /pmud.conf 2>/dev/null &
until pmuctl status >/dev/null 2>&1; do sleep 0.1; done
pmuctl stat -a --json -o - -e {",".join(f"g{group}" for group in range(groups))} -- {workload}"""


def perf_errors(output, groups):
    truth, *lines = output.split("\n")
    rows = [line.split(",") for line in lines if line]
    counts = {row[2]: 0 if row[0].startswith("<") else float(row[0]) for row in rows}
    return [abs(counts[perf_witness(group)] / int(truth) - 1) for group in range(groups)]


def run(build, period, groups, seed):
    command = [GUEST, "--perf", "--seed", str(seed), "arm64", script(period, groups)]
    output = subprocess.run(command + [build / program for program in PROGRAMS], check=True,
                            stdout=subprocess.PIPE, text=True).stdout
    ungrouped, grouped, own = output.split("---\n")
    truth, reading = map(json.loads, own.split("\n", 1))
    metrics = reading["metrics"].values()
    return Run(perf_errors(ungrouped, groups), perf_errors(grouped, groups),
               [abs(metric["value"] / truth - 1) for metric in metrics],
               [abs(metric["value"] - truth) <= metric["error"] for metric in metrics])


def mean_of(runs, member):
    return fmean(fmean(getattr(each, member)) for each in runs)


def print_row(label, runs):
    means = [mean_of(runs, member) for member in ("ungrouped", "grouped", "pmud")]
    worst = max(max(each.pmud) for each in runs)
    errors = " | ".join(f"{100 * error:.1f}" for error in means + [worst])
    print(f"| {label} | {errors} | {100 * mean_of(runs, 'held'):.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an arm64 build's folder")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    locked, rest = [], []
    print(f"Mean errors in percent, over {SECONDS} s and {options.seeds} seeds.\n\n"
          "| period, groups | perf stat | perf stat, groups | pmud | pmud, worst | bound held |\n"
          "|---|---|---|---|---|---|", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pending = {case: [pool.submit(run, options.build, *case, seed + 1)
                          for seed in range(options.seeds)] for case in CASES}
        for (period, groups), futures in pending.items():
            runs = [future.result() for future in futures]
            print_row(f"{period} ms, {groups}", runs)
            (locked if mean_of(runs, "grouped") >= LOCKED_ERROR else rest).extend(runs)
    print_row("**all that lock**", locked)
    print_row("**the rest**", rest)


if __name__ == "__main__":
    main()
