"""Prints the errors of multiplexed processes and cgroups that work in short bursts, in QEMU."""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

GUEST = Path(__file__).resolve().parents[3] / "scripts/guest"
PROGRAMS = ["daemon/pmud", "client/pmuctl/pmuctl", "tests/guest/workload/workload"]
BURSTS_MS = [0.1, 1, 10]
SECONDS = 15
# At the 32 ns that an instruction takes in the guest.
INSTRUCTIONS_PER_MS = 31250
# Some of these never meet a tick.
PERIODS_MS = range(27, 37)
EVENT = "instructions:u"
FILLERS = [f"r{0x60 + i:x}" for i in range(8)]
TARGETS = ["process", "cgroup"]


def command(target, burst_ms, period_ms, events):
    workload = f"workload bursts {period_ms} {burst_ms * INSTRUCTIONS_PER_MS} {SECONDS}"
    if target == "cgroup":
        workload = f"-G job -- sh -c 'echo 0 >/sys/fs/cgroup/job/cgroup.procs; exec {workload}'"
    else:
        workload = f"-- {workload}"
    return f"pmuctl stat --json -o - -e {','.join(events)} {workload}; echo ---"


def boot(build, target, burst_ms, seed):
    """Returns each run's truth and count."""
    # The first run is exact, and shows what the load runs besides the work that it reports.
    commands = [command(target, burst_ms, PERIODS_MS[len(PERIODS_MS) // 2], [EVENT])]
    for run, period_ms in enumerate(PERIODS_MS):
        place = (seed * len(PERIODS_MS) + run) % (len(FILLERS) + 1)
        commands.append(
            command(target, burst_ms, period_ms, FILLERS[:place] + [EVENT] + FILLERS[place:]))
    script = """set -e
mkdir /sys/fs/cgroup/job
printf '[daemon]\\nattribution = native\\n' >/pmud.conf
pmud --config /pmud.conf 2>/dev/null &
until pmuctl status >/dev/null 2>&1; do sleep 0.1; done
""" + "\n".join(commands)
    output = subprocess.run([GUEST, "--seed", str(seed + 1), "arm64", script] +
                            [build / program for program in PROGRAMS],
                            check=True, stdout=subprocess.PIPE, text=True).stdout
    runs = [map(json.loads, text.split("\n", 1)) for text in output.split("---\n")[:-1]]
    (work, exact), *others = [(work, reading["counters"][EVENT]) for work, reading in runs]
    return [(each + exact["value"] - work, count) for each, count in others]


def print_row(target, burst_ms, runs):
    estimates = [(truth, count) for truth, count in runs if count["status"] == "estimated"]
    errors = [count["value"] / truth - 1 for truth, count in estimates]
    held = [abs(count["value"] - truth) <= count["error"] for truth, count in estimates]
    print(f"| {target} | {burst_ms} ms | {len(estimates)} of {len(runs)} | "
          f"{100 * fmean(errors):+.2f} | {100 * fmean(map(abs, errors)):.2f} | "
          f"{100 * fmean(held):.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="an arm64 build's folder")
    parser.add_argument("--boots", type=int, default=3, help=f"of {len(PERIODS_MS)} runs each")
    parser.add_argument("--target", choices=TARGETS, action="append")
    parser.add_argument("--burst", type=float, action="append", metavar="MS")
    options = parser.parse_args()
    print(f"Errors in percent, over {SECONDS} s.\n\n"
          "| target | burst | estimated | mean signed | mean | bound held |\n"
          "|---|---|---|---|---|---|", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        pending = {(target, burst_ms): [pool.submit(boot, options.build, target, burst_ms, seed)
                                        for seed in range(options.boots)]
                   for target in options.target or TARGETS
                   for burst_ms in options.burst or BURSTS_MS}
        for case, futures in pending.items():
            print_row(*case, [run for future in futures for run in future.result()])


if __name__ == "__main__":
    main()
