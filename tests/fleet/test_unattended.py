"""The systemd unit's command, with a server that is down for a while."""

import glob
import os
import shlex
import shutil
import subprocess
import time

from common import WEFT, WORKLOADS, thread_time
from servers import TOP, ClickHouse


def command_of_unit():
    """With short times, a target in place of the whole machine, and a user that there is."""
    with open(f"{TOP}/packaging/weft-flight.service") as unit:
        (line,) = [
            line
            for line in unit.read().replace("\\\n", "").splitlines()
            if line.startswith("ExecStart=")
        ]
    for old, new in {
        "ExecStart=": "",
        "@BINDIR@": os.path.abspath("bin"),
        "/var/lib/weft": "state",
        "--user=weft": "--user=nobody",
        " -a ": " ",
        "$$": "$",
        "$WEFT_RECORD": "--flight 300ms --every 300ms",
    }.items():
        assert old in line, old
        line = line.replace(old, new)
    return shlex.split(line)


def await_true(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_files_wait_while_the_server_is_down_even_over_a_restart_with_a_new_label():
    server = ClickHouse()
    os.mkdir("bin")
    os.mkdir("state")
    for program in WEFT, f"{WEFT}-push":
        shutil.copy(program, "bin")
    target = subprocess.Popen([f"{WORKLOADS}/stall", "600000", "0"], stdout=subprocess.DEVNULL)

    def start(release):
        return subprocess.Popen(
            command_of_unit() + ["-p", str(target.pid), "--label", f"release={release}"],
            env={**os.environ, "WEFT_PUSH": f"--retries 0 {server.url}"},
            stderr=subprocess.DEVNULL,
        )

    recorder = start(7)
    await_true(lambda: len(glob.glob("state/.*.pending")) >= 4)
    assert recorder.poll() is None
    recorder.terminate()
    assert recorder.wait() == 0
    waiting = len(glob.glob("state/*"))

    recorder = start(8)
    await_true(lambda: len(glob.glob("state/*")) > waiting)
    server.start()
    await_true(lambda: not glob.glob("state/.*.pending"))
    recorder.terminate()
    assert recorder.wait() == 0
    target.kill()
    await_true(lambda: not glob.glob("state/.*.pending"))
    files = glob.glob("state/*")
    assert server.rows(
        "SELECT labels, count() FROM weft.captures GROUP BY labels ORDER BY labels"
    ) == [
        ["['release=7']", str(waiting)],
        ["['release=8']", str(len(files) - waiting)],
    ]
    assert server.number("SELECT sum(total_ns) FROM weft.threads") == sum(map(thread_time, files))
