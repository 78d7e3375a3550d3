"""A user's cluster. It is only read, and no peer is started: the Go one deletes things."""

import asyncio
import random

from kubernetes_asyncio import client, config

from benchmarks.bench import Bench
from benchmarks.drive.processes import Service, serve
from benchmarks.drive.questions import MOST_PODS, Known, Questions
from benchmarks.errors import InvalidRun
from benchmarks.figures import Figure
from benchmarks.options import Options
from benchmarks.results import Section
from benchmarks.scenarios.listings import run_listings
from benchmarks.scenarios.lookups import run_lookups
from benchmarks.scenarios.sync import cold_starts

_PODS_READ_LIVE = 50


def sync(bench: Bench) -> None:
    section = _section(bench)
    for _ in bench.repeat():
        with serve(bench.program, *_source(bench.options)) as service:
            questions = _questions(section, service, bench.options)
        cold_starts(bench, section, questions, *_source(bench.options))


def lookups(bench: Bench) -> None:
    section = _section(bench)
    with serve(bench.program, *_source(bench.options)) as service:
        for _ in bench.repeat():
            questions = _questions(section, service, bench.options)
            run_lookups(bench, section, questions, *_source(bench.options))


def listings(bench: Bench) -> None:
    section = _section(bench)
    with serve(bench.program, *_source(bench.options)) as service:
        for _ in bench.repeat():
            questions = _questions(section, service, bench.options)
            run_listings(section, service, questions, bench.options.seconds, shape=None)


def _section(bench: Bench) -> Section:
    return bench.section("own cluster", bench.options.context or "the current context")


def _source(options: Options) -> list[object]:
    context = ["--context", options.context] if options.context else []
    return ["--kubeconfig", options.kubeconfig, *context]


def _questions(section: Section, service: Service, options: Options) -> Questions:
    """Made anew for each run, because a live cluster's pods come and go."""
    section.record(Figure.CLUSTER_PODS, service.pod_status()["objects"])
    section.record(Figure.CLUSTER_OBJECTS, service.objects())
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
