"""The web page, in a real Chromium, against the service on a real API server."""

import re
import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from resolver.sandbox import SAMPLE_SNAPSHOT
from tests.support.objects import eventually, grant, manifest
from tests.support.proxy import Proxy
from tests.support.questions import WORKLOAD_RULES, about, create_chain, made_up
from tests.support.tools import unavailable

LISTS = ("/pods", "/workloads", "/dependents", "/audit")
PAGE_SIZE = 50
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """For this module only: async tests cannot run while the event loop of Playwright does."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        unavailable("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, because a new one costs more than most of them."""
    return browser.new_page()


@pytest.fixture
def page(tab):
    """Whatever a test does, the page must raise no error and keep to its origin and to paging."""
    faults = []

    def on_console(message):
        # Chromium logs each refusal by the API too, and those are answers. CSP violations are not.
        is_refusal = message.text.startswith("Failed to load resource")
        if message.type == "error" and (not is_refusal or "/static/" in message.location["url"]):
            faults.append(message.text)

    def on_error(error):
        faults.append(str(error))

    def on_request(request):
        url = urlsplit(request.url)
        if not request.is_navigation_request() and url.netloc != urlsplit(tab.url).netloc:
            faults.append(f"another origin: {request.url}")
        if url.path.endswith(LISTS) and "limit" not in parse_qs(url.query):
            faults.append(f"no limit: {request.url}")

    listeners = {"console": on_console, "pageerror": on_error, "request": on_request}
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 800})
    tab.emulate_media(color_scheme="light")
    yield tab
    tab.goto("about:blank")
    tab.unroute_all(behavior="ignoreErrors")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []


def visit(page, service, view, **parameters):
    query = urlencode({name: value for name, value in parameters.items() if value})
    page.goto(f"{service.url}/#/{view}?{query}")


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def expect_title(page, text):
    expect(page.locator("h1")).to_have_text(text)


def expect_graph(page, *nodes):
    """Each node is (kind, name, *marks), topmost first."""
    drawn = page.locator(".level > .node")
    expect(drawn.locator(".kind b")).to_have_text([node[0] for node in nodes])
    expect(drawn.locator(".name")).to_have_text([node[1] for node in nodes])
    expect(drawn.locator(".marks")).to_have_text(["".join(node[2:]) for node in nodes])


