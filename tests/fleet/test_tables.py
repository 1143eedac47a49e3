"""What one server has after a push. These run on both engines."""

import os
import shutil
import subprocess

from common import ODD_HOST, ODD_THREAD, TABLES, WEFT, WORKLOADS
from common import captures, thread_time, weft, weft_rows
from servers import HERE, write

Engine = None


def counts(server):
    return [server.number(f"SELECT count() FROM weft.{table}") for table in TABLES]


def push_two_releases(server, *options):
    weft("push", *options, "--label", "release=1.4", server.url, *captures()[::2])
    weft(
        "push", *options, "--label", "release=1.5", "--label", "dc=x", server.url, *captures()[1::2]
    )


def total(server, column, table, path, more=""):
    hexed = os.fsencode(path).hex()
    capture = server.ask(f"SELECT hex(id) FROM weft.captures WHERE file = unhex('{hexed}')").strip()
    return server.number(
        f"SELECT sum({column}) FROM weft.{table} WHERE capture = unhex('{capture}') {more}"
    )


def test_totals_are_those_of_wefts_own_commands():
    server = Engine().start()
    weft("push", "--spans", server.url, *captures())
    seen = dict.fromkeys(range(9), 0)
    for path in captures():
        threads = weft_rows("report", "--by", "thread", path)
        pairs = [
            (threads, "total_ns", "threads", ""),
            (threads, "runnable_ns", "threads", ""),
            (threads, "voluntary", "threads", ""),
            (weft_rows("report", "--by", "finding", path), "lost_ns", "findings", ""),
            (weft_rows("sql", "SELECT * FROM requests", path), "sent_bytes", "requests", ""),
            (weft_rows("stacks", "--on-cpu", path), "total_ns", "stacks", "AND kind = 'on-cpu'"),
            (weft_rows("stacks", "--off-cpu", path), "total_ns", "stacks", "AND kind = 'off-cpu'"),
            (
                weft_rows("sql", "SELECT * FROM thread_states", path),
                "duration_ns",
                "thread_states",
                "",
            ),
        ]
        if "window" not in path:
            pairs.append((weft_rows("why", "--causes", path), "total_ns", "causes", ""))
        for place, (rows, column, table, more) in enumerate(pairs):
            own = sum(row[column] or 0 for row in rows)
            assert total(server, column, table, path, more) == own, (path, table, column)
            seen[place] += own
    assert all(seen.values()), seen


def test_a_window_without_a_command_has_the_causes_of_its_worst_findings():
    server = Engine().start()
    window = captures()[1]
    weft("push", server.url, window)
    findings = weft_rows("report", "--by", "finding", window)[:5]
    longest = sum(row["max_end_ns"] - row["max_at_ns"] for row in findings)
    assert findings
    assert total(server, "total_ns", "causes", window, "AND finding IS NOT NULL") == longest


def test_a_capture_has_its_machine_its_time_its_labels_and_its_file():
    server = Engine().start()
    path = captures()[1]
    weft("push", "--label", "a=b", "--label", "c=", server.url, os.path.basename(path))
    (info,) = weft_rows("info", path)
    (row,) = server.rows(
        "SELECT host, kernel, toString(time), labels, file, file_host, attempted FROM weft.captures"
    )
    date = info["date"].replace("T", " ").rstrip("Z")
    assert row == ["web-2", info["kernel"], date, "['a=b','c=']", path, "pusher", "\\N"], row


def test_a_capture_keeps_the_labels_of_its_recording_and_of_its_first_push():
    server = Engine().start()
    weft("record", "--label", "release=1.4", "--label", "z=a,b c", "-o", "own.data", "true")
    assert weft_rows("info", "own.data")[0]["labels"] == ["release=1.4", "z=a,b c"]
    said = weft("push", "--label", "release=1.5", "--label", "dc=x", server.url, "own.data").stderr
    assert "does not get release=1.5" in said
    assert "other labels" not in weft("push", "--label", "dc=x", server.url, "own.data").stderr
    assert "other labels" in weft("push", "--label", "dc=y", server.url, "own.data").stderr
    assert server.rows("SELECT labels FROM weft.captures") == [["['dc=x','release=1.4','z=a,b c']"]]


def test_what_a_capture_without_switches_has_not_seen_is_null():
    server = Engine().start()
    weft("record", "-e", "syscall,net", "-o", "blind.data", f"{WORKLOADS}/talker", "short", "5")
    weft("push", server.url, "blind.data")
    (row,) = server.rows(
        "SELECT count(total_ns), count(work_ns), count(cpu_wait_ns) FROM weft.requests "
        "WHERE role = 'server'"
    )
    assert int(row[0]) > 0 and row[1:] == ["0", "0"], row


def test_a_capture_counts_once_however_it_comes_again():
    server = Engine().start()
    path = captures()[0]
    shutil.copy(path, "copy.data")
    weft("seal", "--lines", "copy.data")
    racers = [
        subprocess.Popen([WEFT, "push", server.url, path], stderr=subprocess.DEVNULL)
        for _ in range(4)
    ]
    assert [racer.wait() for racer in racers] == [0] * 4
    before = counts(server)
    assert "2 there already" in weft("push", server.url, path, "copy.data").stderr
    said = weft("push", "--spans", "--label", "a=b", server.url, path, status=1).stderr
    assert "with other labels" in said
    assert "pushed 1 capture" in weft("push", "--spans", server.url, path).stderr
    assert counts(server) == before and before[0] == 1
    assert server.number("SELECT sum(total_ns) FROM weft.threads") == thread_time(path)
    assert server.number("SELECT sum(duration_ns) FROM weft.thread_states") == thread_time(path)


