"""The commands and their help. Each imports its work only when run, so that --help is instant."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from resolver import __version__
from resolver.cli import options as o
from resolver.cli.failure import reported
from resolver.cluster.settings import Settings, SettingsKeywords, several
from resolver.kube.lean_import import skip_default_ca_bundle, skip_generated_models

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _examples(*lines: str) -> str:
    return "\n".join(["\b", "Examples:", *(f"  kube-resolver {line}" for line in lines)])


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"kube-resolver {__version__}")
        raise typer.Exit


@app.callback(
    epilog=_examples("resolve web-7d8c48bbd8-x2k4q -n shop", "tree deploy/web", "audit -A", "serve")
)
def root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Which workload controls this pod? Exact answers from ownerReferences; it only reads.

    Exit status: 0 fine; 1 not found, broken, or an error finding; 2 bad usage, unreadable input
    or no cluster.
    """
    skip_generated_models()


@app.command(
    "resolve",
    epilog=_examples(
        "resolve web-7d8c48bbd8-x2k4q -n shop",
        "resolve pvc/data-db-0 --follow owners -o json",
        "resolve db-0 --snapshot dump.yaml",
    ),
)
def resolve(
    subject: o.Subject,
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    follow: Annotated[
        o.Follow | None,
        typer.Option(help="Where there is no controller but a single other owner, go on to that."),
    ] = None,
    output: o.OutputFormat = None,
    kubeconfig: o.Kubeconfig = None,
    context: o.Context = None,
    snapshot: o.Snapshot = None,
    skip_unreadable: o.SkipUnreadable = False,
) -> None:
    """Show who controls a pod, or any other object."""
    from resolver.cli import one_shot

    work = partial(one_shot.resolve, subject, follow is not None)
    one_shot.run(
        work,
        o.Origin(kubeconfig, context, snapshot, skip_unreadable),
        o.Scope(namespace, all_namespaces),
        output,
    )


@app.command(
    "tree", epilog=_examples("tree deploy/web -n shop", "tree clusters.apps.kubeblocks.io/db")
)
def tree(
    subject: o.Subject,
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    output: o.OutputFormat = None,
    kubeconfig: o.Kubeconfig = None,
    context: o.Context = None,
    snapshot: o.Snapshot = None,
    skip_unreadable: o.SkipUnreadable = False,
) -> None:
    """Show what hangs below an object, and what a delete takes along."""
    from resolver.cli import one_shot

    work = partial(one_shot.tree, subject)
    one_shot.run(
        work,
        o.Origin(kubeconfig, context, snapshot, skip_unreadable),
        o.Scope(namespace, all_namespaces),
        output,
    )


@app.command(
    "audit",
    epilog=_examples("audit -A", "audit -n shop --expect-owner pvc", "audit --snapshot dump/"),
)
def audit(
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    expect_owner: o.ExpectOwner = None,
    output: o.OutputFormat = None,
    kubeconfig: o.Kubeconfig = None,
    context: o.Context = None,
    snapshot: o.Snapshot = None,
    skip_unreadable: o.SkipUnreadable = False,
) -> None:
    """Find bad ownerReferences, in every kind that you may list."""
    from resolver.cli import one_shot

    origin, scope = (
        o.Origin(kubeconfig, context, snapshot, skip_unreadable),
        o.Scope(namespace, all_namespaces),
    )
    one_shot.run(one_shot.audit, origin, scope, output, expect_owner or ())


@app.command("check", epilog=_examples("check -f child.yaml", "check -f - -n shop < rendered.yaml"))
def check(
    filename: Annotated[
        list[str],
        typer.Option("--filename", "-f", help="A file, a folder or -. Repeatable.", metavar="PATH"),
    ],
    namespace: o.Namespace = None,
    all_namespaces: o.AllNamespaces = False,
    expect_owner: o.ExpectOwner = None,
    output: o.OutputFormat = None,
    kubeconfig: o.Kubeconfig = None,
    context: o.Context = None,
    snapshot: o.Snapshot = None,
    skip_unreadable: o.SkipUnreadable = False,
) -> None:
    """Check the ownerReferences of manifests before they are applied."""
    from resolver.cli import one_shot

    if [*filename, snapshot].count("-") > 1:
        raise typer.BadParameter("standard input can be read only once")
    origin, scope = (
        o.Origin(kubeconfig, context, snapshot, skip_unreadable),
        o.Scope(namespace, all_namespaces),
    )
    one_shot.run(partial(one_shot.check, filename), origin, scope, output, expect_owner or ())


