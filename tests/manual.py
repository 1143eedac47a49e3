#!/usr/bin/python3
"""Checks the manual: runs its examples, and follows its links.

docs/testing.md has the rules for an example. Prints each fault as PAGE:LINE, and then exits with 1.
"""
import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
GAP = "..."
NOBODY = 65534
SECONDS_FOR_A_COMMAND = 60

RECORDS = re.compile(r"\bweft (record|top)\b(.*)", re.DOTALL)
RUNS = re.compile(r"(weft|cat) ")
SHOWS_STATUS = "echo $?"


@dataclass
class Example:
    """A command of a fenced block, and the lines under it. Places count from 0."""

    language: str
    place: int
    command: str
    output_place: int
    output: list


def is_whole(command):
    """Whether a shell would run this, and not ask for another line."""
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return False
    return not command.endswith(("\\", "|"))


class Page:
    def __init__(self, path):
        self.path = path
        self.lines = path.read_text(encoding="utf-8").splitlines()
        self.prose = []  # the lines, with those of fenced blocks blank
        self.examples = []
        language = example = None
        for place, line in enumerate(self.lines):
            fence = re.match(r"\s*```(\w*)", line)
            self.prose.append(line if language is None and not fence else "")
            if fence:
                language, example = fence[1] if language is None else None, None
            elif example and not is_whole(example.command):
                example.command += "\n" + line
                example.output_place += 1
            elif language is not None and line.lstrip().startswith("$ "):
                example = Example(language, place, line.lstrip()[2:], place + 1, [])
                self.examples.append(example)
            elif example:
                example.output.append(line.rstrip())

    def anchors(self):
        """As GitHub makes them of headings: a second "Limits" is limits-1."""
        anchors = set()
        for heading in re.findall(r"^#+ (.*)", "\n".join(self.prose), re.MULTILINE):
            anchor = stem = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            count = 0
            while anchor in anchors:
                count += 1
                anchor = f"{stem}-{count}"
            anchors.add(anchor)
        return anchors


def check_links(page):
    for place, line in enumerate(page.prose):
        for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", line)):
            if re.match(r"\w+:", link):
                continue
            name, _, anchor = link.partition("#")
            target = page.path.parent / name if name else page.path
            if not target.exists():
                yield place, f"the link to {link} leads to no file"
            elif anchor and target.suffix == ".md" and anchor not in Page(target).anchors():
                yield place, f"the link to {link} leads to no heading"


def matches(shown, printed):
    pattern = "".join(r"(?:.*\n)*?" if line == GAP else re.escape(line) + "\n" for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed))


def likeness(old, new):
    """From 0 to 1. Numbers count for little, since a new recording changes them all."""
    if old == new:
        return 1
    old, new = (re.sub(r"0x\w+|\d[\d.,]*", "0", line).split() for line in (old, new))
    return 0.9 * difflib.SequenceMatcher(None, old, new).ratio()


def find_start(excerpt, printed, earliest):
    def score(start):
        return sum(likeness(old, new) for old, new in zip(excerpt, printed[start:]))

    return max(range(earliest, len(printed)), key=score, default=earliest)


def find_end(excerpt, printed, start):
    """After the line that is most like the excerpt's last; of equals, nearest to its old length."""

    def score(end):
        return likeness(excerpt[-1], printed[end - 1]), -abs(end - start - len(excerpt))

    latest = min(start + 2 * len(excerpt), len(printed))
    return max(range(start + 1, latest + 1), key=score, default=start)


def refresh(shown, printed):
    """The lines of printed that stand where those of shown did, with the same gaps between."""
    excerpts = [[]]
    for line in shown:
        if line == GAP:
            excerpts.append([])
        else:
            excerpts[-1].append(line)

    result, end = [], 0
    for number, excerpt in enumerate(excerpts):
        if number:
            result.append(GAP)
        is_last = number == len(excerpts) - 1
        if excerpt or len(excerpts) == 1:
            start = find_start(excerpt, printed, end) if number else 0
            end = len(printed) if is_last else find_end(excerpt, printed, start)
            result += printed[start:end]
    return result


