"""Starts private servers, talks to them, and measures what they use."""

import contextlib
import http.client
import itertools
import json
import re
import select
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[3]
PATIENCE_S = 60


def require(condition, complaint):
    if not condition:
        raise SystemExit(f"bench: {complaint}")


@dataclass
class Setup:
    build: Path
    peers: Path
    rounds: int
    # All servers run on this one.
    server_cpu: int
    # Chooses among the rows of the part `sizes`.
    rows: re.Pattern


class Lab(contextlib.ExitStack):
    """Owns a temporary folder, and the servers that are started through it."""

    def __init__(self, setup):
        super().__init__()
        self.setup = setup
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="pmud-bench-")))

    def start(self, *command, environment=None):
        log = self.enter_context(tempfile.NamedTemporaryFile(dir=self.folder))
        process = subprocess.Popen(
            ["taskset", "-c", str(self.setup.server_cpu), *map(str, command)],
            stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, cwd=self.folder)
        self.callback(process.wait)
        self.callback(process.terminate)
        return Server(process, Path(log.name))

    def start_daemon(self, config, *simulated):
        """Starts pmud, or pmud-sim with these options, and waits only until it takes a client."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        (folder / "pmud.conf").write_text(config)
        program = "tests/sim/harness/pmud-sim" if simulated else "daemon/pmud"
        server = self.start(self.setup.build / program, "--socket", folder / "pmud.sock",
                            "--config", folder / "pmud.conf", *simulated)
        return Daemon(server, folder)

    def start_bridge(self, daemon):
        """Returns the server and a scraper."""
        port = free_port()
        bridge = self.start(self.setup.build / "client/exporter/pmud-exporter",
                            "--socket", daemon.client.path, "--listen", f"127.0.0.1:{port}")
        return bridge, bridge.until_ready(lambda: Scraper(port))

    def make_cgroups(self, children):
        """Returns a new cgroup, directly below the root, with that many children."""
        mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
        roots = [Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"]
        require(roots, "cgroup v2 is not mounted")
        parent = Path(tempfile.mkdtemp(prefix="pmud-bench-", dir=roots[0]))
        self.callback(parent.rmdir)
        for number in range(children):
            (parent / str(number)).mkdir()
            self.callback((parent / str(number)).rmdir)
        return parent

    def run(self, tool, *arguments):
        command = [self.setup.build / "tests/bench/cost" / tool, *map(str, arguments)]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def medians(self, *measures):
        """Takes turns among the measures, with another one first in each round.

        A measure returns a number or a tuple of them, and gets its medians in the same form.
        """
        results = [[] for _ in measures]
        for first in range(self.setup.rounds):
            for step in range(len(measures)):
                turn = (first + step) % len(measures)
                results[turn].append(measures[turn]())
        return [tuple(map(statistics.median, zip(*result))) if isinstance(result[0], tuple)
                else statistics.median(result) for result in results]


class Server:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def pids(self):
        family = [self.process.pid]
        for pid in family:
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                family += map(int, children.read_text().split())
        return family

    def cpu_ns(self):
        # This is how Linux numbers a process's CPU clock, which covers threads that have ended.
        return sum(time.clock_gettime_ns(~pid << 3 | 2) for pid in self.pids())

    def total(self, file, field):
        """A number from a file in /proc/PID, summed over the server's processes."""
        words = [Path(f"/proc/{pid}/{file}").read_text().split() for pid in self.pids()]
        return sum(int(each[each.index(f"{field}:") + 1]) for each in words)

    def until_ready(self, attempt):
        """Repeats the attempt until it raises no OSError, and returns its result."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                return attempt()
            except OSError as error:
                require(self.process.poll() is None and time.monotonic() < deadline,
                        f"{self.process.args[3]} did not start: {error}\n{self.log.read_text()}")
                time.sleep(0.002)


class Daemon(Server):
    """pmud or pmud-sim, with a client."""

    def __init__(self, server, folder):
        super().__init__(server.process, server.log)
        self.config = folder / "pmud.conf"
        self.client = self.until_ready(lambda: LineClient(folder / "pmud.sock"))

    def is_ready(self):
        """Whether it has opened the sessions of its configuration."""
        require(self.process.poll() is None, f"the daemon ended\n{self.log.read_text()}")
        return "listening on" in self.log.read_text()

    def reload(self, config):
        """Returns a function that tells whether the reload has ended."""
        def reloads():
            log = self.log.read_text()
            require("not reloaded" not in log, log)
            return log.count("reloaded")

        before = reloads()
        self.config.write_text(config)
        self.process.send_signal(signal.SIGHUP)
        return lambda: reloads() > before


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        require(time.monotonic() < deadline, "a server took too long")
        time.sleep(0.002)


def paced(operation, period_ms):
    """For costs that grow with the time since the last operation."""
    def step():
        due = time.monotonic() + period_ms / 1000
        operation()
        time.sleep(max(due - time.monotonic(), 0))
    return step


def cpu_ns(*servers):
    return sum(server.cpu_ns() for server in servers)


def cpu_us(operation, count, *servers):
    """Returns a measure: the servers' CPU time for each operation, after a warm-up."""
    def measure():
        for _ in range(count // 10 + 1):
            operation()
        before = cpu_ns(*servers)
        for _ in range(count):
            operation()
        return (cpu_ns(*servers) - before) / count / 1000
    return measure


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def request(method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


class LineClient:
    def __init__(self, path):
        self.path = path
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.replies = self.socket.makefile("rb", 1 << 20)

    def exchange(self, line):
        self.socket.sendall(line)
        return self.replies.readline()

    def has_reply(self):
        return bool(select.select([self.socket], [], [], 0)[0])

    def result(self):
        reply = json.loads(self.replies.readline())
        require("result" in reply, f"the daemon answered {reply}")
        return reply["result"]

    def call(self, method, **params):
        self.socket.sendall(request(method, **params))
        return self.result()

    def reader(self, session, by):
        """Returns an operation: a fresh read, with a new id each time."""
        form = request("session.read", session=session, by=by).replace(b'"id":1', b'"id":%d')
        ids = itertools.count(1)
        return lambda: require(b'"result"' in self.exchange(form % next(ids))[:64], "a read failed")


class Scraper:
    """Keeps its connection, as Prometheus does, but asks for no compression."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
        self.connection.connect()

    def scrape(self):
        self.connection.request("GET", "/metrics")
        response = self.connection.getresponse()
        require(response.status == 200, f"a scrape gave status {response.status}")
        return response.read()

    def series(self, prefix=b""):
        lines = self.scrape().splitlines()
        return sum(line.startswith(prefix) and not line.startswith(b"#") for line in lines)


def longest_wait_ms(bystander, has_ended):
    """The longest that small requests, one after another, wait until something has ended."""
    small = request("session.list")
    waits = []
    while not waits or not has_ended():
        began = time.perf_counter()
        require(b'"result"' in bystander.exchange(small), "a small request failed")
        waits.append(time.perf_counter() - began)
    return max(waits) * 1000