@app.command(
    "serve",
    epilog=_examples(
        "serve",
        "serve --namespace shop --expect-owner pvc",
        "serve --listen :8443 --auth kubernetes --tls-cert tls.crt --tls-key tls.key",
    ),
)
def serve(
    listen: o.Listen = o.DEFAULT_LISTEN,
    namespace: Annotated[
        list[str] | None,
        o.setting("namespace", "Watch only this one. Repeatable.", "-n", metavar="NAME"),
    ] = None,
    watch: Annotated[
        list[str] | None, o.setting("watch", "Watch this kind too. Repeatable.", metavar="KIND")
    ] = None,
    expect_owner: o.ExpectOwner = None,
    pod_state: Annotated[
        bool, o.setting("pod-state", "Keep pods' phase, readiness, node, addresses and containers.")
    ] = False,
    label: Annotated[
        list[str] | None,
        o.setting("label", "Give this label, inherited. Repeatable.", metavar="KEY"),
    ] = None,
    annotation: Annotated[
        list[str] | None, o.setting("annotation", "The same for an annotation.", metavar="KEY")
    ] = None,
    keep_deleted: Annotated[
        str, o.setting("keep-deleted", "How long a deleted pod is answered.", metavar="DURATION")
    ] = "2m",
    auth: Annotated[o.Auth | None, o.setting("auth", "Required beyond loopback.")] = None,
    token_audience: Annotated[
        list[str] | None,
        o.setting("token-audience", "Take only tokens for this one. Repeatable.", metavar="NAME"),
    ] = None,
    authorize_metrics: Annotated[
        bool, o.setting("authorize-metrics", "Require the right to get /metrics.")
    ] = False,
    admit: Annotated[o.Admit | None, o.setting("admit", "Serve the admission webhook.")] = None,
    tls_cert: Annotated[Path | None, o.setting("tls-cert", "PEM; reloaded as it changes.")] = None,
    tls_key: Annotated[Path | None, o.setting("tls-key", "The certificate's key.")] = None,
    max_kinds: Annotated[
        int, o.setting("max-kinds", "Most kinds to watch beyond the well-known ones.", min=0)
    ] = Settings.max_kinds,
    live_read_rate: Annotated[
        float, o.setting("live-read-rate", "Single GETs a second.", min=0.1)
    ] = Settings.live_read_rate,
    live_read_burst: Annotated[
        int, o.setting("live-read-burst", "Single GETs at once.", min=1)
    ] = Settings.live_read_burst,
    shutdown_delay: Annotated[
        str,
        o.setting("shutdown-delay", "Serve on, not ready, after SIGTERM.", metavar="DURATION"),
    ] = "0s",
    log_level: Annotated[
        o.LogLevel, o.setting("log-level", "The least that is logged.", case_sensitive=False)
    ] = o.LogLevel.INFO,
    log_format: Annotated[
        o.LogFormat | None, o.setting("log-format", "Default: console on a terminal, else json.")
    ] = None,
    kubeconfig: o.Kubeconfig = None,
    context: o.Context = None,
    snapshot: o.Snapshot = None,
    skip_unreadable: o.SkipUnreadable = False,
) -> None:
    """Answer over HTTP, from a cache that watches the cluster.

    Each flag is also an environment variable: --keep-deleted is KUBE_RESOLVER_KEEP_DELETED.
    """
    skip_default_ca_bundle()
    from resolver.cli import logs, serving

    logs.configure(log_level, log_format)
    settings = SettingsKeywords(
        namespaces=namespace or (),
        watch=watch or (),
        expect_owner=expect_owner or (),
        labels=label or (),
        annotations=annotation or (),
        pod_state=pod_state,
        keep_deleted=o.duration(keep_deleted, "--keep-deleted"),
        max_kinds=max_kinds,
        live_read_rate=live_read_rate,
        live_read_burst=live_read_burst,
    )
    delay = o.duration(shutdown_delay, "--shutdown-delay")
    front = serving.Front(
        o.address(listen),
        auth,
        admit,
        tls_cert,
        tls_key,
        delay,
        several(token_audience),
        authorize_metrics,
    )
    with reported():
        serving.serve(o.Origin(kubeconfig, context, snapshot, skip_unreadable), settings, front)


@app.command("demo", epilog=_examples("demo", "demo --listen 127.0.0.1:9000"))
def demo(
    listen: o.Listen = o.DEFAULT_LISTEN,
    kubernetes_version: Annotated[
        str | None, typer.Option(help="Such as 1.30. Default: the newest.", metavar="VERSION")
    ] = None,
) -> None:
    """Serve a throwaway local cluster with sample workloads."""
    from resolver.cli.demo import run_demo

    with reported():
        run_demo(o.address(listen), kubernetes_version)


@app.command("probe", epilog=_examples("probe /readyz"))
def probe(
    path: Annotated[str, typer.Argument(help="/readyz or /livez.")] = "/readyz",
    listen: o.Listen = o.DEFAULT_LISTEN,
) -> None:
    """Probe a local service: the kubelet cannot reach loopback."""
    from resolver.cli.probe import ask

    with reported():
        ask(o.address(listen), path)
