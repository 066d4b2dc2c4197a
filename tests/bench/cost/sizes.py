"""Each use of each kind of target, through each interface, at a usual size and at ten times that.

A scene is a daemon with one target at one size. A use is a function of a scene, which does its
work inside `scene.metered()`. Each use of each target makes a row of time and one of memory.
"""

import contextlib
import os
import pty
import select
import subprocess
import sys
import termios
import time
from dataclasses import dataclass, field
from pathlib import Path

from lab import Lab, cpu_ns, paced, request, require, wait_until
from shipped import POD_GLOB, pod_options
from table import Row

GROWTH, LIMIT = 10, 12
HARDWARE = ["ipc", "llc-mpki", "branch-mpki", "task-clock"]
SOFTWARE = ["task-clock", "page-faults", "context-switches", "cpu-migrations"]
# A read costs more the more has run since the last one, so both sizes are read equally often.
SAMPLES, INTERVAL_MS = 3, 50
TOP_S = 0.25


@dataclass
class Target:
    label: str
    by: str
    # Of session.open, beside the events.
    params: dict = field(default_factory=dict)
    # Of pmuctl, and of pmud-sim. Without the latter, the daemon is the real one.
    options: list = field(default_factory=list)
    simulated: list = field(default_factory=list)
    events: list = field(default_factory=lambda: HARDWARE)
    keys: int = 0
    # The configuration's start. What follows it is the target, as that many standing sessions.
    settings: str = ""
    copies: int = 1

    def config(self, *more_events):
        lines = {"events": ", ".join([*self.events, *more_events]), **self.params}
        body = "".join(f"{key} = {value}\n" for key, value in lines.items())
        return self.settings + "".join(f"[session bench{copy}]\n{body}" for copy in range(self.copies))


def cpus(_, scale):
    count = 28 * scale
    return Target(f"{count} CPUs", "cpu", {}, ["-a"], ["--cpus", count], keys=count)


def cgroups(_, scale):
    """The CPUs grow too, so that work for each cgroup on each CPU would show as a hundredfold."""
    count = 90 * scale
    return Target(f"{count:,} cgroups", "cgroup", {"cgroup": POD_GLOB}, ["-G", POD_GLOB],
                  ["--cpus", 12 * scale, *pod_options(count)], keys=count)


def native_cgroups(lab, scale):
    """On the host, since the simulator itself looks at every cgroup's events at each switch."""
    count = 25 * scale
    glob = f"{lab.make_cgroups(count).name}/*"
    return Target(f"{count} cgroups", "cgroup", {"cgroup": glob}, ["-G", glob], events=SOFTWARE,
                  keys=count, settings="[daemon]\nattribution = native\n")


def events(_, scale):
    """Raw codes, which the simulated CPU takes whatever they are. They rotate at both sizes."""
    codes = [f"r{code:02x}24" for code in range(1, 11 * scale + 1)]
    return Target(f"{len(codes)} events", "cpu", {}, ["-a"], ["--cpus", 14], codes, keys=14)


def sessions(_, scale):
    count = 13 * scale
    return Target(f"{count} sessions", "cpu", {}, ["-a"], ["--cpus", 14], keys=14, copies=count)


def processes(_, scale):
    count = 170 * scale
    jobs = [f"--process={1000 + number}" for number in range(count)]
    return Target(f"{count:,} processes", "process", {"processes": True}, ["-a"],
                  ["--cpus", 18 * scale, *jobs], keys=count)


def process(lab, scale):
    count = 35 * scale
    program = lab.start(sys.executable, "-c", "import threading, signal\n"
                        f"for _ in range({count - 1}): threading.Thread(target=signal.pause).start()")
    pid = program.process.pid
    wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) == count)
    return Target(f"{count} threads", "total", {"pid": pid}, ["-p", pid], events=SOFTWARE)


