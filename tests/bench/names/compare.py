#!/usr/bin/python3
"""Usage: compare.py BUILD TABLES PERF_X86 PERF_ARM64 [MACHINE...]

Holds pmud's reading of perf's tables to perf itself, on made-up machines. scripts/bench-names runs
it. perf counts with fake_events.c, which makes each count a hash of what was opened. pmud explains
the same names, and the same hash of its encodings has to give perf's counts and metrics.
"""

import json
import math
import os
import re
import select
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import machines

EVENTS_TARGET, METRICS_TARGET = 0.98, 0.95
DURATION_S, PERF_TYPE_RAW = 1, 4
MOUNT = 'mount --bind "$0/cpuinfo" /proc/cpuinfo && d=sys/bus/event_source/devices && mount --bind "$0/$d" /$d && exec "$@"'


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.lines = self.socket.makefile()

    def call(self, method, **params):
        self.send(method, **params)
        return self.receive()

    def send(self, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")

    def receive(self):
        reply = json.loads(self.lines.readline())
        return reply.get("result") or {"error": reply["error"]["message"]}


class Bench:
    """One machine, with pmud running on it."""

    def __init__(self, folder, name, build, tables, perf):
        self.folder, self.perf_command = folder, perf
        self.cpuid, self.pmus = machines.MACHINES[name]
        machines.write(folder, name)
        (folder / "conf").write_text(f"[daemon]\nevent_tables = {tables}\n")
        self.daemon = subprocess.Popen(
            ["unshare", "--mount", "sh", "-c", MOUNT, folder, build / "daemon/pmud", "--socket",
             folder / "socket", "--config", folder / "conf"], stderr=subprocess.DEVNULL)
        while not (folder / "socket").exists() and self.daemon.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        self.client = Client(folder / "socket")
        self.client.call("daemon.info")

    def perf(self, *arguments):
        environment = os.environ | {"PERF_CPUID": self.cpuid, "SYSFS_PATH": str(self.folder / "sys"), "LC_ALL": "C"}
        return subprocess.run([*self.perf_command, *arguments], env=environment, text=True, capture_output=True)

    def stat(self, option, names):
        """The rows that perf prints. It leaves out the names that it refuses."""
        # perf does not wait for a command that has ended, and its fake clock would stand still.
        run = self.perf("stat", "-a", "-j", "--metric-no-threshold", option, ",".join(names), "sleep", "0.1")
        if run.returncode == 0:
            return [[json.loads(row) for row in re.findall(r"^\{.*\}$", re.sub(r": -?(nan|inf)", ": NaN", run.stderr), re.M)]]
        if len(names) == 1:
            return []
        return self.stat(option, names[: len(names) // 2]) + self.stat(option, names[len(names) // 2 :])

    def count(self, event):
        """What fake_events.c would make of an event that pmud has explained."""
        total = 0
        for part in event.get("parts", [event]):
            modes = 2 * part.get("exclude_user", 0) + part.get("exclude_kernel", 0)
            configs = [int(part.get(key, "0"), 16) for key in ("config", "config1", "config2")]
            pmu = next((pmu for pmu in self.pmus if pmu.name == part["pmu"]), None)
            # Where there is one type of core, the kernel takes PERF_TYPE_RAW for that PMU's own type.
            digest, kind = 0, pmu.type if part["type"] == PERF_TYPE_RAW else part["type"]
            for word in (kind, *configs, modes):
                digest = (digest ^ word) * 0x9E3779B97F4A7C15 % 2**64
                digest ^= digest >> 32
            total += (100000000 + digest % 900000000) * (pmu.cpu_count() if pmu else os.cpu_count())
        return total


def batches(items, size):
    return [items[i : i + size] for i in range(0, len(items), size)]


def compare_events(bench, names):
    """Returns how many perf opens, and what is wrong with the others."""
    opened, wrong = 0, {}
    for batch in batches(names, 100):
        for row in (row for rows in bench.stat("-e", batch) for row in rows if "event" in row):
            if row["event"] not in batch:
                continue
            opened += 1
            reply = bench.client.call("events.explain", events=[row["event"]])
            event = reply.get("events", {}).get(row["event"])
            if not event:
                wrong[row["event"]] = reply.get("error") or reply["unsupported"]
            elif not row["unit"] and bench.count(event) != float(row["counter-value"]):
                wrong[row["event"]] = f"pmud has {event['config']}"
    return opened, wrong


def evaluate(bench, reply, metric):
    def count(match):
        event = reply["events"].get(match[1])
        return repr(bench.count(event) * event.get("scale", 1) if event else DURATION_S)

    functions = {"min": min, "max": max, "d_ratio": lambda a, b: a / b if b else 0}
    try:
        return eval(re.sub(r"\{(.*?)\}", count, reply["formulas"][metric]), {"__builtins__": functions})
    except ZeroDivisionError:
        return math.nan


def find_flaw(reply):
    """Why a metric has not resolved. No event can count on these machines, so that is no flaw."""
    if "error" in reply:
        return "ERROR " + reply["error"]
    for metric, inputs in reply["metrics"].items():
        for name in [metric] + [name for name in inputs if name not in reply["events"]]:
            if name in reply["unsupported"]:
                return f"{name}: {reply['unsupported'][name]}"
    return None


def agree(ours, theirs):
    if math.isnan(ours) or math.isnan(theirs):
        return math.isnan(ours) and math.isnan(theirs)
    return math.isclose(ours, theirs, rel_tol=1e-3, abs_tol=2e-6)


def compare_values(bench, replies, names):
    """For each metric that perf computes: None if the two agree, and otherwise both values."""
    verdicts = {}
    for row in (row for rows in bench.stat("-M", names) for row in rows):
        unit = row.get("metric-unit") or ""
        name = next((name for name in names if name.lower() in unit.lower().split()), None)
        if not name or not replies[name]["formulas"]:
            continue
        theirs = float(row["metric-value"]) / (100 if unit.startswith(("%", "percent")) else 1)
        ours = [evaluate(bench, replies[name], metric) for metric in replies[name]["formulas"]]
        if any(agree(value, theirs) for value in ours):
            verdicts.setdefault(name, None)
        else:
            verdicts[name] = f"perf has {theirs}, and pmud {ours[0]}"
    return verdicts


def compare_metrics(bench, expressions):
    """Returns those that do not resolve, how many values were compared, and those that differ."""
    replies = {name: bench.client.call("events.explain", events=["perf:" + name]) for name in expressions}
    flaws = {name: find_flaw(reply) for name, reply in replies.items() if find_flaw(reply)}
    # perf asks the real CPU for the rate of its TSC.
    names = [name for name in expressions if name not in flaws and "tsc_freq" not in expressions[name].lower()]
    verdicts = {}
    for batch in batches(names, 16):
        verdicts |= compare_values(bench, replies, batch)
    # In a batch, perf mixes up the boxes of some uncore events.
    for name in [name for name in verdicts if verdicts[name]]:
        verdicts |= compare_values(bench, replies, [name])
    return flaws, len(verdicts), {name: verdict for name, verdict in verdicts.items() if verdict}


def time_loading(bench, name):
    """CPU milliseconds for the first vendor's name and for `perf list`, and the most that the daemon
    spends within one request of another client: while it loads the largest table, and while it lists."""
    other = Client(bench.folder / "socket")

    def cpu_ms():
        return int(Path(f"/proc/{bench.daemon.pid}/schedstat").read_text().split()[0]) / 1e6

    def longest_wait(method, **params):
        waits = [0]
        bench.client.send(method, **params)
        while not select.select([bench.client.socket], [], [], 0)[0]:
            before = cpu_ms()
            other.call("session.list")
            waits.append(cpu_ms() - before)
        bench.client.receive()
        return max(waits)

    # On one CPU, and ahead of the daemon, this process sees its CPU time up to the moment.
    cpus = os.sched_getaffinity(0)
    for process in (0, bench.daemon.pid):
        os.sched_setaffinity(process, {min(cpus)})
    os.nice(-15)
    before = cpu_ms()
    bench.client.call("events.explain", events=[name])
    load = cpu_ms() - before
    waits = longest_wait("events.explain", events=["idq.dsb_cycles"], model="cascadelakex"), longest_wait("events.list")
    os.nice(15)
    os.sched_setaffinity(0, cpus)

    before = sum(os.times()[2:4])
    for _ in range(5):
        bench.perf("list")
    return load, (sum(os.times()[2:4]) - before) * 200, *waits


def compare(bench, name):
    listed = json.loads(bench.perf("list", "--json", "--details").stdout)
    cores = {pmu.name for pmu in bench.pmus if "cpumask" not in pmu.files and pmu.name != "msr"}
    events = [item for item in listed if "Encoding" in item and item.get("Topic", "tool") != "tool" and item.get("Unit")]
    spell = lambda item: f"{item['Unit']}/{item['EventName']}/" if len(cores) > 1 else item["EventName"]
    core_events = sorted({spell(item) for item in events if item["Unit"] in cores})
    other_events = sorted({item["EventName"] for item in events if item["Unit"] not in cores})
    metrics = {item["MetricName"]: item.get("MetricExpr", "") for item in listed if item.get("MetricName")}

    load, perf_list, load_wait, list_wait = time_loading(bench, core_events[-1])
    opened, wrong = compare_events(bench, core_events)
    other_opened, other_wrong = compare_events(bench, other_events)
    flaws, compared, differing = compare_metrics(bench, metrics)
    print(f"{name:15} {opened - len(wrong):5}/{opened:<5} {other_opened - len(other_wrong):5}/{other_opened:<5} "
          f"{len(metrics) - len(flaws):4}/{len(metrics):<4} {compared - len(differing):4}/{compared:<4} "
          f"{load:7.0f} {perf_list:9.0f} {load_wait:9.1f} {list_wait:9.1f}", flush=True)
    for what, why in (wrong | other_wrong | flaws | differing).items():
        print(f"    {what}: {why}", file=sys.stderr)
    return (opened - len(wrong) >= EVENTS_TARGET * len(core_events) and len(flaws) <= (1 - METRICS_TARGET) * len(metrics)
            and load <= perf_list and not any(flaw.startswith("ERROR") for flaw in flaws.values()))


def main():
    build, tables, perf_x86, perf_arm64, *chosen = sys.argv[1:]
    met = True
    print(f"{'':15} {'core events':>11} {'uncore':>11} {'metrics':>9} {'values':>9} load ms perf list load wait list wait")
    for name in chosen or machines.MACHINES:
        perf = perf_arm64 if machines.MACHINES[name][0].startswith("0x") else perf_x86
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder), name, Path(build), tables, [perf])
            try:
                met = compare(bench, name) and met
            finally:
                bench.daemon.terminate()
                bench.daemon.wait()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
