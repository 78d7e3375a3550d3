"""A user's program around `Resolver.connect`, on asyncio's own loop. Argument: KUBECONFIG.

It asks about each pod on its standard input once, and prints its figures as JSON. It imports
nothing of the harness, which would count as its memory.
"""

import asyncio
import json
import sys
import time

import psutil


async def main(kubeconfig: str) -> None:
    start = time.perf_counter()
    from resolver import Resolver  # A user waits for the import too.

    async with Resolver.connect(kubeconfig=kubeconfig) as resolver:
        seconds = time.perf_counter() - start
        memory = psutil.Process().memory_info().rss / 2**20
        pods, uids = sys.stdin.read().split(), {}
        start = time.perf_counter()
        for pod in pods:
            controller = (await resolver.resolve(pod=pod)).controller
            uids[pod] = controller.uid if controller else None
        rate = len(pods) / (time.perf_counter() - start)
    print(
        json.dumps({"seconds": seconds, "memory": memory, "lookups_per_second": rate, "uids": uids})
    )


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
