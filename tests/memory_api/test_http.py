import json
import signal
import subprocess

import httpx
import pytest
from starlette.testclient import TestClient

from keepcoding.git.repository import Repository
from keepcoding.memory.settings import MemorySettings
from keepcoding.memory_api.http import guarded_app
from keepcoding.workflow.knowledge.search import KnowledgeBase
from tests.memory.sayings import SECRET, fact
from tests.memory.servers import Endpoint


@pytest.fixture
def client_of(repo):
    opened = []

    def open_client(host="127.0.0.1", allowed_hosts=(), **settings):
        opened.append(KnowledgeBase(Repository.at(repo.root), MemorySettings(embedder="none", **settings)))
        app = guarded_app(opened[-1], host, allowed_hosts)
        return TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {app.generated_token}"})

    yield open_client
    for knowledge in opened:
        knowledge.memory.close()


@pytest.fixture
def client(client_of):
    return client_of()


def teach(client, name, company, timestamp):
    facts = [fact(name, "works_at", company)]
    body = {"content": f"{name} joined {company}", "sourceType": "CONVERSATION", "timestamp": timestamp}
    return client.post("/v1/episodes", json={**body, "facts": facts}).json()


def test_the_three_routes(client):
    first = teach(client, "Alice", "Acme", "2020-01-01T00:00:00Z")
    second = teach(client, "Alice", "Beta", "2022-01-01T00:00:00Z")
    assert [second[key] for key in ("entitiesExtracted", "relationshipsCreated", "edgesInvalidated")] == [
        2,
        1,
        1,
    ]
    assert second["processingTimeMs"] >= 0

    [hit] = client.post("/v1/search", json={"query": "Alice works", "k": 1, "at": "2021-01-01"}).json()[
        "hits"
    ]
    assert (hit["kind"], hit["text"], hit["episodeId"]) == ("fact", "Alice works at Acme", first["episodeId"])

    state = client.get("/v1/state/node-Person%7CAlice?at=2021-06-01T02:00:00+02:00").json()
    assert state["node"] == {"id": "node-Person|Alice", "type": "Person", "name": "Alice"}
    [edge] = state["edges"]
    assert edge["object"] == {"id": "node-Thing|Acme", "type": "Thing", "name": "Acme"}
    assert (edge["validFrom"], edge["validTo"]) == ("2020-01-01T00:00:00Z", "2022-01-01T00:00:00Z")
    known_at = first["created"][0]["recordedAt"]
    [edge] = client.get("/v1/state/node-Person|Alice", params={"knownAt": known_at, "at": ""}).json()["edges"]
    assert (edge["object"]["name"], edge["validTo"]) == ("Acme", None)


def test_a_node_may_be_a_path(client):
    teach(client, "shop/cart.py", "Acme", "2020-01-01")
    assert client.get("/v1/state/node-Person|shop/cart.py").status_code == 200


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/v1/episodes", {"content": " \n"}, "content: It must not be empty"),
        ("/v1/episodes", {"content": SECRET, "timestamp": 5}, "timestamp: Use an ISO 8601"),
        ("/v1/episodes", {"content": "x", "source": "x"}, "Did you mean `sourceType`"),
        ("/v1/episodes", {"content": "x", "facts": [{"subject": "Alice"}]}, "facts[0].subject"),
        ("/v1/episodes", {"content": "x", "facts": [{"predicate": "aB" * 50}]}, "at most 100 characters"),
        ("/v1/episodes", [], "JSON object"),
        ("/v1/search", {"query": "", "k": 1}, "query: "),
        *(("/v1/search", {"query": "x", "k": k}, "k: ") for k in (0, -1, True, 1.5, 1001)),
        ("/v1/search", "{not json", "JSON object"),
        ("/v1/search", "[" * 100_000, ""),
        ("/v1/search", b"\xff\xfe\xfd", ""),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_a_validation_error_that_does_not_quote_it(client, path, body, cause):
    content = body if isinstance(body, str | bytes) else json.dumps(body)
    response = client.post(path, content=content, headers={"Content-Type": "application/json"})
    assert (response.status_code, response.json()["error"]["code"]) == (400, "ValidationError")
    assert cause in response.json()["error"]["message"] and SECRET not in response.text


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("/v1/state/node-Person|Bob", 404, "NotFound"),
        ("/v1/state/node-Person|Alice?at=2019-01-01", 404, "NotFound"),
        ("/v1/state/node-Person|Alice?at=Tuesday", 400, "ValidationError"),
        ("/v1/state/node-Person|Alice?history=perhaps", 400, "ValidationError"),
        ("/v1/state/%00", 404, "NotFound"),
        ("/v1/nothing", 404, "NotFound"),
        ("/v1/search", 405, "MethodNotAllowed"),
    ],
)
def test_other_errors_have_the_same_shape(client, path, status, code):
    teach(client, "Alice", "Acme", "2020-01-01")
    response = client.get(path)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


