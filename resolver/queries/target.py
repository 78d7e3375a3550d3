"""Can a VerticalPodAutoscaler target this object, and which pods would it select?"""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from resolver.cache.pacing import Pace
from resolver.cluster.locate import Located, locate_spelled
from resolver.cluster.reader import Reader
from resolver.graph.judgement import Fault
from resolver.graph.kinds import WELL_KNOWN, is_targetable
from resolver.graph.messages import describe, explain_problem, missing_rule
from resolver.graph.records import Record
from resolver.graph.walk import Vertex, Walk
from resolver.kube import errors as kube
from resolver.model import Target
from resolver.model.errors import NotFound, Unavailable
from resolver.model.requests import TargetRequest
from resolver.model.terms import TargetReason
from resolver.queries import documents

_MOST_ALTERNATIVES = 10


async def target(reader: Reader, request: TargetRequest) -> Target:
    located = await locate_spelled(
        reader, request.kind, request.name, request.namespace, request.api_version
    )
    try:
        return await _judge(reader, located)
    except kube.ObjectNotFound:
        return await _judge_successor(reader, located.vertex)


async def _judge_successor(reader: Reader, cached: Vertex) -> Target:
    """The cache was a moment behind a delete, or a re-creation."""
    resource, record = cached.resource, cached.record
    reader.cluster.reads.on_change(record, None)
    successor = await reader.cluster.reads.read(
        resource,
        record.namespace,
        (record.name, record.uid),
        reader.live.flow(record.namespace),
        guess=False,
    )
    if successor is None:
        raise NotFound(f"{describe(record)} does not exist", confirmed=True)
    if isinstance(successor, Record):
        with suppress(kube.ObjectNotFound):
            return await _judge(reader, Located(Vertex(resource, successor)))
    raise Unavailable(f"{describe(record)} is changing; try again shortly")


async def _judge(reader: Reader, located: Located) -> Target:
    subject = located.vertex
    what = describe(subject.record)
    if located.deleted:
        raise NotFound(f"{what} has been deleted", confirmed=False)
    walked = await reader.settle(lambda: located.walk(reader))
    controller, problem = walked.controller, walked.problem

    if not is_targetable(subject.resource):
        if subject.resource.scalable is None:
            raise Unavailable(f"without its CRD, whether {what} has /scale is not known")
        instead = [controller] if controller else await _targets_below(reader, subject)
        message = f"{what} is not a well-known workload and has no /scale subresource."
        return _invalid(walked, "not_scalable", message, instead)
    if problem and isinstance(problem.cause, Fault):
        return _invalid(walked, "broken", explain_problem(problem))
    if problem and problem.cause.reason == "forbidden":
        return _invalid(walked, "forbidden", explain_problem(problem))
    if problem:
        raise Unavailable(explain_problem(problem))
    if controller and controller is not subject:
        message = f"{what} is not the topmost well-known or scalable controller."
        return _invalid(walked, "not_topmost", message, [controller])
    flow = reader.live.flow(subject.record.namespace)
    return _judge_selector(walked, await reader.cluster.selectors.of(subject, flow))


def _judge_selector(walked: Walk, selector: str | kube.ApiError) -> Target:
    subject = walked.subject
    what, well_known = describe(subject.record), subject.record.kind in WELL_KNOWN
    if selector == "":
        remedy = (
            "Give its pod template labels, and select them."
            if well_known
            else "Its CRD needs a labelSelectorPath, and its operator must fill that field."
        )
        return _invalid(walked, "no_selector", f"{what} has no pod selector. {remedy}")
    if isinstance(selector, str):
        message = f"{what} is a valid target."
        return Target(True, None, message, documents.identity(subject), selector, ())
    if isinstance(selector, kube.ObjectNotFound):
        raise kube.ObjectNotFound(str(selector))
    if isinstance(selector, kube.Forbidden):
        subresource = "" if well_known else "scale"
        rule = missing_rule(subject.resource, subject.record.namespace, "get", subresource)
        return _invalid(walked, "forbidden", f"The selector of {what} could not be read. {rule}")
    if isinstance(selector, kube.InternalError) and not well_known:
        message = f"/scale of {what} fails; is its replicas field set? Reading it, {selector}"
        return _invalid(walked, "scale_unreadable", message)
    raise Unavailable(f"the selector of {what} could not be read: {selector}")


def _invalid(
    walked: Walk, reason: TargetReason, message: str, instead: Sequence[Vertex] = ()
) -> Target:
    if instead:
        message += f" Target {' or '.join(describe(each.record) for each in instead)} instead."
    return Target(
        None if reason == "forbidden" else False,
        reason,
        message,
        documents.identity(walked.controller) if walked.controller else None,
        None,
        tuple(map(documents.identity, instead)),
    )


async def _targets_below(reader: Reader, top: Vertex) -> list[Vertex]:
    """An operator's resource that cannot be scaled usually controls a workload that can."""
    targets = []
    async for dependent in Pace().over(reader.cluster.below(top)):
        link = dependent.link
        could_be = is_targetable(link.resource)
        if could_be and await reader.access.allows("list", link.resource, link.record.namespace):
            walked = await reader.settle(partial(Located(link).walk, reader))
            if walked.controller is link and not walked.problem:
                targets.append(link)
        if len(targets) == _MOST_ALTERNATIVES:
            break
    return targets
