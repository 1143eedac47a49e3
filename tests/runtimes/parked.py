"""Parks threads in frames of many kinds, and prints where Python has each.

It then waits for the file "gate".
"""
import asyncio
import ctypes
import json
import os
import sys
import threading
import time
import traceback

READ_END, WRITE_END = os.pipe()


def park():
    os.read(READ_END, 1)


class Parker:
    def __init__(self):
        park()


def numbers():
    yield sorted([1], key=lambda number: Parker())


def größe_測定():
    return [
        number
        for number in numbers()
        if number is not None and number is not ... and number is not NotImplemented
    ]


def recurse(depth=60):
    return recurse(depth - 1) if depth else park()


async def awaited():
    await asyncio.sleep(0)
    park()


def run_loop():
    asyncio.run(awaited())


def cleans_up():
    try:
        yield
    finally:
        park()


def delegates():
    yield from cleans_up()


def throw_through():
    generator = delegates()
    next(generator)
    generator.throw(ValueError())


def sort_in_c():
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(left, right):
        park()
        return 0

    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare)


def far_down():
    """Its table of lines is longer than an excerpt."""
    source = "def long_one(x):\n" + "    x = x + 1\n" * 5000 + "    park()\n"
    exec(compile(source, "long.py", "exec"), globals())
    globals()["long_one"](0)


def is_parked(thread):
    with open(f"/proc/self/task/{thread.native_id}/syscall") as file:
        return file.read().split()[1:2] == [hex(READ_END)]


for target in größe_測定, recurse, run_loop, throw_through, sort_in_c, far_down:
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    while not is_parked(thread):
        time.sleep(0.005)
    frames = " > ".join(
        f"{frame.name} ({os.path.basename(frame.filename)}:{frame.lineno})"
        for frame in traceback.extract_stack(sys._current_frames()[thread.ident])
    )
    print(json.dumps({"tid": thread.native_id, "frames": frames}), flush=True)
print('{"parked": true}', flush=True)
while not os.path.exists("gate"):
    time.sleep(0.02)
os._exit(0)
