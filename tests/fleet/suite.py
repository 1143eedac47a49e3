"""Usage: suite.py fleet|fleet-current [WORD...]. Runs the tests of weft push, and prints TAP."""

import os
import sys
import tempfile
import traceback

import servers
import test_cluster
import test_faults
import test_tables
import test_unattended


def main():
    is_current = sys.argv[1] == "fleet-current"
    modules = [test_tables] + ([] if is_current else [test_cluster, test_faults, test_unattended])
    test_tables.Engine = servers.Chdb if is_current else servers.ClickHouse
    tests = [
        test
        for module in modules
        for name, test in vars(module).items()
        if name.startswith("test_")
        and any(word in f"{module.__name__}.{name}" for word in sys.argv[2:] or [""])
    ]
    failures = 0
    print(f"1..{len(tests)}", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        os.chdir(directory)
        for number, test in enumerate(tests, 1):
            outcome = "ok"
            try:
                test()
            except Exception:
                print(
                    "".join(f"# {line!a}\n" for line in traceback.format_exc().splitlines()), end=""
                )
                outcome = "not ok"
                failures += 1
            servers.stop_all()
            print(outcome, number, test.__name__.removeprefix("test_"), flush=True)
    return 1 if failures else 0


sys.exit(main())
