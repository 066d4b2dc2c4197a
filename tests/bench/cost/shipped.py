"""The shipped configurations, on a large simulated machine."""

import re
import statistics
import time
import uuid

from lab import SOURCE, Lab, LineClient, longest_wait_ms, request, require, wait_until
from table import Row

CPUS, PODS, SERVICES = 128, 200, 500
SCRAPE_MS, SCRAPES = 15000, 2
WAIT_MS = 10
KUBERNETES = (SOURCE / "monitoring/kubernetes/pmud.conf").read_text()
POD_GLOB = "**/*kubepods*-pod*.slice*"


def pod_options(count):
    """Options of pmud-sim for pods as the kubelet lays them out, each with a busy container."""
    options = []
    for number in range(count):
        uid = uuid.uuid5(uuid.NAMESPACE_OID, str(number))
        options.append("--cgroup=kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod"
                       f"{str(uid).replace('-', '_')}.slice/cri-containerd-{uid.hex * 2}.scope")
    return options


def with_another_event(config):
    return config.replace("task-clock", "task-clock, page-faults")


def services_measure(lab):
    config = re.sub(r"(?m)^socket_group.*$", "", (SOURCE / "systemd/pmud.conf").read_text())
    config += (SOURCE / "monitoring/examples/systemd-services.conf").read_text()
    cgroups = [f"--cgroup=system.slice/{number}.service" for number in range(SERVICES)]
    with Lab(lab.setup) as inner:
        daemon = inner.start_daemon(config, "--cpus", CPUS, *cgroups)
        start_wait_ms = longest_wait_ms(daemon.client, daemon.is_ready)
        start_ms = daemon.cpu_ns() / 1e6
        _, scraper = inner.start_bridge(daemon)
        time.sleep(1)
        pages = [scraper.scrape()]
        has_reloaded = daemon.reload(with_another_event(config))
        pages.append(scraper.scrape())
        while not has_reloaded():
            pages.append(scraper.scrape())
        time.sleep(1)
        pages.append(scraper.scrape())
        require(all(b"/499.service" in page for page in pages), "a scrape lacks the services")
        findings = daemon.client.call("daemon.diagnose")["findings"]
        maps_kib = int(next(re.search(r"(\d+) KiB", each["summary"])[1]
                            for each in findings if each["id"] == "attribution"))
        memory_mb = (daemon.total("status", "VmHWM") + maps_kib) * 1024 / 1e6
        return start_ms, memory_mb, start_wait_ms, sum(b"\npmu_up 1\n" not in page for page in pages)


def services(lab):
    (start_ms, memory_mb, wait_ms, down), = lab.medians(lambda: services_measure(lab))
    name = f"{SERVICES} services on {CPUS} simulated CPUs"
    return [Row(f"{name}: start", "ms", start_ms, limit=29000 / 30),
            Row("the same: peak memory, with the maps", "MB", memory_mb, limit=64),
            Row("the same: longest wait during the start", "ms", wait_ms, limit=WAIT_MS),
            Row("the same: scrapes without `pmu_up 1` around a reload", "scrapes", down, limit=0)]


def start_node(lab):
    return lab.start_daemon(KUBERNETES, "--cpus", CPUS, "--packages", 2, *pod_options(PODS))


def cpu_shares(lab):
    """Returns the percentages of one CPU that pmud-sim and the bridge take."""
    with Lab(lab.setup) as inner:
        daemon = start_node(inner)
        wait_until(daemon.is_ready)
        bridge, scraper = inner.start_bridge(daemon)
        require(scraper.series(b"pmu_cgroup_info") == PODS, "a scrape lacks pods")
        began, before = time.monotonic_ns(), [daemon.cpu_ns(), bridge.cpu_ns()]
        for _ in range(SCRAPES):
            time.sleep(SCRAPE_MS / 1000)
            # With a new connection, in case the bridge has closed the idle one.
            scraper.connection.close()
            require(b"\npmu_up 1\n" in scraper.scrape(), "a scrape failed")
        return [100 * (server.cpu_ns() - ns) / (time.monotonic_ns() - began)
                for server, ns in zip((daemon, bridge), before)]


def node_waits(lab):
    """Returns another client's longest wait during each thing that the daemon can be asked."""
    with Lab(lab.setup) as inner:
        daemon = start_node(inner)
        bystander, client = daemon.client, LineClient(daemon.client.path)
        waits = {"the start": longest_wait_ms(bystander, daemon.is_ready)}

        def ask(method, label="", **params):
            client.socket.sendall(request(method, **params))
            waits[f"`{method}`{label}"] = longest_wait_ms(bystander, client.has_reply)
            return client.result()

        ask("session.read", " by CPU", session="host", by="cpu")
        ask("session.read", " by cgroup", session="pods", by="cgroup")
        waits["a reload"] = longest_wait_ms(bystander, daemon.reload(with_another_event(KUBERNETES)))
        ask("events.list")
        ask("events.explain", events=["topdown", "cache", "ipc"])
        ask("daemon.diagnose")
        ask("daemon.info")
        session = ask("session.open", events=["topdown", "cache"], cgroup=POD_GLOB)["session"]
        ask("session.read", " of rotating events", session=session, by="cgroup")
        ask("pmu.reserve")
        ask("pmu.release")
        ask("session.close", session=session)
        return waits


def kubernetes(lab):
    daemon, bridge = cpu_shares(lab)
    rounds = [node_waits(lab) for _ in range(lab.setup.rounds)]
    name = f"Kubernetes, {PODS} pods on {CPUS} simulated CPUs"
    return [Row(f"{name}: the daemon and the simulator", "% of a CPU", daemon, limit=0.5),
            Row("the same: the bridge", "% of a CPU", bridge),
            *(Row(f"the same: longest wait during {what}", "ms",
                  statistics.median(waits[what] for waits in rounds), limit=WAIT_MS)
              for what in rounds[0])]
