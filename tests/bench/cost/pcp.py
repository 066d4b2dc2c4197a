"""Performance Co-Pilot, run from its unpacked packages: pmcd, its perfevent agent and pmFetch."""

import ctypes
import os
import re

from lab import free_port, require

DOMAIN = 127
PM_CONTEXT_HOST = 1


class ValueSet(ctypes.Structure):
    _fields_ = [("pmid", ctypes.c_uint), ("numval", ctypes.c_int)]


def result_type(count):
    class Result(ctypes.Structure):
        _fields_ = [("timestamp", ctypes.c_long * 2), ("numpmid", ctypes.c_int),
                    ("vset", ctypes.POINTER(ValueSet) * count)]
    return Result


def write_files(folder, root, events):
    """Every path of pcp.conf is moved into the folder."""
    settings = re.sub(r"(?m)^(PCP_\w+_(?:DIR|PATH))=/", rf"\1={folder}/",
                      (root / "etc/pcp.conf").read_text())
    agent = root / "usr/lib/pcp/pmdas/perfevent/pmdaperfevent"
    files = {
        "pcp.conf": re.sub(r"(?m)^(PCP_USER|PCP_GROUP)=.*", r"\1=root", settings),
        "pmcd.conf": f"perfevent {DOMAIN} pipe binary {agent} -d {DOMAIN}\n",
        "var/lib/pcp/pmns/root": f"root {{\nperfevent {DOMAIN}:*:*\n}}\n",
        "var/lib/pcp/pmdas/perfevent/perfevent.conf": "\n".join(["[perf]", *events, ""]),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for name in ("run/pcp", "var/log/pcp/pmcd", "var/lib/pcp/tmp/pmcd"):
        (folder / name).mkdir(parents=True)


class Pcp:
    def __init__(self, lab, events):
        folder = lab.folder / "pcp"
        write_files(folder, lab.setup.peers, events)
        # The client library reads this too.
        os.environ["PCP_CONF"] = str(folder / "pcp.conf")
        self.socket = folder / "pmcd.socket"
        self.server = lab.start(
            lab.setup.peers / "usr/lib/pcp/bin/pmcd", "-f", "-A", "-i", "127.0.0.1", "-p", free_port(),
            "-s", self.socket, "-c", folder / "pmcd.conf", "-l", "-",
            environment={**os.environ, "PMCD_ROOT_AGENT": "0",
                         "LD_LIBRARY_PATH": str(lab.setup.peers / "usr/lib")})
        self.library = ctypes.CDLL(str(lab.setup.peers / "usr/lib/libpcp.so.3"))
        self.library.pmErrStr.restype = ctypes.c_char_p
        self.metrics = (ctypes.c_uint * len(events))()
        self.result = ctypes.POINTER(result_type(len(events)))()
        self.server.until_ready(lambda: self.connect(events))

    def call(self, function, *arguments):
        status = getattr(self.library, function)(*arguments)
        if status < 0:
            raise OSError(f"{function}: {self.library.pmErrStr(status).decode()}")

    def connect(self, events):
        names = [f"perfevent.hwcounters.{event.replace('-', '_')}.value".encode()
                 for event in events]
        self.call("pmNewContext", PM_CONTEXT_HOST, f"unix:{self.socket}".encode())
        self.call("pmLookupName", len(names), (ctypes.c_char_p * len(names))(*names), self.metrics)
        require(len(set(self.metrics)) == len(events), "PCP does not count every event")

    def fetch(self):
        """Returns how many values came."""
        self.call("pmFetch", len(self.metrics), self.metrics, ctypes.byref(self.result))
        count = sum(max(values.contents.numval, 0) for values in self.result.contents.vset)
        self.library.pmFreeResult(self.result)
        return count
