"""The results, as a Markdown table."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Row:
    """A figure beside another. `limit` bounds their ratio, or the figure if it stands alone."""

    measure: str
    unit: str
    figure: float
    against: str = ""
    other: float = None
    limit: float = None

    def judged(self):
        return self.figure if self.other is None else self.figure / self.other

    def missed(self):
        return self.limit is not None and self.judged() > self.limit

    def amount(self, number):
        return f"{number:,.0f} {self.unit}" if number >= 100 else f"{number:.3g} {self.unit}"

    def cells(self):
        alone = self.other is None
        target = f"≤ {self.limit or 0:.3g} {self.unit if alone else '×'}"
        return [self.measure, self.amount(self.figure),
                "" if alone else f"{self.against}: {self.amount(self.other)}",
                "" if alone else f"{self.judged():.3g} ×",
                "none" if self.limit is None else target,
                "" if self.limit is None else "NO" if self.missed() else "yes"]


def describe_machine():
    model = re.search(r"(?m)^model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, "
            f"Linux {platform.release()}, load average {os.getloadavg()[0]:.1f} at the start")


def format_table(rows):
    lines = [["measure", "pmud", "against", "ratio", "target", "met"]]
    lines += [row.cells() for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
