"""A user's cluster. It is only read, and no peer is started: the Go one deletes things."""

import asyncio
import random
from collections.abc import Iterator

from kubernetes_asyncio import client, config

from benchmarks.drive.processes import Service, serve
from benchmarks.drive.questions import MOST_PODS, Known, Questions
from benchmarks.errors import InvalidRun
from benchmarks.options import Options
from benchmarks.progress import announce, repeat
from benchmarks.results import Results
from benchmarks.scenarios.listings import listings
from benchmarks.scenarios.lookups import lookups
from benchmarks.scenarios.sync import cold_start

_PODS_READ_LIVE = 50


def own_cluster(results: Results, options: Options) -> None:
    source: list[object] = ["--kubeconfig", options.kubeconfig]
    if options.context:
        source += ["--context", options.context]

    def runs(name: str) -> Iterator[int]:
        return repeat(name, options.runs if name in options.scenarios else 0)

    announce("Reading the cluster")
    with serve(*source) as service:
        size = f"{service.pod_status()['objects']:,} pods, {service.objects():,} objects"
        section = results.section("own cluster", size)
        for _ in runs("lookups"):
            lookups(section, _questions(service, options), options.seconds, *source)
        for _ in runs("listings"):
            listings(section, service, _questions(service, options), options.seconds, shape=None)
        questions = _questions(service, options)
    for _ in runs("sync"):
        cold_start(section, questions, *source)


def _questions(service: Service, options: Options) -> Questions:
    """Made anew for each run, because a live cluster's pods come and go."""
    rows = service.get("/pods?status=resolved")["items"]
    rows = random.sample(rows, min(len(rows), MOST_PODS))
    pods = [f"{row['namespace']}/{row['pod']}" for row in rows]
    known = asyncio.run(_read_controllers(pods[:_PODS_READ_LIVE], options))
    if not known:
        raise InvalidRun("the cluster has no pod with a controller to ask about")
    return Questions(pods, known)


async def _read_controllers(pods: list[str], options: Options) -> list[Known]:
    """Ask the API server itself, so that the service is not its own judge."""
    known = []
    async with await config.new_client_from_config(
        str(options.kubeconfig), options.context, persist_config=False
    ) as api:
        for pod in pods:
            namespace, name = pod.split("/")
            try:
                found = await client.CoreV1Api(api).read_namespaced_pod(name, namespace)
            except client.ApiException as error:
                if error.status == 404:
                    continue
                raise InvalidRun(f"cannot read pod {pod}: {error.reason}") from error
            owners = found.metadata.owner_references or ()
            known.append(Known(pod, [owner.uid for owner in owners if owner.controller]))
    return known
