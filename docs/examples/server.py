"""An event loop that ticks every 10 ms, but for the times that a callback blocks it."""
import asyncio
import time


def legacy_blocking_lookup():
    time.sleep(0.3)


def refresh():
    legacy_blocking_lookup()


async def main():
    for tick in range(1, 100):
        await asyncio.sleep(0.01)
        if tick % 30 == 0:
            asyncio.get_running_loop().call_soon(refresh)


asyncio.run(main())