class Scene:
    def __init__(self, lab, target):
        self.lab, self.target = lab, target
        self.daemon = self.start_daemon(lab, target.settings)
        self.client = self.daemon.client
        self.client_ns = self.client_kib = 0
        self.result = None

    def start_daemon(self, lab, config):
        daemon = lab.start_daemon(config, *self.target.simulated)
        wait_until(daemon.is_ready)
        return daemon

    def measure(self, use):
        use(self)
        return self.result

    @contextlib.contextmanager
    def metered(self, *servers, count=1):
        """Takes the CPU time and the peak memory of the servers, and of a program that is run."""
        servers = servers or [self.daemon]
        for pid in (pid for server in servers for pid in server.pids()):
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        self.client_ns = self.client_kib = 0
        before = cpu_ns(*servers)
        yield
        self.result = ((cpu_ns(*servers) - before + self.client_ns) / 1e6 / count,
                       sum(server.total("status", "VmHWM") for server in servers) + self.client_kib)

    def repeat(self, operation, *servers):
        step = paced(operation, INTERVAL_MS)
        step()
        with self.metered(*servers, count=SAMPLES):
            for _ in range(SAMPLES):
                step()

    def open(self):
        return self.client.call("session.open", events=self.target.events,
                                **self.target.params)["session"]

    @contextlib.contextmanager
    def session(self):
        """One in which every key has had its counts."""
        session = self.open()
        wait_until(lambda: len(self.client.call("session.read", session=session, by=self.target.by)
                               .get("keys", [])) >= self.target.keys)
        yield session
        self.client.call("session.close", session=session)

    @contextlib.contextmanager
    def standing(self):
        """A daemon of its own, with the target in its configuration."""
        with Lab(self.lab.setup) as lab:
            yield lab, self.start_daemon(lab, self.target.config())

    def run(self, program, *arguments, terminal=None, meanwhile=lambda: None):
        """GNU time tells its peak memory, which in a child of this script would be the script's."""
        report = self.lab.folder / "peak"
        command = ["time", "-f", "%M", "-o", report, self.lab.setup.build / program, *arguments]
        child = subprocess.Popen(list(map(str, command)), stdin=terminal or subprocess.DEVNULL,
                                 stdout=terminal or subprocess.DEVNULL,
                                 env={**os.environ, "TERM": "xterm", "PMUD_SOCKET": self.client.path})
        meanwhile()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        require(child.returncode == 0, f"{program} {arguments} failed")
        self.client_ns = (usage.ru_utime + usage.ru_stime) * 1e9
        self.client_kib = int(report.read_text())

    def pmuctl(self, *arguments, **how):
        self.run("client/pmuctl/pmuctl", *arguments, **how)

    def counting_options(self):
        by = [] if self.target.by == "total" else ["--by", self.target.by]
        return ["-e", ",".join(self.target.events), *self.target.options, *by]


def socket_open(scene):
    with scene.metered():
        session = scene.open()
    scene.client.call("session.close", session=session)


def socket_close(scene):
    session = scene.open()
    with scene.metered():
        scene.client.call("session.close", session=session)


def socket_read(scene):
    with scene.session() as session:
        scene.repeat(scene.client.reader(session, scene.target.by))


def socket_subscribe(scene):
    client = scene.client
    with scene.session() as session:
        with scene.metered(count=SAMPLES):
            client.call("session.subscribe", session=session, interval_ms=INTERVAL_MS,
                        by=scene.target.by)
            for _ in range(SAMPLES):
                require(b"session.sample" in client.replies.readline()[:64], "no sample came")
        line = client.exchange(request("session.unsubscribe", session=session))
        while b"session.sample" in line[:64]:
            line = client.replies.readline()


def socket_list(scene):
    with scene.session(), scene.metered():
        for method in ("session.list", "events.list"):
            scene.client.call(method)


def library(use, count):
    def run(scene):
        target = scene.target
        named = [word for pair in target.params.items() if pair[0] != "processes" for word in pair]
        with scene.metered(count=count):
            scene.run("tests/bench/cost/bench-library", scene.client.path, use, count,
                      ",".join(target.events), target.by, *named)
    return run


