"""Who controls an object?"""

from typing import Annotated

import typer

from resolver.cli import options as o
from resolver.cli.connection import connect
from resolver.cli.flags import Flags
from resolver.cli.one_shot import Result, one_shot
from resolver.cli.render.answers import chain
from resolver.cli.subjects import hinting, one_object


@one_shot(
    "resolve web-7d8c48bbd8-x2k4q -n shop",
    "resolve pvc/data-db-0 --follow owners -o json",
    "resolve db-0 --snapshot dump.yaml",
    outputs=[],
)
async def resolve(
    flags: Flags,
    subject: o.Subject,
    follow: Annotated[
        o.Follow | None,
        typer.Option(help="Where there is no controller but a single other owner, go on to that."),
    ] = None,
) -> Result:
    """Show who controls a pod, or any other object."""
    kind, name = one_object(subject)
    async with connect(flags) as (resolver, namespace):
        with hinting():
            answer = await resolver.resolve(
                kind=kind, name=name, namespace=namespace, follow="owners" if follow else None
            )
    failed = answer.status == "broken" and not answer.terminating
    incomplete = answer.status == "incomplete" or answer.stale
    return Result(answer, chain(answer), int(failed), incomplete=incomplete)
