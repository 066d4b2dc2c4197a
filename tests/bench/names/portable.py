#!/usr/bin/python3
"""Usage: portable.py BUILD PERF_X86 PERF_ARM64

Gives perf and pmud the same counts, and compares each portable metric with perf's own.
scripts/bench-names runs it. perf runs on a made-up sysfs, with chosen_counts.c in place of the
kernel. pmud gives its formula and its events' codes through `pmuctl explain`.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOLERANCE = 0.001
SECONDS = 2
CORE, MEMORY = 4, 12
# docs/performance.md gives the reasons.
KNOWN_DIFFERENCES = {(model, "flops") for model in
                     ("skylakex", "cascadelakex", "sapphirerapids", "emeraldrapids")}


def shares(*names):
    ours = ("retiring bad-speculation frontend backend mispredicts machine-clears fetch-latency "
            "fetch-bandwidth memory core light heavy").split()
    return {f"topdown-{own}": (name, 0.01) for own, name in zip(ours, names)}


# For each portable metric: perf's, and the factor from perf's unit to ours.
INTEL = ["tma_" + name for name in
         ("retiring bad_speculation frontend_bound backend_bound branch_mispredicts machine_clears "
          "fetch_latency fetch_bandwidth memory_bound core_bound light_operations "
          "heavy_operations").split()]
INTEL_RATES = {"llc-mpki": ("tma_info_memory_l3mpki", 1), "flops": ("tma_info_system_gflops", 1e9)}
INTEL_MEMORY = {"memory-read-bandwidth": ("memory_bandwidth_read", 1e6),
                "memory-write-bandwidth": ("memory_bandwidth_write", 1e6),
                "memory-bandwidth": ("memory_bandwidth_total", 1e6)}
CLIENT = shares(*INTEL[:10]) | INTEL_RATES
SERVER = shares(*INTEL) | INTEL_RATES | INTEL_MEMORY
FIRST_LEVEL = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"]
AMD = {"topdown-smt": ("smt_contention", 0.01),
       "memory-read-bandwidth": ("umc_mem_read_bandwidth", 1e6),
       "memory-write-bandwidth": ("umc_mem_write_bandwidth", 1e6),
       "memory-bandwidth": ("umc_mem_bandwidth", 1e6)}
ARM = {"llc-mpki": ("ll_cache_read_mpki", 1),
       "frontend-stall-ratio": ("frontend_stalled_cycles", 0.01),
       "backend-stall-ratio": ("backend_stalled_cycles", 0.01)}

# perf's id of each model, its slots in a cycle, and the metrics that both have.
MODELS = {
    "x86": {
        "skylake": ("GenuineIntel-6-5E-3", 4, CLIENT),
        "skylakex": ("GenuineIntel-6-55-4", 4, CLIENT | INTEL_MEMORY),
        "cascadelakex": ("GenuineIntel-6-55-7", 4, CLIENT | INTEL_MEMORY),
        "icelake": ("GenuineIntel-6-7E-5", 5, CLIENT),
        "tigerlake": ("GenuineIntel-6-8C-1", 5, CLIENT),
        "icelakex": ("GenuineIntel-6-6A-6", 5, CLIENT | INTEL_MEMORY),
        "sapphirerapids": ("GenuineIntel-6-8F-8", 6, SERVER),
        "emeraldrapids": ("GenuineIntel-6-CF-2", 6, SERVER),
        "zen4": ("AuthenticAMD-25-11-1", 6, AMD | shares(
            *FIRST_LEVEL, "bad_speculation_mispredicts", "bad_speculation_pipeline_restarts",
            "frontend_bound_latency", "frontend_bound_bandwidth", "backend_bound_memory",
            "backend_bound_cpu", "retiring_fastpath", "retiring_microcode")),
        "zen5": ("AuthenticAMD-26-2-1", 8, AMD | shares(
            *FIRST_LEVEL, "bad_speculation_from_mispredicts",
            "bad_speculation_from_pipeline_restarts", "frontend_bound_by_latency",
            "frontend_bound_by_bandwidth", "backend_bound_by_memory", "backend_bound_by_cpu",
            "retiring_from_fastpath", "retiring_from_microcode")),
    },
    "arm64": {
        "neoverse-n1": ("0x00000000413fd0c1", 0, ARM),
        "neoverse-v1": ("0x00000000411fd401", 8, ARM | shares(*FIRST_LEVEL)),
        "neoverse-n2-r0p2": ("0x00000000410fd492", 5, ARM | shares(*FIRST_LEVEL)),
        "neoverse-n2": ("0x00000000410fd493", 5, ARM | shares(*FIRST_LEVEL)),
        "neoverse-v2": ("0x00000000410fd4f1", 8, ARM | shares(*FIRST_LEVEL)),
    },
}

# The raw codes of the generic cycles, instructions, branch misses and stalls.
GENERIC = {"Genu": {0: 0x3c, 1: 0xc0, 5: 0xc5}, "Auth": {0: 0x76, 1: 0xc0, 5: 0xc3},
           "0x00": {0: 0x11, 1: 0x08, 5: 0x10, 7: 0x23, 8: 0x24}}
# No formula should be cut off at 0, so the events that others are parts of are made larger.
SIZES = {0x400: 40, 0x3c: 8, 0x11: 8, 0x7aa: 8, 0x3b: 8, 0x2d6: 8, 0x40004a3: 8, 0x3f: 20,
         0x3e: 10, 0x3d: 10, 0x3a: 3, 0x8000: 3, 0x8100: 3, 0x8200: 3, 0x8300: 3, 0x19c: 3,
         0x1000001a0: 3, 0xc1: 3, 0x1000060a0: 2}
AMD_SLOTS = (0x7aa, 0x1000001a0, 0x100001ea0, 0x1000060a0)
TOPDOWN_EVENTS = "retiring bad-spec fe-bound be-bound heavy-ops br-mispredict fetch-lat mem-bound"


def count_of(cpuid, slots, pmu, config):
    if pmu == 0:
        pmu, config = CORE, GENERIC[cpuid[:4]][config]
    if pmu == CORE and cpuid.startswith("Auth") and config == 0x76:
        return sum(count_of(cpuid, slots, pmu, each) for each in AMD_SLOTS) // slots
    # Each bit of this event's unit mask is a kind of instruction, and several count them all.
    if pmu == CORE and config & 0xff == 0xc7 and (config >> 8).bit_count() > 1:
        return sum(count_of(cpuid, slots, pmu, 0xc7 | 1 << bit)
                   for bit in range(8, 16) if config >> bit & 1)
    # AMD's event for all accesses to memory is that for reads and that for writes.
    if pmu == MEMORY and cpuid.startswith("Auth") and config == 0xa:
        return count_of(cpuid, slots, pmu, 0x10a) + count_of(cpuid, slots, pmu, 0x20a)
    size = SIZES.get(config, 0.1) if pmu == CORE else 1
    return int(1e9 * size * random.Random(f"{pmu}:{config}").uniform(1, 2))


def make_sysfs(root, cpuid, slots):
    files = {"devices/system/cpu/smt/active": "0", "devices/system/cpu/online": "0",
             "devices/system/cpu/possible": "0", "devices/system/cpu/present": "0"}
    for name in ("physical_package_id", "die_id", "core_id"):
        files[f"devices/system/cpu/cpu0/topology/{name}"] = 0
    core = {"type": CORE, "format/event": "config:0-7,32-35", "format/umask": "config:8-15",
            "format/edge": "config:18", "format/any": "config:21", "format/inv": "config:23",
            "format/cmask": "config:24-31"}
    memory = {"type": MEMORY, "cpumask": 0, "format/event": "config:0-7"}
    if cpuid.startswith("0x"):
        pmus = {"armv8_pmuv3_0": {"type": CORE, "cpus": 0, "format/event": "config:0-15",
                                  "caps/slots": hex(slots)}}
    elif cpuid.startswith("Auth"):
        pmus = {"cpu": core, "amd_umc_0": memory | {"format/rdwrmask": "config:8-9"}}
    else:
        pmus = {"cpu": core, "uncore_imc_0": memory | {"format/umask": "config:8-15"}}
        if slots > 4:
            core["events/slots"] = "event=0,umask=4"
            for index, name in enumerate(TOPDOWN_EVENTS.split()[:4 if slots == 5 else 8]):
                core[f"events/topdown-{name}"] = f"event=0,umask={0x80 + index}"
    for pmu, entries in pmus.items():
        files |= {f"bus/event_source/devices/{pmu}/{path}": text for path, text in entries.items()}
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(f"{text}\n")


def run_perf(command, cpuid, slots, names):
    """Returns the metrics' values by name."""
    with tempfile.TemporaryDirectory() as folder:
        make_sysfs(Path(folder), cpuid, slots)
        environment = os.environ | {"PERF_CPUID": cpuid, "SYSFS_PATH": folder, "COUNTS": ""}
        # The first run only tells which events perf opens.
        for _ in range(2):
            result = subprocess.run(
                [command, "stat", "-j", "-a", "-C", "0", "--metric-no-threshold", "-M", ",".join(names),
                 "--timeout", f"{SECONDS}000"], env=environment, capture_output=True, text=True, check=False)
            if result.returncode:
                sys.exit(f"perf failed for {cpuid}:\n{result.stderr}")
            for pmu, config in set(re.findall(r"(\d+):([0-9a-f]+)=", result.stdout)):
                if int(pmu) in (0, CORE, MEMORY):
                    count = count_of(cpuid, slots, int(pmu), int(config, 16))
                    environment["COUNTS"] += f" {pmu}:{config}={count}"
    values = {}
    for line in result.stderr.splitlines():
        value = re.search(r'"metric-value" : "([^"]*)", "metric-unit" : "[^"]*?(\w+)"', line)
        if value:
            values[value[2]] = float(value[1])
    return values


