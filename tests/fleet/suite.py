"""Usage: suite.py fleet|fleet-current [WORD...]. Runs the tests of weft push, and prints TAP."""

import os
import signal
import sys
import tempfile
import traceback

import servers
import test_cluster
import test_faults
import test_queries
import test_tables
import test_unattended

TIMEOUT_SECONDS = 300


def time_out(*_):
    raise AssertionError(f"timed out after {TIMEOUT_SECONDS} s")


def passes(test):
    """Prints a failure's way through the tests' own files, in the form that run-tests repeats."""
    signal.signal(signal.SIGALRM, time_out)
    signal.alarm(TIMEOUT_SECONDS)
    try:
        test()
    except Exception as error:
        for frame in traceback.extract_tb(error.__traceback__):
            if frame.filename.startswith(servers.HERE):
                place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
                print(f"# {place}: {frame.line}")
        print(f"# {place}: {error!a}")
        for server in servers.running:
            if server.process.poll() is not None:
                print(f"# {server.url} has ended with {server.process.returncode}:")
                print("".join(f"# {line!a}\n" for line in server.log().splitlines()[-20:]), end="")
        return False
    finally:
        signal.alarm(0)
        servers.stop_all()
    return True


def main():
    is_current = sys.argv[1] == "fleet-current"
    modules = [test_tables, test_queries]
    modules += [] if is_current else [test_cluster, test_faults, test_unattended]
    test_tables.Engine = servers.Chdb if is_current else servers.ClickHouse
    tests = [
        test
        for module in modules
        for name, test in vars(module).items()
        if name.startswith("test_")
        and callable(test)
        and any(word in f"{module.__name__}.{name}" for word in sys.argv[2:] or [""])
    ]
    failures = 0
    print(f"1..{len(tests)}", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        os.chdir(directory)
        for number, test in enumerate(tests, 1):
            outcome = "ok" if passes(test) else "not ok"
            failures += outcome != "ok"
            print(outcome, number, test.__name__.removeprefix("test_"), flush=True)
    return 1 if failures else 0


sys.exit(main())
