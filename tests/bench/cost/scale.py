"""Many cgroups: short jobs beside idle ones, and the cost of a new one."""

import contextlib
import json
import mmap
import os
import subprocess
import time
from pathlib import Path

from lab import SOURCE, Lab, require
from table import Row

JOBS, JOB_S, IDLE = 1000, 0.002, 2000


def start_daemon(lab, attribution):
    server = lab.start_daemon(f"[daemon]\nattribution = {attribution}\n")
    client = server.client
    info = client.call("daemon.info")
    require(attribution == "native" or info["attribution"] == "bpf", info.get("attribution_reason"))
    return server, client


def run_job(cgroup):
    cgroup.mkdir()
    if os.fork() == 0:
        (cgroup / "cgroup.procs").write_text("0")
        end = time.process_time() + JOB_S
        while time.process_time() < end:
            with mmap.mmap(-1, mmap.PAGESIZE) as page:
                page[0] = 1
        os._exit(0)
    os.wait()
    while cgroup.exists():
        with contextlib.suppress(OSError):
            cgroup.rmdir()


def off_percent(reading, truth):
    counted, true = (each["counters"]["page-faults"]["value"] for each in (reading, truth))
    return abs(100 - 100 * counted / true)


def judge_jobs(place, truth, ours):
    line = ours["counters"]["page-faults"]
    statuses = line.get("statuses") or [line["status"]] * len(ours["keys"])
    of_jobs = [status for key, status in zip(ours["keys"], statuses) if "/job-" in key]
    return [Row(f"{JOBS:,} short jobs beside {IDLE:,} idle cgroups, {place}: off their parent's count",
                "%", off_percent(ours, truth), limit=0.1),
            Row("the same: without a key", "jobs", JOBS - len(of_jobs), limit=0),
            Row("the same: partial", "jobs", len(of_jobs) - of_jobs.count("exact"))]


def jobs(lab):
    """The truth is their parent's count, from native events that are open before the first job."""
    parent = lab.make_cgroups(IDLE)
    (_, attributing), (_, native) = start_daemon(lab, "auto"), start_daemon(lab, "native")
    targets = [(native, parent.name), (attributing, f"{parent.name}/*"), (native, f"{parent.name}/*")]
    sessions = [(client, client.call("session.open", events=["page-faults"], cgroup=path)["session"])
                for client, path in targets]
    for number in range(JOBS):
        run_job(parent / f"job-{number}")
    truth, ours, late = (client.call("session.read", session=session, by="cgroup")
                         for client, session in sessions)
    require("skipped" not in late, "not every cgroup is counted; raise the limit on descriptors")
    require(off_percent(late, truth) < 0.1 or late["counters"]["page-faults"]["status"] == "partial",
            "native events lost work, and did not say so")
    return [*judge_jobs("host", truth, ours),
            Row("the same with native events: lost, and reported as partial", "%", off_percent(late, truth))]


GUEST_SCRIPT = f"""set -e
cd /sys/fs/cgroup
mkdir all $(seq {IDLE} | sed s,^,all/,)
printf '[session auto]\\nevents = page-faults\\ncgroup = all/*\\n' >/auto.conf
printf '[session native]\\nevents = page-faults\\ncgroup = all\\n[daemon]\\nattribution = native\\n' >/native.conf
for path in auto native; do
    pmud --config /$path.conf --socket /$path.sock 2>/dev/null &
    until pmuctl read --socket /$path.sock $path >/dev/null 2>&1; do sleep 1; done
done
for job in $(seq {JOBS}); do
    mkdir all/job-$job
    (echo 0 >all/job-$job/cgroup.procs; for _ in 1 2 3; do :; done)
    until rmdir all/job-$job 2>/dev/null; do :; done
done
for path in native auto; do pmuctl read --socket /$path.sock --json --by cgroup $path; done
"""


def guest_jobs(lab):
    build = lab.setup.build.parent / "arm64"
    programs = ["daemon/pmud", "client/pmuctl/pmuctl"]
    subprocess.run([SOURCE / "scripts/cross-build", "arm64", build, "-Dbpf=enabled", *programs],
                   check=True, stdout=subprocess.DEVNULL)
    output = subprocess.run([SOURCE / "scripts/guest", "--seed", "1", "--icount", "4", "arm64",
                             GUEST_SCRIPT, *(build / program for program in programs)],
                            check=True, stdout=subprocess.PIPE, text=True).stdout
    return judge_jobs("arm64 guest", *map(json.loads, output.splitlines()))


def arrival_measure(lab, attribution, idle):
    """The daemon's CPU time for a cgroup that comes and goes, and its descriptors."""
    def measure():
        with Lab(lab.setup) as inner:
            daemon, client = start_daemon(inner, attribution)
            session = client.call("session.open", events=["page-faults"], cpus="0",
                                  cgroup=f"{parent.name}/*")["session"]
            require("skipped" not in client.call("session.read", session=session),
                    "not every cgroup is counted; raise the limit on descriptors")
            before = daemon.cpu_ns()
            for number in range(200):
                for change in (Path.mkdir, Path.rmdir):
                    change(parent / f"new-{number}")
                    time.sleep(0.002)
            return (daemon.cpu_ns() - before) / 200e3, client.call("daemon.info")["descriptors"]
    parent = lab.make_cgroups(idle)
    return measure


def arrivals(lab):
    rows = []
    for attribution, name in (("auto", "attribution"), ("native", "native events")):
        with Lab(lab.setup) as inner:
            many, few = inner.medians(*(arrival_measure(inner, attribution, idle) for idle in (4000, 200)))
        rows.append(Row(f"a new cgroup among 4,000, {name}", "µs", many[0], "among 200", few[0], 2))
        if attribution == "auto":
            rows.append(Row("4,000 cgroups, attribution", "descriptors", many[1], "200", few[1], 1))
    return rows