def evaluate(explanation, metric, cpuid, slots):
    def value_of(match):
        if match[1] == "duration_time":
            return repr(SECONDS)
        event = explanation["events"][match[1]]
        pmu = MEMORY if event.get("system_wide") else event["type"]
        return repr(count_of(cpuid, slots, pmu, int(event["config"], 16)) * event.get("scale", 1))

    text = re.sub(r"\{([^}]*)\}", value_of, explanation["formulas"][metric])
    return eval(text, {"d_ratio": lambda part, whole: part / whole if whole else 0})


def compare(pmuctl, perf, model, cpuid, slots, metrics):
    explanation = json.loads(subprocess.check_output(
        [*pmuctl, "explain", "--json", "--model", model, *metrics]))
    theirs = run_perf(perf, cpuid, slots, [name for name, _ in metrics.values()])
    differences = {}
    for metric, (name, factor) in metrics.items():
        expected = theirs[name] * factor
        # AMD's shares leave out the other thread's, and so do not add up to 1.
        if "topdown-smt" in metrics and metric.startswith("topdown") and metric != "topdown-smt":
            expected /= 1 - theirs["smt_contention"] / 100
        differences[metric] = abs(evaluate(explanation, metric, cpuid, slots) / expected - 1)
    agreeing = [value for value in differences.values() if value <= TOLERANCE]
    others = [name for name, value in differences.items() if not value <= TOLERANCE]
    print(f"| {model} | {len(agreeing)} of {len(metrics)} | {max(agreeing, default=0):.4%} | "
          f"{', '.join(others)} |")
    return {(model, name) for name in others}


def main():
    build, perf_x86, perf_arm64 = sys.argv[1:]
    differences = set()
    with tempfile.TemporaryDirectory() as folder:
        socket, config = Path(folder) / "socket", Path(folder) / "conf"
        config.touch()
        pmuctl = [f"{build}/client/pmuctl/pmuctl", "--socket", socket]
        with subprocess.Popen([f"{build}/daemon/pmud", "--socket", socket, "--config", config],
                              stderr=subprocess.DEVNULL) as daemon:
            try:
                while not socket.exists() and daemon.poll() is None:
                    time.sleep(0.05)
                print("| model | agree to 0.1% | the worst of those | differ |\n|---|---|---|---|")
                for architecture, perf in (("x86", perf_x86), ("arm64", perf_arm64)):
                    for model, (cpuid, slots, metrics) in MODELS[architecture].items():
                        differences |= compare(pmuctl, perf, model, cpuid, slots, metrics)
            finally:
                daemon.terminate()
    if differences != KNOWN_DIFFERENCES:
        sys.exit(f"unexpected: {sorted(differences ^ KNOWN_DIFFERENCES)}")


main()