def column(page, title):
    return page.locator(f'td[data-title="{title}"]')


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def return_to_tab(page):
    """Makes the page ask for /status now, which saves waiting for its next poll."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_browsing_from_workloads_to_a_pod(page, service):
    visit(page, service, "workloads", namespace="operator-without-scale")
    expect(column(page, "Pods")).to_have_text(["1"])
    expect(column(page, "Root")).to_have_text(["Kibana logs"])

    link(page, "logs-kb").click()
    expect(page.get_by_role("list", name="Dependents")).to_contain_text("logs-kb-1")
    target = page.get_by_role("region", name="Autoscaler target")
    expect(target.locator(".badge")).to_have_text("valid VPA target")
    expect(target).to_contain_text("app=logs-kb")

    link(page, "p").click()
    expect_graph(
        page,
        ("Kibana", "logs", "root"),
        ("Deployment", "logs-kb", "controller"),
        ("ReplicaSet", "logs-kb-1"),
        ("Pod", "p", "this object"),
    )

    link(page, "logs-kb-1").click()
    expect(target).to_contain_text("not_topmost")
    expect(target.get_by_role("link")).to_have_text("logs-kb")


def test_a_broken_link_is_marked_and_explained(page, service):
    visit(page, service, "pods", namespace="owner-recreated", status="broken")
    link(page, "p").click()
    expect_graph(
        page,
        ("Deployment", "web", "broken link"),
        ("ReplicaSet", "web-1", "controller"),
        ("Pod", "p", "this object"),
    )
    expect(page.locator(".edge.broken")).to_have_text("uid_mismatch")
    problem = service.get("/resolve", pod="owner-recreated/p").json["problem"]
    expect(page.locator(".notice")).to_contain_text(problem["message"])


def test_unverified_links_and_plain_owners_are_marked(page, service):
    visit(page, service, "search", q="static-pod/kube-scheduler-control-1")
    expect_graph(
        page,
        ("Node", "control-1", "root", "unverified"),
        ("Pod", "kube-scheduler-control-1", "this object"),
    )

    search(page, "plain-owner-above/brokers-0")
    beside = page.get_by_role("list", name="Plain owners")
    expect(beside).to_contain_text("KafkaNodePool")
    page.get_by_label("Follow plain owners").check()
    expect(page.locator(".edge")).to_have_text(["owns", "controls"])
    expect(beside).to_have_count(0)


def test_a_broken_plain_owner_is_marked(page, service):
    visit(
        page,
        service,
        "object",
        kind="Pod",
        name="check",
        namespace="plain-owner-in-another-namespace",
    )

    expect(page.locator(".plain-owner.broken .marks")).to_have_text("plain ownercross_namespace")


def test_search_takes_every_way_to_name_an_object(page, service, cases):
    uid = cases["cronjob"]["Job.batch/nightly-29451360"]["metadata"]["uid"]
    visit(page, service, "workloads", namespace="daemonset")
    for text, name in {
        "ds/agent": "agent",
        "statefulset/db-0": "db-0",
        "rollout/rollouts.argoproj.io/web": "web",
        uid: "nightly-29451360",
    }.items():
        search(page, text)
        expect_title(page, name)

    visit(page, service, "search", q="llm-0-1")
    expect_title(page, "llm-0-1")
    visit(page, service, "search", q="WE", namespace="ask-about-a-workload")
    expect(column(page, "Workload")).to_have_text(["web"])
    expect(column(page, "Pods")).to_have_text(["0"])
    search(page, "no-such-thing")
    expect(page.locator(".notice")).to_contain_text("Nothing found")


def test_an_ambiguous_name_offers_its_namespaces(page, service):
    visit(page, service, "search", q="db-0")
    page.locator(".notice").get_by_role("link", name="statefulset", exact=True).click()
    expect(page.locator(".heading")).to_contain_text("Pod in namespace statefulset")


def test_findings_and_what_was_not_checked(page, service):
    visit(page, service, "findings", namespace="owner-missing")
    (finding,) = service.get("/audit", namespace="owner-missing").json["items"]
    expect(page.locator(".findings li")).to_contain_text([finding["message"]])
    page.get_by_text("Not checked").click()
    expect(page.locator("details").get_by_text("Secret", exact=True)).to_be_visible()

    page.get_by_label("Severity").focus()
    page.get_by_label("Severity").select_option("warning")
    expect(page.locator(".empty")).to_have_text("No findings match.")
    expect(page.get_by_label("Severity")).to_be_focused()


def test_delete_preview(page, service, sandbox, namespace):
    deployment, replicas, _ = create_chain(sandbox.api, namespace)
    anchor = sandbox.api.create(manifest("Deployment.apps", "anchor", namespace))
    sandbox.api.create(manifest("Pod", "web-1-b", namespace, controller=replicas, owners=[anchor]))
    eventually(lambda: len(service.get("/dependents", **about(deployment)).json["items"]) == 3)

    visit(page, service, "object", **about(deployment))
    link(page, "Preview a delete").click()
    expect(column(page, "Dependent")).to_have_text(
        ["ReplicaSet web-1", "Pod web-1-a", "Pod web-1-b"]
    )
    expect(column(page, "Outcome")).to_have_text(
        ["would be deleted", "would be deleted", "would lose this owner"]
    )
    expect(page.locator(".heading")).to_contain_text("2 of 3 dependents")
    expect(page.locator("summary")).to_contain_text("Not checked")


def test_paging_and_shareable_addresses(page, service, sandbox, namespace):
    owner = sandbox.api.create(manifest("StatefulSet.apps", "db", namespace))
    names = [f"db-{number:02}" for number in range(PAGE_SIZE + 2)]
    for name in names:
        sandbox.api.create(manifest("Pod", name, namespace, controller=owner))
    eventually(lambda: len(service.get("/pods", namespace=namespace).json["items"]) == len(names))

    visit(page, service, "object", **about(owner))
    expect(link(page, "All dependents…")).to_be_visible()
    link(page, "All its pods").click()
    expect(column(page, "Pod")).to_have_text(names[:PAGE_SIZE])
    link(page, "Next").click()
    expect(column(page, "Pod")).to_have_text(names[PAGE_SIZE:])
    expect(link(page, "Next")).to_have_count(0)
    shared = page.url
    link(page, "Previous").click()
    expect(column(page, "Pod")).to_have_text(names[:PAGE_SIZE])

    page.goto("about:blank")
    page.goto(shared)
    expect(column(page, "Pod")).to_have_text(names[PAGE_SIZE:])
    expect(page.get_by_label("Namespace")).to_have_value(namespace)
    link(page, "First").click()
    expect(column(page, "Pod")).to_have_text(names[:PAGE_SIZE])

    visit(page, service, "constructor")
    expect(page.locator(".notice")).to_contain_text("no such view")


def test_keyboard_alone(page, service):
    visit(page, service, "cache")
    expect_title(page, "Cache")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # Skip to content.
    expect(page.locator("h1")).to_be_focused()

    page.keyboard.press("/")
    page.keyboard.type("deployment/p\n")
    expect_title(page, "p")
    expect(page.locator("h1")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page).to_have_title("web · kube-resolver")
    expect(page.locator("h1")).to_be_focused()

    page.go_back()
    expect_title(page, "p")
    page.go_back()
    expect_title(page, "Cache")


def test_dark_mode_follows_the_system(page, service):
    def brightness(style):
        colour = page.evaluate("style => getComputedStyle(document.body)[style]", style)
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    visit(page, service, "cache")
    assert brightness("color") < 64 < 192 < brightness("backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert brightness("backgroundColor") < 64 < 192 < brightness("color")


def test_every_view_fits_a_phone(page, service, sandbox, namespace):
    name = "n" * 240
    deployment = sandbox.api.create(manifest("Deployment.apps", name, namespace))
    pod = manifest("Pod", name, namespace, controller=deployment, owners=[made_up(name=name)])
    sandbox.api.create(pod)
    eventually(lambda: bool(service.get("/audit", namespace=namespace).json["items"]))

    page.set_viewport_size({"width": 360, "height": 740})
    for view, parameters, title in [
        ("object", about(pod), name),
        ("workloads", {"namespace": namespace}, "Workloads"),
        ("object", about(deployment), name),
        ("pods", {"namespace": namespace}, "Pods"),
        ("findings", {"namespace": namespace}, "Findings"),
        ("delete", about(deployment), re.compile("were deleted")),
        ("cache", {}, "Cache"),
    ]:
        visit(page, service, view, **parameters)
        expect_title(page, title)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_a_name_holding_html_stays_text(page, service, sandbox, namespace):
    markup = '<img src="x" onerror="alert(1)">'
    owners = {"controller": made_up(name=markup), "owners": [made_up(name=markup, uid="other")]}
    pod = sandbox.api.create(manifest("Pod", "p", namespace, **owners))
    eventually(lambda: len(service.get("/audit", namespace=namespace).json["items"]) == 2)

    for view, parameters, holder in [
        ("object", about(pod), ".node .name"),
        ("findings", {"namespace": namespace}, ".findings p"),
        ("search", {"q": markup}, "h1"),
    ]:
        visit(page, service, view, **parameters)
        expect(page.locator(holder).first).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)


def test_the_banner_follows_an_outage(page, serve, sandbox, tmp_path):
    banner = page.get_by_role("status")
    with Proxy(sandbox.port) as proxy:
        proxy.refuse()
        kubeconfig = sandbox.write_kubeconfig(tmp_path / "kubeconfig", server=proxy.url)
        service = serve("--kubeconfig", kubeconfig, "--namespace", "default", wait=False)
        visit(page, service, "workloads")
        expect(banner).to_contain_text("Not ready")
        expect_title(page, "Not ready yet")

        proxy.heal()
        service.wait_ready()
        return_to_tab(page)
        expect_title(page, "Workloads")
        expect(banner).to_be_empty()

        link(page, "Cache").click()
        pods = page.get_by_role("row").filter(has_text=re.compile("^Pod v1"))
        expect(pods.locator(".badge")).to_have_text("synced")
        proxy.refuse()
        expect(banner).to_contain_text("Stale")  # By the page's own poll.
        expect(pods.locator(".badge")).to_have_text("stale")

        service.process.terminate()
        service.process.wait()
        return_to_tab(page)
        expect(banner).to_contain_text("Unreachable")


def test_a_snapshot_under_a_path_prefix(page, serve):
    service = serve("--snapshot", SAMPLE_SNAPSHOT)
    prefix = f"{service.url}/some/proxy/"

    def forward(route):
        if route.request.url.startswith(prefix):
            route.continue_(url=f"{service.url}/{route.request.url.removeprefix(prefix)}")
        else:
            route.abort()

    page.route("**/*", forward)
    page.goto(prefix)
    expect(page.get_by_role("status")).to_contain_text("Snapshot")
    link(page, "checkout").click()
    expect_graph(page, ("Rollout", "checkout", "controller", "root", "this object"))
    assert page.url.startswith(prefix)


def test_a_token_with_rights_in_one_namespace(page, serve, sandbox, namespace, request):
    create_chain(sandbox.api, namespace)
    request.addfinalizer(grant(sandbox.api, "dave", WORKLOAD_RULES, namespace).revoke)
    service = serve("--kubeconfig", sandbox.kubeconfig, "--auth", "kubernetes")
    token = sandbox.token("dave")
    field = page.get_by_label("Bearer token")

    page.goto(service.url)
    expect(field).to_be_focused()
    page.keyboard.type("mistyped\n")
    expect(page.locator(".notice")).to_contain_text("Token refused")

    with page.expect_request("**/workloads?*") as sent:
        field.fill(token)
        field.press("Enter")
    assert token not in sent.value.url
    expect_title(page, "Not allowed")
    page.get_by_role("button", name="Choose a namespace").click()
    page.keyboard.type(f"{namespace}\n")
    expect(column(page, "Workload")).to_have_text(["web"])
    link(page, "Pods").click()
    page.reload()
    expect(column(page, "Pod")).to_have_text(["web-1-a"])

    assert token not in page.url
    assert page.evaluate("Object.values(sessionStorage)") == [token]
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    page.get_by_role("button", name="Forget token").click()
    expect(field).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
