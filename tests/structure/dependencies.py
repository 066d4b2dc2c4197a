#!/usr/bin/python3
"""Usage: dependencies.py SOURCE_FOLDER BUILD_FOLDER

Holds the product to the order of folders in docs/design.md. It reads the symbols of the compiled
objects, and fails on a call or an #include that points up that order, and on files that call each
other in a circle.
"""

import graphlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def read_order(design):
    """Each folder's row in the table. Folders of one row may not use each other."""
    rows = [row.split("|")[1] for row in design.splitlines() if re.match(r"\| `[\w/]+/`", row)]
    return {folder: rank for rank, row in enumerate(rows) for folder in re.findall("`(.*?)`", row)}


def folder_of(source, order):
    """The innermost folder of the table. `daemon/` stands for its own files only."""
    folders = [folder for folder in order if source.startswith(folder)]
    folder = max(folders, key=len, default=None)
    if folder == "daemon/" and source.count("/") > 1:
        return None
    return folder


def may_use(user, used, order):
    above, below = folder_of(user, order), folder_of(used, order)
    if not above or not below:
        return False
    if user.startswith("client/") and used.startswith("daemon/"):
        return False
    return above == below or order[above] < order[below]


def read_symbols(objects):
    """Returns the sources that define each global symbol, and the symbols that each source needs."""
    definers, needs = {}, {}
    for source, path in objects.items():
        listing = subprocess.check_output(["nm", "--extern-only", "--portability", path], text=True)
        needs[source] = []
        for name, kind, *_ in map(str.split, listing.splitlines()):
            if kind == "U":
                needs[source].append(name)
            else:
                definers.setdefault(name, []).append(source)
    return definers, needs


def find_calls(objects, order):
    """Yields (caller, callee, symbol). Programs may have a name in common: the nearest one counts."""
    definers, needs = read_symbols(objects)
    for source, names in needs.items():
        for name in filter(definers.__contains__, names):
            own = [f for f in definers[name] if folder_of(f, order) == folder_of(source, order)]
            allowed = [f for f in definers[name] if may_use(source, f, order)]
            yield source, (own or allowed or definers[name])[0], name


def upward_calls(objects, order):
    return [f"{caller} uses {name} of {callee}" for caller, callee, name in find_calls(objects, order)
            if not may_use(caller, callee, order)]


def circles(objects, order):
    graph, found = {}, []
    for caller, callee, name in find_calls(objects, order):
        graph.setdefault(caller, {})[callee] = name
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return found
        except graphlib.CycleError as error:
            files = error.args[1][::-1]
        steps = [f"{caller} -({graph[caller][callee]})->" for caller, callee in zip(files, files[1:])]
        found.append(" ".join(steps + files[:1]))
        del graph[files[0]][files[1]]


def upward_includes(top, order):
    """Types and inline functions leave no symbol."""
    found = []
    for path in sorted(p for root in {f.split("/")[0] for f in order} for p in (top / root).rglob("*.[ch]")):
        source = str(path.relative_to(top))
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            if (top / header).exists() and not may_use(source, header, order):
                found.append(f"{source} includes {header}")
    return found


def product_objects(top, build):
    objects = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = (build / entry["file"]).resolve()
        if not entry["output"].startswith("tests/") and not source.is_relative_to(build):
            objects[str(source.relative_to(top))] = build / entry["output"]
    return objects


def missed_faults():
    """Tries the checks on a small tree that has one fault of each kind."""
    texts = {
        "upper/a.c": "void b(void); void a(void) { b(); }",
        "upper/b.c": "void c(void); void b(void) { c(); }",
        "upper/c.c": "void a(void); void c(void) { a(); }",
        "lower/d.c": '#include "upper/a.h"\nvoid d(void) { a(); }',
    }
    order = read_order("| `upper/` | |\n| `lower/` | |")
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        for source, text in {**texts, "upper/a.h": "void a(void);"}.items():
            (top / source).parent.mkdir(exist_ok=True)
            (top / source).write_text(text)
        objects = {source: top / f"{source}.o" for source in texts}
        for source, path in objects.items():
            subprocess.run(["cc", "-I", top, "-c", top / source, "-o", path], check=True)
        results = {"circle": circles(objects, order), "call": upward_calls(objects, order),
                   "include": upward_includes(top, order)}
    return [f"expected one {kind}, found {found}" for kind, found in results.items() if len(found) != 1]


def main():
    top, build = (Path(name).resolve() for name in sys.argv[1:])
    order = read_order((top / "docs/design.md").read_text())
    objects = product_objects(top, build)
    results = {
        "the checks find planted faults": missed_faults(),
        "every source is in a folder of the table": [f for f in objects if not folder_of(f, order)],
        "no call points up the order": upward_calls(objects, order),
        "no include points up the order": upward_includes(top, order),
        "no files call each other in a circle": circles(objects, order),
    }
    failed = {name: faults for name, faults in results.items() if faults}
    for name, faults in failed.items():
        print(f"FAIL {name}", *faults, sep="\n  ")
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed, 0 skipped")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
