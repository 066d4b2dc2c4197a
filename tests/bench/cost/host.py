"""The measures that are taken on this machine's own kernel."""

import os
import signal
import statistics
import time

from lab import (Lab, LineClient, Scraper, cpu_ns, cpu_us, free_port, paced, request, require,
                 wait_until)
from pcp import Pcp
from table import Row

# With their numbers in perf_event.h, for the floor. PCP cannot open alignment-faults (7).
SOFTWARE = {"cpu-clock": 0, "task-clock": 1, "page-faults": 2, "context-switches": 3,
            "cpu-migrations": 4, "minor-faults": 5, "major-faults": 6, "cgroup-switches": 11}
EVENTS = list(SOFTWARE)
# node_exporter counts the first five everywhere, and of the rest whatever the PMU has.
NODE_EXPORTER_EVENTS = EVENTS[2:7] + """
    cycles instructions branches branch-misses cache-references cache-misses ref-cycles
    L1-dcache-loads L1-dcache-load-misses L1-dcache-stores L1-icache-load-misses iTLB-loads
    iTLB-load-misses LLC-loads LLC-load-misses LLC-stores LLC-store-misses branch-loads
    branch-load-misses""".split()
CGROUPS = 200
INTERVAL_MS, INTERVALS = 100, 5


def start_daemon(lab, events):
    """Returns the server and a client. The events, if any, are counted as the session `bench`."""
    daemon = lab.start_daemon(f"[session bench]\nevents = {', '.join(events)}\n" if events else "")
    wait_until(daemon.is_ready)
    return daemon, daemon.client


def count_values(client, session, by):
    counters = client.call("session.read", session=session, by=by)["counters"]
    return sum(value is not None for each in counters.values() for value in each["values"])


def reads(lab):
    daemon, client = start_daemon(lab, EVENTS)
    pcp = Pcp(lab, EVENTS)
    require(count_values(client, "bench", "cpu") == pcp.fetch() == len(EVENTS) * os.cpu_count(),
            "pmud and PCP do not both count every event on every CPU")
    read = client.reader("bench", "cpu")
    # Replies grow with the counts, so the floor's size is taken once those have some digits.
    cpu_us(read, 5000)()
    line = request("session.read", session="bench", by="cpu")
    floor = lab.start(lab.setup.build / "tests/bench/cost/bench-floor", lab.folder / "floor.sock",
                      len(client.exchange(line)), *SOFTWARE.values())
    floor_client = floor.until_ready(lambda: LineClient(lab.folder / "floor.sock"))
    ours, theirs, least = lab.medians(
        cpu_us(read, 2000, daemon), cpu_us(pcp.fetch, 1000, pcp.server),
        cpu_us(lambda: require(floor_client.exchange(line), "the floor failed"), 2000, floor))
    memory, their_memory = (each.total("smaps_rollup", "Pss") for each in (daemon, pcp.server))
    measure = f"fresh read of {len(EVENTS)} software events by CPU"
    return [Row(measure, "µs", ours, "PCP", theirs, 1 / 3),
            Row("the same", "µs", ours, "the floor", least, 1.2),
            Row("memory (PSS) of daemon and helper", "KiB", memory, "PCP", their_memory, 0.5)]