def test_a_failing_model_is_a_processing_error_and_the_episode_is_kept(client_of):
    endpoint = Endpoint()
    endpoint.answers = [503]
    client = client_of(model="scripted", model_url=endpoint.url, retries=0)
    response = client.post("/v1/episodes", json={"content": "Alice joined Acme"})
    endpoint.stop()
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (500, "ProcessingError")
    assert client.post("/v1/search", json={"query": "acme"}).json()["hits"][0]["id"] == error["episodeId"]


def test_the_schema_lists_the_routes_and_their_real_errors(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert list(paths) == ["/v1/episodes", "/v1/search", "/v1/state/{nodeId}"]
    assert list(paths["/v1/search"]["post"]["responses"]) == ["200", "400", "500", "default"]


def test_the_schema_and_the_server_agree_on_empty_text_and_whole_numbers(client):
    shapes = client.get("/openapi.json").json()["components"]["schemas"]
    for shape, key in (("NewEpisode", "content"), ("SearchQuery", "query"), ("Entity", "name")):
        assert shapes[shape]["properties"][key]["minLength"] == 1
    for company in ("Acme", "Beta"):
        teach(client, "Alice", company, "2020-01-01")
    assert len(client.post("/v1/search", json={"query": "alice", "k": 1.0}).json()["hits"]) == 1


def test_the_guard_stands_before_every_route(client, client_of):
    question = {"query": "x"}
    assert client.post("/v1/search", json=question, headers={"Host": "evil.example"}).status_code == 421
    assert (
        client.post("/v1/search", json=question, headers={"Origin": "https://evil.example"}).status_code
        == 403
    )
    assert client.post("/v1/episodes", json={"content": "x" * 3_000_000}).status_code == 413

    bearer = {"Authorization": "Bearer s3cret", "Host": "team.example"}
    shared = client_of("0.0.0.0", token="s3cret")
    assert shared.post("/v1/search", json=question).status_code == 401
    assert shared.post("/v1/search", json=question, headers=bearer).status_code == 200
    named = client_of("0.0.0.0", ["memory.example"], token="s3cret")
    assert named.post("/v1/search", json=question, headers=bearer).status_code == 421


@pytest.mark.slow
def test_serve_prints_its_url_traces_requests_refuses_a_busy_port_and_stops_cleanly(repo, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "console")
    command = [repo.PROGRAM, "memory", "serve", "--port", "0", "--json"]
    with subprocess.Popen(
        command, cwd=repo.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = json.loads(server.stdout.readline())["baseUrl"]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                teach(client, "Alice", "Acme", "2020-01-01")
                client.post(
                    "/v1/search",
                    json={"query": "Acme"},
                    headers={"traceparent": f"00-{'ab' * 16}-{'1' * 16}-01"},
                )
                client.get("/v1/state/Alice")
            busy = repo.cli("memory", "serve", "--port", url.rpartition(":")[2])
        finally:
            server.send_signal(signal.SIGTERM)
        rest, spans = server.communicate()
    assert (server.returncode, rest, busy.code) == (0, "", 4) and "already in use" in busy.err
    assert [spans.count(f'"keep_coding.memory.{name}"') for name in ("http", "ingest", "search")] == [3, 1, 1]
    assert spans.count("ab" * 16) == 2 and "Alice" not in spans and "Acme" not in spans
