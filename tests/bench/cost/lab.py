"""Starts private servers, talks to them, and measures what they use."""

import contextlib
import http.client
import itertools
import json
import socket
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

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
                time.sleep(0.02)


def cpu_us(operation, count, *servers):
    """Returns a measure: the servers' CPU time for each operation, after a warm-up."""
    def measure():
        for _ in range(count // 10 + 1):
            operation()
        before = sum(server.cpu_ns() for server in servers)
        for _ in range(count):
            operation()
        return (sum(server.cpu_ns() for server in servers) - before) / count / 1000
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