def scrapes(lab):
    port = free_port()
    node = lab.start(lab.setup.peers / "usr/bin/prometheus-node-exporter", "--collector.perf",
                     f"--web.listen-address=127.0.0.1:{port}", "--collector.disable-defaults",
                     # By default it counts only as many CPUs as it may run on.
                     f"--collector.perf.cpus=0-{os.cpu_count() - 1}",
                     "--web.disable-exporter-metrics")
    node_scraper = node.until_ready(lambda: Scraper(port))
    their_counts = node_scraper.series(b"node_perf_")
    require(their_counts, "node_exporter counts nothing")
    daemon, _ = start_daemon(lab, NODE_EXPORTER_EVENTS[:their_counts // os.cpu_count()])
    bridge, scraper = lab.start_bridge(daemon)
    ours, theirs = lab.medians(cpu_us(scraper.scrape, 1000, daemon, bridge),
                               cpu_us(node_scraper.scrape, 1000, node))
    return [Row(f"scrape of {scraper.series(b'pmu_events_total')} counts, bridge and daemon", "µs",
                ours, f"node_exporter, {their_counts} counts", theirs, 0.5)]


def crowd(lab):
    daemon, client = start_daemon(lab, EVENTS)
    line = request("session.read", session="bench", by="cpu").decode()

    def kernel_reads(clients, each):
        before = daemon.total("io", "syscr")
        lab.run("bench-crowd", client.path, clients, each, line)
        # This counts read() calls. Requests come in by recv(), which it leaves out.
        return (daemon.total("io", "syscr") - before) / (clients * each)

    many, one = lab.medians(lambda: kernel_reads(100, 100), lambda: kernel_reads(1, 1000))
    require(round(one) == os.cpu_count(), "a lone request does not take one read() for each CPU")
    return [Row("kernel reads for each request, 100 clients", "reads", many, "1 client", one, 0.1)]


def run_ms(daemon, *command):
    """Returns a measure: a program's time from start to end, and its CPU time with the daemon's."""
    argv = list(map(str, command))
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]

    def once():
        began = time.perf_counter_ns()
        _, status, usage = os.wait4(os.posix_spawnp(argv[0], argv, os.environ,
                                                    file_actions=silence), 0)
        require(status == 0, f"{' '.join(argv)} failed")
        return (time.perf_counter_ns() - began) / 1e6, (usage.ru_utime + usage.ru_stime) * 1e3

    def measure():
        before = daemon.cpu_ns()
        walls, cpus = zip(*(once() for _ in range(20)))
        daemon_ms = (daemon.cpu_ns() - before) / 1e6 / len(cpus)
        return statistics.median(walls), statistics.median(cpus) + daemon_ms

    return measure


def commands(lab):
    daemon, client = start_daemon(lab, [])
    stat = (lab.setup.build / "client/pmuctl/pmuctl", "stat", "--socket", client.path)
    repeats = ("-x,", "-r", 20, "--", "true")
    ours, theirs, our_repeats, their_repeats = lab.medians(
        run_ms(daemon, *stat, "--", "true"), run_ms(daemon, "perf", "stat", "true"),
        run_ms(daemon, *stat, *repeats), run_ms(daemon, "perf", "stat", *repeats))
    return [Row("`pmuctl stat -- true`, from start to end", "ms", ours[0], "perf stat", theirs[0], 0.4),
            Row("the same, CPU time", "ms", ours[1], "perf stat", theirs[1], 0.5),
            Row("20 runs with `-r`, CPU time", "ms", our_repeats[1], "perf stat", their_repeats[1])]


def keep_busy(lab, cgroup):
    """Puts a process there that wakes in each interval, so that no count is a cheap zero."""
    pid = os.fork()
    if pid == 0:
        try:
            while True:
                time.sleep(INTERVAL_MS / 1000)
        finally:
            os._exit(0)
    lab.callback(os.waitpid, pid, 0)
    lab.callback(os.kill, pid, signal.SIGKILL)
    (cgroup / "cgroup.procs").write_text(str(pid))


def cgroups(lab):
    parent = lab.make_cgroups(CGROUPS)
    for number in range(CGROUPS):
        keep_busy(lab, parent / str(number))
    daemon, client = start_daemon(lab, [])
    names = ",".join(f"{parent.name}/{number}" for number in range(CGROUPS))
    options = ("-a", "-x,", "-I", INTERVAL_MS, "-e", ",".join(EVENTS), "--for-each-cgroup", names)

    def read_us():
        session = client.call("session.open", events=EVENTS, cgroup=f"{parent.name}/*")["session"]
        require(count_values(client, session, "cgroup") == len(EVENTS) * CGROUPS,
                "not every cgroup is counted; raise the limit on descriptors")
        result = cpu_us(paced(client.reader(session, "cgroup"), INTERVAL_MS), INTERVALS, daemon)()
        client.call("session.close", session=session)
        return result

    def interval_us(*command, beside=()):
        with Lab(lab.setup) as inner:
            program = inner.start("prlimit", f"--nofile={2 * CGROUPS * len(EVENTS) * os.cpu_count()}",
                                  *command, *options)
            output = inner.enter_context(program.log.open("rb"))
            lines = 0

            def has_printed(intervals):
                nonlocal lines
                lines += output.read().count(f",{EVENTS[-1]},".encode())
                return lines >= intervals * CGROUPS

            wait_until(lambda: has_printed(2))
            before, first = cpu_ns(program, *beside), lines // CGROUPS
            wait_until(lambda: has_printed(first + INTERVALS))
            return (cpu_ns(program, *beside) - before) / 1000 / (lines // CGROUPS - first)

    pmuctl = (lab.setup.build / "client/pmuctl/pmuctl", "stat", "--socket", client.path)
    read, ours, theirs = lab.medians(read_us, lambda: interval_us(*pmuctl, beside=[daemon]),
                                     lambda: interval_us("perf", "stat"))
    return [Row(f"{CGROUPS} cgroups: a read by cgroup", "µs", read, "perf stat -I", theirs, 0.25),
            Row("the same through `pmuctl stat -I`", "µs", ours, "perf stat -I", theirs, 0.5)]
