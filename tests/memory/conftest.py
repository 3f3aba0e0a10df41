import uuid

import pytest

from keepcoding.memory.settings import PREFIX, MemorySettings
from keepcoding.memory.store import MemoryStore
from tests.memory.servers import Endpoint, Neo4jServer, postgres_server


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def neo4j_url():
    with Neo4jServer() as server:
        server.start()
        yield server.url


@pytest.fixture(
    params=["sqlite", *(pytest.param(name, marks=pytest.mark.slow) for name in ("postgres", "neo4j"))]
)
def backend_settings(request):
    return {} if request.param == "sqlite" else {"url": request.getfixturevalue(f"{request.param}_url")}


class Memories:
    """Opens a new, empty memory each time, unless a namespace is named."""

    def __init__(self, folder, defaults):
        self._folder = folder
        self._defaults = {"embedder": "none", "retries": "0", **defaults}
        self._opened = []

    def __call__(self, **settings):
        given = {"namespace": uuid.uuid4().hex, **self._defaults, **settings}
        environment = {PREFIX + name.upper(): str(value) for name, value in given.items()}
        self._opened.append(MemoryStore(self._folder, MemorySettings.from_environment(environment)))
        return self._opened[-1]

    def again(self, memory, **settings):
        return self(namespace=memory.settings.namespace, **settings)

    def close(self):
        while self._opened:
            self._opened.pop().close()


@pytest.fixture
def memories(tmp_path, backend_settings):
    """On each back end."""
    opener = Memories(tmp_path, backend_settings)
    yield opener
    opener.close()


@pytest.fixture
def memory(memories):
    return memories()


@pytest.fixture
def embedded(tmp_path):
    """On SQLite alone, for what does not depend on the back end."""
    opener = Memories(tmp_path, {})
    yield opener
    opener.close()


@pytest.fixture
def endpoint():
    server = Endpoint()
    yield server
    server.stop()


@pytest.fixture
def with_model(endpoint):
    return {"model": "scripted", "model_url": endpoint.url}


@pytest.fixture
def with_embedder(endpoint):
    return {"embedder": "openai", "embedding_model": "bag-of-words", "embedding_url": endpoint.url}
