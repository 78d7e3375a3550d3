"""The page under --auth kubernetes."""

from playwright.sync_api import expect

from tests.support.objects import grant
from tests.support.questions import (
    WORKLOAD_RULES,
    create_chain,
)
from tests.web.page.browsing import (
    column,
    expect_title,
    link,
    search,
)


def sign_in(page, service, token):
    page.goto(service.url)
    expect(page.get_by_label("Bearer token")).to_be_focused()
    page.keyboard.insert_text(token)
    page.keyboard.press("Enter")


def test_a_token_stays_in_its_tab(page, guarded, sandbox, namespace, request):
    create_chain(sandbox.api, namespace)
    request.addfinalizer(grant(sandbox.api, "erin", WORKLOAD_RULES, namespace).revoke)
    token = sandbox.token("erin")
    sign_in(page, guarded, "mistyped")
    expect(page.locator(".notice")).to_contain_text("Token refused")

    with page.expect_response(lambda response: "watch=true" in response.url) as stream:
        sign_in(page, guarded, token)
    assert stream.value.ok
    assert token not in stream.value.url
    link(page, "Pods").click()
    page.reload()
    expect(column(page, "Pod")).to_have_text(["web-1-a"])

    assert token not in page.url
    assert page.evaluate("Object.values(sessionStorage)") == [token]
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    page.get_by_role("button", name="Forget token").click()
    expect(page.get_by_label("Bearer token")).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0


def test_someone_who_may_only_list_pods_in_one_namespace(
    page, guarded, sandbox, namespace, request
):
    create_chain(sandbox.api, namespace)
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]
    request.addfinalizer(grant(sandbox.api, "frank", rules, namespace).revoke)
    notice = page.locator("div.notice")

    sign_in(page, guarded, sandbox.token("frank"))
    expect(column(page, "Workload")).to_have_text(["web"])
    expect(notice).to_contain_text("You may not list pods across the cluster")
    link(page, "web").click()
    expect(notice).to_contain_text(f"You may not get deployments in namespace {namespace}")
    link(page, "web-1-a").click()
    expect(notice).to_contain_text(f"You may not get pods in namespace {namespace}")
    expect(column(page, "Workload")).to_have_text(["Deployment web"])

    search(page, "web")
    expect(column(page, "Name")).to_have_text(["web-1-a"])
    expect(page.locator("summary")).to_contain_text("were not searched")

    page.get_by_label("Namespace").fill("someone-elses")
    expect(page.locator("datalist option")).to_have_attribute("value", namespace)
    link(page, "Findings").click()
    expect(notice).to_contain_text("You may not list pods in namespace someone-elses")
    link(page, namespace).click()
    expect_title(page, "Findings")
    page.get_by_role("button", name="Forget token").click()
