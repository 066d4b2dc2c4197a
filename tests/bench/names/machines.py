"""Made-up machines: a sysfs and a /proc/cpuinfo that both perf and pmud can be shown."""

import os
from dataclasses import dataclass, field
from pathlib import Path

INTEL = dict(event="config:0-7", umask="config:8-15", edge="config:18", any="config:21",
             inv="config:23", cmask="config:24-31", offcore_rsp="config1:0-63",
             ldlat="config1:0-15", frontend="config1:0-23")
AMD = dict(event="config:0-7,32-35", umask="config:8-15", edge="config:18", inv="config:23",
           cmask="config:24-31")
# Wide enough for every generation. Both programs read the same, so they need not be a real one's.
UNCORE = dict(event="config:0-7,21", umask="config:8-15,32-63", edge="config:18", inv="config:23",
              ch_mask="config1:0-11", fc_mask="config1:12-14", cmask="config:24-28", thresh="config:24-31")
AMD_UNCORE = dict(event="config:0-7,32-37", umask="config:8-15,24-27", rdwrmask="config:40-41",
                  enallcores="config:47", enallslices="config:46", sliceid="config:48-50",
                  threadmask="config:56-57")
TOPDOWN = {"slots": "event=0,umask=4"} | {
    f"topdown-{name}": f"event=0,umask={0x80 + i:#x}"
    for i, name in enumerate(
        "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound".split())}
TSX = {"cycles-t": "config=0x10000003c", "cycles-ct": "config=0x30000003c",
       "tx-start": "event=0xc9,umask=1", "el-start": "event=0xc8,umask=1"}
SERVER = "cha_0 cha_1 imc_0 imc_1 upi_0 iio_0 irp_0 m2m_0 m3upi_0 m2pcie_0 pcu ubox".split()
CLIENT = "cbox_0 cbox_1 arb clock".split()


@dataclass
class Pmu:
    name: str
    formats: dict
    events: dict = field(default_factory=dict)
    # "cpus" for one type of core, "cpumask" for an uncore PMU, or neither.
    files: dict = field(default_factory=dict)
    type: int = 0

    def cpu_count(self):
        listed = self.files.get("cpus", self.files.get("cpumask"))
        return os.cpu_count() if listed is None else len(listed.split(","))


def numbered(names):
    return {name: f"event={i}" for i, name in enumerate(names.split())}


def uncore(name, formats, events=None):
    return Pmu(name, formats, events or {}, {"cpumask": "0"})


def x86_others():
    event = {"event": "config:0-63"}
    states = lambda numbers: numbered(" ".join(f"c{n}-residency" for n in numbers))
    return [Pmu("msr", event, numbered("tsc aperf mperf ptsc smi")),
            uncore("power", event, numbered("none energy-cores energy-pkg energy-ram")),
            uncore("cstate_core", event, states([1, 3, 6, 7])),
            uncore("cstate_module", event, states([6])),
            uncore("cstate_pkg", event, states([2, 3, 6, 7, 8, 9, 10]))]


def intel(boxes, events, cores=None):
    cores = cores or [Pmu("cpu", INTEL, events)]
    return cores + x86_others() + [uncore(f"uncore_{box}", UNCORE) for box in boxes]


def amd():
    boxes = ["amd_l3", "amd_df", "amd_umc_0", "amd_umc_1"]
    return [Pmu("cpu", AMD)] + x86_others() + [uncore(box, AMD_UNCORE) for box in boxes]


def cpus(numbers):
    return {"cpus": ",".join(map(str, numbers))}


def arm(slots):
    files = cpus(range(os.cpu_count())) | {"caps/slots": hex(slots)}
    return [Pmu("armv8_pmuv3_0", {"event": "config:0-15"}, files=files)]


def hybrid():
    return [Pmu("cpu_core", INTEL, TOPDOWN, cpus([0])),
            Pmu("cpu_atom", INTEL, files=cpus(range(1, os.cpu_count())))]


# perf's id for each CPU, and its PMUs.
MACHINES = {
    "skylake": ("GenuineIntel-6-5E-3", intel(CLIENT, TSX)),
    "skylakex": ("GenuineIntel-6-55-4", intel(SERVER, TSX)),
    "cascadelakex": ("GenuineIntel-6-55-6", intel(SERVER, TSX)),
    "icelakex": ("GenuineIntel-6-6A-6", intel(SERVER, TOPDOWN)),
    "sapphirerapids": ("GenuineIntel-6-8F-8", intel(SERVER, TOPDOWN)),
    "alderlake": ("GenuineIntel-6-97-2", intel(CLIENT, {}, hybrid())),
    "sierraforest": ("GenuineIntel-6-AF-3", intel(SERVER, {})),
    "zen2": ("AuthenticAMD-23-31-0", amd()),
    "zen4": ("AuthenticAMD-25-11-1", amd()),
    "zen5": ("AuthenticAMD-26-2-1", amd()),
    "cortex-a72": ("0x00000000410fd083", arm(0)),
    "neoverse-n1": ("0x00000000413fd0c1", arm(0)),
    "neoverse-n2": ("0x00000000410fd490", arm(5)),
    "neoverse-v2": ("0x00000000410fd4f0", arm(8)),
}


def describe_cpu(cpuid):
    if cpuid.startswith("0x"):
        midr = int(cpuid, 16)
        return {"CPU implementer": hex(midr >> 24), "CPU architecture": 8,
                "CPU variant": hex(midr >> 20 & 15), "CPU part": hex(midr >> 4 & 0xFFF),
                "CPU revision": midr & 15}
    vendor, family, model, stepping = cpuid.split("-")
    return {"vendor_id": vendor, "cpu family": family, "model": int(model, 16),
            "stepping": int(stepping, 16), "bogomips": 4000}


def write(folder: Path, name):
    """Makes folder/sys and folder/cpuinfo. No kernel has PMUs of these types, but for `cpu`."""
    cpuid, pmus = MACHINES[name]
    for number, pmu in enumerate(pmus):
        pmu.type = 4 if pmu.name in ("cpu", "cpu_core") else 5000 + number
        files = {"type": pmu.type} | pmu.files
        files |= {f"format/{term}": bits for term, bits in pmu.formats.items()}
        files |= {f"events/{event}": terms for event, terms in pmu.events.items()}
        for file, text in files.items():
            path = folder / "sys/bus/event_source/devices" / pmu.name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
    (folder / "sys/devices").mkdir()
    (folder / "sys/devices/system").symlink_to("/sys/devices/system")
    for pmu in pmus:
        (folder / "sys/devices" / pmu.name).symlink_to(f"../bus/event_source/devices/{pmu.name}")
    lines = "".join(f"{key}\t: {value}\n" for key, value in describe_cpu(cpuid).items())
    (folder / "cpuinfo").write_text("".join(f"processor\t: {cpu}\n{lines}\n" for cpu in range(os.cpu_count())))
