"""Translate GraphStore's environment variables into our settings."""

from collections.abc import Iterator, Mapping

from keepcoding.domain.model import Problem, did_you_mean

PREFIX = "GRAPHSTORE_"
SETTING_OF = {
    "GRAPHSTORE_NEO4J_URI": "url",
    "GRAPHSTORE_NEO4J_USERNAME": "neo4j_username",
    "GRAPHSTORE_NEO4J_PASSWORD": "neo4j_password",
    "GRAPHSTORE_EMBEDDER_MODEL": "embedding_model",
    "GRAPHSTORE_EMBEDDER_DIMENSION": "embedding_dimension",
    "GRAPHSTORE_EMBEDDER_API_KEY": "embedding_key",
    "GRAPHSTORE_SERVER_HOST": "host",
    "GRAPHSTORE_SERVER_PORT": "port",
    "GRAPHSTORE_ENTITY_RESOLUTION": "resolution",
}


def unknown_variables(environment: Mapping[str, str]) -> Iterator[Problem]:
    for name in environment:
        if name.startswith(PREFIX) and name not in SETTING_OF:
            yield Problem(place=name, message=f"Unknown variable.{did_you_mean(name, SETTING_OF)}")


def implied_settings(environment: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Return the defaults that GraphStore's variables imply: its local Neo4j, and OpenAI for its key."""
    implied = {}
    if environment.keys() & {"GRAPHSTORE_NEO4J_USERNAME", "GRAPHSTORE_NEO4J_PASSWORD"}:
        implied["url"] = "bolt://localhost:7687"
    if "GRAPHSTORE_EMBEDDER_API_KEY" in environment and "embedding_url" not in given:
        implied |= {"embedding_url": "https://api.openai.com/v1", "embedding_model": "text-embedding-3-small"}
    return implied
