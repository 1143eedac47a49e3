"""How fast the manual's queries answer for 10,000 captures of 1,000 hosts, and what those take."""

import glob
import os
import subprocess
import tempfile
import time

import servers
from common import TABLES, WORKLOADS, manual_queries, record, weft

HOSTS, CAPTURES = 1000, 10000
REAL = 20

# Many sleeping threads, a contended lock, short programs, and a client with its server.
SLEEPERS = """
import threading, time
for n in range(200):
    threading.Thread(target=lambda n=n: [time.sleep(0.1 + n / 50) for _ in range(9999)]).start()
"""
MACHINE = f"""/usr/bin/python3 -c '{SLEEPERS}' &
while :; do
    {WORKLOADS}/demo; {WORKLOADS}/talker short 100; ls -lR /usr/include | sort | gzip
done"""


def record_windows(name, count, *options):
    os.mkdir(name)
    busy = subprocess.Popen(
        ["sh", "-c", MACHINE], stdout=subprocess.DEVNULL, start_new_session=True
    )
    time.sleep(0.5)
    children = subprocess.check_output(["pgrep", "-d,", "-g", str(busy.pid)], text=True).strip()
    record("host", f"{name}/w", "-g", "-p", children, "--snapshots", str(count), *options)
    os.killpg(busy.pid, 9)
    return glob.glob(f"{name}/*")


def stored(server):
    for table in TABLES:
        server.ask(f"OPTIMIZE TABLE weft.{table}_rows FINAL")
    return server.rows(
        "SELECT table, sum(rows), sum(bytes_on_disk) FROM system.parts WHERE database = 'weft' "
        "AND active AND table != 'settings' GROUP BY table ORDER BY table"
    )


def measure_size(server, title, paths):
    start = time.monotonic()
    weft("push", server.url, *paths)
    seconds = time.monotonic() - start
    tables = stored(server)
    size = sum(int(row[2]) for row in tables) / len(paths)
    file_size = sum(map(os.path.getsize, paths)) / len(paths)
    print(f"{title}: {size / 1024:.1f} KiB in ClickHouse and {file_size / 1024:.0f} KiB as a file,")
    print(f"  pushed in {1000 * seconds / len(paths):.0f} ms; rows:", end="")
    print("".join(f" {name[:-5]} {int(rows) // len(paths)}" for name, rows, _ in tables))


def simulate_fleet(server):
    """Copies the real rows, to other hosts, days and releases, and with other amounts."""
    for table in TABLES:
        key = "id" if table == "captures" else "capture"
        host = f"cityHash64(push, copy) % {HOSTS}"
        changed = {
            "push": "cityHash64(push, copy)",
            key: f"concat({key}, '-', toString(copy))",
            "host": f"concat('host-', toString({host}))",
            "time": "time - copy * 1000",
            "labels": "[copy % 2 ? 'release=1.4' : 'release=1.5']",
            "total_ns": "total_ns + cityHash64(push, copy) % 1000",
        }
        columns = [row[0] for row in server.rows(f"DESCRIBE weft.{table}_rows")]
        values = ", ".join(changed.get(name, f"`{name}`") for name in columns)
        server.ask(
            f"INSERT INTO weft.{table}_rows SELECT {values} FROM weft.{table}_rows "
            f"ARRAY JOIN arrayMap(n -> n + 1, range({CAPTURES // REAL - 1})) AS copy "
            "SETTINGS max_block_size = 500"
        )


def time_queries(server):
    rows = ", ".join(f"{int(rows):,} {name[:-5]}" for name, rows, _ in stored(server))
    hosts = server.number("SELECT uniqExact(host) FROM weft.captures")
    print(f"{server.ask('SELECT version()').strip()}, {hosts} hosts: {rows}")
    for title, query in manual_queries():
        times = []
        for _ in range(3):
            start = time.monotonic()
            server.ask(query)
            times.append(time.monotonic() - start)
        print(f"  {1000 * sorted(times)[1]:5.0f} ms  {title}", flush=True)


def time_views(server):
    """Every query first finds the captures that are whole, among all that the shard has."""
    server.ask(
        "INSERT INTO weft.captures_rows (push, id, host, time) SELECT cityHash64(number), "
        "concat('host-1798891197123456789-', toString(number)), 'host', now() FROM numbers(1000000)"
    )
    start = time.monotonic()
    server.ask("SELECT count() FROM weft.findings")
    print(f"With a million more captures, any query takes {time.monotonic() - start:.2f} s")


with tempfile.TemporaryDirectory() as directory:
    os.chdir(directory)
    light = record_windows("light", 10, "--light", "--every", "10s")
    full = record_windows("full", REAL, "--every", "2s")
    server = servers.ClickHouse().start()
    measure_size(server, "A light window of 10 s", light)
    server.ask("DROP DATABASE weft")
    measure_size(server, "A full window of 2 s", full)
    simulate_fleet(server)
    time_queries(server)
    time_views(server)
    servers.stop_all()
