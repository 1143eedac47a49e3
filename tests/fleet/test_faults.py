"""A push that is cut off, a server that fails, and one that is not to be trusted."""

import http.server
import os
import socket
import subprocess
import threading

from common import WEFT, WORKLOADS, captures, many_captures, record, thread_time, weft
from servers import PASSWORD, ClickHouse, ports, write
from test_tables import counts


class Relay:
    """Passes a client's bytes on to a server, and calls strike once so many have gone."""

    def __init__(self, server, budget=None, strike=None):
        self.server, self.budget, self.strike = server, budget, strike
        self.passed = 0
        self.ends = []  # of the requests, in bytes
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            client, _ = self.listener.accept()
            upstream = socket.socket()
            if upstream.connect_ex(("127.0.0.1", self.server.port)):
                client.close()
                continue
            threading.Thread(target=self.carry, args=(client, upstream, True), daemon=True).start()
            threading.Thread(target=self.carry, args=(upstream, client, False), daemon=True).start()

    def carry(self, source, sink, is_request):
        try:
            while data := source.recv(65536):
                if is_request and self.strike and self.passed + len(data) >= self.budget:
                    strike, self.strike = self.strike, None
                    sink.sendall(data[: self.budget - self.passed])
                    strike()
                    break
                self.passed += len(data) if is_request else 0
                if not is_request and self.ends[-1:] != [self.passed]:
                    self.ends.append(self.passed)
                sink.sendall(data)
        except OSError:
            pass
        for end in source, sink:
            try:
                end.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass


def push_command(url, paths, *options):
    return [WEFT, "push", "--spans", *options, url, *paths]


def cut_points(server, paths):
    """Within each request of a first push, and at its end."""
    relay = Relay(server)
    subprocess.run(push_command(relay.url, paths), check=True, capture_output=True)
    whole = counts(server)
    server.ask("DROP DATABASE weft")
    return whole, relay.ends


def expect_whole_or_absent(server, paths):
    """One query, so that it is one moment."""
    if not server.number(
        "SELECT count() FROM system.tables WHERE name = 'settings' AND database = 'weft'"
    ):
        return
    totals = set(map(thread_time, paths))
    captures_seen = server.number("SELECT count() FROM weft.captures")
    for table, column in ("threads", "total_ns"), ("thread_states", "duration_ns"):
        sums = server.rows(f"SELECT sum({column}) FROM weft.{table} GROUP BY capture")
        assert all(int(row[0]) in totals for row in sums) and len(sums) >= captures_seen


def expect_recovery(server, paths, whole):
    expect_whole_or_absent(server, paths)
    subprocess.run(push_command(server.url, paths), check=True, capture_output=True)
    assert counts(server) == whole
    for table, column in ("threads", "total_ns"), ("thread_states", "duration_ns"):
        assert server.number(f"SELECT sum({column}) FROM weft.{table}") == sum(
            map(thread_time, paths)
        )
    server.ask("DROP DATABASE weft")