def test_names_from_a_traced_machine_stay_data():
    server = Engine().start()
    label = "k'=\\'; DROP DATABASE weft; --"
    weft("push", "--label", label, server.url, captures()[3])
    assert "1 there already" in weft("push", server.url, captures()[3]).stderr
    (row,) = server.rows("SELECT hex(host), hex(comm), hex(labels[1]) FROM weft.threads")
    assert [bytes.fromhex(text) for text in row] == [ODD_HOST, ODD_THREAD, label.encode()]


def test_a_file_that_cannot_be_pushed_holds_up_no_other():
    server = Engine().start()
    write("notes", "no capture")
    weft("record", "--raw", "-o", "raw.data", "true")
    with open(captures()[0], "rb") as whole, open("damaged.data", "wb") as damaged:
        data = bytearray(whole.read())
        data[len(data) // 2] ^= 1
        damaged.write(data)
    files = ["notes", "raw.data", "missing", "damaged.data", captures()[1]]
    said = weft("push", server.url, *files, status=1).stderr
    assert (
        "pushed 1 capture" in said and "4 not pushed" in said and "weft seal raw.data" in said
    ), said
    assert server.number("SELECT sum(total_ns) FROM weft.threads") == thread_time(captures()[1])


def schema_of(server):
    return server.ask(
        "SELECT table, name FROM system.columns WHERE database = 'weft' "
        "AND table NOT LIKE '%\\\\_rows' ORDER BY table, name"
    )


def test_the_columns_are_those_of_the_schemas_version():
    """When this fails, raise SCHEMA_VERSION and save the new list. No line may go."""
    server = Engine().start()
    weft("push", "--init", server.url)
    version = server.number("SELECT max(value) FROM weft.settings WHERE name = 'version'")
    with open(f"{HERE}/schema-{version}.tsv") as promised:
        assert schema_of(server) == promised.read()


def test_version_1_loses_no_column_and_keeps_its_rows():
    server = Engine().start()
    weft("push", server.url, captures()[2])
    before = counts(server)
    with open(f"{HERE}/schema-1.tsv") as promised:
        first = promised.read()
    for line in set(schema_of(server).splitlines()) - set(first.splitlines()):
        table, column = line.split()
        kept = [row.split()[1] for row in first.splitlines() if row.split()[0] == table]
        server.ask(f"DROP TABLE weft.{table}")
        server.ask(f"ALTER TABLE weft.{table}_rows DROP COLUMN {column}")
        server.ask(f"CREATE VIEW weft.{table} AS SELECT {', '.join(kept)} FROM weft.{table}_rows")
    server.ask("TRUNCATE TABLE weft.settings")
    server.ask("INSERT INTO weft.settings SELECT 'version', 1, 1")
    assert schema_of(server) == first
    weft("push", "--init", server.url)
    assert counts(server) == before
    assert server.number("SELECT count(queue_exact) FROM weft.requests") == 0


def test_tables_of_an_earlier_version_gain_what_they_lack_and_keep_their_rows():
    server = Engine().start()
    weft("push", server.url, captures()[0])
    whole = schema_of(server)
    for statement in (
        "DROP TABLE weft.threads",
        "ALTER TABLE weft.threads_rows DROP COLUMN voluntary",
        "CREATE VIEW weft.threads AS SELECT capture, total_ns FROM weft.threads_rows",
        "DROP TABLE weft.causes",
        "DROP TABLE weft.causes_rows",
        "TRUNCATE TABLE weft.settings",
    ):
        server.ask(statement)
    weft("push", server.url, captures()[1])
    assert schema_of(server) == whole
    assert server.rows(
        "SELECT DISTINCT host, isNull(voluntary) FROM weft.threads ORDER BY host"
    ) == [
        ["web-1", "1"],
        ["web-2", "0"],
    ]


def test_a_later_version_still_takes_this_ones_rows():
    server = Engine().start()
    weft("push", "--init", server.url)
    server.ask("ALTER TABLE weft.threads_rows ADD COLUMN later Nullable(UInt64)")
    server.ask("INSERT INTO weft.settings SELECT 'version', 999, 999")
    weft("push", server.url, captures()[0])
    assert server.number("SELECT sum(total_ns) FROM weft.threads") == thread_time(captures()[0])


def add_old_copies(server, days):
    """Of all that the server has, as other captures."""
    for table in TABLES:
        key = "id" if table == "captures" else "capture"
        columns = [row[0] for row in server.rows(f"DESCRIBE weft.{table}_rows")]
        changed = {
            "push": f"push - {days}",
            key: f"concat({key}, '-old')",
            "time": f"time - {days * 86400}",
        }
        values = ", ".join(changed.get(name, f"`{name}`") for name in columns)
        server.ask(f"INSERT INTO weft.{table}_rows SELECT {values} FROM weft.{table}_rows")


def test_retention_is_kept_on_the_server_and_drops_whole_captures():
    server = Engine().start()
    weft("push", "--retention", "30", server.url, captures()[0])
    fresh = counts(server)
    add_old_copies(server, 33)
    assert counts(server) == [2 * count for count in fresh]
    weft("push", server.url, captures()[0])
    assert counts(server) == fresh
    assert server.number("SELECT count() FROM weft.threads_rows") == fresh[1]

    add_old_copies(server, 29)
    weft("push", "--init", server.url)
    assert counts(server)[0] == 2
    add_old_copies(server, 400)
    weft("push", "--init", "--retention", "0", server.url)
    weft("push", "--init", server.url)
    assert counts(server)[0] == 3


def test_a_capture_that_has_expired_is_not_sent():
    server = Engine().start()
    old = f"{HERE}/../fixtures/v1/sealed.data"
    assert "1 older than its retention" in weft("push", "--retention", "1", server.url, old).stderr
    assert counts(server)[0] == 0
