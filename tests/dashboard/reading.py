"""Read the dashboard's pages in this process."""

from starlette.testclient import TestClient

from keepcoding.dashboard.http import guarded_app
from keepcoding.git.repository import Repository


def client_of(repo):
    app = guarded_app(Repository.at(repo.root))
    return TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {app.generated_token}"})


def twin(client, path, **query):
    """Return a page's JSON, once its HTML has been seen to draw."""
    response = client.get(path, params=query)
    assert response.status_code == 200, response.text
    return client.get("/index.json" if path == "/" else f"{path}.json", params=query).json()


def audited(client, **query):
    while (review := twin(client, "/", **query)["review"])["receipts"] is None:
        pass
    return review