def pmuctl_stat(*options):
    def run(scene):
        with scene.metered():
            scene.pmuctl("stat", "-o", os.devnull, *scene.counting_options(), *options)
    return run


def pmuctl_list(scene):
    with scene.metered():
        scene.pmuctl("list")


def pmuctl_top(scene):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 160))

    def watch():
        shown = b""
        while scene.target.events[0].encode() not in shown:
            require(select.select([screen], [], [], 10)[0], f"top shows only {shown}")
            shown += os.read(screen, 1 << 16)
        end = time.monotonic() + TOP_S
        while select.select([screen], [], [], max(end - time.monotonic(), 0))[0]:
            os.read(screen, 1 << 16)
        os.write(screen, b"q")

    with scene.metered():
        scene.pmuctl("top", "-I", 100, *scene.counting_options(), terminal=terminal, meanwhile=watch)
    os.close(terminal)
    os.close(screen)


def pmuctl_read(scene):
    with scene.standing() as (_, daemon), scene.metered(daemon):
        scene.pmuctl("read", "--socket", daemon.client.path, "--by", scene.target.by, "bench0")


def start(scene):
    with scene.standing() as (_, daemon):
        scene.result = daemon.cpu_ns() / 1e6, daemon.total("status", "VmHWM")


def reload(scene):
    with scene.standing() as (_, daemon):
        # Otherwise the reload would pay for simulating the time of the start.
        daemon.client.call("session.read", session="bench0")
        with scene.metered(daemon):
            wait_until(daemon.reload(scene.target.config("minor-faults")))


def scrape(scene):
    with scene.standing() as (lab, daemon):
        bridge, scraper = lab.start_bridge(daemon)
        require(scraper.series(b"pmu_events_total") >= scene.target.keys, "a scrape lacks keys")
        scene.repeat(scraper.scrape, daemon, bridge)


USES = {
    "socket open": socket_open,
    "socket read": socket_read,
    "socket subscribe": socket_subscribe,
    "socket list": socket_list,
    "socket close": socket_close,
    "libpmud open and close": library("open", 2),
    "libpmud read": library("read", 2 * SAMPLES),
    "libpmud subscribe": library("subscribe", SAMPLES),
    "pmuctl stat": pmuctl_stat("--timeout", 110),
    "pmuctl stat -I": pmuctl_stat("-I", INTERVAL_MS, "--interval-count", SAMPLES),
    "pmuctl top": pmuctl_top,
    "pmuctl list": pmuctl_list,
}
STANDING_USES = {"daemon start": start, "daemon reload": reload, "pmuctl read": pmuctl_read,
                 "bridge scrape": scrape}
TARGETS = {
    cpus: USES | STANDING_USES,
    cgroups: USES | STANDING_USES,
    native_cgroups: USES | STANDING_USES,
    events: USES | STANDING_USES,
    sessions: STANDING_USES,
    # The configuration file cannot name these.
    processes: USES,
    process: USES,
}


def rows_of(lab, make_target):
    uses = {f"{make_target.__name__}: {name}": use for name, use in TARGETS[make_target].items()}
    uses = {name: use for name, use in uses.items() if lab.setup.rows.search(name)}
    if not uses:
        return
    large, small = (Scene(lab, make_target(lab, scale)) for scale in (GROWTH, 1))
    for name, use in uses.items():
        results = lab.medians(lambda: large.measure(use), lambda: small.measure(use))
        for what, unit, figure, base in zip(("", ", memory"), ("ms", "KiB"), *results):
            yield Row(f"{name}{what} ({large.target.label})", unit, figure, small.target.label, base,
                      LIMIT)


def sizes(lab):
    rows = []
    for make_target in TARGETS:
        with Lab(lab.setup) as inner:
            rows += rows_of(inner, make_target)
    require(rows, "--rows matches no row")
    return rows