def test_a_push_that_is_killed_in_or_after_any_request_loses_and_doubles_nothing():
    server, paths = ClickHouse().start(), many_captures()[:2]
    whole, ends = cut_points(server, paths)
    assert len(ends) > 20
    middles = [(before + end) // 2 for before, end in zip(ends[-7:], ends[-6:])]
    for budget in ends + middles:
        relay = Relay(server, budget, lambda: push.kill())
        push = subprocess.Popen(push_command(relay.url, paths), stderr=subprocess.DEVNULL)
        push.wait()
        expect_recovery(server, paths, whole)


def test_a_server_that_is_killed_loses_and_doubles_nothing():
    server, paths = ClickHouse().start(), many_captures()[:2]
    whole, ends = cut_points(server, paths)
    for budget in [ends[5], (ends[-7] + ends[-6]) // 2, *ends[-6:]]:
        relay = Relay(server, budget, server.kill)
        subprocess.run(push_command(relay.url, paths, "--retries", "0"), capture_output=True)
        server.kill()
        server.start()
        expect_recovery(server, paths, whole)


def test_a_push_whose_last_answer_is_lost_tries_again_and_counts_once():
    server, paths = ClickHouse().start(), many_captures()[:2]
    whole, ends = cut_points(server, paths)
    relay = Relay(server, ends[-1] - 20, lambda: None)
    run = subprocess.run(push_command(relay.url, paths), capture_output=True, text=True)
    assert run.returncode == 0 and "pushed 2 captures" in run.stderr, run.stderr
    assert relay.strike is None and counts(server) == whole


def test_a_reader_never_sees_half_a_capture_that_is_streamed():
    server = ClickHouse().start()
    paths = [record("big", "big.data", f"{WORKLOADS}/pingpong", "150000", "same"), *many_captures()]
    weft("push", "--init", server.url)
    relay = Relay(server)
    push = subprocess.Popen(push_command(relay.url, paths), stderr=subprocess.DEVNULL)
    while push.poll() is None:
        expect_whole_or_absent(server, paths)
    assert push.returncode == 0
    assert server.number("SELECT count() FROM weft.thread_states") > 1100000
    assert server.number("SELECT sum(duration_ns) FROM weft.thread_states") == sum(
        map(thread_time, paths)
    )
    assert relay.passed < 30 * server.number("SELECT count() FROM weft.thread_states")


def tries_of(status, body):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    requests = []
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{mock.server_port}"
        said = weft("push", "--init", "--retries", "1", url, status=1).stderr
        mock.shutdown()
    assert "\033" not in said
    return len(requests), said


def test_only_what_may_pass_is_tried_again_and_only_so_often():
    assert tries_of(500, b"Code: 252. DB::Exception: Too many parts")[0] == 2
    assert tries_of(503, b"<html>\033[2Jlater</html>")[0] == 2
    assert tries_of(500, b"Code: 243. DB::Exception: no space")[0] == 1
    assert tries_of(302, b"")[0] == 1
    assert "does not answer as ClickHouse does" in tries_of(200, b"<html>")[1]


def test_tls_is_verified_and_a_password_is_never_shown():
    server, port = ClickHouse(), next(ports)
    subprocess.run(
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=db "
        "-addext subjectAltName=IP:127.0.0.1".split(),
        check=True,
        capture_output=True,
    )
    server.settings = f"""<https_port>{port}</https_port><openSSL><server>
<certificateFile>{os.getcwd()}/cert.pem</certificateFile>
<privateKeyFile>{os.getcwd()}/key.pem</privateKeyFile>
<verificationMode>none</verificationMode></server></openSSL>"""
    server.later_ports.append(port)
    server.start()
    url, trusting = f"https://127.0.0.1:{port}", ["--ca-file", "cert.pem", "--user", "pusher"]
    wrong = {**os.environ, "CLICKHOUSE_PASSWORD": PASSWORD + "!"}
    write("password", f"\ufeff{PASSWORD}\r\n")
    said = [
        weft("push", "--init", url, status=1).stderr,
        weft("push", "--init", *trusting, f"https://localhost:{port}", status=1).stderr,
        weft("push", "--init", *trusting, url, env=wrong, status=1).stderr,
        weft("push", "--init", "https://pusher:s3cret@127.0.0.1", status=2).stderr,
        weft("push", "--init", "https://127.0.0.1/?password=s3cret", status=2).stderr,
        weft("push", "--init", "pusher:s3cret@127.0.0.1", status=2).stderr,
        weft(
            "push", *trusting, "--password-file", "password", url, captures()[0], env=wrong
        ).stderr,
        weft("push", "--init", *trusting, url, env={"CLICKHOUSE_PASSWORD": PASSWORD}).stderr,
    ]
    assert "certificate" in said[0] and "localhost" in said[1] and "Code: 193" in said[2], said
    assert not any("s3cret" in text or "Trying again" in text for text in said), said
    assert counts(server)[0] == 1
