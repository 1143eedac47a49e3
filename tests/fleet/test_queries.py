"""The manual's queries, against what is known to be true. These run on both engines."""

import shlex
import sys

import test_tables
from common import answering_queries, captures, manual_queries, record, weft, weft_rows
from servers import write

# Three requests get their answers at once, and one waits until its connection is closed.
SILENT_SERVER = """
import socket, time
listener = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(listener.getsockname())
server = listener.accept()[0]
for _ in range(3):
    client.send(b"?"), time.sleep(0.02), server.recv(1), server.send(b"!"), client.recv(1)
client.send(b"?"), server.recv(1), time.sleep(0.05), server.close()
"""


def start():
    return test_tables.Engine().start()


def query_of(words):
    (query,) = [query for title, query in manual_queries() if words in title]
    return query


def push_text(server, name, release, lines):
    write(name, "".join(f"{line}\n" for line in lines))
    weft("import", "-o", f"{name}.data", name)
    weft("push", "--label", f"release={release}", server.url, f"{name}.data")


def test_the_manuals_ten_queries_answer():
    server = start()
    test_tables.push_two_releases(server)
    answers = {title: server.ask(query) for title, query in answering_queries()}
    assert len(answers) == 10 and all(answers.values()), answers

    command = bytes.fromhex(server.ask("SELECT hex(command) FROM weft.requests LIMIT 1").strip())
    assert "CAUSE" in weft(*shlex.split(command.decode())[1:]).stdout
    folded = server.ask(query_of("flame"))
    on_cpu = server.number("SELECT sum(total_ns) FROM weft.stacks WHERE kind = 'on-cpu'")
    assert f"\n0 1 {on_cpu} 0 1\n" in weft("draw", "-o", "-", "-", input=folded).stdout


def test_causes_and_releases_have_all_the_time_that_was_lost():
    server = start()
    paths = captures()[:2]
    calm = record("calm", "calm.data", "-e", "syscall", "sleep", "0.1")
    weft("push", "--label", "release=1.4", server.url, *paths, calm)
    findings = [
        (path, row) for path in paths for row in weft_rows("report", "--by", "finding", path)
    ]
    causes, releases = server.rows(query_of("top causes")), server.rows(query_of("Since which"))
    assert findings and {row[1] for row in releases} == {row["kind"] for _, row in findings}
    for _, kind, _, hosts, lost_ms in releases:
        lost = sum(row["lost_ns"] for _, row in findings if row["kind"] == kind)
        having = {path for path, row in findings if row["kind"] == kind}
        recorded = sum(weft_rows("info", path)[0]["duration_ns"] for path in having)
        seconds = [float(row[3]) for row in causes if row[0] == kind]
        assert abs(sum(seconds) - lost / 1e9) <= 0.001 * len(seconds), (kind, causes)
        assert abs(float(lost_ms) - 1000 * lost / recorded) <= 0.1, (kind, releases)
        assert int(hosts) == len(having)


def test_a_release_whose_sleeps_are_unknown_is_no_regression():
    server = start()
    query = query_of("two labels")
    switches = [("1.000", "IN"), ("1.001", "OUT preempt"), ("1.002", "IN"), ("1.003", "OUT")]
    for name, release, wakes in (("whole", 1.4, []), ("sleepless", 1.5, [("2.000", "IN")])):
        lines = [f"job 8 [000] {time}: PERF_RECORD_SWITCH {way}" for time, way in switches + wakes]
        push_text(server, name, release, lines)
    assert server.rows(query) == []
    assert server.rows(query.replace("release=1.5", "release=1.4")) == [["job", "33.33", "33.33"]]


def samples(seconds, *counts):
    """Of a millisecond each, spread evenly over so many seconds."""
    each = [(task, function) for task, function, count in counts for _ in range(count)]
    return [
        f"{task} [000] {1 + seconds * at / (len(each) - 1):.6f}: 1000000 cpu-clock: "
        f"{ord(function):x} {function}+0x1 (/a)"
        for at, (task, function) in enumerate(each)
    ]


def test_a_new_function_is_a_regression_and_a_longer_capture_or_another_host_is_none():
    server = start()
    push_text(server, "old", 1.4, samples(2, ("job 8", "f", 100), ("job 8", "h", 20)))
    push_text(server, "new", 1.5, samples(4, ("job 8", "f", 200), ("job 8", "g", 300)))
    push_text(server, "other", 1.4, samples(9, ("db 9", "f", 500)))
    assert server.rows(query_of("by function")) == [
        ["job", "g", "0", "75"],
        ["job", "f", "50", "50"],
        ["job", "h", "10", "0"],
    ]


def test_only_answered_requests_are_timed_and_their_time_in_the_queue_shows():
    server = start()
    weft("record", "-o", "silent.data", sys.executable, "-c", SILENT_SERVER)
    weft("push", server.url, "silent.data")
    own = weft_rows("sql", "SELECT * FROM requests WHERE role = 'server'", "silent.data")
    answered = [row for row in own if row["state"] == "answered"]
    from_read = sorted(row["total_ns"] for row in answered)
    from_arrival = sorted(row["total_ns"] + row["queue_ns"] for row in answered)
    ((_, *figures),) = server.rows(query_of("How fast"))
    assert figures == ["3", "1", *(f"[{ns[1]},{ns[2]}]" for ns in (from_read, from_arrival)), "3"]
    assert from_arrival[0] >= 20e6
    assert sorted(int(row[5]) for row in server.rows(query_of("worst requests"))) == from_read

    server.ask(
        "INSERT INTO weft.requests_rows (push, comm, role, state, total_ns) "
        "SELECT push, 'unix', 'server', 'answered', 7 FROM weft.captures_rows"
    )
    assert server.rows(query_of("How fast"))[1] == ["unix", "1", "0", "[7,7]", "[]", "0"]


def test_every_host_that_is_quiet_or_loses_events_is_listed_and_no_other():
    server = start()
    weft("push", "--init", server.url)
    server.ask(
        "INSERT INTO weft.captures_rows (push, id, host, time, lost) "
        "SELECT number, toString(number), toString(number), "
        "now() - (number < 30 ? 7200 : 0), number = 98 ? NULL : number = 99 FROM numbers(100)"
    )
    hosts = {int(row[0]) for row in server.rows(query_of("gone quiet"))}
    assert hosts == {*range(30), 98, 99}
