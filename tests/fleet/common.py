"""What the tests and the benchmark share: weft, some real captures, and the manual's queries."""

import functools
import json
import os
import re
import socket
import subprocess
import sys

from servers import TOP

WEFT = f"{TOP}/build/weft"
WORKLOADS = f"{TOP}/build/tests/workloads"
TABLES = ("captures", "threads", "findings", "requests", "stacks", "causes")

# Names that would end a literal, a statement or a row.
ODD_HOST = b"h');--\\\t\xff"
ODD_THREAD = b"';DROP\\\n\t\xfe`x"


def weft(*words, status=0, **options):
    run = subprocess.run(
        [WEFT, *words], capture_output=True, text=True, errors="surrogateescape", **options
    )
    assert run.returncode == status, f"weft {words} ended with {run.returncode}: {run.stderr}"
    return run


def weft_rows(*words):
    return [json.loads(line) for line in weft(*words, "--json").stdout.splitlines()]


def record(host, name, *words):
    socket.sethostname(host)
    weft("record", "-o", name, *words)
    return os.path.abspath(name)


@functools.cache
def captures():
    """A command, a window without one, a server with requests, and a program with odd names."""
    renames = f"open('/proc/self/comm', 'wb').write({ODD_THREAD}); sum(range(3000000))"
    made = [
        record("web-1", "demo.data", "-g", f"{WORKLOADS}/demo"),
        record("web-2", "window.data", "-g", "--light", "--flight", "700ms", f"{WORKLOADS}/demo"),
        record("db-1", "it's requests.data", "-g", f"{WORKLOADS}/talker", "short", "200"),
        record(ODD_HOST, "odd.data", "-g", "-F", "999", sys.executable, "-c", renames),
    ]
    socket.sethostname("pusher")
    return made


@functools.cache
def many_captures():
    """Windows of a busy program, each with thousands of spans."""
    os.mkdir("many")
    record("busy", "many/w", "-g", "--every", "100ms", "--snapshots", "8", f"{WORKLOADS}/demo")
    return sorted(os.path.abspath(f"many/{name}") for name in os.listdir("many"))


@functools.cache
def thread_time(path):
    return sum(row["total_ns"] for row in weft_rows("report", "--by", "thread", path))


def manual_queries():
    with open(f"{TOP}/docs/fleet.md") as page:
        return re.findall(r"^### \d+\. ([^\n]*).*?^```sql\n(.*?)^```", page.read(), re.M | re.S)


def answering_queries():
    """As they are an hour from now, when every host has gone quiet."""
    return [
        (title, query.replace("now() - 3600", "now() + 1")) for title, query in manual_queries()
    ]
