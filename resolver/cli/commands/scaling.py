"""The commands about autoscalers."""

from resolver.cli import options as o
from resolver.cli.connection import connect
from resolver.cli.flags import Flags
from resolver.cli.one_shot import Result, one_shot
from resolver.cli.options import Output
from resolver.cli.render.parts import kubectl_names
from resolver.cli.render.scaling import verdict
from resolver.cli.subjects import hinting, one_object


@one_shot("target deploy/web -n shop", "target rs/web-7d8c48bbd8 -o name", outputs=[Output.NAME])
async def target(flags: Flags, subject: o.Subject) -> Result:
    """Say whether an autoscaler can target an object, and what to target if not."""
    kind, name = one_object(subject)
    async with connect(flags) as (resolver, namespace):
        with hinting(kind):
            judged = await resolver.target(kind=kind, name=name, namespace=namespace)
    lines = verdict(judged)
    if flags.output == Output.NAME:
        is_itself = judged.valid and judged.controller
        lines = kubectl_names(filter(None, [judged.controller] if is_itself else judged.instead))
    return Result(judged, lines, int(judged.valid is False), incomplete=judged.valid is None)
