"""Clients that are wrong, slow or gone, and the end of the process."""

import gzip
import socket

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from resolver.model.requests import LARGEST_BODY
from resolver.sandbox import SAMPLE_SNAPSHOT
from tests.support.objects import eventually


def samples(service, name):
    families = text_string_to_metric_families(service.get("/metrics").text)
    return [each for family in families for each in family.samples if each.name == name]


def connect(service, data):
    connection = socket.create_connection(("127.0.0.1", service.port), timeout=30)
    connection.sendall(data)
    return connection


def post_head(length, *more):
    lines = ["POST /resolve HTTP/1.1", "Host: localhost", f"Content-Length: {length}", *more]
    return "\r\n".join([*lines, "", ""]).encode()


@pytest.mark.parametrize("path", ["/resolve", "/check"])
@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        pytest.param(b" " * (LARGEST_BODY + 1), {}, 413, id="large"),
        pytest.param(gzip.compress(b" " * 10**8), {"Content-Encoding": "gzip"}, 413, id="bomb"),
        pytest.param(b'{"queries":' + b"[" * 10**5 + b"]" * 10**5 + b"}", {}, 400, id="deep"),
        pytest.param(b"\xff\xfe\xfd", {}, 400, id="binary"),
        pytest.param(b"[]" * 10 + b"x", {}, 400, id="not-json"),
    ],
)
def test_a_bad_body_is_refused(service, path, body, headers, status):
    response = service.post(path, body, headers)

    assert (response.status, set(response.json)) == (status, {"error", "message"})


def test_brackets_in_a_string_are_not_nesting(service):
    response = service.post("/resolve", {"queries": [{"pod": 'default/\\"' + "[" * 250}]})

    assert response.json["results"][0]["error"] == "not_found"


def test_a_client_that_waits_to_continue_is_told_to(service):
    with connect(service, post_head(14, "Expect: 100-continue")) as client:
        assert client.recv(100).startswith(b"HTTP/1.1 100 ")
        client.sendall(b'{"queries":[]}')
        assert client.recv(100).startswith(b"HTTP/1.1 200 ")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("evil.example", 403),
        ("127.0.0.1.evil.example", 403),
    ],
)
def test_an_open_loopback_listener_refuses_foreign_hosts(service, host, status):
    assert service.get("/status", {"Host": host}).status == status


@pytest.mark.parametrize("last", ["HTTP/1.1\r\nConnection: close", "HTTP/1.0"])
def test_answers_are_framed_for_keep_alive_pipelining_and_closing(service, last):
    request = "GET /resolve?pod=deployment/p {}\r\nHost: localhost\r\n\r\n"
    expected = service.get("/resolve", pod="deployment/p")

    with connect(
        service, (request.format("HTTP/1.1") * 2 + request.format(last)).encode()
    ) as client:
        received = client.makefile("rb").read().decode()

    assert received.count(f"\r\n\r\n{expected.text}") == received.count(" 200 OK\r\n") == 3
    assert expected.headers["Content-Type"] == "application/json"
    assert expected.headers["Date"].endswith(" GMT")


def test_head_is_for_probes(service):
    assert [service.request("HEAD", path).status for path in ("/readyz", "/pods")] == [200, 405]


def test_metrics_count_by_route_and_outcome_with_bounded_labels(service):
    assert service.get("/made-up-path").status == 404
    wrong_method = service.request("DELETE", "/resolve")
    service.get("/resolve", pod="static-pod/kube-scheduler-control-1")

    assert (wrong_method.status, wrong_method.headers["Allow"]) == (405, "GET, POST")
    counted = {tuple(s.labels.values()) for s in samples(service, "kube_resolver_requests_total")}
    assert {("not_found", "other"), ("static", "/resolve")} <= counted
    assert "made-up" not in service.get("/metrics").text
    objects = {s.labels["kind"]: s.value for s in samples(service, "kube_resolver_objects")}
    assert objects["Pod"] == len(service.get("/pods").json["items"])


def test_slow_and_vanished_clients_hold_nothing(serve):
    service = serve("--snapshot", SAMPLE_SNAPSHOT)
    process = psutil.Process(service.process.pid)
    idle = process.num_fds()
    batch = b'{"queries":[' + b",".join([b'{"pod":"shop/db-0"}'] * 10_000) + b"]}"

    for _ in range(20):
        connect(service, post_head(len(batch)) + batch).close()
    connect(service, b"GET / HTTP/1.1\r\nAuthorization: Bearer s3cret\x00\r\n\r\n").close()
    with (
        connect(service, post_head(100) + b"{") as never_finishes,
        connect(service, (post_head(len(batch)) + batch) * 3),  # It never reads.
    ):
        assert service.get("/resolve", pod="shop/db-0").status == 200
        assert never_finishes.recv(100).startswith(b"HTTP/1.1 400 ")
        never_finishes.close()
        eventually(lambda: process.num_fds() <= idle, 20)

    assert "s3cret" not in service.log_text
    assert {line["level"] for line in service.logs()} == {"info"}


def test_sigterm_fails_readiness_drains_and_exits_cleanly(sandbox, serve):
    service = serve("--kubeconfig", sandbox.kubeconfig, "--shutdown-delay", "1s")

    with connect(service, post_head(14)) as in_flight, connect(service, post_head(14)):
        service.process.terminate()
        eventually(lambda: service.get("/readyz").status == 503)
        assert service.get("/pods").status == 200
        in_flight.sendall(b'{"queries":[]}')

        assert in_flight.recv(100).startswith(b"HTTP/1.1 200 ")
        assert service.process.wait(10) == 0
