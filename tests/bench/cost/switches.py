"""What counting cgroups adds to a switch between two of them, beside perf's native events."""

import contextlib
import os
import statistics
import subprocess
import time
from pathlib import Path

from host import CGROUPS, EVENTS, count_values, start_daemon
from lab import SOURCE, require
from table import Row

SCRIPTS = SOURCE / "scripts"
# Linux keeps its perf hooks in the scheduler for a second after the last event has closed.
HOOKS_LINGER_S = 1.2
RUNS = 7


def added(label, unit, none, pmud, perf, limit):
    return Row(f"{CGROUPS} cgroups, {label}: added to a switch", unit, pmud - none,
               "perf stat", perf - none, limit)


def slowdown(label, none, pmud, perf):
    return Row(f"{label}: slowdown of a program that only switches", "%", 100 * (pmud / none - 1),
               "perf stat", 100 * (perf / none - 1))


def switches(lab):
    parent = lab.make_cgroups(CGROUPS)
    daemon, client = start_daemon(lab, [])
    pair = [parent / f"{number}/cgroup.procs" for number in (0, CGROUPS - 1)]
    program = lab.setup.build / "tests/bench/cost/bench-switches"

    def least_us(*prefix):
        """Other programs can only add to a run, so this takes the quickest."""
        loop = f'for _ in $(seq {RUNS}); do "$@"; done'
        output = subprocess.run([*prefix, "sh", "-ec", loop, "sh", program, *pair], check=True,
                                stdout=subprocess.PIPE, text=True).stdout
        return min(map(float, output.split())) / 1000

    def with_nothing():
        while is_attached(daemon):
            time.sleep(0.1)
        time.sleep(HOOKS_LINGER_S)
        return least_us()

    def with_pmud(events):
        session = client.call("session.open", events=events, cgroup=f"{parent.name}/*")["session"]
        require(is_attached(daemon), client.call("daemon.info").get("attribution_reason"))
        require(count_values(client, session, "cgroup") == len(events) * CGROUPS,
                "not every cgroup is counted")
        result = least_us()
        client.call("session.close", session=session)
        while is_attached(daemon):
            time.sleep(0.1)
        return result

    def with_perf(events):
        names = ",".join(f"{parent.name}/{number}" for number in range(CGROUPS))
        return least_us("prlimit", f"--nofile={2 * CGROUPS * len(events) * os.cpu_count()}",
                        "perf", "stat", "-a", "-o", os.devnull, "-e", ",".join(events),
                        "--for-each-cgroup", names, "--")

    two = ["page-faults", "context-switches"]
    none, *others = lab.medians(with_nothing, lambda: with_pmud(two), lambda: with_perf(two),
                                lambda: with_pmud(EVENTS), lambda: with_perf(EVENTS))
    return [added("2 events", "µs", none, *others[:2], 0.5),
            added("8 events", "µs", none, *others[2:], 0.5),
            slowdown("2 events", none, *others[:2])]


def is_attached(daemon):
    for descriptor in Path(f"/proc/{daemon.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if "bpf" in os.readlink(descriptor):
                return True
    return False


GUEST_SCRIPT = f"""set -e
ulimit -n 8192
cd /sys/fs/cgroup
for number in $(seq {CGROUPS}); do mkdir -p jobs/$number; names=$names${{names:+,}}jobs/$number; done
pass='for _ in 1 2 3; do bench-switches jobs/1/cgroup.procs jobs/{CGROUPS}/cgroup.procs; done'
echo $(sh -ec "$pass")
echo $(perf stat -a -o /dev/null -e cycles,instructions --for-each-cgroup $names -- sh -ec "$pass")
sleep 2
printf '[session jobs]\\nevents = ipc\\ncgroup = jobs/*\\n' >/pmud.conf
pmud --config /pmud.conf 2>/dev/null &
until pmuctl status >/dev/null 2>&1; do sleep 0.1; done
ls -l /proc/$!/fd | grep -q bpf
echo $(sh -ec "$pass")
"""


def guest(lab):
    """At one instruction to the nanosecond, a guest's CPU time is its count of instructions."""
    build = lab.setup.build.parent / "arm64"
    programs = ["daemon/pmud", "client/pmuctl/pmuctl", "tests/bench/cost/bench-switches"]
    subprocess.run([SCRIPTS / "cross-build", "arm64", build, "-Dbpf=enabled", *programs],
                   check=True, stdout=subprocess.DEVNULL)
    output = subprocess.run([SCRIPTS / "guest", "--perf", "--seed", "1", "--icount", "0", "arm64",
                             GUEST_SCRIPT, *(build / program for program in programs)],
                            check=True, stdout=subprocess.PIPE, text=True).stdout
    none, perf, pmud = (statistics.median(map(float, line.split())) for line in output.splitlines())
    return [added("ipc, arm64 guest", "instructions", none, pmud, perf, 1 / 3),
            slowdown("ipc, arm64 guest", none, pmud, perf)]