class Shell:
    """Runs commands in a copy of the examples, so that they may write files, and never as root."""

    def __init__(self, scratch, weft, examples):
        self.directory = scratch / "examples"
        shutil.copytree(examples, self.directory)
        # A checkout makes the sources newer than the captures, which weft would remark on.
        for path in self.directory.iterdir():
            os.utime(path, (0, 0))
        (scratch / "bin").mkdir()
        shutil.copy(weft, scratch / "bin/weft")
        self.environment = {
            "PATH": f"{scratch}/bin:/usr/bin:/bin",
            "TMPDIR": str(scratch),
            "TZ": "UTC",
            "LC_ALL": "C.UTF-8",
        }
        self.user = {}
        if os.geteuid() == 0:
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            for path in [scratch, *scratch.rglob("*")]:
                os.chown(path, NOBODY, NOBODY)

    def run(self, command):
        """Returns the exit status, and the lines of both outputs."""
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=self.directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS_FOR_A_COMMAND,
            **self.user,
        )
        return done.returncode, [line.rstrip() for line in done.stdout.splitlines()]


def check_options(shell, verb, rest):
    """weft takes options in order, so with --help after them it parses all and records nothing."""
    rest = re.sub(r"\$\([^)]*\)|\$\w+|\$!", "1", rest.replace("\\\n", " "))
    options = []
    for word in shlex.split(rest, comments=True):
        if word == "--" or re.match(r"\d?[|&;<>]", word):
            break
        options.append(word)
    status, printed = shell.run(shlex.join(["weft", verb, *options, "--help"]))
    if status or not printed[0].startswith("usage: "):
        return "its options do not parse, or lack a -- before the command:\n" + "\n".join(printed)
    return None


def run_examples(page, shell):
    """Yields each example with a fault or None, and with what it prints."""
    status = 0
    for example, following in zip(page.examples, [*page.examples[1:], None]):
        recording = RECORDS.search(example.command)
        if example.language != "console":
            if example.output and re.search(r"\bweft\b", example.command):
                yield example, "only a console block may show what weft prints", None
        elif recording:
            yield example, check_options(shell, *recording.groups()), []
        elif example.command == SHOWS_STATUS:
            yield example, None, [str(status)]
        elif RUNS.match(example.command):
            status, printed = shell.run(example.command)
            if status and not (following and following.command == SHOWS_STATUS):
                yield example, "\n".join([f"it exits with {status}:", *printed]), None
            else:
                yield example, None, printed
        else:
            yield example, None, []


def check_examples(page, shell, update):
    changes = []
    for example, fault, printed in run_examples(page, shell):
        if fault:
            yield example.place, f"$ {example.command}\n{fault}"
        elif not matches(example.output, printed):
            changes.append((example, refresh(example.output, printed)))

    if update and changes:
        for example, output in reversed(changes):
            start, end = example.output_place, example.output_place + len(example.output)
            page.lines[start:end] = output
        page.path.write_text("\n".join(page.lines) + "\n", encoding="utf-8")
        return
    for example, output in changes:
        diff = list(difflib.unified_diff(example.output, output, lineterm=""))[2:]
        advice = "its output is stale, or it is not run and may show none. Try --update"
        yield example.place, "\n".join([f"$ {example.command}", advice, *diff])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--update", action="store_true", help="rewrite the outputs that are stale")
    parser.add_argument("--weft", type=Path, default=TOP / "build/weft", help="the build to run")
    parser.add_argument("pages", type=Path, nargs="*", help="all of them by default")
    args = parser.parse_args()
    paths = args.pages or [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]
    for path in [args.weft, *paths]:
        if not path.is_file():
            parser.error(f"{path} is no file")

    faults = examples = 0
    for page in map(Page, paths):
        # Not in TMPDIR, which may lie where only root can go.
        with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
            shell = Shell(Path(scratch), args.weft, TOP / "docs/examples")
            for place, fault in [*check_links(page), *check_examples(page, shell, args.update)]:
                print(f"{os.path.relpath(page.path)}:{place + 1}: {fault}")
                faults += 1
        examples += sum(example.language == "console" for example in page.examples)
    print(f"{examples} commands on {len(paths)} pages; faults: {faults}")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
