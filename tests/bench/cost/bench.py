"""Measures what pmud costs, beside its peers. scripts/bench prepares for it and runs it."""

import argparse
import os
import re
import signal
import sys
from pathlib import Path

import host
import scale
import shipped
import simulated
import sizes
import switches
from lab import Lab, Setup
from table import describe_machine, format_table

PARTS = {part.__name__: part for part in (
    host.reads, host.scrapes, host.crowd, host.commands, simulated.growth, host.cgroups,
    switches.switches, switches.guest, scale.jobs, scale.guest_jobs, scale.arrivals,
    shipped.services, shipped.kubernetes, simulated.waits, sizes.sizes)}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--peers", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="1..99")
    parser.add_argument("--rows", type=re.compile, default="", metavar="REGEX")
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "all"], default="all")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    # So that the servers are stopped and the cgroups removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    machine = describe_machine()
    cpus = sorted(os.sched_getaffinity(0))
    setup = Setup(arguments.build.resolve(), arguments.peers.resolve(), arguments.rounds, cpus[0],
                  arguments.rows)
    # The clients, which inherit this, stay off the servers' CPU.
    os.sched_setaffinity(0, cpus[-1:])
    rows = []
    for name in PARTS if "all" in arguments.parts else arguments.parts:
        print(f"measuring {name}", file=sys.stderr)
        with Lab(setup) as lab:
            rows += PARTS[name](lab)
    print(f"{machine}; medians of {arguments.rounds} rounds.\n\n{format_table(rows)}")
    return any(row.missed() for row in rows)


if __name__ == "__main__":
    sys.exit(main())
