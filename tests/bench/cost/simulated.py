"""The measures that need more CPUs than are at hand. They run pmud-sim, in real time."""

from lab import Lab, LineClient, cpu_us, longest_wait_ms, paced, request, require
from table import Row

# Raw codes, which the simulated Skylake takes whatever they are. They fill 8 rotating groups.
EVENTS = [f"r{code:02x}24" for code in range(1, 33)]
CALL_US = 20
PERIOD_MS = 50


class Machine:
    def __init__(self, lab, cpus, call_us=0):
        self.cpus = cpus
        self.server = lab.start_daemon("", "--model", "skylake", "--cpus", cpus, "--call-us", call_us)
        self.client = self.server.client
        self.client.call("daemon.info")

    def heap_kib(self):
        return self.server.total("smaps_rollup", "Pss_Anon")

    def await_counts(self, session):
        self.server.until_ready(lambda: self.check_counting(session))

    def check_counting(self, session):
        counters = self.client.call("session.read", session=session, by="cpu")["counters"]
        values = [value for each in counters.values() for value in each.get("values", [])]
        if len(values) != len(EVENTS) * self.cpus or None in values:
            raise OSError("not every event is counted")


def growth_measures(lab, cpus):
    """Each round has a new daemon, so that its memory is not what an earlier round left."""
    def measure():
        with Lab(lab.setup) as inner:
            machine = Machine(inner, cpus)
            idle_kib, idle_ns = machine.heap_kib(), machine.server.cpu_ns()
            session = machine.client.call("session.open", events=EVENTS)["session"]
            open_ms = (machine.server.cpu_ns() - idle_ns) / 1e6
            machine.await_counts(session)
            # Rotation costs time between reads too, so both machines must be read equally often.
            read = paced(machine.client.reader(session, "cpu"), PERIOD_MS)
            read_us = cpu_us(read, 15, machine.server)()
            return read_us, open_ms, machine.heap_kib() - idle_kib
    return measure


def growth(lab):
    large, small = lab.medians(growth_measures(lab, 256), growth_measures(lab, 26))
    names = [(f"a read every {PERIOD_MS} ms", "µs"), ("an open", "ms"), ("memory", "KiB")]
    return [Row(f"256 simulated CPUs, {len(EVENTS)} events: {name}", unit, ours, "26 CPUs", base, 12)
            for (name, unit), ours, base in zip(names, large, small)]


def waits(lab):
    machine = Machine(lab, 256, CALL_US)
    client, bystander = machine.client, LineClient(machine.client.path)

    def measure():
        client.socket.sendall(request("session.open", events=EVENTS))
        opening = longest_wait_ms(bystander, client.has_reply)
        session = client.result()["session"]
        machine.await_counts(session)
        client.socket.sendall(request("session.read", session=session, by="cpu"))
        sweeping = longest_wait_ms(bystander, client.has_reply)
        client.result()
        client.call("session.close", session=session)
        return sweeping, opening

    return [Row(f"a small request's longest wait, 256-CPU {name}", "ms", wait, limit=5)
            for name, wait in zip(("sweep", "open"), *lab.medians(measure))]
