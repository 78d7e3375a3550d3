"""Which pods to ask about, and what the answers must be."""

import random
from dataclasses import dataclass
from typing import Any, Self

from benchmarks.cluster.shapes import Member, Shape
from benchmarks.drive.http import Client
from benchmarks.errors import InvalidRun

MOST_PODS = 150_000
_CHECKED_PODS = 1000


@dataclass(frozen=True)
class Known:
    """A pod ("namespace/name") and the uids that its chain starts with."""

    pod: str
    chain: list[str]
    controller: str | None = None

    @classmethod
    def of(cls, pod: Member) -> Self:
        chain = []
        owner = pod.owner
        while owner:
            chain.append(owner.uid)
            owner = owner.owner
        return cls(f"{pod.namespace}/{pod.name}", chain, chain[-1])

    @property
    def path(self) -> str:
        return f"/resolve?pod={self.pod}"

    def check(self, answer: Any) -> None:
        chain = [link["uid"] for link in answer.get("chain", ())]
        controller = (answer.get("controller") or {}).get("uid")
        if not (
            answer.get("status") == "resolved"
            and "{namespace}/{name}".format_map(answer["object"]) == self.pod
            and chain[: len(self.chain)] == self.chain
            and self.controller in (None, controller)
        ):
            raise InvalidRun(f"wrong answer for {self}: {answer}")


@dataclass(frozen=True)
class Questions:
    pods: list[str]
    """Many pods in no order, so that no cache is flattered."""
    known: list[Known]

    @classmethod
    def about(cls, shape: Shape, oldest_pod: int = 0) -> Self:
        live = range(oldest_pod, oldest_pod + shape.pods)
        numbers = random.Random(0).sample(live, min(shape.pods, MOST_PODS))
        return cls(
            [f"{pod.namespace}/{pod.name}" for pod in map(shape.pod, numbers)],
            [Known.of(shape.pod(number)) for number in numbers[:_CHECKED_PODS]],
        )

    def check(self, url: str) -> None:
        with Client(url) as client:
            for known in self.known:
                known.check(client.get(known.path))


def dependents_path(owner: Member) -> str:
    return f"/dependents?kind={owner.kind.name}&namespace={owner.namespace}&name={owner.name}"


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise InvalidRun(f"{what}: expected {wanted}, found {found}")
