"""Many cgroups: short jobs beside idle ones, the cost of a new one, and a large machine's services."""

import contextlib
import json
import mmap
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from lab import Lab, LineClient, Scraper, free_port, request, require
from table import Row

SOURCE = Path(__file__).resolve().parents[3]
JOBS, JOB_S, IDLE = 1000, 0.002, 2000
SERVICES, SERVICE_CPUS = 500, 128


def make_tree(lab, children):
    """Returns a new cgroup, directly below the root, with that many children."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"]
    require(roots, "cgroup v2 is not mounted")
    parent = Path(tempfile.mkdtemp(prefix="pmud-bench-", dir=roots[0]))
    lab.callback(parent.rmdir)
    for number in range(children):
        (parent / str(number)).mkdir()
        lab.callback((parent / str(number)).rmdir)
    return parent


def start_daemon(lab, attribution):
    config, path = lab.folder / f"{attribution}.conf", lab.folder / f"{attribution}.sock"
    config.write_text(f"[daemon]\nattribution = {attribution}\n")
    server = lab.start(lab.setup.build / "daemon/pmud", "--socket", path, "--config", config)
    client = server.until_ready(lambda: LineClient(path))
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
    parent = make_tree(lab, IDLE)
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
    parent = make_tree(lab, idle)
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


class Services:
    """pmud-sim with the shipped example, and with every service busy for a tenth of the time."""

    def __init__(self, lab, attribution):
        self.config, self.path = lab.folder / "pmud.conf", lab.folder / "sim.sock"
        self.text = f"[daemon]\nattribution = {attribution}\n" + re.sub(
            r"(?m)^(\[daemon\]|socket_group.*)$", "", (SOURCE / "systemd/pmud.conf").read_text()
        ) + (SOURCE / "monitoring/examples/systemd-services.conf").read_text()
        self.config.write_text(self.text)
        cgroups = [f"--cgroup=system.slice/{number}.service" for number in range(SERVICES)]
        self.server = lab.start(lab.setup.build / "tests/sim/harness/pmud-sim", "--socket", self.path,
                                "--config", self.config, "--cpus", SERVICE_CPUS, *cgroups)
        self.client = self.server.until_ready(lambda: LineClient(self.path))

    def events(self):
        listed = self.client.call("session.list")["sessions"]
        return [name for each in listed if each["session"] == "services" for name in each["events"]]

    def longest_wait_ms(self, until):
        waits = []
        while not waits or not until():
            began = time.perf_counter()
            require(b'"result"' in self.client.exchange(request("session.list")), "a request failed")
            waits.append(time.perf_counter() - began)
            time.sleep(0.002)
        return max(waits) * 1000

    def reload(self):
        self.config.write_text(self.text.replace("task-clock", "task-clock, page-faults"))
        self.server.process.send_signal(signal.SIGHUP)


def services_measure(lab):
    with Lab(lab.setup) as inner:
        machine = Services(inner, "auto")
        start_wait_ms = machine.longest_wait_ms(machine.events)
        start_ms = machine.server.cpu_ns() / 1e6
        port = free_port()
        bridge = inner.start(lab.setup.build / "client/exporter/pmud-exporter", "--socket", machine.path,
                             "--listen", f"127.0.0.1:{port}")
        scraper = bridge.until_ready(lambda: Scraper(port))
        time.sleep(2)
        pages = [scraper.scrape()]
        machine.reload()
        pages.append(scraper.scrape())
        while "page-faults" not in machine.events():
            pages.append(scraper.scrape())
        time.sleep(2)
        pages.append(scraper.scrape())
        require(all(b"/499.service" in page for page in pages), "a scrape lacks the services")
        findings = machine.client.call("daemon.diagnose")["findings"]
        maps_kib = int(next(re.search(r"(\d+) KiB", each["summary"])[1]
                            for each in findings if each["id"] == "attribution"))
        memory_mb = (machine.server.total("status", "VmHWM") + maps_kib) * 1024 / 1e6
        return start_ms, memory_mb, start_wait_ms, sum(b"\npmu_up 1\n" not in page for page in pages)


def services(lab):
    (start_ms, memory_mb, wait_ms, down), = lab.medians(lambda: services_measure(lab))
    name = f"{SERVICES} services on {SERVICE_CPUS} simulated CPUs"
    return [Row(f"{name}: start", "ms", start_ms, limit=29000 / 30),
            Row("the same: peak memory, with the maps", "MB", memory_mb, limit=64),
            Row("the same: a small request's longest wait during the start", "ms", wait_ms),
            Row("the same: scrapes without `pmu_up 1` around a reload", "scrapes", down, limit=0)]
